"""`lipwright preview`."""

from pathlib import Path
from typing import Any

import click

from lipwright.cli.batch_options import chosen_settings, pick_options, project_option, telling_of_wrong_calls
from lipwright.cli.face_options import face_options
from lipwright.cli.options import FILE, fps_option, language_options, overwrite_option, rig_option, text_options
from lipwright.cli.stage_options import listed, viewing_options
from lipwright.studio.preview import SUFFIXES, Viewing, preview_line


@click.command("preview")
@click.argument("source", metavar="INPUT", type=click.Path(readable=False, path_type=Path))
@click.option("-o", "--output", metavar="OUT", type=FILE, required=True, help="A page or a video.")
@pick_options
@text_options
@language_options
@project_option
@rig_option("the bundled face")
@fps_option(30)
@viewing_options
@face_options
@overwrite_option
def command(source: Path, output: Path, viewing: Viewing, overwrite: bool, **flags: Any) -> None:
    """Write a page or a video that plays a line.

    INPUT is a recording or a timing file, or a sheet or folder with --line. A scene shows its speakers side by side.
    OUT.html is one file that works offline. OUT.mp4, .webm, .mov and .gif are videos, and OUT.png writes the frames as
    OUT_0001.png and so on. A video of a 3D head is drawn by a web browser that is on this computer.
    """
    if output.suffix.lower() not in SUFFIXES:
        raise click.UsageError(f"{output} is no page or video. End it with one of {' '.join(SUFFIXES)}.")
    with telling_of_wrong_calls():
        files, notes = preview_line(source, chosen_settings(**flags), output, viewing, overwrite=overwrite)
    for note in notes:
        click.echo(f"Note: {note}", err=True)
    click.echo(f"Wrote {listed(files)}", err=True)
