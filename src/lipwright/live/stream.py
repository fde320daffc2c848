"""A face that follows a stream of sound: the buffers and the order of work around `core`.

The runtime's `tools/runtime/voice.c` does the same for games, and tests hold the two together.
"""

import math
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import lru_cache
from itertools import count
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lipwright.live import core
from lipwright.live.clock import MAX_POSITION, SKIP, steer, stopped_clock
from lipwright.live.core import LOOKAHEAD, LOOKAHEAD_RANGE, MOST_AHEAD, SLEEP_STEPS, STEP, State
from lipwright.live.frames import Frame, Frames
from lipwright.live.gate import GATE_RANGE
from lipwright.live.hearing import BLOCK
from lipwright.live.samples import EARLY, Intake
from lipwright.live.stacking import Packed, Stacking
from lipwright.live.visemes import SHUT, SLACK
from lipwright.media.audio import MAX_RATE, MIN_RATE
from lipwright.media.files import PathLike
from lipwright.model.arrays import FAR, Floats, Tree, map_arrays
from lipwright.model.errors import LipwrightError, check_range
from lipwright.model.phones import VISEMES
from lipwright.model.rig import Rig
from lipwright.motion import expressions
from lipwright.motion.style import Style, dials_of
from lipwright.rigs import load_rig
from lipwright.rigs.animate import MAX_FPS, MIN_FPS
from lipwright.rigs.face import face_for

_SILENCE = np.zeros(BLOCK, np.float32)


class _Tables(NamedTuple):
    tuning: core.LiveTuning
    character: core.Character
    stacking: Stacking


class _Job(Enum):
    HEAR = auto()
    POSE = auto()
    BEGIN = auto()


class _Posed(NamedTuple):
    time: float
    weights: Floats
    viseme: int


