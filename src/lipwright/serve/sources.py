"""Where `lipwright live` gets its sound. A chunk of None means that the sound has stopped for now."""

import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from queue import Empty, Queue
from threading import Thread
from typing import Any, NamedTuple

from lipwright.live.gate import MICROPHONE_GATE
from lipwright.live.samples import Pcm
from lipwright.media import audio
from lipwright.model.arrays import Floats
from lipwright.model.errors import LipwrightError

CHUNKS_A_SECOND = 50
_STALL = 0.2  # seconds without input after which a pipe's speaker is taken to have finished
_BEHIND = 0.1  # seconds of lateness past which pacing starts afresh, and does not rush to catch up


class Source(NamedTuple):
    rate: int
    chunks: Iterator[Floats | None]
    gate: float | None = None  # the level, in decibels of full scale, under which this source holds no speech


class Microphone(NamedTuple):
    number: int
    name: str
    system: str  # Windows lists each microphone once for each of its sound systems, such as MME and WASAPI
    is_default: bool


def file(path: Path) -> Source:
    sound = audio.load(path)
    return Source(sound.rate, _paced([sound.samples], sound.rate))


def pipe(descriptor: int, rate: int, pcm: Pcm, *, real_time: bool) -> Source:
    """Raw samples as they come or, in `real_time`, no faster than they would play."""
    chunks = (pcm.read(data) if data else None for data in _read(descriptor))
    return Source(rate, _paced(chunks, rate) if real_time else (chunk for chunk in chunks if chunk is not None))


def microphone(device: str | None) -> Source:
    """The default input, or one by its number or by a part of its name."""
    sounddevice = _sounddevice()
    try:
        chosen = int(device) if device and device.isdecimal() else device
        rate = round(sounddevice.query_devices(chosen, "input")["default_samplerate"])
    except (sounddevice.PortAudioError, ValueError) as error:
        inputs = [f"{number} ({name})" for number, name, *_ in microphones()]
        remedy = f"Choose one with --device: {', '.join(inputs)}" if inputs else "Connect one, or give a file or -"
        raise LipwrightError(
            f"Cannot find {f'one microphone for {device!r}' if device else 'a microphone'}. {remedy}."
        ) from error
    return Source(rate, _record(sounddevice, chosen, rate), MICROPHONE_GATE)


def microphones() -> list[Microphone]:
    sounddevice = _sounddevice()
    default, systems = sounddevice.default.device[0], sounddevice.query_hostapis()
    return [
        Microphone(device["index"], device["name"], systems[device["hostapi"]]["name"], device["index"] == default)
        for device in sounddevice.query_devices()
        if device["max_input_channels"]
    ]


def _sounddevice() -> Any:
    try:
        import sounddevice
    except ImportError as error:
        raise LipwrightError(
            'The microphone needs an extra. In the folder of Lipwright, run: pip install ".[microphone]"'
        ) from error
    except OSError as error:
        raise LipwrightError("The microphone needs PortAudio. Install it: apt install libportaudio2.") from error
    return sounddevice


def _record(sounddevice: Any, device: int | str | None, rate: int) -> Iterator[Floats]:
    try:
        with sounddevice.InputStream(rate, device=device, channels=1, dtype="float32", latency="low") as stream:
            while True:
                yield stream.read(rate // CHUNKS_A_SECOND)[0]
    except sounddevice.PortAudioError as error:
        raise LipwrightError(f"The microphone failed: {error}. Check that it is connected and may be used.") from error


def _read(descriptor: int) -> Iterator[bytes]:
    """What comes, and no bytes each time that nothing has come for a while."""
    reads: Queue[bytes] = Queue(4)

    def pump() -> None:  # Windows cannot wait on a pipe with a time limit
        try:
            while data := os.read(descriptor, 1 << 16):
                reads.put(data)
        finally:
            reads.put(b"")

    Thread(target=pump, daemon=True).start()
    while True:
        try:
            if not (data := reads.get(timeout=_STALL)):
                return
            yield data
        except Empty:
            yield b""


def _paced(pieces: Iterable[Floats | None], rate: int) -> Iterator[Floats | None]:
    size, due = rate // CHUNKS_A_SECOND, 0.0
    for piece in pieces:
        if piece is None:
            yield None
            continue
        if time.monotonic() > due + _BEHIND:
            due = time.monotonic()
        for at in range(0, len(piece), size):
            chunk = piece[at : at + size]
            time.sleep(max(due - time.monotonic(), 0))
            due += len(chunk) / rate
            yield chunk
