"""`lipwright rig`: what a head has, lacks and will do."""

import shutil
import textwrap
from pathlib import Path

import click

from lipwright.cli.options import FILE
from lipwright.rigs import PRESETS
from lipwright.rigs.conventions import speaking
from lipwright.rigs.report import inspect, report, save_view

_HEADING = 15  # columns


@click.command("rig", epilog=f"Presets: {', '.join(PRESETS)}.")
@click.argument("head")
@click.option("-o", "--output", type=FILE, help="Draw the head saying each sound (.png), or draft a rig file (.toml).")
@click.option("--overwrite", is_flag=True, help="Replace the output even if it is not an earlier sheet.")
def command(head: str, output: Path | None, overwrite: bool) -> None:
    """Say what HEAD has, lacks and will do.

    HEAD is a .glb, .gltf, .vrm or .fbx file, a .txt list of shape names, a rig file, a folder of drawings or a preset.
    """
    if output and output.suffix.lower() not in (".png", ".toml"):
        raise click.UsageError("Name the output NAME.png for a picture of each sound, or NAME.toml for a rig file.")
    rig, shapes = inspect(head)
    width = max(shutil.get_terminal_size().columns, 60)
    for heading, text in report(rig, shapes):
        first = f"{heading}:".ljust(_HEADING)
        click.echo(textwrap.fill(text, width, initial_indent=first, subsequent_indent=" " * _HEADING))
    if output:
        save_view(rig, shapes, output, overwrite=overwrite)
        click.echo(f"Wrote {output}", err=True)
    elif not rig.drawings:
        speaking(rig, shapes)
