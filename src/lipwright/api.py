"""The public calls that take a voice through the stages."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Self

from numpy.typing import ArrayLike

from lipwright.formats.options import Options
from lipwright.formats.timings import read_timing
from lipwright.formats.writers import save_clips
from lipwright.media import audio
from lipwright.media.audio import Audio
from lipwright.media.companions import EDITS, TRANSCRIPT, beside
from lipwright.media.files import MEGABYTE, NotText, PathLike, read_text
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.model.timeline import Timeline
from lipwright.motion import EXPRESSIONS, Style
from lipwright.rigs import load_rig
from lipwright.rigs.animate import animate, animate_idle
from lipwright.speech.analyse import analyse, listen, read_script, spread
from lipwright.speech.languages import code_of
from lipwright.speech.pronounce import Pronunciations, own_lexicon

Source = PathLike | Audio | ArrayLike
MAX_TRANSCRIPT_BYTES = 4 * MEGABYTE


class BakedClip(Clip):
    """A clip that can save itself. The type of the model cannot, since the formats are built on it."""

    @classmethod
    def of(cls, clip: Clip) -> Self:
        return cls(**vars(clip))

    def save(
        self, path: PathLike, format: str | None = None, options: Options | None = None, *, overwrite: bool = False
    ) -> list[Path]:
        """Write the clip in `format`, or in the one that the suffix of `path` names, and give the files written.

        Only an earlier result in that format is replaced, unless `overwrite` is set.
        """
        return save_clips([self], path, format, options, overwrite=overwrite)


def align(
    source: Source,
    *,
    sample_rate: int | None = None,
    text: str | None = None,
    language: str | None = None,
    timing: PathLike | None = None,
    pronunciations: Pronunciations | None = None,
) -> Timeline:
    """The timed phones of a line, its words if there is a transcript, and its loudness and pitch.

    `source` is an audio file, a timing file, or samples at `sample_rate`. Beside an audio file, NAME.txt is the
    transcript unless `text` is given ("" for none), and NAME.timeline.json holds a person's edits, which are used
    in place of listening. `timing` takes the times from another tool's file. `pronunciations` maps words to ARPAbet
    or /IPA/, or is a file that does. Whatever the user should be told is in the timeline's `notes`.
    """
    return next(filter(None, align_in_stages(source, sample_rate, text, language, timing, pronunciations)))


def align_in_stages(
    source: Source,
    sample_rate: int | None,
    text: str | None,
    language: str | None,
    timing: PathLike | None,
    pronunciations: Pronunciations | None,
) -> Iterator[Timeline | None]:
    """`align` for a caller with many lines: None after reading, None after listening, and then the timeline."""
    path = _path_of(source)
    if path and _is_timing_file(path):
        sound, timing = None, timing or path
    else:
        sound = audio.load(path) if path else _sound_of(source, sample_rate)
        if path and not timing and (edits := beside(path, EDITS)).is_file():
            timing = edits
    try:
        given = read_timing(timing, audio=sound) if timing else Timeline(())
    except NotText:
        if path and timing == path:
            raise audio.unreadable(path) from None
        raise
    if given.phones:
        yield given
        return
    if text is None and path and not timing and (transcript := beside(path, TRANSCRIPT)).is_file():
        text = read_text(transcript, limit=MAX_TRANSCRIPT_BYTES)
    text = given.text or text or ""
    words = read_script(text, EXPRESSIONS, given.words), code_of(language), own_lexicon(pronunciations)
    if sound is None:
        yield spread(given, *words, name=str(timing))
        return
    yield None
    heard = listen(sound)
    yield None
    timeline = analyse(heard, *words)
    yield replace(timeline, text=text.strip(), notes=given.notes + timeline.notes)


def bake(
    source: Source | Timeline,
    *,
    rig: PathLike | Rig = "arkit",
    fps: float = 30,
    style: Style | None = None,
    sample_rate: int | None = None,
    text: str | None = None,
    language: str | None = None,
    timing: PathLike | None = None,
    pronunciations: Pronunciations | None = None,
) -> BakedClip:
    """A line, animated for a face: a preset's name, a head, a rig file, or a rig from `load_rig`.

    `source` is a timeline, or whatever `align` takes, with the same options.
    """
    face = load_rig(rig)
    if isinstance(source, Timeline):
        return BakedClip.of(animate(source, face, fps=fps, style=style or Style()))
    timeline = align(
        source, sample_rate=sample_rate, text=text, language=language, timing=timing, pronunciations=pronunciations
    )
    clip = BakedClip.of(animate(timeline, face, fps=fps, style=style or Style()))
    if path := _path_of(source):
        return replace(clip, name=path.stem, audio=None if _is_timing_file(path) else path)
    return clip


def idle(
    rig: PathLike | Rig = "arkit", *, seconds: float = 10, fps: float = 30, style: Style | None = None
) -> BakedClip:
    """A clip that loops, of a character who blinks, glances and holds the style's expression."""
    return BakedClip.of(animate_idle(load_rig(rig), seconds=seconds, fps=fps, style=style or Style()))


def _path_of(source: Source) -> Path | None:
    return Path(source) if isinstance(source, str | os.PathLike) else None


def _is_timing_file(path: Path) -> bool:
    """Audio comes under any suffix or none, so those that are not known for audio are asked of the decoder."""
    return path.suffix.lower() not in audio.SUFFIXES and not audio.is_audio(path)


def _sound_of(source: Source, sample_rate: int | None) -> Audio:
    if isinstance(source, Audio):
        return source
    if sample_rate is None:
        raise LipwrightError("Samples come without their rate. Pass sample_rate= too.")
    return audio.from_samples(source, sample_rate)  # type: ignore[arg-type]
