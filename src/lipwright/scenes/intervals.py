"""Sets of stretches of time, in seconds."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import Bools
from lipwright.model.timeline import FRAME_RATE

Interval = tuple[float, float]


class Intervals(NamedTuple):
    """Stretches in order, of which no two touch."""

    starts: list[float]
    ends: list[float]

    @classmethod
    def of(cls, stretches: Iterable[Interval], *, bridge: float = 0.0) -> "Intervals":
        """The time that any of them covers. Gaps up to `bridge` are closed."""
        starts: list[float] = []
        ends: list[float] = []
        for start, end in sorted(stretch for stretch in stretches if stretch[1] > stretch[0]):
            if ends and start <= ends[-1] + bridge:
                ends[-1] = max(ends[-1], end)
            else:
                starts.append(start)
                ends.append(end)
        return cls(starts, ends)

    @classmethod
    def of_frames(cls, chosen: Bools, *, bridge: float = 0.0) -> "Intervals":
        edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)) / FRAME_RATE
        return cls.of(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True), bridge=bridge)

    @property
    def stretches(self) -> list[Interval]:
        return list(zip(self.starts, self.ends, strict=True))

    def mirrored(self) -> "Intervals":
        """With time running backwards, so that a rule for ends serves for starts too."""
        return Intervals([-end for end in reversed(self.ends)], [-start for start in reversed(self.starts)])

    def within(self, start: float, end: float) -> list[Interval]:
        inside = range(bisect_right(self.ends, start), bisect_left(self.starts, end)) if end > start else ()
        return [(max(self.starts[at], start), min(self.ends[at], end)) for at in inside]

    def next_covered(self, time: float) -> float:
        """The first moment from `time` on that is covered; infinity if there is none."""
        at = bisect_right(self.ends, time)
        return max(self.starts[at], time) if at < len(self.starts) else math.inf

    def covered_until(self, time: float, *, bridge: float = 0.0) -> float:
        """The end of the stretch that holds `time`, or that starts within `bridge` of it; else `time`."""
        at = bisect_right(self.ends, time)
        return self.ends[at] if at < len(self.starts) and self.starts[at] <= time + bridge else time

    def without(self, other: "Intervals") -> "Intervals":
        def rest(start: float, end: float) -> Iterator[Interval]:
            for first, last in (*other.within(start, end), (end, end)):
                yield start, first
                start = last

        return Intervals.of(part for stretch in self.stretches for part in rest(*stretch))
