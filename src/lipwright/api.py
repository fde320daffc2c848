"""The public calls that take a voice through the stages."""

import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple, Self

from numpy.typing import ArrayLike

from lipwright.formats.options import Options
from lipwright.formats.timings import edits, read_timing
from lipwright.formats.writers import save_clips
from lipwright.media import audio
from lipwright.media.audio import Audio
from lipwright.media.companions import companions_of, is_edits
from lipwright.media.files import MEGABYTE, NotText, PathLike, read_text
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.model.timeline import Note, Timeline
from lipwright.motion import Style
from lipwright.rigs import load_rig
from lipwright.rigs.animate import animate, animate_idle
from lipwright.speech.analyse import Heard, analyse, listen, read_script, spread
from lipwright.speech.languages import code_of
from lipwright.speech.pronounce import Lexicon, Pronunciations, own_lexicon
from lipwright.speech.script import Script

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
    in place of listening if they were made for this take. Other words than theirs are an error, and other tags apply.
    `timing` takes the times from another tool's file. `pronunciations` maps words to ARPAbet
    or /IPA/, or is a file that does. Whatever the user should be told is in the timeline's `notes`.
    """
    line = read_line(source, sample_rate, text, language, timing, pronunciations)
    return line if isinstance(line, Timeline) else line.timeline(listen(line.sound))


class Unheard(NamedTuple):
    """A line whose files have been read, and whose sound is still to be listened to."""

    sound: Audio
    text: str
    script: Script
    language: str
    lexicon: Lexicon
    given: Timeline  # if it has phones they stand, and listening only places the text's tags

    def timeline(self, heard: Heard) -> Timeline:
        aligned = replace(analyse(heard, self.script, self.language, self.lexicon), text=self.text.strip())
        if self.given.phones:
            return edits.with_text(self.given, aligned)
        return replace(aligned, notes=self.given.notes + aligned.notes)


def read_line(
    source: Source,
    sample_rate: int | None = None,
    text: str | None = None,
    language: str | None = None,
    timing: PathLike | None = None,
    pronunciations: Pronunciations | None = None,
    companions: Iterable[Path] | None = None,
) -> Timeline | Unheard:
    """The first half of `align`. A caller that has listed the folder already passes the recording's `companions`."""
    path, saved, transcript = _path_of(source), None, None
    if path and _is_timing_file(path):
        sound, timing = None, timing or path
    else:
        sound = audio.load(path) if path else _sound_of(source, sample_rate)
    if path and sound and not timing:
        found = list(companions_of(path).paths if companions is None else companions)
        saved = next(filter(is_edits, found), None)
        if text is None and (transcript := next(filterfalse(is_edits, found), None)):
            text = read_text(transcript, limit=MAX_TRANSCRIPT_BYTES)
        given = edits.read_edits(saved, path, sound) if saved else Timeline(())
    else:
        given = _read_timing(timing, sound, is_source=timing == path) if timing else Timeline(())
    text = (text or "").strip()
    if given.phones:
        from lipwright.speech.unknown_words import fill_unknown_words

        given = fill_unknown_words(given, sound, language=language, pronunciations=pronunciations)
        given, text = _against_text(given, saved or Path(timing or ""), text, transcript, strict=bool(saved))
        if not (text and sound):
            return given
        script = read_script(text)
    else:
        text = given.text or text
        script = read_script(text, given.words)
    if sound is None:
        return spread(given, script, code_of(language), own_lexicon(pronunciations), name=str(timing))
    return Unheard(sound, text, script, code_of(language), own_lexicon(pronunciations), given)


def _read_timing(path: PathLike, sound: Audio | None, *, is_source: bool) -> Timeline:
    try:
        return read_timing(path, audio=sound)
    except NotText:
        if is_source:
            raise audio.unreadable(Path(path)) from None
        raise


def _against_text(
    given: Timeline, path: Path, text: str, transcript: Path | None, *, strict: bool
) -> tuple[Timeline, str]:
    """Phones that are timed already, and the text if it has words or tags to add to them."""
    if not text or not edits.text_of(given):
        return given, text
    # Words corrected in the editor leave the transcript behind, and are the ones that count.
    outdated = bool(transcript and transcript.stat().st_mtime_ns < path.stat().st_mtime_ns)
    if not edits.same_words(given, text):
        both = edits.disagreement(given, path, text, transcript)
        if strict and not outdated:
            raise LipwrightError(f"{both} Give the same words, realign the line in the editor, or delete {path}.")
        note = Note("mismatch", 0.0, given.duration, f"{both} The face follows {path.name}.")
        return replace(given, notes=(*given.notes, note)), ""
    if edits.same_tags(given, text) or (outdated and not read_script(text).tags):
        return given, ""
    return given, text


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
