"""`lipwright say`."""

from pathlib import Path
from typing import Any

import click

from lipwright.cli.export_options import export_options
from lipwright.cli.face_options import face_options
from lipwright.cli.options import FILE, fps_option, overwrite_option, rig_option
from lipwright.cli.stage_options import listed, viewing_options
from lipwright.formats.writers import WRITERS
from lipwright.media import piper
from lipwright.say import say


@click.command("say")
@click.argument("text")
@click.option("-o", "--output", metavar="OUT", type=FILE, default="line.json", show_default=True, help="What to write.")
@click.option(
    "--format", metavar="NAME", type=click.Choice(list(WRITERS), case_sensitive=False), help="[default: by suffix]"
)
@rig_option("by format")
@fps_option(30)
@click.option("--voice", default=piper.VOICE, show_default=True, help="A Piper voice's name, or its .onnx file.")
@click.option("--speaker", metavar="N", type=click.IntRange(0), default=0, help="For a voice that has several.")
@click.option("--speed", metavar="N", type=click.FloatRange(0.5, 2), default=1.0, help="[default: 1]")
@viewing_options
@face_options
@export_options
@overwrite_option
def command(text: str, output: Path, **settings: Any) -> None:
    """Speak a text with a local voice, and bake it.

    OUT is a clip, a page (.html) or a video (.mp4, .webm, .mov, .gif, .png), and the audio goes to a WAV file of the
    same name. A voice that is given by name is downloaded the first time. Tags such as [smile] set the expression and
    are not spoken. Nor are the marks of Markdown.
    """
    recording, files, notes = say(text, output, **settings)
    for note in notes:
        click.echo(note, err=True)
    click.echo(f"Wrote {recording} and {listed(files)}.", err=True)
