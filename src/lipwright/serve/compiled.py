"""A stream in the compiled runtime, which takes half the time of Python's in a crowd, and a twentieth of it alone.

The server uses it on Linux, where the libraries are tested. Elsewhere it uses Python's `Live`.
"""

import ctypes
import platform
import sys
import weakref
from ctypes import c_char_p, c_double, c_int, c_size_t, c_void_p
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from lipwright.embed.lipface import pack
from lipwright.embed.runtime import LIBRARIES, built
from lipwright.live import Frame, Frames
from lipwright.live.samples import Downmix
from lipwright.model.arrays import Floats
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import VISEMES
from lipwright.model.rig import Rig
from lipwright.motion.style import Style
from lipwright.rigs.face import face_for

_PLATFORMS = {"x86_64": "linux-x86_64", "aarch64": "linux-arm64"}
_CAPACITY = 2.0  # seconds of sound; the server feeds at most 0.2 s at a time
_NOW = -1.0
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
    "voice_express": (c_int, c_void_p, c_char_p, c_double, c_double),
    "voice_next": (c_int, c_void_p),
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


class CompiledLive:
    """The calls of `Live` that the server makes, for settings that `Live` has accepted."""

    def __init__(
        self,
        calls: ctypes.PyDLL,
        rig: Rig,
        sample_rate: int,
        fps: float,
        *,
        style: Style,
        lookahead: float,
        gate: float | None,
    ) -> None:
        self.rig, self.sample_rate, self.fps = rig, sample_rate, fps
        self._calls, self._downmix, error = calls, Downmix(sample_rate), c_int()
        self._face, self._loaded = face_for(rig, style), _loaded(calls, rig, style)
        self._voice = calls.lipwright_voice_create(self._loaded, fps, lookahead, _CAPACITY, ctypes.byref(error))
        self._check(error.value)
        weakref.finalize(self, calls.lipwright_voice_destroy, self._voice)
        if gate is not None:
            self._check(calls.lipwright_voice_set(self._voice, b"gate", gate))
        self._weights = (ctypes.c_float * len(rig.controls)).from_address(calls.lipwright_voice_weights(self._voice))

    def feed(self, samples: Floats) -> None:
        mono = self._downmix.push(samples)  # the runtime would let channels that are out of phase cancel
        self._check(self._calls.lipwright_voice_push(self._voice, mono.tobytes(), len(mono), 1, self.sample_rate))

    def step(self) -> Frames:
        """The frames that the sound so far completes."""
        calls, voice, times, visemes, weights = self._calls, self._voice, [], [], bytearray()
        while calls.lipwright_voice_next(voice):
            times.append(calls.lipwright_voice_time(voice))
            visemes.append(VISEMES[calls.lipwright_voice_viseme(voice)])
            weights += self._weights
        return Frames(times, np.ndarray((len(times), len(self._weights)), np.float32, weights), visemes)

    def flush(self) -> list[Frame]:
        self._check(self._calls.lipwright_voice_flush(self._voice))
        return self.step().named(self.rig.controls)

    def reset(self) -> None:
        self._downmix = Downmix(self.sample_rate)
        self._calls.lipwright_voice_reset(self._voice)

    def express(self, name: str, intensity: float) -> None:
        """The runtime knows only single words, so a phrase such as "very angry" is read here."""
        shares = self._face.shares(name, intensity)
        word, share = self._face.expressions[shares.argmax()].encode(errors="replace"), min(float(shares.max()), 1)
        self._check(self._calls.lipwright_voice_express(self._voice, word, share, _NOW))

    def _check(self, result: int) -> None:
        _check(self._calls, result)


@lru_cache(maxsize=16)
def _loaded(calls: ctypes.PyDLL, rig: Rig, style: Style) -> c_void_p:
    """The runtime's face. Streams share it, so that it stays in the processor's cache."""
    data, error = pack(rig, style), c_int()
    address = calls.lipwright_face_create(data, len(data), ctypes.byref(error))
    _check(calls, error.value)
    weakref.finalize(face := c_void_p(address), calls.lipwright_face_destroy, address)
    return face


def _check(calls: ctypes.PyDLL, result: int) -> None:
    if result < 0:
        raise LipwrightError(calls.lipwright_error_text(result).decode())
