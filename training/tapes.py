"""Each corpus as one long tape of 16 kHz samples, so that a random crop costs one slice."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lipwright.media import audio
from lipwright.model.errors import LipwrightError
from lipwright.speech.features import HOP
from training.corpora import MANIFEST, read_manifest

UNLABELLED = 255  # in place of a phone


@dataclass(frozen=True)
class Take:
    """One recording on a tape, from one 10 ms frame to another."""

    name: str
    speaker: str
    language: str
    text: str
    start: int
    end: int
    peak: float  # of the recording as it came; on the tape all takes peak alike


@dataclass(frozen=True)
class Tape:
    name: str
    samples: NDArray[np.int16]
    takes: list[Take]

    def sound(self, start: int, end: int) -> NDArray[np.float32]:
        return self.samples[start * HOP : end * HOP] / np.float32(32768)

    @property
    def frames(self) -> int:
        return len(self.samples) // HOP


Recording = tuple[dict[str, str], NDArray[np.float32]]


def read_corpus(folder: Path, share: float) -> Iterator[Recording]:
    """A share of the rows of the folder's manifest, with their sound."""
    rows = read_manifest(folder)
    for row, lot in zip(rows, np.random.default_rng(0).random(len(rows)), strict=True):
        if lot < share:
            try:
                yield row, audio.load(folder / row["path"]).samples
            except LipwrightError as error:
                print(f"skipped: {error}")


def write_tape(work: Path, name: str, recordings: Iterable[Recording]) -> None:
    takes, at = [], 0
    with (work / f"{name}.pcm").open("wb") as tape:
        for row, sound in recordings:
            frames = len(sound) // HOP
            if frames and (peak := np.abs(sound).max()):
                tape.write((sound[: frames * HOP] * (30_000 / peak)).astype("<i2").tobytes())
                takes.append(Take(*(row[column] for column in MANIFEST), at, at + frames, float(peak)))
                at += frames
    # The index is written last: it marks the tape as whole.
    (work / f"{name}.json").write_text(json.dumps([asdict(take) for take in takes]), "utf-8")


def has_tape(work: Path, name: str) -> bool:
    return (work / f"{name}.json").exists()


def read_tape(work: Path, name: str) -> Tape:
    takes = [Take(**take) for take in json.loads((work / f"{name}.json").read_text("utf-8"))]
    return Tape(name, np.asarray(np.memmap(work / f"{name}.pcm", "<i2", "r")), takes)


def packed(chances: ArrayLike) -> NDArray[np.uint8]:
    """Probabilities in a byte each. The square root keeps the small ones, which say what a phone is like."""
    return np.rint(255 * np.sqrt(chances)).astype(np.uint8)


def unpacked(chances: NDArray[np.uint8]) -> NDArray[np.float32]:
    return np.square(chances / np.float32(255))
