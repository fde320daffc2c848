"""`lipwright edit`."""

from pathlib import Path

import click

from lipwright.cli.export_options import export_options
from lipwright.cli.face_options import face_options
from lipwright.cli.stage_options import open_for_a_person, stage_options
from lipwright.formats.options import Options
from lipwright.motion import Style
from lipwright.rigs import load_rig
from lipwright.studio import HEAD
from lipwright.studio.folder import Folder
from lipwright.studio.server import run_editor
from lipwright.studio.stage import set_stage


@click.command("edit")
@click.argument("source", metavar="[INPUT]", type=click.Path(readable=False, path_type=Path), default=".")
@click.option("--port", metavar="N", type=click.IntRange(0, 65535), default=0, help="[default: any that is free]")
@stage_options
@face_options
@export_options
def command(
    source: Path,
    port: int,
    rig: str | None,
    fps: float,
    language: str | None,
    pronunciations: Path | None,
    style: Style,
    options: Options,
) -> None:
    """Correct lines by hand, in the browser.

    INPUT is a recording or a folder of them, by default the working folder. Edits are saved as NAME.timeline.json
    beside each recording, and later bakes use them. The address holds a secret, so only you can reach the editor.
    """

    def ready(address: str, ticket: str) -> None:
        click.echo(f"Editing {source} at {address} (Ctrl+C stops)", err=True)
        open_for_a_person(ticket)

    folder = Folder(source, language=language, pronunciations=pronunciations)
    stage = set_stage(load_rig(rig or HEAD), fps=fps)
    run_editor(folder, stage, style, options, port=port, ready=ready)
