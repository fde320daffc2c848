"""Users' characters: their files, their geometry and their lips."""
