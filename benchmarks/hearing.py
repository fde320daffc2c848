"""How well the listeners hear: python benchmarks/hearing.py SETS [ROW...]

SETS has some of the folders english, languages and singing. Each holds ID.flac or ID.wav, with ID.phones.tsv and, for
the rows with a transcript, ID.txt. Each figure comes with its margin of error (95%), found by drawing speakers at
random. A folder's lines.tsv names them; without one, the speaker is the part of ID before "_".
"""

import argparse
import csv
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import conditions
import numpy as np
import score

import lipwright
from lipwright.media import audio

RATE, DRAWS = conditions.RATE, 500


class Take(NamedTuple):
    path: Path
    speaker: str


def baked(sound: np.ndarray, text: str = "") -> list[str]:
    phones = lipwright.align(sound, sample_rate=RATE, text=text).phones
    frames = [round(phone.end / score.FRAME_S) - round(phone.start / score.FRAME_S) for phone in phones]
    return np.repeat([phone.viseme for phone in phones], frames).tolist()


def free(sound: np.ndarray, path: Path) -> list[str]:
    return baked(sound)


def told(sound: np.ndarray, path: Path) -> list[str]:
    return baked(sound, path.with_suffix(".txt").read_text("utf-8"))


def live(sound: np.ndarray, path: Path) -> list[str]:
    face = lipwright.Live("oculus", RATE, 1 / score.FRAME_S)
    return [frame.viseme for frame in face.push(sound) + face.flush()]


ROWS = {
    "english": ("english", conditions.clean, free),
    "transcript": ("english", conditions.clean, told),
    "live": ("english", conditions.clean, live),
    "noisy": ("english", conditions.noisy, free),
    "cartoon": ("english", conditions.cartoon, free),
    "languages": ("languages", conditions.clean, free),
    "singing": ("singing", conditions.clean, free),
}


def takes_in(folder: Path) -> Iterator[Take]:
    speakers = {}
    if (listing := folder / "lines.tsv").exists():
        rows = csv.DictReader(listing.read_text("utf-8").splitlines(), delimiter="\t")
        speakers = {row["id"]: row["speaker"] for row in rows}
    for path in sorted(path for path in folder.glob("*") if path.suffix in (".flac", ".wav")):
        yield Take(path, speakers.get(path.stem, path.stem.split("_")[0]))


def counts_by_speaker(takes: list[Take], condition: Callable, hear: Callable) -> list[Counter]:
    counts = defaultdict(Counter)
    for number, (path, speaker) in enumerate(takes):
        labels = score.read_frames(path.with_suffix(".phones.tsv"), predicted=False)
        sound, truth = condition(audio.load(path).samples, labels, number)
        guess = [score.VISEMES.index(viseme) for viseme in hear(sound, path)] + [score.SILENCE] * len(truth)
        counts[speaker] += score.count(truth, np.array(guess[: len(truth)]))
    return list(counts.values())


def with_margins(counts: list[Counter]) -> str:
    rng, total = np.random.default_rng(0), sum(counts, Counter())
    table = np.array([[count[name] for name in total] for count in counts])
    drawn = (table[rng.integers(len(table), size=len(table))].sum(0).tolist() for _ in range(DRAWS))
    draws = [score.summarise(Counter(dict(zip(total, sums, strict=True)))) for sums in drawn]
    figures = (
        f"{name} {value} ± {1.96 * np.std([draw[name] for draw in draws]):.1f}"
        for name, value in score.summarise(total).items()
    )
    return f"{', '.join(figures)} ({total['closures']} closures, {len(counts)} speakers)"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("rows", nargs="*", default=list(ROWS), help=", ".join(ROWS))
    options = parser.parse_args()
    for row in options.rows:
        folder, condition, hear = ROWS[row]
        if takes := list(takes_in(options.sets / folder)):
            print(f"{row:11}", with_margins(counts_by_speaker(takes, condition, hear)), flush=True)