class Live:
    """Push sound as it comes, and get the frames that it completes. They do not depend on how the sound is cut.

    A frame is made once `lookahead` seconds past it have been heard. With chunks of 20 ms, or of a part of that, it
    comes within 30 ms more. Sound under `gate` decibels of full scale does not move the mouth. Any thread may call.
    """

    def __init__(
        self,
        rig: PathLike | Rig = "arkit",
        sample_rate: int = 16_000,
        fps: float = 60,
        *,
        style: Style | None = None,
        lookahead: float = LOOKAHEAD,
        gate: float | None = None,
    ) -> None:
        gate = GATE_RANGE[0] if gate is None else gate
        check_range("sample_rate", sample_rate, MIN_RATE, MAX_RATE, whole=True)
        check_range("fps", fps, MIN_FPS, MAX_FPS)
        check_range("lookahead", lookahead, *LOOKAHEAD_RANGE)
        check_range("gate", gate, *GATE_RANGE)
        self.rig, self.sample_rate, self.fps = load_rig(rig), int(sample_rate), float(fps)
        style = style or Style()
        self._face, self._offset, self._lookahead = face_for(self.rig, style), style.offset, lookahead
        self._style, self._gate = style, gate
        self._tables = _tables_for(self.rig, style, self.fps, lookahead, gate)
        self._lock, self._tickets = Lock(), count(1)
        self._reset_asked = self._reset_done = 0
        self._stored: State | Packed = core.begin(expressions.holding(self._face.base))
        self._drop_sound()
        self._restart_time()

    def push(self, samples: ArrayLike | bytes) -> list[Frame]:
        """The frames that these samples complete. See `feed` for what it takes."""
        with self._lock:
            self._feed(samples)
            return _step([self])[0].named(self.rig.controls)

    def feed(self, samples: ArrayLike | bytes) -> None:
        """Keep sound for `update` or `step_together`.

        It takes float32 or int16, with a column for each channel if several, or the bytes of mono 16-bit PCM.
        """
        with self._lock:
            self._feed(samples)

    def flush(self) -> list[Frame]:
        """The remaining frames, ending with the mouth at rest. Time goes on from there if more is pushed.

        Once `update` is in use, this only marks the end of the reply, and gives no frames.
        """
        with self._lock:
            self._obey_reset()
            if self._intake.pending:
                self._waiting.extend(self._intake.drain())
                self._waiting.append(self._intake.seconds)
                self._flushes += 1
            return [] if self._on_clock else _step([self])[0].named(self.rig.controls)

    def reset(self) -> None:
        """At rest at once, and the sound's time starts again from 0. The expression that shows stays.

        It never waits. A `push` that another thread is in the middle of stops, and gives no frames.
        """
        self._reset_asked = next(self._tickets)

    def express(self, name: str, intensity: float = 1.0, *, at: float | None = None) -> None:
        """Fade to an expression from the next frame on, or from second `at` of the sound, until the next one."""
        shares = self._face.shares(name, intensity)
        check_range("at", at or 0, 0, MAX_POSITION)
        with self._lock:
            self._obey_reset()
            now = np.array([self._last_time])
            when = now if at is None else np.array([at + self._edge - self._read])
            spans, room = expressions.express(self._state.spans, shares[None], when, now)
            if not room[0]:
                raise LipwrightError(
                    f"{expressions.WAITING - 1} expressions are waiting for their time. Set more once some have begun."
                )
            self._state = self._state._replace(spans=spans)

    def listen(self, listening: bool = True) -> None:
        """Take the sound from now on as somebody else's, or with False as the character's own again.

        A character who listens keeps the mouth shut, and nods at the other's pauses.
        """
        style = replace(self._style, listening=listening)
        with self._lock:
            self._tables = _tables_for(self.rig, style, self.fps, self._lookahead, self._gate)

    def update(self, elapsed: float, position: float | None = None) -> Frame:
        """The face for now, on the caller's clock: call it for each picture, with the seconds since the last call.

        `position` is the second of the fed sound that is being heard. Without it, the face follows the newest sound.
        While the sound stands still, the mouth comes to rest and the face stays alive.
        """
        check_range("elapsed", elapsed, 0, MAX_POSITION)
        check_range("position", position or 0, 0, MAX_POSITION)
        with self._lock:
            self._obey_reset()
            self._on_clock = True
            reached = self._intake.seconds if position is None else min(position, self._intake.seconds)
            while reached - self._read > SKIP and self._take_block() is not None:
                pass
            ended = self._pass_flushes()
            inputs = (float(elapsed), float(reached), self._edge - self._read, position is None, ended)
            self._clock = steer(self._tables.tuning.motion.dials, self._clock, *(np.array([one]) for one in inputs))
            self._catch_up(float(self._clock.now[0]), stalled=bool(self._clock.stalled[0]))
            self._clock = self._clock._replace(now=np.minimum(self._clock.now, self._last_time))
            return _as_frames([self._between(float(self._clock.now[0]))], self.rig).named(self.rig.controls)[0]

    @property
    def _state(self) -> State:
        if not isinstance(self._stored, State):
            self._stored = self._tables.stacking.stack([self._stored])
        return self._stored

    @_state.setter
    def _state(self, state: State) -> None:
        self._stored = state

    @property
    def _last_time(self) -> float:
        return max(self._made - 1, 0) / self.fps

    @property
    def _edge(self) -> float:
        return self._start - EARLY + self._steps * STEP

    def _feed(self, samples: ArrayLike | bytes) -> None:
        self._obey_reset()
        self._waiting.extend(self._intake.push(samples))

    def _obey_reset(self) -> None:
        if (asked := self._reset_asked) == self._reset_done:
            return
        self._reset_done = asked
        self._state = core.interrupt(self._state, np.array([self._last_time]))
        self._drop_sound()
        if self._on_clock:
            self._clock = stopped_clock()._replace(now=self._clock.now)
            self._made = min(self._made, math.floor(self._clock.now[0] * self.fps + SLACK))
            self._posed.clear()
        else:
            self._restart_time()

    def _drop_sound(self) -> None:
        self._intake = Intake(self.sample_rate)
        self._waiting: deque[Floats | float] = deque()  # blocks, and the time of each flush
        self._flushes, self._ended, self._quiet = 0, False, SLEEP_STEPS
        self._read = -EARLY  # the sound's own time, at the end of the last block that was taken

    def _restart_time(self) -> None:
        self._state = core.begin(self._state.spans)
        self._start, self._end, self._steps, self._made = 0.0, FAR, 0, 0
        self._on_clock, self._clock = False, stopped_clock()
        self._posed: deque[_Posed] = deque(maxlen=2)

    def _is_due(self) -> bool:
        heard = self._edge + self._offset - min(self._lookahead, MOST_AHEAD)
        return self._made <= heard * self.fps + SLACK

    def _next_job(self) -> tuple[_Job, Floats | None] | None:
        """What must be done for the next frame to come, if the sound for that is there."""
        time = self._made / self.fps
        if self._reset_asked != self._reset_done:
            return None
        if self._end == FAR and self._waiting and isinstance(flushed := self._waiting[0], float):
            self._end = math.ceil((flushed + max(self._offset, 0)) * self.fps - SLACK) / self.fps
        if time > self._end:
            self._pass_flush()
            self._start, self._end, self._steps, self._quiet = self._read + EARLY, FAR, 0, SLEEP_STEPS
            return _Job.BEGIN, None
        if self._is_due():
            early = not self._flushes and time + self._lookahead > self._intake.seconds + SLACK
            return None if early else (_Job.POSE, None)
        block = _SILENCE if self._end < FAR else self._take_block()
        return None if block is None else (_Job.HEAR, self._count(block))

    def _count(self, block: Floats) -> Floats | None:
        """Count the block as heard. Gives None in place of silence that has gone on long enough to need no work."""
        self._steps += 1
        self._quiet = 0 if np.count_nonzero(block) else self._quiet + 1
        return None if self._quiet > SLEEP_STEPS else block

    def _take_block(self) -> Floats | None:
        self._pass_flushes()
        if not self._waiting or isinstance(block := self._waiting.popleft(), float):
            return None
        self._read, self._ended = self._read + STEP, False
        return block

    def _pass_flush(self) -> None:
        self._read, self._ended = float(self._waiting.popleft()) - EARLY, True
        self._flushes -= 1

    def _pass_flushes(self) -> bool:
        """Whether a reply has ended, with no other after it."""
        while self._waiting and isinstance(self._waiting[0], float):
            self._pass_flush()
        return self._ended and not self._waiting

    def _catch_up(self, now: float, *, stalled: bool) -> None:
        """Make the frames up to `now`, as far as there is sound for them."""
        while not self._posed or self._last_time < now:
            if self._is_due():
                self._state, (posed,) = _pose([self], self._state)
                self._posed.append(posed)
                continue
            if stalled or not self._posed or self._pass_flushes():
                block, self._state = _SILENCE, core.wait_a_step(self._state, np.array([self._last_time]))
            elif (block := self._take_block()) is None:
                return
            self._state = _hear([self], self._state, [self._count(block)])

    def _between(self, now: float) -> _Posed:
        """A mix of the last two frames. Drawings do not mix, and neither does a closure, which would be left open."""
        before, after = self._posed[0], self._posed[-1]
        part = min(max(1 - (after.time - now) * self.fps, 0), 1)
        nearest = after if part >= 0.5 else before
        if not self._tables.character.blends or SHUT in (before.viseme, after.viseme):
            return nearest._replace(time=now)
        return _Posed(now, before.weights + part * (after.weights - before.weights), nearest.viseme)


