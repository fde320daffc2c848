"""`lipwright rig`: what a head has, lacks and will do."""

import shutil
import textwrap
from pathlib import Path

import click

from lipwright.cli.options import FILE
from lipwright.media import files
from lipwright.model.errors import LipwrightError
from lipwright.rigs import PRESETS, Rig, load_rig
from lipwright.rigs.conventions import speaking
from lipwright.rigs.draft import draft
from lipwright.rigs.loading import read_face, shapes_of
from lipwright.rigs.presets import preset_name
from lipwright.rigs.report import report

_HEADING = 15  # columns


@click.command("rig", epilog=f"Presets: {', '.join(PRESETS)}.")
@click.argument("head")
@click.option("-o", "--output", type=FILE, help="Draft a rig file (.toml).")
def command(head: str, output: Path | None) -> None:
    """Say what HEAD has, lacks and will do.

    HEAD is a .glb, .gltf or .vrm file, a .txt list of shape names, a rig file, a folder of drawings or a preset.
    """
    path = Path(head)
    if preset_name(head) or not path.is_file() or path.suffix.lower() == ".toml":
        rig = load_rig(head)
        shapes = shapes_of(rig.head) if rig.head else ()
    else:
        rig, shapes = read_face(path)
    width = max(shutil.get_terminal_size().columns, 60)
    for heading, text in report(rig, shapes):
        first = f"{heading}:".ljust(_HEADING)
        click.echo(textwrap.fill(text, width, initial_indent=first, subsequent_indent=" " * _HEADING))
    if output:
        _write_draft(rig, head, shapes, output)
    elif not rig.drawings:
        speaking(rig, shapes)


def _write_draft(rig: Rig, head: str, shapes: tuple[str, ...], output: Path) -> None:
    if output.suffix.lower() != ".toml" or head.lower().endswith(".toml"):
        raise click.UsageError("A draft is made from a head, a list of shapes or a preset, and is named NAME.toml.")
    if output.exists():
        raise LipwrightError(f"{output} exists and may hold your edits. Delete it, or choose another name.")
    base = preset_name(head) or files.link(Path(head), output)
    files.write_files({output: draft(rig, base, shapes).encode("utf-8")})
    click.echo(f"Wrote {output}", err=True)
