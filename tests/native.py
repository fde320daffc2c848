"""The built runtime for this machine, called as a C program calls it."""

import ctypes
import platform
import re
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from lipwright import Frame, LipwrightError, Style
from lipwright.live.lipface import pack
from lipwright.live.runtime import HEADER, LIBRARIES, built
from lipwright.rigs import load_rig

SYSTEM = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
PLATFORM = f"{SYSTEM}-{'arm64' if platform.machine().lower() in ('aarch64', 'arm64') else 'x86_64'}"
DECLARED = re.sub(r"(?s)/\*.*?\*/", "", built(HEADER).decode())
CODES = {name: int(value) for name, value in re.findall(r"LIPWRIGHT_(\w+) = (-?\d+)", DECLARED)}
NOW = -1.0
_TYPES = {
    "int": ctypes.c_int,
    "double": ctypes.c_double,
    "size_t": ctypes.c_size_t,
    "void": None,
    "const char *": ctypes.c_char_p,
}


@cache
def library():
    """With the types that the header declares."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder) / Path(LIBRARIES[PLATFORM]).name
        path.write_bytes(built(LIBRARIES[PLATFORM]))
        loaded = ctypes.CDLL(str(path))
    for result, name, arguments in re.findall(r"(?m)^LIPWRIGHT_API ([\w *]+?) ?(lipwright_\w+)\(([^)]*)\);", DECLARED):
        kinds = [re.sub(r" ?\w+$", "", argument.strip()) for argument in arguments.split(",")]
        function = getattr(loaded, name)
        function.restype, *function.argtypes = (_TYPES.get(kind, ctypes.c_void_p) for kind in (result, *kinds))
    return loaded


def refusal(data):
    """The error with which the runtime refuses these bytes as a face, or 0."""
    error = ctypes.c_int()
    library().lipwright_face_destroy(library().lipwright_face_create(data, len(data), ctypes.byref(error)))
    return error.value


class Voice:
    """A face and one voice on it. Its attributes are the `lipwright_voice_` functions."""

    def __init__(self, data, fps=60, lookahead=0.05, capacity=60):
        error = ctypes.c_int()
        self.face = library().lipwright_face_create(data, len(data), ctypes.byref(error))
        assert self.face, library().lipwright_error_text(error)
        self.voice = library().lipwright_voice_create(self.face, fps, lookahead, capacity, ctypes.byref(error))
        assert self.voice, library().lipwright_error_text(error)
        self.controls, self.visemes = self.names("CONTROLS"), self.names("VISEMES")

    def __getattr__(self, name):
        function = getattr(library(), f"lipwright_voice_{name}")
        return lambda *given: function(self.voice, *(one.encode() if isinstance(one, str) else one for one in given))

    def names(self, of):
        count = library().lipwright_face_count(self.face, CODES[of])
        return [library().lipwright_face_name(self.face, CODES[of], index).decode() for index in range(count)]

    def feed(self, samples, rate=16000):
        samples = np.ascontiguousarray(samples)
        push = self.push_s16 if samples.dtype == np.int16 else self.push
        return push(samples.ctypes.data, len(samples), samples.shape[1] if samples.ndim > 1 else 1, rate)

    def frame(self):
        return self.time(), floats(self.weights(), len(self.controls)), self.visemes[self.viseme()]

    def frames(self):
        return [self.frame() for _ in iter(self.next, 0)]


class NativeLive:
    """The runtime behind the calls of `lipwright.Live`, so that one test can try both."""

    def __init__(self, rig="arkit", sample_rate=16000, fps=60, *, style=None, lookahead=0.05, gate=None):
        self.rig, self.sample_rate, self.is_on_clock = load_rig(rig), sample_rate, False
        self.voice = Voice(pack(self.rig, style or Style()), fps, lookahead)
        self.reset = self.voice.reset
        _check(0 if gate is None else self.voice.set("gate", gate))

    def feed(self, samples):
        samples = np.frombuffer(samples, np.int16) if isinstance(samples, bytes) else np.asarray(samples)
        samples = samples if samples.dtype == np.int16 else samples.astype(np.float32)
        assert _check(self.voice.feed(samples, self.sample_rate)) == len(samples)

    def push(self, samples):
        self.feed(samples)
        return list(map(self._named, self.voice.frames()))

    def flush(self):
        self.voice.flush()
        return [] if self.is_on_clock else list(map(self._named, self.voice.frames()))

    def express(self, name, intensity=1.0, *, at=None):
        _check(self.voice.express(name, intensity, NOW if at is None else at))

    def update(self, elapsed, position=None):
        self.is_on_clock = True
        self.voice.update(elapsed, NOW if position is None else position)
        return self._named(self.voice.frame())

    def _named(self, frame):
        time, weights, viseme = frame
        return Frame(time, dict(zip(self.voice.controls, weights.astype(float).round(4).tolist(), strict=True)), viseme)


def _check(result):
    if result < 0:
        raise LipwrightError(library().lipwright_error_text(result).decode())
    return result


def floats(address, *shape):
    return np.frombuffer(ctypes.string_at(address, 4 * int(np.prod(shape))), np.float32).reshape(shape)
