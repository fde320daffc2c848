"""The files that belong to a recording by lying beside it."""

from pathlib import Path

TRANSCRIPT, EDITS = ".txt", ".timeline.json"


def beside(audio: Path, suffix: str) -> Path:
    """The file of this suffix beside the audio, in the letter case that it has; if there is none, where it would be."""
    spellings = (audio.with_suffix(spelling) for spelling in (suffix, suffix.upper(), suffix.title()))
    return next((path for path in spellings if path.is_file()), audio.with_suffix(suffix))
