"""`lipwright bake`."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from lipwright import batch
from lipwright.cli.batch_options import batch_options, carry_out, prune_option
from lipwright.cli.export_options import export_options
from lipwright.cli.face_options import face_options
from lipwright.cli.options import fps_option, rig_option
from lipwright.formats.options import Options
from lipwright.motion.style import LIFE, Style

# The flags that set a field other than their own.
_ALSO_SET_BY = {"intensity": "expression", **dict.fromkeys(LIFE, "life")}


@click.command("bake")
@batch_options
@prune_option
@rig_option("by format")
@fps_option(batch.Settings.fps)
@face_options
@export_options
def command(project: Path | None, prune: bool, fps: float, style: Style, options: Options, **arguments: Any) -> None:
    """Turn voice lines into facial animation.

    INPUT is a recording, a folder of them, a line sheet (CSV, TSV or XLSX) or a timing file. NAME.txt beside a
    recording is its transcript, and NAME.timeline.json holds your edits. For one line, the suffix of OUT picks the
    format. For many, OUT is a folder, the format is csv unless --format says otherwise, and a second run redoes only
    what has changed.
    """
    defaulted: dict[str, Any] = asdict(style) | asdict(options) | {"fps": fps}
    typed = {name: value for name, value in defaulted.items() if _was_typed(name)}
    settings = batch.read_project(project) if project else batch.Settings()
    carry_out(partial(batch.plan_bake, prune=prune), settings, **arguments, **typed)


def _was_typed(name: str) -> bool:
    source_of = click.get_current_context().get_parameter_source
    return ParameterSource.COMMANDLINE in (source_of(name), source_of(_ALSO_SET_BY.get(name, name)))
