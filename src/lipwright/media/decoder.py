"""The sound track of an audio or video file, as blocks of samples on the file's own clock."""

import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipwright.media.containers import is_whole_ogg, stated_size
from lipwright.model.errors import LipwrightError

if TYPE_CHECKING:
    from av import AudioFrame, AudioStream, Packet
    from av.container import InputContainer

BLOCK_SECONDS = 30
_BLOCK_VALUES = 12_000_000  # over all channels: 30 s of 7.1 at 48 kHz
# Playlists and the like are left out, since they would have the decoder open other files and addresses.
_CONTAINERS = "aac,aiff,asf,au,avi,caf,flac,matroska,mov,mp3,mpegts,ogg,w64,wav"
# By default, searching a WAV for a hidden codec takes longer than decoding it, and it comes in tiny packets.
_OPTIONS = {"format_whitelist": _CONTAINERS, "max_probe_packets": "1", "max_size": "4096"}
_GUESSED_LENGTH = ("mp3", "aac")  # from the size and the first frames' bit rate
_JOINT, _PADDING = re.compile(b"ID3|TAG|Xing|Info"), bytes(100)  # how one MP3 ends or the next begins
_JITTER = 0.05  # seconds by which time stamps stray in a file with no gap: Vorbis's do by 0.02
_TRIMMED, _TRIMMED_SHARE, _MOST_TRIMMED = 0.1, 0.02, 0.5  # by how much a whole file may fall short of its header


class TooLong(LipwrightError):
    """A recording is past the limit that it was read with."""

    @classmethod
    def of(cls, name: str, limit: float) -> "TooLong":
        shown = f"{limit / 3600:g} hours" if limit > 3600 else f"{limit:g} s"
        return cls(f"{name} is longer than the limit of {shown}. Split it.")


class SoundBlock(NamedTuple):
    samples: NDArray[Any]  # channels by samples
    rate: int
    centre: int | None = None  # the channel that holds the dialogue of a surround mix


def centre_of(channels: int) -> int | None:
    """Players take six or eight channels that have no names for 5.1 or 7.1."""
    return 2 if channels in (6, 8) else None


def decode(path: Path, max_seconds: float) -> Iterator[SoundBlock]:
    """The default sound track, with silence wherever the file's clock runs on without it. A part of one is refused."""
    with opened(path) as file:
        if not file.duration or file.duration / 1e6 > max_seconds:
            _check_length(path, file, max_seconds)
        if file.format.name == "ogg" and not is_whole_ogg(path):
            raise LipwrightError(f"{path} is cut short, or a part of it is damaged. Copy or export it again.")
        track = _track(file)
        frames = _frames(file, track)
        shortfall = stated_size(path) / (file.size or 1)  # 1 for a whole file, and 0 if it states no size
        if (first := next(frames, None)) is None:
            if shortfall > 1:
                raise unreadable(path)
            return
        yield from _silence(_lead_in(file, first), first.sample_rate)
        seconds = 0.0
        for block in _blocks(chain([first], frames), may_pause=file.format.name != "flac"):
            seconds += block.samples.shape[1] / block.rate
            yield block
        promised = max(_stated_seconds(file, track, shortfall), seconds * shortfall)
        if promised - seconds > _TRIMMED + min(_TRIMMED_SHARE * promised, _MOST_TRIMMED):
            raise LipwrightError(
                f"{path} is cut short: it should last about {promised:.1f} s, but ends at {seconds:.1f} s. "
                "Copy or export it again."
            )


@contextmanager
def opened(path: Path) -> Iterator["InputContainer"]:
    import av  # the live path never needs it, and games that ship that path must not depend on it

    # Before version 19, PyAV refuses a file whose tags are not UTF-8.
    lenient: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # opening a pipe would wait for ever
            raise LipwrightError(f"{path} is a folder, a pipe or a device, and not a file. Give a saved recording.")
        with av.open(f"file:{path}", mode="r", options=dict(_OPTIONS), **lenient) as file:
            if not file.streams.audio:
                raise LipwrightError(f"{path} has no sound track. Give a file with the voice in it.")
            yield file
    except (av.FFmpegError, OSError, ValueError) as error:
        # FFmpeg gives system error codes for damage too.
        if isinstance(error, OSError) and (isinstance(error, PermissionError) or not isinstance(error, av.FFmpegError)):
            raise LipwrightError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
        raise unreadable(path) from error


def unreadable(path: Path) -> LipwrightError:
    cause = "is empty" if not path.stat().st_size else "is damaged, cut short or not audio"
    return LipwrightError(f"{path} {cause}. Export it again as WAV, FLAC, Ogg, MP3, M4A or WebM.")


