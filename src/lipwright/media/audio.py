"""Recordings, as one channel that holds the voice."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import soxr
from numpy.typing import ArrayLike, NDArray

from lipwright.media.decoder import BLOCK_SECONDS, SoundBlock, centre_of, decode, opened
from lipwright.media.decoder import TooLong as TooLong
from lipwright.media.decoder import unreadable as unreadable
from lipwright.media.files import PathLike, sha256_of
from lipwright.model.arrays import Floats
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import MAX_SECONDS

ANALYSIS_RATE = 16_000
MIN_RATE, MAX_RATE = 4_000, 768_000
MAX_CHANNELS = 64
SUFFIXES = frozenset(
    ".aac .aif .aiff .au .avi .caf .flac .m4a .mka .mkv .mov .mp3 .mp4 .oga .ogg .opus .w64 .wav .webm .wma".split()
)
_OVERRUN = 0.5  # seconds by which a cut may pass the end, since times are typed rounded
_UNUSED_CENTRE = 1e-3  # of the other channels' power: 30 dB down
_FULL_SCALE, _UNBOUNDED = 0.99, 1.5  # floats that reach the second were never cut off at the first


@dataclass(frozen=True, eq=False)
class Audio:
    samples: Floats  # one channel, float32
    rate: int
    clipped: float = 0.0  # the share of samples that were at full scale
    path: Path | None = None
    known_digest: str = ""  # where it is a part of another recording

    @property
    def duration(self) -> float:
        return len(self.samples) / self.rate

    @cached_property
    def digest(self) -> str:
        """Tells this recording from another. A file's bytes serve, since decoders round differently on each machine."""
        if self.known_digest:
            return self.known_digest
        if self.path is None:
            return hashlib.sha256(self.samples.tobytes()).hexdigest()[:32]
        return sha256_of(self.path)[:32]

    def cut(self, start: float, end: float | None) -> "Audio":
        """The seconds from `start` to `end`, or to the last. Another cut of the same file counts as another take."""
        if start >= self.duration or (end or 0) > self.duration + _OVERRUN:
            span = f"from {start:g} s" + (f" to {end:g} s" if end else "")
            raise LipwrightError(
                f"{self.path} ends at {self.duration:.2f} s, so it has no line {span}. "
                "Give start and end in seconds from the start of the recording."
            )
        samples = self.samples[
            round(start * self.rate) : None
            if end is None
            else max(round(end * self.rate), round(start * self.rate) + 1)
        ]
        digest = hashlib.sha256(
            f"{self.digest} {round(start * 1000)} {end and round(end * 1000)}".encode()
        ).hexdigest()[:32]
        return replace(self, samples=samples, known_digest=digest)

    def resampled(self, rate: int) -> "Audio":
        return (
            self
            if rate == self.rate
            else replace(self, samples=soxr.resample(self.samples, self.rate, rate), rate=rate)
        )


def from_samples(samples: ArrayLike, rate: int) -> Audio:
    """Integer or float samples, with channels on the shorter axis if there are two, made ready for analysis."""
    array = np.asarray(samples)
    array = array.astype(float) if array.dtype == np.int64 else array  # a list of integers has no full scale
    if array.dtype.kind not in "iuf" or array.ndim not in (1, 2) or min(np.atleast_2d(array).shape) > MAX_CHANNELS:
        raise LipwrightError("The samples are not an array of numbers with one axis, or two for several channels.")
    if not array.size:
        raise _empty("The audio")
    channels = np.atleast_2d(array)
    channels = channels.T if len(channels) > channels.shape[1] else channels
    step = max(1, int(rate * BLOCK_SECONDS))
    starts, centre = range(0, channels.shape[1], step), centre_of(len(channels))
    blocks = [SoundBlock(channels[:, at : at + step], rate, centre) for at in starts]
    return _voice(lambda: iter(blocks), ANALYSIS_RATE, "The audio", MAX_SECONDS)


def load(path: PathLike, rate: int | None = ANALYSIS_RATE, *, max_seconds: float = MAX_SECONDS) -> Audio:
    """The voice in an audio or video file, at `rate`, or at the file's own for None.

    A file past `max_seconds` raises `TooLong`, before more than that has been decoded.
    """
    file = Path(path)
    return replace(_voice(lambda: decode(file, max_seconds), rate, str(file), max_seconds), path=file)


