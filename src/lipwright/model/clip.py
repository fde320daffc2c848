"""A line of speech, animated for one face."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import Bools, Floats
from lipwright.model.rig import Rig
from lipwright.model.timeline import Timeline


class Cue(NamedTuple):
    """One drawing of a 2D mouth and the span, in seconds, for which it shows."""

    drawing: str
    start: float
    end: float


@dataclass(frozen=True, eq=False)
class Clip:
    rig: Rig
    fps: float
    weights: Floats  # a row per frame from time 0, a column per control of the rig
    contacts: Bools  # per frame: the lips meet each other or the teeth, so the frame must survive key reduction
    cues: tuple[Cue, ...]  # for a rig of drawings, with no gaps; otherwise empty
    timeline: Timeline
    name: str = "line"
    audio: Path | None = None
    loops: bool = False
    # For formats that hold angles: a row per frame, of the radians of `rig.HEAD_TURNS` and then of `rig.EYE_TURNS`.
    # The eyes turn within the head. None where they are not known apart from the weights.
    turns: Floats | None = None

    @property
    def times(self) -> Floats:
        return np.arange(len(self.weights)) / self.fps

    @property
    def curves(self) -> dict[str, Floats]:
        return dict(zip(self.rig.controls, self.weights.T, strict=True))

    @property
    def duration(self) -> float:
        """The time of the last frame."""
        return (len(self.weights) - 1) / self.fps
