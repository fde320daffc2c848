"""A line of dialogue that a batch is to work on, and one that it cannot."""

from pathlib import Path
from typing import NamedTuple

from lipwright.media.companions import is_edits
from lipwright.model.dialogue import EVERYONE

Cut = tuple[float, float | None]  # seconds; None is the recording's end


class Line(NamedTuple):
    name: str  # its path under the output folder, with / and no suffix
    source: Path
    companions: tuple[Path, ...] = ()
    text: str | None = None  # None: the transcript beside the audio
    speaker: str = ""
    language: str = ""
    expression: str = ""
    place: str = ""  # its row, if it is in a sheet
    strengths: tuple[tuple[str, float], ...] = ()  # fields of the style that its row sets
    cut: Cut | None = None  # where it lies in a long take
    part: str = ""  # in a scene: the speaker as the script spells the name, or EVERYONE
    scene: str = ""  # the name that it shares with the other speakers of its scene
    subtitles: Path | None = None  # beside the recording, if they make it a scene

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.source, *self.companions, *filter(None, [self.subtitles]))

    @property
    def row(self) -> dict[str, str | float]:
        """The settings that its row or its folder makes."""
        words = {"expression": self.expression, "language": self.language}
        return {**{name: value for name, value in words.items() if value}, **dict(self.strengths)}

    @property
    def edits(self) -> Path | None:
        return next(filter(is_edits, self.companions), None)

    @property
    def transcript(self) -> Path | None:
        return next((path for path in self.companions if not is_edits(path)), None)

    @property
    def edits_name(self) -> str:
        """What tells its edits from those of the other lines in its recording."""
        return self.name if self.cut else "" if self.part == EVERYONE else self.part


class Failure(NamedTuple):
    name: str
    message: str
