"""What `lipwright-rhubarb` does: a recording's mouth cues, as Rhubarb Lip Sync's options ask for them."""

import wave
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lipwright.api import align
from lipwright.formats.options import Options
from lipwright.formats.writers import WRITERS
from lipwright.media.files import read_text
from lipwright.model.clip import Clip
from lipwright.model.dialogue import EVERYONE
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Timeline
from lipwright.reading import MAX_TRANSCRIPT_BYTES
from lipwright.rigs.animate import animate
from lipwright.rigs.drawings import PRESTON_BLAIR, RHUBARB, drawing_rig

_WRITER_OF = {"dat": "moho", "tsv": "rhubarb-tsv", "xml": "rhubarb-xml", "json": "rhubarb-json"}
_BASIC_SHAPES, _EXTENDED_SHAPES = "ABCDEF", "GHX"
_FPS = 100  # Rhubarb's times are centiseconds
_EMPTY_WAV_BYTES = 200  # room for any header, and not for a sound


def shapes_of(extended: str) -> str:
    if strangers := set(extended.upper()) - set(_BASIC_SHAPES + _EXTENDED_SHAPES):
        raise LipwrightError(f"{min(strangers)} is not a valid Shape value. The extended shapes are G, H and X.")
    return _BASIC_SHAPES + extended.upper()


def listen(recording: Path, dialog: Path | None, recognizer: str) -> Timeline:
    text = read_text(dialog, limit=MAX_TRANSCRIPT_BYTES) if dialog else ""
    if _is_empty_wav(recording):
        return Timeline(())
    return align(recording, text="" if recognizer == "phonetic" else text, speaker=EVERYONE)


def export(
    timeline: Timeline, recording: Path, format: str, shapes: str, *, dat_fps: float, blair: bool
) -> tuple[Clip, bytes]:
    names = PRESTON_BLAIR if blair and format == "dat" else RHUBARB
    rig = drawing_rig("rhubarb", {shape: names[shape] for shape in shapes})
    # Frames are chosen at the rate of the file, so that none of its closures falls between two of them.
    clip = replace(animate(timeline, rig, fps=dat_fps if format == "dat" else _FPS), audio=recording)
    (content,) = WRITERS[_WRITER_OF[format]].load()([clip], recording, Options()).values()
    return clip, content


def is_cues(path: Path) -> bool:
    """Whether the file holds cues in any of the four formats. Plug-ins use one temporary name again and again."""
    return any(WRITERS[name].precedes(path, b"") for name in _WRITER_OF.values())


def _is_empty_wav(path: Path) -> bool:
    """Rhubarb answers one with a single rest. The size is checked too, since a streamed header also says 0."""
    with suppress(OSError, EOFError, RuntimeError, wave.Error):
        if path.is_file() and path.stat().st_size < _EMPTY_WAV_BYTES:
            with wave.open(str(path)) as sound:
                return not sound.getnframes()
    return False
