"""Fit the phones' confidence to the shipped baking listener: python -m training.calibrate CORPORA WORK

Validation lines are heard in a noisy room or as a cartoon, freely, with their text, and with one word of it wrong. A
phone is right if the clean recording has its viseme there. Two readings of that recording have half the say each:
the one by its transcript believes the dictionary too much, and the free one believes the listener too much.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks import conditions
from lipwright.media.audio import Audio
from lipwright.media.files import write_files
from lipwright.model.arrays import Floats, Ints
from lipwright.speech import confidence, languages
from lipwright.speech.analyse import listen
from lipwright.speech.decode import VISEME_INDEX, decode
from lipwright.speech.features import RATE
from lipwright.speech.force import Stretch, force, patience_in
from lipwright.speech.vocabulary import with_likely_words
from training import label, sets, stages
from training.recipe import Recipe
from training.tapes import Tape

# The validation set has too few languages, so how well each one usually fits is measured on training speech.
USUAL_FROM = ("commonvoice_en", "commonvoice_multi", "commonvoice_zh", "fleurs")
LINES_OF_A_LANGUAGE, LEAST_LINES, ENGLISH_LINES = 30, 8, 500
SLACK = 2  # frames by which a phone may miss its viseme


def chances_of(sound: Floats) -> Floats:
    return listen(Audio(sound, RATE)).chances


def usual_fits(tapes: list[Tape]) -> dict[str, float]:
    fits = defaultdict(list)
    for tape in tapes:
        for take in tape.takes:
            code = languages.code_of(take.language)
            readable = take.language not in label.READ_AS and len(fits[code]) < LINES_OF_A_LANGUAGE
            if readable and (entries := label.entries_of(take)):
                chances = chances_of(tape.sound(take.start, take.end))
                told, rows = confidence.evidence(chances, force(chances, entries, patience_in(code)))
                fits[code] += [rows[told, 1].mean()] if told.any() else []
    usual = {code: float(np.median(its)) for code, its in sorted(fits.items()) if len(its) >= LEAST_LINES}
    return usual | {confidence.OTHER_LANGUAGES: float(np.median(list(usual.values())))}


def rightness(stretches: list[Stretch], readings: Ints) -> Floats:
    """For each phone, the share of the readings (columns of visemes) that have its viseme there."""
    spans = (span for stretch in stretches for span in stretch.spans)
    return np.array([(readings[max(a - SLACK, 0) : b + SLACK] == VISEME_INDEX[p]).any(0).mean() for p, a, b in spans])


def examples(lines: list[sets.Line], usual: dict[str, float]) -> Iterator[tuple[Floats, Floats]]:
    rng = np.random.default_rng(0)
    for number, line in enumerate(lines):
        code, entries = languages.code_of(line.take.language), label.entries_of(line.take)
        free = np.array(decode(chances_of(line.sound)))
        readings = VISEME_INDEX[np.column_stack([line.phones, np.repeat(free[:, 0], free[:, 2] - free[:, 1])])]
        sound, readings = (conditions.noisy, conditions.cartoon)[number % 2](line.sound, readings, number)
        if number % 3 == 0:
            others = label.entries_of(lines[number - 1].take)
            entries[rng.integers(len(entries))] = others[rng.integers(len(others))]
        chances = chances_of(sound)
        unaided = [Stretch(None, decode(with_likely_words(chances, code)))]
        for stretches in (unaided, force(chances, entries, patience_in(code))):
            its_usual = usual.get(code, usual[confidence.OTHER_LANGUAGES])
            yield confidence.terms(*confidence.evidence(chances, stretches), its_usual), rightness(stretches, readings)


def calibration(lines: dict[str, list[sets.Line]], tapes: list[Tape]) -> bytes:
    usual = usual_fits(tapes)
    terms, right = map(
        np.concatenate, zip(*examples(lines["english"][:ENGLISH_LINES] + lines["languages"], usual), strict=True)
    )

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = terms @ weights
        return np.mean(np.logaddexp(0, odds) - right * odds), terms.T @ (expit(odds) - right) / len(right)

    weights = minimize(loss, np.zeros(terms.shape[1]), jac=True).x
    fitted = {"weights": weights.round(3).tolist(), "usual": {code: round(fit, 2) for code, fit in usual.items()}}
    return f"{json.dumps(fitted)}\n".encode()


def calibrate(recipe: Recipe, corpora: Path, work: Path) -> bytes:
    tapes = [stages.speech_tape(recipe, corpora, work, name) for name in USUAL_FROM if name in recipe.corpora]
    return calibration(sets.labelled_lines(corpora, work, "validation"), tapes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("work", type=Path)
    options = parser.parse_args()
    write_files({confidence.CALIBRATION: calibrate(Recipe(), options.corpora, options.work)})
