"""Key reduction: which frames of a curve an engine needs to stay within a tolerance of the bake.

All the curves of a clip are laid end to end and reduced at once, since a Python loop over them would cost more than
listening to the line.
"""

import numpy as np

from lipwright.model.arrays import Bools, Floats, Ints

EXACT = 5e-5  # half of the last decimal that text formats write
HELD_FRAMES = 5  # a value held this long is a pose, such as a mouth at rest in a pause, and must not drift
BLOCK = 600  # frames reduced at a time, for one more key a curve: it bounds the memory and the depth of the splitting


def reduce_keys(weights: Floats, contacts: Bools, tolerance: float, *, linear: bool = True) -> Bools:
    """Mark the keys of each column of `weights`, which has a row per frame. A third axis holds the parts of a column,
    such as a bone's turn and shift, which share their keys.

    Straight lines between the keys (unless `linear`, each key held until the next) miss no frame by more than
    `tolerance`, and miss no contact or held pose at all. The first and last frames are always keys. `contacts` has a
    flag per frame, or per frame and column.
    """
    parts = np.atleast_3d(weights)
    keep, width = np.empty(parts.shape[:2], bool), parts.shape[2]
    for block in _blocks(len(weights)):
        allowed = _allowed(parts[block], contacts[block], tolerance).T
        ends = np.zeros(allowed.shape, bool)
        ends[:, [0, -1]] = True
        values = parts[block].swapaxes(0, 1).reshape(-1, width)
        keep[block] = _keys(values, allowed.reshape(-1, 1), ends.ravel(), tolerance, linear).reshape(ends.shape).T
    return keep


def reduce_frames(weights: Floats, contacts: Bools, tolerance: float, *, linear: bool = True) -> Bools:
    """As `reduce_keys`, for curves that must share their key times: a flag per frame."""
    keep = np.zeros(len(weights), bool)
    for block in _blocks(len(weights)):
        ends = np.zeros_like(keep[block])
        ends[[0, -1]] = True
        allowed = _allowed(weights[block, :, None], contacts[block], tolerance)
        keep[block] = _keys(weights[block], allowed, ends, tolerance, linear)
    return keep


def _blocks(frames: int) -> list[slice]:
    """Each shares its last frame with the next."""
    return [slice(start, start + BLOCK + 1) for start in range(0, max(frames - 1, 1), BLOCK)]


def _keys(values: Floats, allowed: Floats, ends: Bools, tolerance: float, linear: bool) -> Bools:
    return _line_keys(values, allowed, ends) if linear else _step_keys(values, allowed, ends, tolerance)


def _allowed(weights: Floats, contacts: Bools, tolerance: float) -> Floats:
    exact = np.zeros(weights.shape[:2], bool) | contacts.reshape(len(weights), -1)
    if (starts := len(weights) - HELD_FRAMES + 1) > 0:
        still = (weights[1:] == weights[:-1]).all(axis=2)
        held = np.logical_and.reduce([still[lag:][:starts] for lag in range(HELD_FRAMES - 1)])
        for lag in range(HELD_FRAMES):
            exact[lag:][:starts] |= held
    return np.where(exact, np.float32(EXACT), np.float32(max(tolerance, EXACT)))


def _line_keys(values: Floats, allowed: Floats, ends: Bools) -> Bools:
    """Douglas and Peucker's splitting, then a pass that drops the keys which later splits made needless."""
    # Where a held pose begins or ends there is all but surely a key, and knowing so saves most of the splitting.
    still = (values[1:] == values[:-1]).all(axis=1)
    keep = ends.copy()
    keep[1:-1] |= (still[1:] != still[:-1]) & (allowed[1:-1] <= np.float32(EXACT)).all(axis=1)
    keys = np.flatnonzero(keep)
    first, last = keys[:-1], keys[1:]
    while len(first):
        wide = last - first > 1
        first, last = first[wide], last[wide]
        worst = _worst_frames(values, allowed, first, last)
        first, worst, last = first[worst > 0], worst[worst > 0], last[worst > 0]
        keep[worst] = True
        first, last = np.concatenate([first, worst]), np.concatenate([worst, last])
    for parity in (1, 2):  # neighbours cannot be judged together
        keys = np.flatnonzero(keep)
        inner = np.arange(parity, len(keys) - 1, 2)
        inner = inner[~ends[keys[inner]]]
        keep[keys[inner]] = _worst_frames(values, allowed, keys[inner - 1], keys[inner + 1]) > 0
    return keep


def _worst_frames(values: Floats, allowed: Floats, first: Ints, last: Ints) -> Ints:
    """For each line from a `first` frame to a `last`, the frame between that it misses worst; 0 for none."""
    inside = last - first - 1
    starts = np.cumsum(inside) - inside
    line = np.repeat(np.arange(len(first)), inside)
    steps = np.arange(1, len(line) + 1) - starts[line]
    frames, share = first[line] + steps, (steps / (inside + 1)[line]).astype(np.float32)
    miss = np.abs(values[first][line] + share[:, None] * (values[last] - values[first])[line] - values[frames])
    score = (miss * (miss > allowed[frames])).max(axis=1)
    peaks = np.flatnonzero((score > 0) & (score == np.maximum.reduceat(score, starts)[line]))
    worst = np.zeros_like(first)
    worst[line[peaks]] = frames[peaks]
    return worst


def _step_keys(values: Floats, allowed: Floats, ends: Bools, tolerance: float) -> Bools:
    """A key wherever a value enters another band of the tolerance's width, or must be exact, unless it repeats."""
    bands = np.floor(values / max(tolerance, EXACT))
    keep = ends | (allowed <= np.float32(EXACT)).any(axis=1)
    keep[1:] |= (bands[1:] != bands[:-1]).any(axis=1)
    keys = np.flatnonzero(keep)
    keep[keys[1:]] = (values[keys[1:]] != values[keys[:-1]]).any(axis=1)
    return keep | ends
