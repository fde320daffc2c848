"""Turning arrays into text without a Python call per number, which would take longer than listening to the line."""

import numpy as np
from numpy.typing import NDArray

from lipwright.model.arrays import Bools, Floats, Ints

# A row of characters per record. Zero bytes pad the records to one width, and `rows_of` drops them.
Cells = NDArray[np.uint8]

_GROUP = 10_000  # decimals are looked up four at a time
_DIGITS = (np.arange(_GROUP)[:, None] // [1000, 100, 10, 1] % 10 + ord("0")).astype(np.uint8).view(np.uint32)[:, 0]
_BREAK = 1  # a byte that no number holds


def fixed(values: Floats | Ints, after: str = "", *, decimals: int = 4) -> Cells:
    """Each value with 0, 4 or 8 decimals, and then `after`. The values of a table's row stay in one record."""
    units = np.rint(np.multiply(values, 10**decimals, dtype=float)).astype(np.int64)
    signed, rest = int(units.min(initial=0) < 0), np.abs(units)
    point = signed + len(str(rest.max(initial=0) // 10**decimals))
    end = point + bool(decimals) + decimals
    cells = np.empty((*units.shape, end + len(after)), np.uint8)
    for place in range(end, point + 1, -4):
        higher = rest // _GROUP
        cells[..., place - 4 : place].view(np.uint32)[..., 0] = _DIGITS[rest - higher * _GROUP]
        rest = higher
    if decimals:
        cells[..., point] = ord(".")
    for place in range(point - 1, signed - 1, -1):
        higher = rest // 10 if place > signed else 0
        digits = rest - higher * 10 + ord("0")
        cells[..., place] = digits if place == point - 1 else digits * (rest > 0)
        rest = higher
    if signed:
        cells[..., 0] = (units < 0) * ord("-")
    for place, character in enumerate(after.encode("ascii"), end):
        cells[..., place] = character
    return cells.reshape(len(cells), cells[:1].size)


def rows_of(*parts: Cells | str, end: str = "") -> bytes:
    """The parts side by side, record after record. `end` takes the place of each record's last characters."""
    count = next(len(part) for part in parts if not isinstance(part, str))
    table = np.concatenate([_repeated(part, count) if isinstance(part, str) else part for part in parts], axis=1)
    if end:
        table[:, -len(end) :] = _repeated(end, count)
    return table.tobytes().replace(b"\0", b"")


def runs_of(starts: Bools, *parts: Cells | str) -> list[str]:
    """As `rows_of`, cut before each record that `starts` a run: many short lists for the price of one long one."""
    return rows_of(starts[:, None] * np.uint8(_BREAK), *parts).decode("ascii").split(chr(_BREAK))[1:]


def _repeated(text: str, count: int) -> Cells:
    characters = np.frombuffer(text.encode("ascii"), np.uint8)
    return np.broadcast_to(characters, (count, len(characters)))
