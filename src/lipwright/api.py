"""The public calls that take a voice through the stages."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Self

from numpy.typing import ArrayLike

from lipwright.formats.options import Options
from lipwright.formats.writers import save_clips
from lipwright.media import audio
from lipwright.media.audio import Audio
from lipwright.media.companions import companions_of, folded, in_a_name, subtitles_of
from lipwright.media.files import PathLike
from lipwright.model.clip import Clip
from lipwright.model.dialogue import EVERYONE
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.model.timeline import Timeline
from lipwright.motion import Style
from lipwright.reading import Diction, VoiceTake, take_of
from lipwright.rigs import load_rig
from lipwright.rigs.animate import animate, animate_idle
from lipwright.speech.pronounce import Pronunciations

Source = PathLike | Audio | ArrayLike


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
    speaker: str | None = None,
) -> Timeline:
    """The timed phones of a line, its words if there is a transcript, and its loudness and pitch.

    `source` is an audio file, a timing file, or samples at `sample_rate`. Beside an audio file, NAME.txt is the
    transcript unless `text` is given ("" for none), and NAME.timeline.json holds a person's edits, which are used
    in place of listening if they were made for this take. Other words than theirs are an error, and other tags apply.
    `timing` takes the times from another tool's file. `pronunciations` maps words to ARPAbet
    or /IPA/, or is a file that does. Where the text or the timings name several speakers, `speaker` is one of them,
    or "all" for every line on one face. Whatever the user should be told is in the timeline's `notes`.
    """
    take = _take(source, sample_rate, text, timing, Diction(language, pronunciations))
    return _timeline(take, take.part_called(speaker))


def align_scene(
    source: Source,
    *,
    sample_rate: int | None = None,
    text: str | None = None,
    language: str | Mapping[str, str] | None = None,
    timing: PathLike | None = None,
    pronunciations: Pronunciations | None = None,
) -> dict[str, Timeline]:
    """A timeline for each speaker that the script, the subtitles or the TextGrid names, in order of first speaking.

    The arguments are those of `align`, but `language` may give each speaker's. Each timeline is as long as the
    recording. A recording of one speaker gives one timeline, under the name that its text has, or else under "".
    """
    if isinstance(language, Mapping):
        own = {folded(name): Diction(code, pronunciations) for name, code in language.items()}
        take = _take(source, sample_rate, text, timing, Diction(None, pronunciations), own)
    else:
        take = _take(source, sample_rate, text, timing, Diction(language, pronunciations))
    if take.speakers:
        return {name: _timeline(take, name) for name in take.speakers}
    return {take.dialogue.names[0] if len(take.dialogue.names) == 1 else "": _timeline(take, "")}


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
    speaker: str | None = None,
) -> BakedClip:
    """A line, animated for a face: a preset's name, a head, a rig file, or a rig from `load_rig`.

    `source` is a timeline, or whatever `align` takes, with the same options.
    """
    face = load_rig(rig)
    if isinstance(source, Timeline):
        return BakedClip.of(animate(source, face, fps=fps, style=style or Style()))
    take = _take(source, sample_rate, text, timing, Diction(language, pronunciations))
    timeline = _timeline(take, take.part_called(speaker))
    clip = BakedClip.of(animate(timeline, face, fps=fps, style=style or Style()))
    if isinstance(source, str | os.PathLike):
        name = ".".join(filter(None, (Path(source).stem, in_a_name(timeline.speaker))))
        return replace(clip, name=name, audio=take.recording)
    return clip


def idle(
    rig: PathLike | Rig = "arkit", *, seconds: float = 10, fps: float = 30, style: Style | None = None
) -> BakedClip:
    """A clip that loops, of a character who blinks, glances and holds the style's expression."""
    return BakedClip.of(animate_idle(load_rig(rig), seconds=seconds, fps=fps, style=style or Style()))


def _take(
    source: Source,
    sample_rate: int | None,
    text: str | None,
    timing: PathLike | None,
    diction: Diction,
    dictions: Mapping[str, Diction] | None = None,
) -> VoiceTake:
    if not isinstance(source, str | os.PathLike):
        sound, timing = _sound_of(source, sample_rate), Path(timing) if timing else None
        return VoiceTake(load=lambda: sound, text=text, timing=timing, diction=diction, dictions=dictions or {})
    path = Path(source)
    transcript = companions_of(path).transcript
    take = take_of(path, text=text, transcript=transcript, timing=timing, diction=diction, dictions=dictions)
    return next((scene for scene in take.with_each(subtitles_of(path)) if scene.speakers), take)


def _timeline(take: VoiceTake, part: str) -> Timeline:
    saved = take.recording and companions_of(take.recording, part="" if part == EVERYONE else part).edits
    return take.timeline(part, saved)


def _sound_of(source: Source, sample_rate: int | None) -> Audio:
    if isinstance(source, Audio):
        return source
    if sample_rate is None:
        raise LipwrightError("Samples come without their rate. Pass sample_rate= too.")
    return audio.from_samples(source, sample_rate)  # type: ignore[arg-type]
