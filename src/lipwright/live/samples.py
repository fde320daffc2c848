"""From sound as a caller cuts it to blocks of 20 ms at the listener's rate."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from lipwright.live.hearing import BLOCK
from lipwright.media.audio import MAX_CHANNELS, voice_gains
from lipwright.model.arrays import Floats, Ints
from lipwright.model.errors import LipwrightError, check_range
from lipwright.speech.features import HOP, MARGIN, RATE, windows

# The listener's steps begin one row early. Each is then complete just before a chunk of 20 ms ends, not just after,
# which would leave it waiting for the next chunk. A block runs a window's margin ahead of its rows.
EARLY = HOP / RATE
EARLY_SAMPLES = HOP - MARGIN
ENCODINGS = {"s16le": "<i2", "f32le": "<f4"}
LOUDEST = 1e12  # a sample's square must not overflow
# The resampler keeps this share of the band. On each side it reads 1 / REACH_RATE seconds, or LEAST_REACH samples.
PASSBAND, REACH_RATE, LEAST_REACH = 0.97, 2000, 12
_MIXES_A_SECOND = 20


def checked(samples: ArrayLike) -> Floats:
    """The samples as float32, with a column for each channel if there are several."""
    array = np.asarray(samples)
    if array.dtype.kind not in "if" or not (
        array.ndim == 1 or (array.ndim == 2 and 0 < array.shape[1] <= MAX_CHANNELS)
    ):
        raise LipwrightError(
            "The samples are not an array of float32 or int16, with one axis or a column for each channel. "
            "Give such an array, or the bytes of mono 16-bit PCM."
        )
    if array.dtype.kind == "i":
        array = array.astype(np.float32) / (2**31 if array.itemsize == 4 else 2**15)
    elif not np.abs(array).max(initial=0) < LOUDEST:
        raise LipwrightError("The samples are NaN or infinite in places. Check their encoding and their source.")
    return (array.ravel() if array.shape[1:] == (1,) else array).astype(np.float32, copy=False)


class Mono:
    """A caller's samples or bytes, checked, as one channel."""

    def __init__(self, rate: int) -> None:
        self._pcm, self._downmix = Pcm("s16le", 1), Downmix(rate)

    def push(self, samples: ArrayLike | bytes) -> Floats:
        raw = isinstance(samples, bytes | bytearray) or (isinstance(samples, memoryview) and samples.itemsize == 1)
        return self._downmix.push(self._pcm.read(bytes(samples)) if raw else checked(samples))  # type: ignore[arg-type]


class Intake:
    """One stream's way from a caller's samples to blocks."""

    def __init__(self, rate: int) -> None:
        self._rate, self._samples, self._drained = rate, 0, 0
        self._mono, self._resampler = Mono(rate), Resampler(rate, EARLY_SAMPLES)

    @property
    def seconds(self) -> float:
        return self._samples / self._rate

    @property
    def pending(self) -> bool:
        """Whether sound has come since the last `drain`."""
        return self._samples > self._drained

    def push(self, samples: ArrayLike | bytes) -> list[Floats]:
        sound = self._mono.push(samples)
        self._samples += len(sound)
        return list(self._resampler.push(sound))

    def drain(self) -> list[Floats]:
        """The blocks that hold the rest of the sound, filled up with silence. The next sound begins a new block."""
        blocks = self._resampler.drain()
        self._drained, self._resampler = self._samples, Resampler(self._rate, EARLY_SAMPLES)
        return blocks


