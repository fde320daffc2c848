"""`lipwright edit`."""

from pathlib import Path
from typing import Any

import click

from lipwright.cli.batch_options import chosen_settings, pick_options, project_option, telling_of_wrong_calls
from lipwright.cli.export_options import export_options
from lipwright.cli.face_options import face_options
from lipwright.cli.options import fps_option, language_options, rig_option, text_options
from lipwright.cli.stage_options import open_for_a_person
from lipwright.studio.folder import Folder
from lipwright.studio.server import run_editor


@click.command("edit")
@click.argument("source", metavar="[INPUT]", type=click.Path(readable=False, path_type=Path), default=".")
@click.option("--port", metavar="N", type=click.IntRange(0, 65535), default=0, help="[default: any that is free]")
@pick_options
@text_options
@language_options
@project_option
@rig_option("the bundled face")
@fps_option(30)
@face_options
@export_options
def command(source: Path, port: int, **flags: Any) -> None:
    """Correct lines by hand, in the browser.

    INPUT is a recording, a folder of them or a line sheet, by default the working folder. Edits are saved as
    NAME.timeline.json beside each recording, and later bakes use them. The address holds a secret, so only you can
    reach the editor.
    """

    def ready(address: str, ticket: str) -> None:
        click.echo(f"Editing {source} at {address} (Ctrl+C stops)", err=True)
        open_for_a_person(ticket)

    with telling_of_wrong_calls():
        folder = Folder(source, chosen_settings(**flags))
    for note in folder.notes:
        click.echo(f"Note: {note}", err=True)
    run_editor(folder, port=port, ready=ready)
