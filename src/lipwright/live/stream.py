"""A face that follows a stream of sound."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from threading import Lock

from numpy.typing import ArrayLike

from lipwright.live.clock import MAX_POSITION
from lipwright.live.compiled import CompiledVoice, library
from lipwright.live.core import LOOKAHEAD, LOOKAHEAD_RANGE
from lipwright.live.frames import Frame, Frames, as_frames
from lipwright.live.gate import GATE_RANGE
from lipwright.live.schedule import Schedule
from lipwright.live.stepping import ArrayVoice, step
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
        self._face, self._lock = face_for(self.rig, style := style or Style()), Lock()
        self._voice = self._open_voice(style, self.fps, lookahead, gate)

    def push(self, samples: ArrayLike | bytes) -> list[Frame]:
        """The frames that these samples complete. See `feed` for what it takes."""
        with self._lock:
            self._voice.feed(samples)
            return self._voice.step().named(self.rig.controls)

    def feed(self, samples: ArrayLike | bytes) -> None:
        """Keep sound for `update` or `step_together`.

        It takes float32 or int16, with a column for each channel if several, or the bytes of mono 16-bit PCM.
        """
        with self._lock:
            self._voice.feed(samples)

    def flush(self) -> list[Frame]:
        """The remaining frames, ending with the mouth at rest. Time goes on from there if more is pushed.

        Once `update` is in use, this only marks the end of the reply, and gives no frames.
        """
        with self._lock:
            self._voice.flush()
            return [] if self._voice.is_on_clock else self._voice.step().named(self.rig.controls)

    def reset(self) -> None:
        """At rest at once, and the sound's time starts again from 0. The expression that shows stays.

        It never waits. A `push` that another thread is in the middle of stops, and gives no frames.
        """
        self._voice.ask_reset()

    def express(self, name: str, intensity: float = 1.0, *, at: float | None = None) -> None:
        """Fade to an expression from the next frame on, or from second `at` of the sound, until the next one."""
        shares = self._face.shares(name, intensity)
        check_range("at", at or 0, 0, MAX_POSITION)
        with self._lock:
            if not self._voice.express(shares, at):
                raise LipwrightError(
                    f"{expressions.WAITING - 1} expressions are waiting for their time. Set more once some have begun."
                )

    def listen(self, listening: bool = True) -> None:
        """Take the sound from now on as somebody else's, or with False as the character's own again.

        A character who listens keeps the mouth shut, and nods at the other's pauses.
        """
        with self._lock:
            self._voice.listen(bool(listening))

    def update(self, elapsed: float, position: float | None = None) -> Frame:
        """The face for now, on the caller's clock: call it for each picture, with the seconds since the last call.

        `position` is the second of the fed sound that is being heard. Without it, the face follows the newest sound.
        While the sound stands still, the mouth comes to rest and the face stays alive.
        """
        check_range("elapsed", elapsed, 0, MAX_POSITION)
        check_range("position", position or 0, 0, MAX_POSITION)
        with self._lock:
            return self._voice.update(elapsed, position).named(self.rig.controls)[0]

    def _open_voice(self, style: Style, *settings: float) -> ArrayVoice | CompiledVoice:
        """The compiled runtime where it is tested, unless the face is past its limits."""
        if calls := library():
            with suppress(LipwrightError):
                return CompiledVoice(calls, self.rig, style, self.sample_rate, *settings)
        return ArrayVoice(self.rig, style, self.sample_rate, *settings)


def step_together(lives: Sequence[Live]) -> list[Frames]:
    """For each stream, the frames that the sound fed to it completes. No other thread may push or feed meanwhile.

    In NumPy, streams with the same rig object and settings are worked on as one array, which is several times as fast.
    """
    groups: dict[int, list[Schedule]] = defaultdict(list)
    for live in lives:
        if isinstance(live._voice, ArrayVoice):
            groups[id(live._voice.schedule.tables)].append(live._voice.schedule)
    made = {stream: posed for group in groups.values() for stream, posed in zip(group, step(group), strict=True)}
    return [
        as_frames(made[live._voice.schedule], len(live.rig.controls))
        if isinstance(live._voice, ArrayVoice)
        else live._voice.step()
        for live in lives
    ]
