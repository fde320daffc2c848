"""Files and audio."""