def _check_length(path: Path, file: "InputContainer", max_seconds: float) -> None:
    """Where the header does not know the length, the packets tell it far sooner than their samples would."""
    if file.duration and file.format.name not in _GUESSED_LENGTH:
        raise TooLong.of(str(path), max_seconds)
    with opened(path) as again:
        track = _track(again)
        seconds = 0.0
        for packet in again.demux(track):
            if (seconds := seconds + (packet.duration or 0) * float(track.time_base or 0)) > max_seconds + 1:
                raise TooLong.of(str(path), max_seconds)


def _track(file: "InputContainer") -> "AudioStream":
    """The track that a player would choose."""
    from av.stream import Disposition

    tracks = file.streams.audio
    return next((track for track in tracks if track.disposition & Disposition.default), tracks[0])


def _frames(file: "InputContainer", track: "AudioStream") -> Iterator["AudioFrame"]:
    # The empty packet with no time ends the track. Some Ogg videos have others, which the decoder refuses.
    packets = (packet for packet in file.demux(track) if packet.size or packet.pts is None)
    for frames in _mp3_frames(packets) if file.format.name == "mp3" else (packet.decode() for packet in packets):
        yield from frames


def _mp3_frames(packets: Iterator["Packet[AudioStream]"]) -> Iterator[list["AudioFrame"]]:
    """An MP3 may have anything before and after its sound, and tags where files were joined. All else is a hole."""
    from av import InvalidDataError

    started = interrupted = joined = False
    for packet in packets:
        content = bytes(packet)
        try:
            frames = packet.decode()
            is_junk = content.startswith(_PADDING)  # which the decoder passes over without a word
        except InvalidDataError:
            frames, is_junk = [], True
        if is_junk:
            interrupted, joined = started, joined or bool(_JOINT.search(content))
        elif frames:
            if interrupted and not joined:
                raise ValueError("a hole between two frames")
            started, interrupted, joined = True, False, False
        yield frames


def _lead_in(file: "InputContainer", first: "AudioFrame") -> float:
    """The seconds for which a video plays before its sound starts."""
    from av.stream import Disposition

    if first.time is None or all(video.disposition & Disposition.attached_pic for video in file.streams.video):
        return 0.0
    return first.time - max(file.start_time or 0, 0) / 1e6


def _blocks(frames: Iterator["AudioFrame"], *, may_pause: bool) -> Iterator[SoundBlock]:
    """The decoder's many short frames as a few arrays. Where the format cannot pause, a gap is a hole."""
    from av import AudioFifo

    waiting = AudioFifo()
    due: float | None = None  # the time stamp of a frame that follows the last with no gap
    room = 0
    for frame in frames:
        time = due if frame.pts is None else frame.time  # of a packet's frames, only the first may have one
        gap = 0.0 if time is None or due is None else time - due
        # The clock of a chained Ogg starts again with each part, so a step back is no overlap.
        due = time if due is None or abs(gap) > _JITTER else due
        due = None if due is None else due + frame.samples / frame.sample_rate
        frame.pts = None  # or the queue would refuse the gap
        if gap > _JITTER and not may_pause:
            raise ValueError("a hole between two frames")
        if gap > _JITTER or room <= 0:
            yield from _taken(waiting.read())
            yield from _silence(gap if gap > _JITTER else 0.0, frame.sample_rate)
            room = min(frame.sample_rate * BLOCK_SECONDS, _BLOCK_VALUES // frame.layout.nb_channels)
        try:
            waiting.write(frame)
        except ValueError:  # files that were joined may differ in rate or in channels
            yield from _taken(waiting.read())
            waiting = AudioFifo()
            waiting.write(frame)
        room -= frame.samples
    yield from _taken(waiting.read())


def _taken(frame: "AudioFrame | None") -> Iterator[SoundBlock]:
    if frame is not None:
        array = frame.to_ndarray()
        names = [channel.name for channel in frame.layout.channels] if frame.layout.nb_channels > 2 else []
        centre = names.index("FC") if "FC" in names else None if "FL" in names else centre_of(len(names))
        yield SoundBlock(
            array if frame.format.is_planar else array.reshape(frame.samples, -1).T, frame.sample_rate, centre
        )


def _silence(seconds: float, rate: int) -> Iterator[SoundBlock]:
    count, step = round(seconds * rate), min(rate * BLOCK_SECONDS, _BLOCK_VALUES)
    for at in range(0, count, step):
        yield SoundBlock(np.zeros((1, min(step, count - at)), np.float32), rate)


def _stated_seconds(file: "InputContainer", track: "AudioStream", shortfall: float) -> float:
    """The length that the file claims, where that is a fact and no estimate; else 0."""
    name, unit = file.format.name, float(track.time_base or 0)
    if name == "caf":
        return track.frames * unit
    # An MP3's length is a guess from its size, unless it has the header that also gives its encoder's delay.
    # That header says nothing of a file that has grown since, as by joining.
    has_header = shortfall > 1 if shortfall else bool(track.start_time)
    exact = name in ("flac", "aiff", "au") or "mp4" in name or (name == "mp3" and has_header)
    return (track.duration or 0) * unit if exact else 0.0
