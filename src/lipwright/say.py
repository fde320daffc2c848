"""A text spoken by a local voice, and baked."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lipwright.api import align, bake
from lipwright.formats.options import Options
from lipwright.formats.writers import choose_writer, render_clips
from lipwright.media import piper
from lipwright.media.files import PathLike, write_files
from lipwright.media.outputs import check_outputs, marked
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.motion import Style
from lipwright.rigs import load_rig
from lipwright.studio import preview

MAX_CHARACTERS = 10_000
_TAG = re.compile(r"\[[^][]*]")
_IS_STAND_IN = marked(rb"Lipwright say\0\Z")  # as `piper.wav` signs its files
# Each pattern of Markdown, and what is left of it. Chat models write their answers in it.
_MARKDOWN = (
    (r"^[ \t]*(?:```|~~~).*$|^[ \t]*(?:[-*_][ \t]*){3,}$", ""),  # fences and rules
    (r"^[ \t]*(?:>[ \t]*)*(?:(?:#{1,6}|[-*+])[ \t]+)?", ""),  # quotations, headings and bullets
    (r"!?\[([^][\n]*)]\([^()\s]*[./#][^()\s]*\)", r"\1"),  # links, whose address tells them from "[smile](aside)"
    (r"(?<=\d)[ \t]*\*[ \t]*(?=\d)", " times "),
    (r"\\?[*`]+|~~|(?<![^\W_])_+|_+(?![^\W_])", ""),  # emphasis and code
)


class Said(NamedTuple):
    recording: Path
    files: list[Path]
    notes: tuple[str, ...]


def without_markdown(text: str) -> str:
    """The words as a person would read them out. Expression tags stay."""
    for pattern, rest in _MARKDOWN:
        text = re.sub(pattern, rest, text, flags=re.MULTILINE)
    return text


def say(
    text: str,
    output: PathLike,
    *,
    format: str | None = None,
    rig: PathLike | Rig | None = None,
    fps: float = 30,
    voice: str = piper.VOICE,
    speaker: int = 0,
    speed: float = 1.0,
    style: Style | None = None,
    options: Options | None = None,
    viewing: preview.Viewing | None = None,
    overwrite: bool = False,
) -> Said:
    """Write the speech to a WAV file, and to `output` a clip, a page or a video of the same name."""
    output, style, options = Path(output), style or Style(), options or Options()
    text = without_markdown(text) if len(text) <= MAX_CHARACTERS else ""
    words = _TAG.sub(" ", text)
    if not any(map(str.isalnum, words)):
        raise LipwrightError(f"The text has no words, or over {MAX_CHARACTERS:,} characters. Give one line at a time.")
    if output.suffix.lower() == ".wav":
        raise LipwrightError(f"{output} is where the audio goes. Give the clip another suffix.")
    face, viewing = load_rig(rig) if rig else None, viewing or preview.Viewing()
    inputs = [*(face.files if face else ()), options.into]
    if not format and output.suffix.lower() in preview.SUFFIXES:
        preview.check_preview(output, viewing, inputs=inputs, overwrite=overwrite)
        writer, name = None, output.stem
    elif viewing != preview.Viewing():
        raise LipwrightError(f"{output} is a clip, so it has no view, size or captions. Write a page or a video.")
    else:
        writer = choose_writer(output, format)
        writer.check(face := face or load_rig(writer.default_rig))
        name = output.name.removesuffix(writer.suffix) if output.name.endswith(writer.suffix) else output.stem
    recording = output.with_name(f"{name}.wav")
    try:
        check_outputs([recording], _IS_STAND_IN, inputs=inputs, overwrite=overwrite)
    except LipwrightError as error:
        raise LipwrightError(f"{error} It may be a real recording.") from error
    sound, language = piper.speak(words, voice, speaker=speaker, speed=speed)
    timeline = align(sound, text=text, language=language, speaker="all")
    if not (writer and face):
        cast = [preview.Casting(timeline, face, style)]
        files, notes = preview.save_preview(name, cast, sound.resampled, output, viewing, fps=fps, overwrite=overwrite)
        write_files({recording: piper.wav(sound)})
        return Said(recording, files, (*notes, *(note.message for note in timeline.notes)))
    clip = replace(bake(timeline, rig=face, fps=fps, style=style), name=name)
    # Some formats read the recording, so it is written first, once a silent copy has shown that the clip may be too.
    silent = render_clips([clip], output, writer, replace(options, audio_track=None))
    check_outputs(silent, writer.results_before(silent), inputs=inputs, overwrite=overwrite)
    write_files({recording: piper.wav(sound)})
    files = replace(clip, audio=recording).save(output, format, options, overwrite=overwrite)
    return Said(recording, files, (*face.notes, *(note.message for note in clip.timeline.notes)))
