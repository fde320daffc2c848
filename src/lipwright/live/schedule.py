"""One stream's waiting sound and its place in time, from which follows what `core` must do next.

The runtime's `tools/runtime/voice.c` keeps the same order of work for games, and tests hold the two together.
"""

import math
from collections import deque
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lipwright.live import core
from lipwright.live.clock import Clock, stopped_clock
from lipwright.live.core import MOST_AHEAD, SLEEP_STEPS, STEP, StreamState
from lipwright.live.frames import Posed
from lipwright.live.hearing import BLOCK
from lipwright.live.resets import Resets
from lipwright.live.samples import EARLY, Intake
from lipwright.live.stacking import Packed, Stacking
from lipwright.live.visemes import SLACK
from lipwright.model.arrays import FAR, Floats
from lipwright.model.rig import Rig
from lipwright.motion.expressions import holding
from lipwright.motion.style import Style, dials_of
from lipwright.rigs.face import face_for

SILENT_BLOCK = np.zeros(BLOCK, np.float32)


class Tables(NamedTuple):
    """What streams with the same rig and settings share."""

    tuning: core.LiveTuning
    character: core.Character
    first_state: StreamState
    stacking: Stacking


class Job(Enum):
    HEAR = auto()
    POSE = auto()
    BEGIN = auto()


@lru_cache(maxsize=16)
def tables_for(rig: Rig, style: Style, fps: float, lookahead: float, gate: float) -> Tables:
    face = face_for(rig, style)
    dials = dials_of(face.style, fps=fps, lookahead=lookahead, gate=gate, smoothing=rig.smoothing)
    state = core.begin(holding(face.base))
    return Tables(core.tune(dials), core.character_of(rig), state, Stacking(state))


class Schedule:
    """Only `resets.ask` may be called while another thread is at work on it."""

    start: float  # of the reply; the mouth is at rest at both of these
    end: float
    read: float  # the sound's own time, at the end of the last block that was taken
    made: int  # frames
    is_on_clock: bool  # a host's, and then these two are in use
    clock: Clock
    posed: deque[Posed]  # the newest two frames

    def __init__(self, tables: Tables, sample_rate: int) -> None:
        self.tables, self._sample_rate = tables, sample_rate
        dials = tables.tuning.motion.dials
        self.fps, self._offset, self._lookahead = (float(dials[name]) for name in ("fps", "offset", "lookahead"))
        self.stored: StreamState | Packed = tables.first_state
        self.resets = Resets()
        self._drop_sound()
        self.restart_time()

    @property
    def state(self) -> StreamState:
        if not isinstance(self.stored, StreamState):
            self.stored = self.tables.stacking.stack([self.stored])
        return self.stored

    @state.setter
    def state(self, state: StreamState) -> None:
        self.stored = state

    @property
    def last_time(self) -> float:
        """Of the newest frame."""
        return max(self.made - 1, 0) / self.fps

    @property
    def edge(self) -> float:
        """The time at which the sound that has been heard ends."""
        return self.start - EARLY + self._steps * STEP

    @property
    def is_asleep(self) -> bool:
        return self._quiet > SLEEP_STEPS

    @property
    def is_due(self) -> bool:
        """Whether enough has been heard for the next frame."""
        heard = self.edge + self._offset - min(self._lookahead, MOST_AHEAD)
        return self.made <= heard * self.fps + SLACK

    def feed(self, samples: ArrayLike | bytes) -> None:
        self.obey_reset()
        self._waiting.extend(self.intake.push(samples))

    def flush(self) -> None:
        self.obey_reset()
        if self.intake.pending:
            self._waiting.extend(self.intake.drain())
            self._waiting.append(self.intake.seconds)
            self._flushes += 1

    def obey_reset(self) -> None:
        if not self.resets.take():
            return
        self.state = core.interrupt(self.state, np.array([self.last_time]))
        self._drop_sound()
        if self.is_on_clock:
            self.clock = stopped_clock()._replace(now=self.clock.now)
            self.made = min(self.made, math.floor(self.clock.now[0] * self.fps + SLACK))
            self.posed.clear()
        else:
            self.restart_time()

    def restart_time(self) -> None:
        self.state = core.begin(self.state.spans)
        self.start, self.end = 0.0, FAR
        self._steps = self.made = 0
        self.is_on_clock, self.clock = False, stopped_clock()
        self.posed = deque(maxlen=2)

    def next_job(self) -> tuple[Job, Floats | None] | None:
        """What must be done for the next frame to come, if the sound for that is there."""
        time = self.made / self.fps
        if self.resets.is_asked:
            return None
        if self.end == FAR and self._waiting and isinstance(flushed := self._waiting[0], float):
            self.end = math.ceil((flushed + max(self._offset, 0)) * self.fps - SLACK) / self.fps
        if time > self.end:
            self._pass_flush()
            self.start, self.end, self._steps, self._quiet = self.read + EARLY, FAR, 0, SLEEP_STEPS
            return Job.BEGIN, None
        if self.is_due:
            early = not self._flushes and time + self._lookahead > self.intake.seconds + SLACK
            return None if early else (Job.POSE, None)
        block = SILENT_BLOCK if self.end < FAR else self.take_block()
        return None if block is None else (Job.HEAR, self.count(block))

    def count(self, block: Floats) -> Floats | None:
        """Count the block as heard. Gives None in place of silence that has gone on long enough to need no work."""
        self._steps += 1
        self._quiet = 0 if np.count_nonzero(block) else self._quiet + 1
        return None if self.is_asleep else block

    def take_block(self) -> Floats | None:
        self.pass_flushes()
        if not self._waiting or isinstance(block := self._waiting.popleft(), float):
            return None
        self.read, self._has_ended = self.read + STEP, False
        return block

    def pass_flushes(self) -> bool:
        """Whether a reply has ended, with no other after it."""
        while self._waiting and isinstance(self._waiting[0], float):
            self._pass_flush()
        return self._has_ended and not self._waiting

    def _pass_flush(self) -> None:
        self.read, self._has_ended = float(self._waiting.popleft()) - EARLY, True
        self._flushes -= 1

    def _drop_sound(self) -> None:
        self.intake = Intake(self._sample_rate)
        self._waiting: deque[Floats | float] = deque()  # blocks, and the time of each flush
        self._flushes, self._has_ended, self._quiet = 0, False, SLEEP_STEPS
        self.read = -EARLY
