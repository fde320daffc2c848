"""Each corpus as one long tape of 16 kHz samples, so that a random crop costs one slice."""

import csv
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import av
import numpy as np
from numpy.typing import ArrayLike, NDArray

from lipwright.speech.features import HOP, RATE

UNLABELLED = 255


@dataclass(frozen=True)
class Take:
    """One recording on a tape, from one 10 ms frame to another."""

    name: str
    speaker: str
    language: str
    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Tape:
    name: str
    samples: NDArray[np.int16]
    takes: list[Take]

    def sound(self, start: int, end: int) -> NDArray[np.float32]:
        return self.samples[start * HOP : end * HOP] / np.float32(32768)

    def no_labels(self) -> NDArray[np.uint8]:
        return np.full(len(self.samples) // HOP, UNLABELLED, np.uint8)


Recording = tuple[dict[str, str], NDArray[np.float32]]


def read_corpus(folder: Path, hours: float) -> Iterator[Recording]:
    """Rows of the folder's manifest with their sound, evenly thinned to about `hours`."""
    with (folder / "manifest.tsv").open(encoding="utf-8", newline="") as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t", quoting=csv.QUOTE_NONE))
    share = hours * 3600 / sum(float(row["seconds"] or 0) for row in rows)
    for row, lot in zip(rows, np.random.default_rng(0).random(len(rows)), strict=True):
        if lot < share:
            try:
                yield row, decode(folder / row["path"])
            except (av.FFmpegError, ValueError) as error:
                print(f"skipped {row['path']}: {error}")


def decode(path: Path) -> NDArray[np.float32]:
    mono = av.AudioResampler("flt", "mono", RATE)
    with av.open(str(path)) as file:
        return np.concatenate([out.to_ndarray()[0] for frame in file.decode(audio=0) for out in mono.resample(frame)])


def write_tape(work: Path, name: str, recordings: Iterable[Recording]) -> None:
    takes, at = [], 0
    with (work / f"{name}.pcm").open("wb") as tape:
        for row, sound in recordings:
            frames = len(sound) // HOP
            if frames and (peak := np.abs(sound).max()):
                tape.write((sound[: frames * HOP] * (30_000 / peak)).astype("<i2").tobytes())
                takes.append(Take(row["path"], row["speaker"], row["language"], row["transcript"], at, at + frames))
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