class Downmix:
    """Mixes channels as a file's are mixed, judging by the whole blocks so far, so that it needs no sound ahead."""

    def __init__(self, rate: int) -> None:
        self._size = rate // _MIXES_A_SECOND
        self._begin(1)

    def _begin(self, channels: int) -> None:
        self._block: Floats = np.zeros((0, channels), np.float32)
        self._together = np.zeros((channels, channels))
        self._gains: Floats = np.full(channels, 1 / channels, np.float32)

    def push(self, samples: Floats) -> Floats:
        if samples.ndim == 1:
            return samples
        if samples.shape[1] != len(self._gains):
            self._begin(samples.shape[1])
        mixed = []
        for piece in np.split(samples, range(self._size - len(self._block), len(samples), self._size)):
            mixed.append((piece * self._gains).sum(1))
            self._block = np.concatenate([self._block, piece])
            if len(self._block) == self._size:
                centred, self._block = self._block - self._block.mean(0, dtype=float), self._block[:0]
                self._together += centred.T @ centred
                self._gains = voice_gains(self._together) if self._together.any() else self._gains
        return np.concatenate(mixed)


class Pcm:
    """Reads raw samples from bytes that may be cut anywhere, even within a sample."""

    def __init__(self, encoding: str, channels: float) -> None:
        if encoding not in ENCODINGS:
            raise LipwrightError(f"encoding is {encoding!r:.40}. Choose from {', '.join(ENCODINGS)}.")
        check_range("channels", channels, 1, MAX_CHANNELS, whole=True)
        self._kind, self._channels = np.dtype(ENCODINGS[encoding]), int(channels)
        self._width = self._kind.itemsize * self._channels
        self.left = b""  # the start of a sample whose end is still to come

    def read(self, data: bytes) -> Floats:
        data = self.left + data
        whole = len(data) - len(data) % self._width
        self.left = data[whole:]
        return self.read_whole(data[:whole])

    def read_whole(self, data: bytes) -> Floats:
        if len(data) % self._width:
            raise LipwrightError("The audio ends in the middle of a sample. Check its encoding and its channels.")
        samples = np.frombuffer(data, self._kind)
        return checked(samples if self._channels == 1 else samples.reshape(-1, self._channels))


class Resampler:
    """Gives each block as soon as its sound is in. The first begins `early` samples before the stream does.

    soxr's streams work in batches, and hold back 20 to 117 ms. This is a windowed sinc, applied a block at a time.
    """

    def __init__(self, rate: int, early: int) -> None:
        self._rate, self._next = rate, -early
        self._first = -early * rate // RATE - _reach(rate)  # the number of the first sample kept
        self._kept: Floats = np.zeros(-self._first, np.float32)

    def push(self, samples: Floats) -> Iterator[Floats]:
        self._kept = np.concatenate([self._kept, samples])
        while True:
            starts, weights = _filter(self._rate, self._next * self._rate % RATE)
            taps = weights.shape[1]
            if len(kept := self._kept) < starts[-1] + taps:
                return
            self._next += BLOCK
            first = self._next * self._rate // RATE - _reach(self._rate)
            self._kept, self._first = kept[first - self._first :], first
            yield kept[:BLOCK] if self._rate == RATE else np.vecdot(windows(kept, taps, 1)[starts], weights)

    def drain(self) -> list[Floats]:
        """The blocks that begin before the sound ends."""
        end = (self._first + len(self._kept)) * RATE  # in steps that both rates share
        blocks: list[Floats] = []
        while self._next * self._rate < end:
            blocks += self.push(np.zeros(self._rate // 200, np.float32))
        return blocks


def _reach(rate: int) -> int:
    """Samples that the filter reads on each side: 0.5 ms of them, and up to 1.5 ms at the lower rates."""
    return 0 if rate == RATE else max(rate // REACH_RATE, LEAST_REACH)


@lru_cache(maxsize=128)
def _filter(rate: int, phase: int) -> tuple[Ints, Floats]:
    """Where each of a block's samples starts to read, and its weights. The usual rates have one phase."""
    starts, parts = np.divmod(phase + np.arange(BLOCK) * rate, RATE)
    reach = _reach(rate)
    distance = np.arange(-reach, reach + 1) - parts[:, None] / RATE
    weights = np.sinc(distance * PASSBAND * min(RATE / rate, 1)) * np.cos(distance * np.pi / 2 / (reach + 1)) ** 2
    return starts, (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
