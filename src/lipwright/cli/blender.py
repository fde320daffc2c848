"""`lipwright blender`."""

from pathlib import Path

import click

from lipwright.cli.options import FILE, overwrite_option
from lipwright.embed.blender import save_add_on


@click.command("blender")
@click.option("-o", "--output", metavar="OUT.zip", type=FILE, default="lipwright-blender.zip", show_default=True)
@overwrite_option
def command(output: Path, overwrite: bool) -> None:
    """Write the add-on for Blender."""
    save_add_on(output, overwrite=overwrite)
    click.echo(f"Wrote {output}. In Blender, choose Edit > Preferences > Add-ons > Install from Disk.", err=True)