def step_together(lives: Sequence[Live]) -> list[Frames]:
    """For each stream, the frames that the sound fed to it completes. No other thread may push or feed meanwhile.

    Streams with the same rig object and settings are worked on as one array, which is several times as fast.
    """
    groups: dict[int, list[Live]] = defaultdict(list)
    for live in lives:
        groups[id(live._tables)].append(live)
    made = {live: frames for group in groups.values() for live, frames in zip(group, _step(group), strict=True)}
    return [made[live] for live in lives]


@lru_cache(maxsize=16)
def _tables_for(rig: Rig, style: Style, fps: float, lookahead: float, gate: float) -> _Tables:
    dials = dials_of(face_for(rig, style).style, fps=fps, lookahead=lookahead, gate=gate, smoothing=rig.smoothing)
    sample = core.begin(expressions.holding(face_for(rig, style).base))
    return _Tables(core.tune(dials), core.character_of(rig), Stacking(sample))


def _step(lives: Sequence[Live]) -> list[Frames]:
    """Frames are made after every step, from what is believed then, so later sound cannot change them."""
    for live in lives:
        live._obey_reset()
        if live._on_clock:
            live._restart_time()
    alone, stacking = len(lives) == 1, lives[0]._tables.stacking
    state = lives[0]._state if alone else stacking.stack([live._stored for live in lives])
    made: list[list[_Posed]] = [[] for _ in lives]
    busy = list(range(len(lives)))
    while busy:
        rounds: dict[tuple[_Job, bool], dict[int, Floats | None]] = defaultdict(dict)
        for index in busy:
            if job := lives[index]._next_job():
                rounds[job[0], lives[index]._quiet > SLEEP_STEPS][index] = job[1]
        busy = sorted(index for blocks in rounds.values() for index in blocks)
        for (kind, _), blocks in rounds.items():
            chosen, group = list(blocks), [lives[index] for index in blocks]
            some = state if len(chosen) == len(lives) else _taken(state, chosen)
            if kind is _Job.HEAR:
                changed = _hear(group, some, list(blocks.values()))
            elif kind is _Job.POSE:
                changed, posed = _pose(group, some)
                for index, frame in zip(chosen, posed, strict=True):
                    made[index].append(frame)
            else:
                changed = map_arrays(_joined, *(core.begin(_taken(state.spans, [index])) for index in chosen))
            state = changed if some is state else _put(state, chosen, some, changed)
    if alone:
        lives[0]._state = state
    else:
        for live, row in zip(lives, stacking.pack(state)[:, None], strict=True):
            live._stored = row.copy()  # a view would keep every other stream's row
    return [
        _as_frames(posed if live._reset_asked == live._reset_done else [], live.rig)
        for live, posed in zip(lives, made, strict=True)
    ]


