"""`lipwright say`."""

import re
from dataclasses import replace
from pathlib import Path

import click

from lipwright.api import bake
from lipwright.cli.export_options import export_options
from lipwright.cli.face_options import face_options
from lipwright.cli.options import FILE, fps_option, rig_option
from lipwright.formats.options import Options
from lipwright.formats.writers import WRITERS, choose_writer, render_clips
from lipwright.media import piper
from lipwright.media.files import write_files
from lipwright.model.errors import LipwrightError
from lipwright.motion import Style
from lipwright.rigs import load_rig

MAX_CHARACTERS = 10_000
_TAG = re.compile(r"\[[^][]*]")


@click.command("say")
@click.argument("text")
@click.option("-o", "--output", metavar="OUT", type=FILE, default="line.json", show_default=True, help="The clip.")
@click.option(
    "--format", metavar="NAME", type=click.Choice(list(WRITERS), case_sensitive=False), help="[default: by suffix]"
)
@rig_option("by format")
@fps_option(30)
@click.option("--voice", default=piper.VOICE, show_default=True, help="A Piper voice's name, or its .onnx file.")
@click.option("--speaker", metavar="N", type=click.IntRange(0), default=0, help="For a voice that has several.")
@click.option("--speed", metavar="N", type=click.FloatRange(0.5, 2), default=1.0, help="[default: 1]")
@face_options
@export_options
def command(
    text: str,
    output: Path,
    format: str | None,
    rig: str | None,
    fps: float,
    voice: str,
    speaker: int,
    speed: float,
    style: Style,
    options: Options,
) -> None:
    """Speak a text with a local voice, and bake it.

    The clip goes to OUT, and the audio to a WAV file of the same name. A voice that is given by name is downloaded
    the first time. Tags such as [smile] set the expression and are not spoken.
    """
    words = _TAG.sub(" ", text)
    if not any(map(str.isalnum, words)) or len(text) > MAX_CHARACTERS:
        raise LipwrightError(f"The text has no words, or over {MAX_CHARACTERS:,} characters. Give one line at a time.")
    writer = choose_writer(output, format)
    face = load_rig(rig or writer.default_rig)
    writer.check(face)
    name = output.name.removesuffix(writer.suffix) if output.name.endswith(writer.suffix) else output.stem
    recording = output.with_name(f"{name}.wav")
    if recording == output:
        raise LipwrightError(f"{output} is where the audio goes. Give the clip another suffix.")
    piper.check_replaceable(recording)
    sound, language = piper.speak(words, voice, speaker=speaker, speed=speed)
    clip = bake(sound, rig=face, fps=fps, style=style, text=text, language=language)
    files = render_clips([replace(clip, name=name, audio=recording)], output, writer, options)
    write_files({recording: piper.wav(sound), **files}, inputs=[*face.files, options.into])
    for note in (*face.notes, *(note.message for note in clip.timeline.notes)):
        click.echo(note, err=True)
    click.echo(f"Wrote {recording} and {', '.join(map(str, files))}.", err=True)
