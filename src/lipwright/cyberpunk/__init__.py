"""Building a Cyberpunk 2077 mod from voice lines."""
