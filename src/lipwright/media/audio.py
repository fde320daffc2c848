"""Recordings, as one channel that holds the voice."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import soxr
from numpy.typing import ArrayLike, NDArray

from lipwright.media.files import PathLike, sha256_of
from lipwright.model.arrays import Floats
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import MAX_SECONDS

if TYPE_CHECKING:
    from av import AudioFrame
    from av.container import InputContainer

ANALYSIS_RATE = 16_000
MIN_RATE, MAX_RATE = 4_000, 768_000
MAX_CHANNELS = 64
SUFFIXES = frozenset(
    ".aac .aif .aiff .au .avi .caf .flac .m4a .mka .mkv .mov .mp3 .mp4 .oga .ogg .opus .w64 .wav .webm .wma".split()
)
# Playlists and the like are left out, since they would have the decoder open other files and addresses.
_CONTAINERS = "aac,aiff,asf,au,avi,caf,flac,matroska,mov,mp3,mpegts,ogg,w64,wav"
# By default, searching a WAV for a hidden codec takes longer than decoding it, and it comes in tiny packets.
_DECODER_OPTIONS = {"format_whitelist": _CONTAINERS, "max_probe_packets": "1", "max_size": "4096"}
_BLOCK_SECONDS = 30
_FULL_SCALE, _UNBOUNDED = 0.99, 1.5  # floats that reach the second were never cut off at the first


@dataclass(frozen=True, eq=False)
class Audio:
    samples: Floats  # one channel, float32
    rate: int
    clipped: float = 0.0  # the share of samples that were at full scale
    path: Path | None = None

    @property
    def duration(self) -> float:
        return len(self.samples) / self.rate

    @cached_property
    def digest(self) -> str:
        """Tells this recording from another. A file's bytes serve, since decoders round differently on each machine."""
        if self.path is None:
            return hashlib.sha256(self.samples.tobytes()).hexdigest()[:32]
        return sha256_of(self.path)[:32]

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
    step = max(1, int(rate * _BLOCK_SECONDS))
    blocks = (channels[:, at : at + step] for at in range(0, channels.shape[1], step))
    return _assemble(blocks, rate, ANALYSIS_RATE, "The audio")


def load(path: PathLike, rate: int | None = ANALYSIS_RATE) -> Audio:
    """The voice in an audio or video file, at `rate`, or at the file's own for None."""
    path = Path(path)
    with _open(path) as file:
        frames = file.decode(file.streams.audio[0])
        if (first := next(frames, None)) is None:
            raise _empty(str(path))
        audio = _assemble(_blocks(chain([first], frames)), first.sample_rate, rate or first.sample_rate, str(path))
        if audio.duration < 0.98 * (promised := _promised_seconds(path, file)) - 0.1:
            raise LipwrightError(
                f"{path} is cut short: it should last {promised:.1f} s, but ends at {audio.duration:.1f} s. "
                "Copy or export it again."
            )
    return replace(audio, path=path)


def duration(path: PathLike) -> float:
    """A file's length in seconds as its header gives it, without decoding; 0 where it gives none."""
    with _open(Path(path)) as file:
        return (file.duration or 0) / 1e6


def is_audio(path: Path) -> bool:
    try:
        with _open(path):
            return True
    except LipwrightError:
        return False


@contextmanager
def _open(path: Path) -> Iterator["InputContainer"]:
    import av  # the live path never needs it, and games that ship that path must not depend on it

    # Before version 19, which Python 3.11 cannot have, PyAV refuses a file whose tags are not UTF-8.
    lenient: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
    try:
        with av.open(f"file:{path}", mode="r", options=dict(_DECODER_OPTIONS), **lenient) as file:
            if not file.streams.audio:
                raise LipwrightError(f"{path} has no sound track. Give a file with the voice in it.")
            if (file.duration or 0) / 1e6 > MAX_SECONDS:
                raise _too_long(str(path))
            yield file
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError) as error:
        raise LipwrightError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (av.FFmpegError, ValueError) as error:
        raise unreadable(path) from error


def unreadable(path: Path) -> LipwrightError:
    cause = "is empty" if not path.stat().st_size else "is damaged, cut short or not audio"
    return LipwrightError(f"{path} {cause}. Export it again as WAV, FLAC, Ogg, MP3, M4A or WebM.")


def _blocks(frames: Iterator["AudioFrame"]) -> Iterator[NDArray[Any]]:
    """The decoder's many short frames as a few arrays of channels by samples."""
    from av import AudioFifo

    waiting = AudioFifo()
    for frame in chain(frames, [None]):
        if frame:
            frame.pts = None  # or a gap in the time stamps would be an error
            waiting.write(frame)
        if (not frame or waiting.samples >= frame.sample_rate * _BLOCK_SECONDS) and (block := waiting.read()):
            array = block.to_ndarray()
            yield array if block.format.is_planar else array.reshape(block.samples, -1).T


def _promised_seconds(path: Path, file: "InputContainer") -> float:
    """The length that the file claims, where that is a fact and no estimate; else 0. Half a line must not pass."""
    stream = file.streams.audio[0]
    seconds = float((stream.duration or 0) * (stream.time_base or 0))
    if file.format.name == "wav":
        with path.open("rb") as raw:
            size = int.from_bytes(raw.read(8)[4:], "little")
        # The decoder hides this size. A program that streams its output writes 0 or about 2 or 4 GB there.
        return seconds * size / path.stat().st_size if size < 0x7FFF_0000 else 0
    # An MP3's length is a guess from its size, unless it has the header that also gives its encoder's delay.
    exact = file.format.name in ("flac", "aiff") or "mp4" in file.format.name
    return seconds if exact or (file.format.name == "mp3" and stream.start_time) else 0


def _assemble(blocks: Iterator[NDArray[Any]], rate: int, new_rate: int, name: str) -> Audio:
    """Blocks of channels by samples as one channel, without ever holding the whole recording at its first size."""
    if not MIN_RATE <= rate <= MAX_RATE:
        raise LipwrightError(f"{name} has a sample rate of {rate} Hz. Use one from 8,000 to {MAX_RATE:,} Hz.")
    resampler = soxr.ResampleStream(rate, new_rate, 1) if rate != new_rate else None
    voice, count, clipped = bytearray(), 0, 0
    for block in blocks:
        if (count := count + block.shape[1]) > MAX_SECONDS * rate:
            raise _too_long(name)
        channels = _as_floats(block)
        if not (peak := max(channels.max(), -channels.min())) < 1e15:
            raise LipwrightError(f"{name} holds samples that are NaN or infinite. Export it again from its source.")
        if _FULL_SCALE < peak < _UNBOUNDED:
            clipped += int(np.count_nonzero(np.abs(channels) > _FULL_SCALE)) // len(channels)
        channels -= channels.mean(1, keepdims=True)
        mono = channels[0] if len(channels) == 1 else voice_gains(channels @ channels.T) @ channels
        voice += (resampler.resample_chunk(mono) if resampler else mono).data
    if resampler:
        voice += resampler.resample_chunk(np.zeros(0, np.float32), last=True).data
    if not voice:
        raise _empty(name)
    return Audio(np.frombuffer(voice, np.float32), new_rate, clipped / count)


def _empty(name: str) -> LipwrightError:
    return LipwrightError(f"{name} holds no sound. Export it again.")


def _too_long(name: str) -> LipwrightError:
    return LipwrightError(f"{name} is longer than the limit of {MAX_SECONDS // 3600} hours. Split it.")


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
