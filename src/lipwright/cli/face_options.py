"""The options that say how a line is performed."""

from collections.abc import Iterable
from functools import wraps
from typing import Any

import click

from lipwright.cli.options import Command, Flag
from lipwright.model.errors import LipwrightError
from lipwright.motion.style import CHOICES, LIFE, RANGES, Style, parse_expression

_HELP = {
    "expression": "An emotion, such as happy, angry or whisper, or a rig file's own; intensity runs from 0 to 1.",
    "jaw": "How far the mouth opens.",
    "lips": "How much the lips round and spread.",
    "acting": "A gain on all that the delivery adds: effort, stress and gestures. At 0 every line is spoken evenly.",
    "listening": "The voice is somebody else's: keep the mouth shut, and nod at its pauses.",
    "offset": "Seconds to delay the face by, for audio that plays late.",
    "driver": "What moves the mouth: the sounds heard, loudness alone, or loudness through three mouth sizes.",
    "blend": "How sounds join: by coarticulation, or in straight lines as in Facade.",
    "upper_face": "A gain on the expression's brows and eyes.",
    "lower_face": "A gain on the expression's mouth.",
    "blinks": "Blink, by choice in pauses.",
    "saccades": "Move the eyes.",
    "brows": "Raise the brows and widen the eyes on emphasis.",
    "nods": "Move the head, where there is a head bone.",
    "seed": "Another number gives other blinks, glances and gestures.",
    "gain": "How far loudness opens the mouth.",
    "noise_floor": "Decibels, against loud speech, under which loudness opens nothing.",
    "attack": "Seconds in which loudness opens the mouth.",
    "decay": "Seconds in which it closes again.",
    "maximum": "The most that loudness opens the mouth.",
}


def style_options(names: Iterable[str]) -> Flag:
    """A decorator that adds an option for each of these fields, and hands the command one `style`."""
    names = tuple(names)

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_style(*args: Any, **options: Any) -> Any:
            fields = {name: options.pop(name) for name in names}
            alive = options.pop("life")
            fields |= {name: alive for name in LIFE if fields.get(name) is None}
            try:
                fields["expression"], fields["intensity"] = parse_expression(fields["expression"])
                style = Style(**fields)
            except LipwrightError as error:
                raise click.UsageError(str(error)) from error
            return command(*args, style=style, **options)

        for name in reversed(names):
            _option(name)(with_style)
            if name == LIFE[0]:
                click.option("--life/--no-life", default=True, help="The switches below, all at once.")(with_style)
        return with_style

    return decorate


def _option(name: str) -> Flag:
    flag = name.replace("_", "-")
    if name in LIFE:
        return click.option(f"--{flag}/--no-{flag}", default=None, help=_HELP[name])
    if name == "listening":
        return click.option(f"--{flag}", is_flag=True, help=_HELP[name])
    kind: Any = None
    if name in RANGES:
        kind = click.FloatRange(*RANGES[name])
    elif name in CHOICES:
        kind = click.Choice(CHOICES[name], case_sensitive=False)
    metavar = "NAME[:INTENSITY]" if name == "expression" else "N" if name in RANGES else None
    default = getattr(Style(), name)
    return click.option(f"--{flag}", type=kind, default=default, metavar=metavar, show_default=True, help=_HELP[name])


face_options = style_options(_HELP)
