"""What Lipwright writes into a user's own project or program."""
