"""`lipwright cyberpunk`: from a table of voice lines to the lip-sync files of a WolvenKit project."""

from pathlib import Path

import click

from lipwright import batch
from lipwright.cli.batch_options import jobs_option, prune_option
from lipwright.cli.face_options import face_options
from lipwright.cli.options import EXISTING_FILE, FOLDER, overwrite_option
from lipwright.cli.reporting import Messages
from lipwright.cyberpunk import LookUp, bake_mod, check_mod
from lipwright.motion import Style


@click.command("cyberpunk")
@click.argument("table", type=EXISTING_FILE)
@click.option("-o", "--output", required=True, type=FOLDER, help="The WolvenKit project.")
@click.option("--into", type=EXISTING_FILE, help="A lip-sync set that WolvenKit exported from your game (.anims.glb).")
@click.option(
    "--anims", type=EXISTING_FILE, help="That set's .anims, to copy wherever WolvenKit needs one to import over."
)
@click.option("--mod", "name", metavar="NAME", help="The folder under mod\\ in the archive.  [default: TABLE's name]")
@click.option("--rig", default="cyberpunk", show_default=True, help="The preset, or a rig file that changes it.")
@click.option("--check", is_flag=True, help="Write nothing: look each line up, and list what is still to be made.")
@jobs_option
@overwrite_option
@prune_option
@face_options
def command(
    table: Path,
    output: Path,
    into: Path | None,
    anims: Path | None,
    name: str | None,
    rig: str,
    check: bool,
    jobs: int | None,
    overwrite: bool,
    prune: bool,
    style: Style,
) -> None:
    """Make lip sync for new Cyberpunk 2077 voice lines.

    TABLE is a CSV, TSV or XLSX file with the columns scene, voice tag, RUID and audio, and optionally language,
    gender and text. The output has not been run in the game.
    """
    messages = Messages(quiet=False)
    try:
        if check:
            look_up = check_mod(table, output, name=name)
            _show(look_up, output)
            for path in look_up.unmade:
                click.echo(f"Still to make: {path}", err=True)
            raise SystemExit(int(bool(look_up.broken or look_up.unmade)))
        if not into:
            raise click.UsageError("Pass --into with a lip-sync set that WolvenKit exported from your game.")
        summary, look_up, edits = bake_mod(
            table,
            output,
            into=into,
            anims=anims,
            name=name,
            rig=rig,
            style=style,
            jobs=jobs or batch.cores(),
            overwrite=overwrite,
            prune=prune,
            on_wait=messages.wait,
        )
    except batch.WrongCall as error:
        raise click.UsageError(str(error)) from error
    messages.sum_up_in(output, summary)
    _show(look_up, output)
    click.echo(f"Next, convert and import them in WolvenKit, and make the edits in {edits}.", err=True)
    raise SystemExit(int(bool(look_up.broken or summary.failures)))


def _show(look_up: LookUp, project: Path) -> None:
    for line in (*(f"Note: {note}" for note in look_up.notes), *(f"Error: {error}" for error in look_up.broken)):
        click.echo(line, err=True)
    found = look_up.lines - len(look_up.broken)
    click.echo(f"{found} of {look_up.lines} lines resolve to a clip and a voice in {project}.", err=True)
