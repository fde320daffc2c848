"""The two ways to run a schedule: every frame that its sound completes, or the face for now on a host's clock."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lipwright.live import core
from lipwright.live.clock import SKIP, steer
from lipwright.live.core import StreamState
from lipwright.live.frames import Frames, Posed, as_frames
from lipwright.live.schedule import SILENT_BLOCK, Job, Schedule, tables_for
from lipwright.live.visemes import SHUT
from lipwright.model.arrays import Floats, Tree, map_arrays
from lipwright.model.rig import Rig
from lipwright.motion import expressions
from lipwright.motion.style import Style


class ArrayVoice:
    """A stream in NumPy. `Live` describes the calls, and has checked their arguments."""

    def __init__(self, rig: Rig, style: Style, sample_rate: int, fps: float, lookahead: float, gate: float) -> None:
        self._rig, self._style, self._settings = rig, style, (fps, lookahead, gate)
        self.schedule = Schedule(tables_for(rig, style, *self._settings), sample_rate)

    @property
    def is_on_clock(self) -> bool:
        return self.schedule.is_on_clock

    def feed(self, samples: ArrayLike | bytes) -> None:
        self.schedule.feed(samples)

    def flush(self) -> None:
        self.schedule.flush()

    def ask_reset(self) -> None:
        self.schedule.resets.ask()

    def express(self, shares: Floats, at: float | None) -> bool:
        """Whether there was room for one more expression."""
        stream = self.schedule
        stream.obey_reset()
        now = np.array([stream.last_time])
        when = now if at is None else np.array([at + stream.edge - stream.read])
        spans, room = expressions.express(stream.state.spans, shares[None], when, now)
        if room[0]:
            stream.state = stream.state._replace(spans=spans)
        return bool(room[0])

    def listen(self, listening: bool) -> None:
        self.schedule.tables = tables_for(self._rig, replace(self._style, listening=listening), *self._settings)

    def step(self) -> Frames:
        return as_frames(step([self.schedule])[0], len(self._rig.controls))

    def update(self, elapsed: float, position: float | None) -> Frames:
        return as_frames([follow_clock(self.schedule, elapsed, position)], len(self._rig.controls))


def step(streams: Sequence[Schedule]) -> list[list[Posed]]:
    """The new frames of streams that share their tables, worked on as one array.

    Frames are made after every block, from what is believed then, so later sound cannot change them.
    """
    for stream in streams:
        stream.obey_reset()
        if stream.is_on_clock:
            stream.restart_time()
    alone, stacking = len(streams) == 1, streams[0].tables.stacking
    state = streams[0].state if alone else stacking.stack([stream.stored for stream in streams])
    made: list[list[Posed]] = [[] for _ in streams]
    busy = list(range(len(streams)))
    while busy:
        rounds: dict[tuple[Job, bool], dict[int, Floats | None]] = defaultdict(dict)
        for index in busy:
            if job := streams[index].next_job():
                rounds[job[0], streams[index].is_asleep][index] = job[1]
        busy = sorted(index for blocks in rounds.values() for index in blocks)
        for (kind, _), blocks in rounds.items():
            chosen, group = list(blocks), [streams[index] for index in blocks]
            some = state if len(chosen) == len(streams) else _taken(state, chosen)
            if kind is Job.HEAR:
                changed = _hear(group, some, list(blocks.values()))
            elif kind is Job.POSE:
                changed, posed = _pose(group, some)
                for index, frame in zip(chosen, posed, strict=True):
                    made[index].append(frame)
            else:
                changed = map_arrays(_joined, *(core.begin(_taken(state.spans, [index])) for index in chosen))
            state = changed if some is state else _put(state, chosen, some, changed)
    if alone:
        streams[0].state = state
    else:
        for stream, row in zip(streams, stacking.pack(state)[:, None], strict=True):
            stream.stored = row.copy()  # a view would keep every other stream's row
    return [[] if stream.resets.is_asked else posed for stream, posed in zip(streams, made, strict=True)]


def follow_clock(stream: Schedule, elapsed: float, position: float | None) -> Posed:
    """The face `elapsed` seconds after the last call, while this second of the sound, or else its newest, is heard."""
    stream.obey_reset()
    stream.is_on_clock = True
    reached = stream.intake.seconds if position is None else min(position, stream.intake.seconds)
    while reached - stream.read > SKIP and stream.take_block() is not None:
        pass
    ended = stream.pass_flushes()
    inputs = (float(elapsed), float(reached), stream.edge - stream.read, position is None, ended)
    clock = steer(stream.tables.tuning.motion.dials, stream.clock, *(np.array([one]) for one in inputs))
    _catch_up(stream, float(clock.now[0]), stalled=bool(clock.stalled[0]))
    stream.clock = clock._replace(now=np.minimum(clock.now, stream.last_time))
    return _between(stream, float(stream.clock.now[0]))


def _catch_up(stream: Schedule, now: float, *, stalled: bool) -> None:
    """Make the frames up to `now`, as far as there is sound for them."""
    while not stream.posed or stream.last_time < now:
        if stream.is_due:
            stream.state, (posed,) = _pose([stream], stream.state)
            stream.posed.append(posed)
            continue
        if stalled or not stream.posed or stream.pass_flushes():
            block: Floats | None = SILENT_BLOCK
            stream.state = core.wait_a_step(stream.state, np.array([stream.last_time]))
        else:
            block = stream.take_block()
        if block is None:
            return
        stream.state = _hear([stream], stream.state, [stream.count(block)])


def _between(stream: Schedule, now: float) -> Posed:
    """A mix of the last two frames. Drawings do not mix, and neither does a closure, which would be left open."""
    before, after = stream.posed[0], stream.posed[-1]
    part = min(max(1 - (after.time - now) * stream.fps, 0), 1)
    nearest = after if part >= 0.5 else before
    if not stream.tables.character.blends or SHUT in (before.viseme, after.viseme):
        return nearest._replace(time=now)
    return Posed(now, before.weights + part * (after.weights - before.weights), nearest.viseme)


def _hear(streams: Sequence[Schedule], state: StreamState, blocks: Sequence[Floats | None]) -> StreamState:
    sound = None if blocks[0] is None else np.array(blocks)
    return core.hear(streams[0].tables.tuning, state, sound, np.array([stream.edge for stream in streams]))


def _pose(streams: Sequence[Schedule], state: StreamState) -> tuple[StreamState, list[Posed]]:
    tables, silent = streams[0].tables, streams[0].is_asleep
    time, edge, start, end = np.array([(one.made / one.fps, one.edge, one.start, one.end) for one in streams]).T
    state, performance = core.perform(tables.tuning, state, time, edge, start, end, silent=silent)
    state, weights = core.pose(tables.tuning, tables.character, state, performance, time, end, silent=silent)
    for stream in streams:
        stream.made += 1
    return state, list(map(Posed, time.tolist(), weights, state.viseme.tolist()))


def _joined(*arrays: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate(arrays)


def _taken(state: Tree, streams: list[int]) -> Tree:
    return map_arrays(lambda array: array[streams], state)


def _put(state: StreamState, streams: list[int], before: StreamState, after: StreamState) -> StreamState:
    def put(whole: NDArray[Any], old: NDArray[Any], new: NDArray[Any]) -> NDArray[Any]:
        if new is not old:
            whole = whole.copy()
            whole[streams] = new
        return whole

    return map_arrays(put, state, before, after)
