"""`lipwright bake`."""

from functools import partial
from typing import Any

import click

from lipwright import batch
from lipwright.cli.batch_options import batch_options, carry_out, prune_option
from lipwright.cli.export_options import export_options
from lipwright.cli.face_options import face_options
from lipwright.cli.options import fps_option, rig_option


@click.command("bake")
@batch_options
@prune_option
@rig_option("by format")
@fps_option(batch.Settings.fps)
@face_options
@export_options
def command(prune: bool, **arguments: Any) -> None:
    """Turn voice lines into facial animation.

    INPUT is a recording, a folder of them, a line sheet (CSV, TSV or XLSX) or a timing file. NAME.txt beside a
    recording is its transcript, and NAME.timeline.json holds your edits. For one line, the suffix of OUT picks the
    format. For many, OUT is a folder, the format is csv unless --format says otherwise, and a second run redoes only
    what has changed. A recording whose script or subtitles name several speakers gives OUT/NAME.SPEAKER.* for each.
    """
    carry_out(partial(batch.plan_bake, prune=prune), **arguments)
