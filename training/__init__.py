"""Makes the listener and the lexicon that ship in the package. See README.md in this folder."""
