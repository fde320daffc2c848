"""The flags that say how clips are written."""

from dataclasses import fields
from functools import wraps
from typing import Any

import click

from lipwright.cli.options import EXISTING_FILE, Command, stacked
from lipwright.formats.options import INTERPOLATIONS, MAX_TOLERANCE, Options

_FLAGS = stacked(
    click.option(
        "--interpolation",
        type=click.Choice(INTERPOLATIONS),
        default=Options.interpolation,
        show_default=True,
        help="How the engine moves between keys.",
    ),
    click.option(
        "--tolerance",
        type=click.FloatRange(0, MAX_TOLERANCE),
        default=Options.tolerance,
        show_default=True,
        help="How far a weight may stray where keys are dropped. Closures are always exact.",
    ),
    click.option(
        "--node",
        metavar="PATH",
        help="Godot, Unity: where the head sits in your scene or, with a preset rig, the mesh or sprite to animate.",
    ),
    click.option("--audio-track", metavar="PATH", help="Godot: add an audio track that plays on this node."),
    click.option(
        "--full-weight",
        type=click.FloatRange(1, 100),
        help="Unity: the weight of a whole shape.  [default: what the head's importer uses]",
    ),
    click.option(
        "--into",
        type=EXISTING_FILE,
        help="Spine, Cyberpunk: your file, which is copied to the output with the clips added.",
    ),
    click.option("--slot", metavar="NAME", help="Spine: the slot that shows the mouth."),
)


def export_options(command: Command) -> Command:
    """Add the flags to a command, which receives them as one `options`."""

    @wraps(command)
    def with_options(*arguments: Any, **values: Any) -> Any:
        options = Options(**{field.name: values.pop(field.name) for field in fields(Options)})
        return command(*arguments, options=options, **values)

    return _FLAGS(with_options)
