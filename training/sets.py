"""Two sets of speakers whom no listener has heard: python -m training.sets CORPORA WORK

Weights and constants are chosen on "validation" alone. "report" is for the figures in the docs. The labels of both are
model-labelled: the pinned labeller aligns each clean recording with its transcript.
"""

import argparse
import wave
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import conditions, score
from lipwright.model.arrays import Floats, Ints
from lipwright.model.phones import PHONES, VISEME_OF
from lipwright.speech import features, listener
from lipwright.speech.decode import decode
from lipwright.speech.languages import ENGLISH
from training import label, stages
from training.tapes import UNLABELLED, Take, read_corpus

PARTS = ("validation", "report")
UNSCORED = ("AX", "HH", "VOC")  # they take their look from their neighbours
VISEME_NAMES = ["-" if phone in UNSCORED else VISEME_OF[phone] for phone in PHONES]
TRUTH = np.array([score.UNSCORED if name == "-" else score.VISEMES.index(name) for name in VISEME_NAMES])
GUESS = np.array([score.VISEMES.index(VISEME_OF[phone]) for phone in PHONES])
# People have checked these transcripts, so the aligner should believe them even where the labeller hears badly.
PATIENCE = 5.0
SONGS = 150
LIVE_LAG = 4  # frames that the live listener hears past the one that it judges, on average, at the default look-ahead
ROWS = {
    "english": ("english", conditions.clean),
    "english, noisy": ("english", conditions.noisy),
    "english, cartoon": ("english", conditions.cartoon),
    "languages": ("languages", conditions.clean),
    "languages, noisy": ("languages", conditions.noisy),
    "singing": ("singing", conditions.clean),
}


class Line(NamedTuple):
    take: Take
    sound: Floats
    phones: Ints  # of each frame


def labelled_lines(corpora: Path, work: Path, part: str) -> dict[str, list[Line]]:
    """The lines in which every word is known and found: English, other languages, and some of those as vocoded song."""
    from training.voices import restyle

    tape = stages.tape_of(work, part, partial(read_corpus, corpora / part, 1))

    def labels() -> Ints:
        phones = np.full(tape.frames, UNLABELLED, np.uint8)
        for take in tape.takes:
            chances, entries = label.first_hearing(tape.sound(take.start, take.end)), label.entries_of(take)
            if (
                all(entry.known for entry in entries)
                and (its := label.aligned(chances, entries, 0, PATIENCE)) is not None
            ):
                phones[take.start : take.end] = its
        return phones

    phones = stages.kept(work / f"{part}.npy", labels)
    takes = [take for take in tape.takes if phones[take.start] != UNLABELLED]
    lines = [Line(take, tape.sound(take.start, take.end), phones[take.start : take.end]) for take in takes]
    english = [line for line in lines if line.take.language == ENGLISH]
    others = [line for line in lines if line.take.language != ENGLISH]
    rng = np.random.default_rng(1)
    songs = [Line(take, *restyle(rng, "song", sound, its)) for take, sound, its in islice(others, SONGS)]
    return {"english": english, "languages": others, "singing": songs}


def hearer(name: str, folder: Path) -> Callable[[Floats], Floats]:
    """From band powers to probabilities, by a graph that takes a whole recording."""
    session = listener.network(name, folder)
    if name == "bake":
        return lambda power: listener.run(session, power)[0]

    def live(power: Floats) -> Floats:
        padded = np.concatenate([power, np.zeros((LIVE_LAG + len(power) % listener.STRIDE, features.BANDS), "f")])
        steps = features.normalise(padded, features.peak_so_far(features.decibels(padded.sum(1))))
        beliefs = session.run(None, {"features": steps.reshape(-1, listener.STRIDE * features.BANDS)})[0]
        judged = beliefs.reshape(-1, listener.LIVE_FRAMES, len(PHONES))[:, -LIVE_LAG - listener.STRIDE : -LIVE_LAG]
        return judged.reshape(-1, len(PHONES))[LIVE_LAG:][: len(power)]

    return live


def compare(lines: dict[str, list[Line]], hearers: dict[str, Callable[[Floats], Floats]]) -> Iterator[str]:
    """A line of text for each condition and listener."""
    for row, (name, condition) in ROWS.items():
        totals = {who: Counter() for who in hearers}
        for number, line in enumerate(lines[name]):
            sound, truth = condition(line.sound, TRUTH[line.phones], number)
            power = features.mel_power(sound)
            for who, hear in hearers.items():
                spans = np.array(decode(hear(power)))
                totals[who] += score.count(
                    truth, np.repeat(GUESS[spans[:, 0]], spans[:, 2] - spans[:, 1])[: len(truth)]
                )
        for who, n in totals.items() if lines[name] else ():
            yield f"{row:18} {who:14} {n['closures']:5} closures  {score.summarise(n)}"


def write_set(lines: list[Line], folder: Path) -> None:
    """As `benchmarks/hearing.py` reads it."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = ["id\tspeaker\tlanguage"]
    for take, sound, phones in lines:
        name = Path(take.name).stem
        with wave.open(str(folder / f"{name}.wav"), "wb") as file:
            file.setparams((1, 2, features.RATE, 0, "NONE", ""))
            file.writeframes((sound * (30_000 / np.abs(sound).max())).astype("<i2").tobytes())
        marks = (f"{a / 100}\t{b / 100}\t{PHONES[p]}\t{VISEME_NAMES[p]}\n" for a, b, p in score.runs(phones))
        (folder / f"{name}.phones.tsv").write_text("".join(marks), "utf-8")
        (folder / f"{name}.txt").write_text(take.text, "utf-8")
        rows.append(f"{name}\t{take.speaker}\t{take.language}")
    (folder / "lines.tsv").write_text("\n".join(rows) + "\n", "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("work", type=Path, help="gets the folders sets/validation and sets/report")
    parser.add_argument("parts", nargs="*", default=PARTS)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    for part in options.parts:
        for name, its_lines in labelled_lines(options.corpora, options.work, part).items():
            write_set(its_lines, options.work / "sets" / part / name)
            print(f"{part}/{name}: {len(its_lines)} lines")