def duration(path: PathLike) -> float:
    """A file's length in seconds as its header gives it, without decoding; 0 where it gives none."""
    with opened(Path(path)) as file:
        return (file.duration or 0) / 1e6


def is_audio(path: Path) -> bool:
    try:
        with opened(path):
            return True
    except LipwrightError:
        return False


def _voice(blocks: Callable[[], Iterator[SoundBlock]], rate: int | None, name: str, max_seconds: float) -> Audio:
    """A surround mix has its dialogue in the centre channel and its music around it, unless the centre is unused."""
    audio, centre_is_unused = _assemble(blocks(), rate, name, max_seconds)
    if centre_is_unused:
        audio, _ = _assemble((block._replace(centre=None) for block in blocks()), rate, name, max_seconds)
    return audio


def _assemble(blocks: Iterator[SoundBlock], new_rate: int | None, name: str, max_seconds: float) -> tuple[Audio, bool]:
    """The blocks as one channel, never all held at their first size; and whether the centre that it took was unused."""
    voice = bytearray()
    seconds = centre_power = whole_power = 0.0
    count = clipped = 0
    for rate, run in groupby(blocks, lambda block: block.rate):
        if not MIN_RATE <= rate <= MAX_RATE:
            raise LipwrightError(f"{name} has a sample rate of {rate} Hz. Use one from 8,000 to {MAX_RATE:,} Hz.")
        new_rate = new_rate or rate
        resampler = soxr.ResampleStream(rate, new_rate, 1) if rate != new_rate else None
        for samples, _, centre in run:
            if (seconds := seconds + samples.shape[1] / rate) > max_seconds + 0.5 / rate:
                raise TooLong.of(name, max_seconds)
            channels = _as_floats(samples)
            if not (peak := max(channels.max(), -channels.min())) < 1e15:
                raise LipwrightError(f"{name} holds samples that are NaN or infinite. Export it again from its source.")
            if centre is not None:
                power = channels.var(1)
                centre_power, whole_power = centre_power + float(power[centre]), whole_power + float(power.sum())
                channels = channels[centre : centre + 1]
            count += samples.shape[1]
            if _FULL_SCALE < peak < _UNBOUNDED:
                clipped += int(np.count_nonzero(np.abs(channels) > _FULL_SCALE)) // len(channels)
            channels -= channels.mean(1, keepdims=True)
            mono = channels[0] if len(channels) == 1 else voice_gains(channels @ channels.T) @ channels
            voice += (resampler.resample_chunk(mono) if resampler else mono).data
        if resampler:
            voice += resampler.resample_chunk(np.zeros(0, np.float32), last=True).data
    if not voice or not new_rate:
        raise _empty(name)
    audio = Audio(np.frombuffer(voice, np.float32), new_rate, clipped / count)
    return audio, centre_power < _UNUSED_CENTRE * whole_power


def _empty(name: str) -> LipwrightError:
    return LipwrightError(f"{name} holds no sound. Export it again.")


def _as_floats(samples: NDArray[Any]) -> Floats:
    """A copy in which an integer type's full scale is 1."""
    floats = samples.astype(np.float32, order="C")
    if samples.dtype.kind != "f":
        floats *= 2.0 ** (1 - 8 * samples.itemsize)
    if samples.dtype.kind == "u":
        floats -= 1
    return floats


def voice_gains(together: Floats) -> Floats:
    """A mix in which no channel cancels another, and a silent one does not dilute the voice.

    `together` holds the sums of the products of each pair of channels.
    """
    power = together.diagonal()
    loudest = power.argmax()
    # Channels that do not follow the loudest count too: they may hold another speaker.
    opposed = together[loudest] < -0.3 * np.sqrt(power[loudest]) * np.sqrt(power)
    gains = np.where(opposed, -1, 1).astype(np.float32)
    gains *= gains[0]  # the first channel keeps its polarity from block to block, whichever is the loudest
    return gains / max(1, int(np.count_nonzero(power > power[loudest] / 100)))
