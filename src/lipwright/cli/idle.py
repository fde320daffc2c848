"""`lipwright idle`: a looping clip for a character who is not speaking."""

from pathlib import Path

import click

from lipwright.api import idle
from lipwright.cli.export_options import export_options
from lipwright.cli.face_options import style_options
from lipwright.cli.options import FILE, fps_option, overwrite_option, rig_option
from lipwright.formats.options import Options
from lipwright.formats.writers import choose_writer, save_clips
from lipwright.motion import Style
from lipwright.rigs.animate import MAX_IDLE_SECONDS


@click.command("idle")
@click.option("-o", "--output", required=True, type=FILE, help="The clip's file.")
@rig_option("by format")
@click.option("--format", "format_name", help="One of `lipwright formats`, where the suffix does not say.")
@click.option(
    "--seconds", type=click.FloatRange(1, MAX_IDLE_SECONDS), default=10, show_default=True, help="Its length."
)
@fps_option(30)
@style_options(("expression", "upper_face", "lower_face", "blinks", "saccades", "nods", "seed"))
@export_options
@overwrite_option
def command(
    output: Path,
    rig: str | None,
    format_name: str | None,
    seconds: float,
    fps: float,
    style: Style,
    options: Options,
    overwrite: bool,
) -> None:
    """Make a looping clip of a character who is not speaking: it blinks, breathes, shifts and holds an expression."""
    writer = choose_writer(output, format_name)
    clip = idle(rig or writer.default_rig, seconds=seconds, fps=fps, style=style)
    for path in save_clips([clip], output, format_name, options, overwrite=overwrite):
        click.echo(f"Wrote {path}", err=True)
