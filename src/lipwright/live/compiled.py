"""A stream in the compiled runtime: the source of `core`, at a twentieth of the time that NumPy takes for it."""

import ctypes
import platform
import sys
import weakref
from collections import deque
from collections.abc import Sequence
from ctypes import c_char_p, c_double, c_int, c_size_t, c_void_p
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lipwright.live.frames import Frames
from lipwright.live.lipface import pack
from lipwright.live.resets import Resets
from lipwright.live.runtime import LIBRARIES, built
from lipwright.live.samples import Mono
from lipwright.model.arrays import Floats
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import VISEMES
from lipwright.model.rig import Rig
from lipwright.motion.style import Style
from lipwright.rigs.face import face_for

_PLATFORMS = {"x86_64": "linux-x86_64", "aarch64": "linux-arm64"}
_CAPACITY = 2.0  # seconds of sound that the runtime holds. The rest waits here
_NOW, _FULL = -1.0, -9
# From lipwright.h: the result of each call, and then its parameters.
_CALLS: dict[str, tuple[Any, ...]] = {
    "error_text": (c_char_p, c_int),
    "face_create": (c_void_p, c_char_p, c_size_t, c_void_p),
    "face_destroy": (None, c_void_p),
    "voice_create": (c_void_p, c_void_p, c_double, c_double, c_double, c_void_p),
    "voice_destroy": (None, c_void_p),
    "voice_set": (c_int, c_void_p, c_char_p, c_double),
    "voice_push": (c_int, c_void_p, c_char_p, c_int, c_int, c_int),
    "voice_flush": (c_int, c_void_p),
    "voice_reset": (None, c_void_p),
    "voice_pushed": (c_double, c_void_p),
    "voice_express": (c_int, c_void_p, c_char_p, c_double, c_double),
    "voice_next": (c_int, c_void_p),
    "voice_update": (None, c_void_p, c_double, c_double),
    "voice_time": (c_double, c_void_p),
    "voice_viseme": (c_int, c_void_p),
    "voice_weights": (c_void_p, c_void_p),
}


@cache
def library() -> ctypes.PyDLL | None:
    """None where there is no tested library, or the system does not let it be loaded."""
    if sys.platform != "linux" or platform.machine() not in _PLATFORMS:
        return None
    try:
        with TemporaryDirectory() as folder:  # a library that is loaded outlives its file
            path = Path(folder, "liblipwright.so")
            path.write_bytes(built(LIBRARIES[_PLATFORMS[platform.machine()]]))
            # The calls are short. If they gave up Python's lock, each could wait 5 ms for a thread that bakes.
            loaded = ctypes.PyDLL(str(path))
    except OSError:
        return None
    for name, (result, *parameters) in _CALLS.items():
        call = getattr(loaded, f"lipwright_{name}")
        call.restype, call.argtypes = result, parameters
    return loaded


