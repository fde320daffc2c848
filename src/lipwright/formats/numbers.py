"""Turning arrays into text without a Python call per number, which would take longer than listening to the line."""

import numpy as np
from numpy.typing import NDArray

from lipwright.arrays import Floats

# A row of characters per record. Zero bytes pad the records to one width, and `rows_of` drops them.
Cells = NDArray[np.uint8]

DECIMALS = 4
_SCALE = 10**DECIMALS
_DIGITS = (np.arange(_SCALE)[:, None] // 10 ** np.arange(DECIMALS)[::-1] % 10 + ord("0")).astype(np.uint8)
_FRACTIONS = _DIGITS.view(np.uint32)[:, 0]


def fixed(values: Floats, after: str = "") -> Cells:
    """Each value with four decimals, then `after`. The values of a row of a table stay in one record."""
    units = np.rint(np.multiply(values, _SCALE, dtype=float)).astype(np.int64)
    signed = int(units.min(initial=0) < 0)
    wholes = (size := np.abs(units)) // _SCALE
    places = len(str(wholes.max(initial=0)))
    point = signed + places
    cells = np.empty((*units.shape, point + 1 + DECIMALS + len(after)), np.uint8)
    if signed:
        cells[..., 0] = (units < 0) * ord("-")
    for place in range(1, places):
        cells[..., point - 1 - place] = (wholes // 10**place % 10 + ord("0")) * (wholes >= 10**place)
    cells[..., point - 1] = (wholes % 10 if places > 1 else wholes) + ord("0")
    cells[..., point] = ord(".")
    cells[..., point + 1 : point + 1 + DECIMALS].view(np.uint32)[..., 0] = _FRACTIONS[size - wholes * _SCALE]
    for place, character in enumerate(after.encode("ascii"), point + 1 + DECIMALS):
        cells[..., place] = character
    return cells.reshape(len(cells), cells[:1].size)


def rows_of(*parts: Cells | str, end: str = "") -> bytes:
    """The parts side by side, record after record. `end` takes the place of each record's last characters."""
    count = next(len(part) for part in parts if not isinstance(part, str))
    table = np.hstack([_repeated(part, count) if isinstance(part, str) else part for part in parts])
    if end:
        table[:, -len(end) :] = _repeated(end, count)
    return table.tobytes().replace(b"\0", b"")


def _repeated(text: str, count: int) -> Cells:
    characters = np.frombuffer(text.encode("utf-8"), np.uint8)
    return np.broadcast_to(characters, (count, len(characters)))
