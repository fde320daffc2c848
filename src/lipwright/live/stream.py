"""A face that follows a stream of sound."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from threading import Lock

import numpy as np
from numpy.typing import ArrayLike

from lipwright.live.clock import MAX_POSITION
from lipwright.live.core import LOOKAHEAD, LOOKAHEAD_RANGE
from lipwright.live.frames import Frame, Frames, Posed, as_frames
from lipwright.live.gate import GATE_RANGE
from lipwright.live.schedule import Schedule, tables_for
from lipwright.live.stepping import follow_clock, step
from lipwright.media.audio import MAX_RATE, MIN_RATE
from lipwright.media.files import PathLike
from lipwright.model.errors import LipwrightError, check_range
from lipwright.model.rig import Rig
from lipwright.motion import expressions
from lipwright.motion.style import Style
from lipwright.rigs import load_rig
from lipwright.rigs.animate import MAX_FPS, MIN_FPS
from lipwright.rigs.face import face_for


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
        self._style, self._settings = style or Style(), (self.fps, lookahead, gate)
        self._face, self._lock = face_for(self.rig, self._style), Lock()
        self._schedule = Schedule(tables_for(self.rig, self._style, *self._settings), self.sample_rate)

    def push(self, samples: ArrayLike | bytes) -> list[Frame]:
        """The frames that these samples complete. See `feed` for what it takes."""
        with self._lock:
            self._schedule.feed(samples)
            return self._named(step([self._schedule])[0])

    def feed(self, samples: ArrayLike | bytes) -> None:
        """Keep sound for `update` or `step_together`.

        It takes float32 or int16, with a column for each channel if several, or the bytes of mono 16-bit PCM.
        """
        with self._lock:
            self._schedule.feed(samples)

    def flush(self) -> list[Frame]:
        """The remaining frames, ending with the mouth at rest. Time goes on from there if more is pushed.

        Once `update` is in use, this only marks the end of the reply, and gives no frames.
        """
        with self._lock:
            self._schedule.flush()
            return [] if self._schedule.is_on_clock else self._named(step([self._schedule])[0])

    def reset(self) -> None:
        """At rest at once, and the sound's time starts again from 0. The expression that shows stays.

        It never waits. A `push` that another thread is in the middle of stops, and gives no frames.
        """
        self._schedule.ask_reset()

    def express(self, name: str, intensity: float = 1.0, *, at: float | None = None) -> None:
        """Fade to an expression from the next frame on, or from second `at` of the sound, until the next one."""
        shares = self._face.shares(name, intensity)
        check_range("at", at or 0, 0, MAX_POSITION)
        with self._lock:
            stream = self._schedule
            stream.obey_reset()
            now = np.array([stream.last_time])
            when = now if at is None else np.array([at + stream.edge - stream.read])
            spans, room = expressions.express(stream.state.spans, shares[None], when, now)
            if not room[0]:
                raise LipwrightError(
                    f"{expressions.WAITING - 1} expressions are waiting for their time. Set more once some have begun."
                )
            stream.state = stream.state._replace(spans=spans)

    def listen(self, listening: bool = True) -> None:
        """Take the sound from now on as somebody else's, or with False as the character's own again.

        A character who listens keeps the mouth shut, and nods at the other's pauses.
        """
        style = replace(self._style, listening=listening)
        with self._lock:
            self._schedule.tables = tables_for(self.rig, style, *self._settings)

    def update(self, elapsed: float, position: float | None = None) -> Frame:
        """The face for now, on the caller's clock: call it for each picture, with the seconds since the last call.

        `position` is the second of the fed sound that is being heard. Without it, the face follows the newest sound.
        While the sound stands still, the mouth comes to rest and the face stays alive.
        """
        check_range("elapsed", elapsed, 0, MAX_POSITION)
        check_range("position", position or 0, 0, MAX_POSITION)
        with self._lock:
            return self._named([follow_clock(self._schedule, elapsed, position)])[0]

    def _named(self, posed: Sequence[Posed]) -> list[Frame]:
        return as_frames(posed, len(self.rig.controls)).named(self.rig.controls)


def step_together(lives: Sequence[Live]) -> list[Frames]:
    """For each stream, the frames that the sound fed to it completes. No other thread may push or feed meanwhile.

    Streams with the same rig object and settings are worked on as one array, which is several times as fast.
    """
    groups: dict[int, list[Schedule]] = defaultdict(list)
    for live in lives:
        groups[id(live._schedule.tables)].append(live._schedule)
    made = {stream: posed for group in groups.values() for stream, posed in zip(group, step(group), strict=True)}
    return [as_frames(made[live._schedule], len(live.rig.controls)) for live in lives]