class CompiledVoice:
    """It does what `stepping.ArrayVoice` does. Only `ask_reset` may be called while another thread is at work on it."""

    def __init__(
        self, calls: ctypes.PyDLL, rig: Rig, style: Style, sample_rate: int, fps: float, lookahead: float, gate: float
    ) -> None:
        self._calls, self._rate, self._face, error = calls, sample_rate, _loaded(calls, rig, style), c_int()
        self._voice = calls.lipwright_voice_create(self._face, fps, lookahead, _CAPACITY, ctypes.byref(error))
        _check(calls, error.value)
        weakref.finalize(self, calls.lipwright_voice_destroy, self._voice).atexit = False  # a thread may still use it
        _check(calls, calls.lipwright_voice_set(self._voice, b"gate", gate))
        self._weights = (ctypes.c_float * len(rig.controls)).from_address(calls.lipwright_voice_weights(self._voice))
        self._expressions = face_for(rig, style).expressions
        # The runtime would let channels that are out of phase cancel, so it is given one.
        self._mono, self._waiting = Mono(sample_rate), deque[Floats | None]()  # None is a flush
        self._resets = Resets()
        self.is_on_clock = False
        self._unseen = 0.0  # seconds by which the runtime's clock went on while it skipped sound

    def feed(self, samples: ArrayLike | bytes) -> None:
        self._obey_reset()
        self._waiting.append(self._mono.push(samples).astype(np.float32))

    def flush(self) -> None:
        self._obey_reset()
        self._waiting.append(None)

    def ask_reset(self) -> None:
        self._resets.ask()

    def express(self, shares: Floats, at: float | None) -> bool:
        """The runtime knows only single words, so it gets the expression that a phrase has come to."""
        self._obey_reset()
        word, share = self._expressions[shares.argmax()].encode(errors="replace"), min(float(shares.max()), 1)
        result = self._calls.lipwright_voice_express(self._voice, word, share, _NOW if at is None else at)
        return result != _FULL and _check(self._calls, result) == 0

    def listen(self, listening: bool) -> None:
        _check(self._calls, self._calls.lipwright_voice_set(self._voice, b"listening", listening))

    def step(self) -> Frames:
        self._obey_reset()
        self.is_on_clock, self._unseen = False, 0.0
        calls, voice, times, visemes, weights = self._calls, self._voice, [], [], bytearray()
        while not self._resets.is_asked:
            self._top_up()
            while calls.lipwright_voice_next(voice):
                times.append(calls.lipwright_voice_time(voice))
                visemes.append(calls.lipwright_voice_viseme(voice))
                weights += self._weights
            if not self._waiting:
                break
        return self._frames() if self._resets.is_asked else self._frames(times, weights, visemes)

    def update(self, elapsed: float, position: float | None) -> Frames:
        self._obey_reset()
        self.is_on_clock = True
        calls, voice, heard = self._calls, self._voice, _NOW if position is None else position
        # Playback may have jumped past all that the runtime holds. It then skips that, which makes room for more.
        while self._top_up() and self._waiting and (position is None or position > calls.lipwright_voice_pushed(voice)):
            before = calls.lipwright_voice_time(voice)
            calls.lipwright_voice_update(voice, 0, heard)
            self._unseen += calls.lipwright_voice_time(voice) - before
        calls.lipwright_voice_update(voice, elapsed, heard)
        time, viseme = calls.lipwright_voice_time(voice), calls.lipwright_voice_viseme(voice)
        return self._frames([time - self._unseen], bytearray(self._weights), [viseme])

    def _top_up(self) -> bool:
        """Hand over as much of what waits as there is room for, and tell whether there was any."""
        calls, voice, gave = self._calls, self._voice, False
        while self._waiting:
            if (sound := self._waiting.popleft()) is None:
                calls.lipwright_voice_flush(voice)
                continue
            piece = sound[: self._rate]
            taken = _check(calls, calls.lipwright_voice_push(voice, piece.tobytes(), len(piece), 1, self._rate))
            gave = gave or taken > 0
            if taken < len(sound):
                self._waiting.appendleft(sound[taken:])
            if taken < len(piece):
                break
        return gave

    def _obey_reset(self) -> None:
        if self._resets.take():
            self._mono = Mono(self._rate)
            self._waiting.clear()
            self._calls.lipwright_voice_reset(self._voice)

    def _frames(
        self, times: Sequence[float] = (), weights: bytes | bytearray = b"", visemes: Sequence[int] = ()
    ) -> Frames:
        rows = np.frombuffer(weights, np.float32).reshape(len(times), len(self._weights))
        return Frames(list(times), rows, [VISEMES[viseme] for viseme in visemes])


@lru_cache(maxsize=16)
def _loaded(calls: ctypes.PyDLL, rig: Rig, style: Style) -> c_void_p:
    """The runtime's face. Streams share it, so that it stays in the processor's cache."""
    data, error = pack(rig, style), c_int()
    address = calls.lipwright_face_create(data, len(data), ctypes.byref(error))
    _check(calls, error.value)
    weakref.finalize(face := c_void_p(address), calls.lipwright_face_destroy, address).atexit = False
    return face


def _check(calls: ctypes.PyDLL, result: int) -> int:
    if result < 0:
        raise LipwrightError(calls.lipwright_error_text(result).decode())
    return result
