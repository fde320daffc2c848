"""From sound to timed phones."""
