"""The frozen types that pass between stages, and the error."""
