"""The recordings of some lines, each decoded, hashed and listened to once, however many lines it holds."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from lipwright.batch.line import Line
from lipwright.batch.state import content_of
from lipwright.media import audio
from lipwright.media.audio import ANALYSIS_RATE, Audio
from lipwright.reading import Diction, VoiceTake, take_of


class Listening(NamedTuple):
    """The settings that decide a line's timeline."""

    diction: Diction
    dictions: tuple[tuple[str, Diction], ...]  # in a scene: those of the project's speakers, by folded name
    timing: Path | None


class Takes:
    """It keeps what lines share, so it should live no longer than the work on them."""

    def __init__(self) -> None:
        self._whole = cache(audio.load)
        self._content = cache(lambda path: content_of([path]))
        self._scenes: dict[str, VoiceTake] = {}

    def content(self, line: Line) -> str:
        """The digest of what the line reads."""
        return " ".join(map(self._content, line.files)) if line.cut or line.scene else content_of(line.files)

    def sound(self, line: Line, rate: int | None = ANALYSIS_RATE) -> Audio:
        return self._whole(line.source, rate).cut(*line.cut) if line.cut else audio.load(line.source, rate)

    def take(self, line: Line, listening: Listening) -> VoiceTake:
        """The speakers of a scene get the same one."""
        take = self._scenes.get(line.scene) or take_of(
            line.source,
            text=line.text,
            transcript=line.transcript,
            timing=listening.timing or line.subtitles,
            diction=listening.diction,
            dictions=dict(listening.dictions),
            load=lambda: self.sound(line),
        )
        if line.scene:
            self._scenes[line.scene] = take
        return take
