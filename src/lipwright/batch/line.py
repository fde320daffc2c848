"""A line of dialogue that a batch is to work on, and one that it cannot."""

from pathlib import Path
from typing import NamedTuple


class Line(NamedTuple):
    name: str  # its path under the output folder, with / and no suffix
    source: Path
    companions: tuple[Path, ...] = ()
    text: str | None = None  # None: the transcript beside the audio
    speaker: str = ""
    language: str = ""
    expression: str = ""
    place: str = ""  # its row, if it is in a sheet


class Failure(NamedTuple):
    name: str
    message: str
