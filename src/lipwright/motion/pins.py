"""Drawings that a person has pinned to frames. They are laid over the finished choice, so no other frame changes."""

import math
from collections.abc import Iterable, Mapping

from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Direction

_ROUNDING = 1e-3  # of a frame: a file holds times to the microsecond


def pinned_shapes(
    directions: Iterable[Direction], drawings: Mapping[str, str], shown: Mapping[str, str], *, fps: float, frames: int
) -> dict[int, str]:
    """The shape on each pinned frame. `shown` gives the set's stand-in for every shape."""
    pinned: dict[int, str] = {}
    for pin in (direction for direction in directions if direction.kind == "drawing"):
        first, end = (math.ceil(time * fps - _ROUNDING) for time in (pin.start, pin.end))
        if first == end:  # it was pinned at a higher frame rate, and must not vanish
            first = round((pin.start + pin.end) / 2 * fps)
            end = first + 1
        pinned |= dict.fromkeys(range(first, min(end, frames)), shown[_shape_of(pin, drawings, shown)])
    return pinned


def _shape_of(pin: Direction, drawings: Mapping[str, str], shown: Mapping[str, str]) -> str:
    """A shape's letter comes first, since it means the same in every set of drawings."""
    named = {name.casefold(): shape for shape, name in drawings.items()} | {shape.lower(): shape for shape in shown}
    if pin.drawing.casefold() not in named:
        raise LipwrightError(
            f"The drawing {pin.drawing!r} is pinned at {pin.start:.2f} s, but the rig has none of that name. "
            f"Pin one of {', '.join(dict.fromkeys(drawings.values()))}, or a shape's letter: {' '.join(shown)}."
        )
    return named[pin.drawing.casefold()]