def _hear(lives: Sequence[Live], state: State, blocks: Sequence[Floats | None]) -> State:
    sound = None if blocks[0] is None else np.array(blocks)
    return core.hear(lives[0]._tables.tuning, state, sound, np.array([live._edge for live in lives]))


def _pose(lives: Sequence[Live], state: State) -> tuple[State, list[_Posed]]:
    (tuning, character, _), silent = lives[0]._tables, lives[0]._quiet > SLEEP_STEPS
    time, edge, start, end = np.array([(live._made / live.fps, live._edge, live._start, live._end) for live in lives]).T
    state, performance = core.perform(tuning, state, time, edge, start, end, silent=silent)
    state, weights = core.pose(tuning, character, state, performance, time, end, silent=silent)
    for live in lives:
        live._made += 1
    return state, list(map(_Posed, time.tolist(), weights, state.viseme.tolist()))


def _as_frames(posed: Sequence[_Posed], rig: Rig) -> Frames:
    weights = np.array([frame.weights for frame in posed], np.float32).reshape(-1, len(rig.controls))
    return Frames([frame.time for frame in posed], weights, [VISEMES[frame.viseme] for frame in posed])


def _joined(*arrays: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate(arrays)


def _taken(state: Tree, streams: list[int]) -> Tree:
    return map_arrays(lambda array: array[streams], state)


def _put(state: State, streams: list[int], before: State, after: State) -> State:
    def put(whole: NDArray[Any], old: NDArray[Any], new: NDArray[Any]) -> NDArray[Any]:
        if new is not old:
            whole = whole.copy()
            whole[streams] = new
        return whole

    return map_arrays(put, state, before, after)
