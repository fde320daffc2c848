"""The best way to lay a graph of sounds over a run of frames.

A path's score is known for every frame at once, so the work is a few array operations for each sound, and no Python
runs for each frame.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import Floats

NEVER = -1e9


class Path(NamedTuple):
    """All the ways to have come this far. `score[t]` is the best of those that take exactly t frames."""

    score: Floats
    options: tuple["Path", ...] = ()
    running: Floats | None = None  # for a held sound: its log-likelihood summed up to each frame
    least: int = 0
    label: object = None


def begin(frames: int) -> Path:
    score = np.full(frames + 1, NEVER, np.float32)
    score[0] = 0
    return Path(score)


def running_sums(likelihoods: Floats) -> Floats:
    """From log-likelihoods, frames by sounds, to a row for each sound that `hold` can take."""
    sums = np.zeros((likelihoods.shape[1], len(likelihoods) + 1), np.float32)
    np.cumsum(likelihoods.T, axis=1, out=sums[:, 1:])
    return sums


def hold(path: Path, running: Floats, least: int, label: object) -> Path:
    """The path, and then one sound for `least` frames or more."""
    score = np.empty_like(running)
    score[:least] = NEVER
    np.maximum.accumulate((path.score - running)[:-least], out=score[least:])
    score += running
    return Path(score, (path,), running, least, label)


def pay(path: Path, cost: Floats | float) -> Path:
    """The path with a cost, which may depend on the frame."""
    return Path(path.score - cost, (path,)) if isinstance(cost, np.ndarray) or cost else path


def either(first: Path, *others: Path) -> Path:
    score = first.score
    for other in others:
        score = np.maximum(score, other.score)
    return Path(score, (first, *others)) if others else first


def retrace(path: Path) -> Iterator[tuple[object, int, int]]:
    """The label, start and end of each sound on the best path through all the frames, last first."""
    end = len(path.score) - 1
    while path.options:
        before = max(path.options, key=lambda option: option.score[end])
        if path.running is not None:
            room = end - path.least + 1
            start = int((before.score[:room] - path.running[:room]).argmax())
            yield path.label, start, end
            end = start
        path = before
