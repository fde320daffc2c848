"""`lipwright embed`."""

from pathlib import Path

import click

from lipwright.cli.face_options import face_options
from lipwright.cli.options import FOLDER, overwrite_option, rig_option
from lipwright.embed.folder import HOSTS, embed
from lipwright.motion.style import Style
from lipwright.rigs import load_rig


@click.command("embed")
@click.argument("host", type=click.Choice(list(HOSTS), case_sensitive=False))
@click.option("-o", "--output", metavar="DIR", required=True, type=FOLDER, help="The folder, or a Godot project.")
@rig_option("arkit")
@face_options
@overwrite_option
def command(host: str, output: Path, rig: str | None, style: Style, overwrite: bool) -> None:
    """Write a folder that gives a game or a page live lip sync, with no Python.

    The folder holds the runtime, and the character as NAME.lipface. Run it again with another rig to add a character.
    """
    face, notes = embed(host, output, load_rig(rig or "arkit"), style, overwrite=overwrite)
    click.echo("\n".join([*notes, f"Wrote {face}. {HOSTS[host].next_step}"]), err=True)
