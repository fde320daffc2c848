"""What a live face gives."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import Floats
from lipwright.model.phones import VISEMES


class Frame(NamedTuple):
    time: float  # the moment of the audio that it depicts, in seconds
    weights: dict[str, float]  # every control of the rig, in the rig's order
    viseme: str


class Frames(NamedTuple):
    """Several frames, for a caller that has too many to make a dictionary of each."""

    times: list[float]
    weights: Floats  # a row for each frame, and a column for each control
    visemes: list[str]

    def rows(self) -> list[list[float]]:
        """The weights, rounded so that they are short in JSON."""
        rows: list[list[float]] = self.weights.astype(float).round(4).tolist()
        return rows

    def named(self, controls: Sequence[str]) -> list[Frame]:
        return [
            Frame(time, dict(zip(controls, row, strict=True)), viseme)
            for time, row, viseme in zip(self.times, self.rows(), self.visemes, strict=True)
        ]


class Posed(NamedTuple):
    """A frame as `core` gives it."""

    time: float
    weights: Floats
    viseme: int


def as_frames(posed: Sequence[Posed], controls: int) -> Frames:
    weights = np.array([frame.weights for frame in posed], np.float32).reshape(-1, controls)
    return Frames([frame.time for frame in posed], weights, [VISEMES[frame.viseme] for frame in posed])
