"""The chance that each phone shows the right mouth shape.

The listener's own probabilities say too little for a phone that a transcript vouches for, most of all in a language
that it knows badly. So they go through a logistic regression, which `python -m training.calibrate` fits.
"""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from lipwright.model.arrays import Floats
from lipwright.speech.decode import VISEME_INDEX, viseme_chances
from lipwright.speech.force import Stretch
from lipwright.speech.listener import MODELS

CALIBRATION = MODELS / "confidence.json"
OTHER_LANGUAGES = "other"
_LEAST_CHANCE = 0.02


@cache
def _calibration() -> dict[str, Any]:
    return json.loads(CALIBRATION.read_bytes())


def evidence(chances: Floats, stretches: Sequence[Stretch]) -> tuple[Floats, Floats]:
    """For each phone: whether it lies in a word of the transcript, and a row of what speaks for it.

    The row holds the log-odds of its viseme, the mean log-probability of the visemes of its word, and the logarithm of
    its length. Visemes count and not phones, since p heard as b is no cause for doubt.
    """
    phone, start, end = np.array([span for stretch in stretches for span in stretch.spans]).T
    sums = np.add.reduceat(viseme_chances(chances), start)[np.arange(len(phone)), VISEME_INDEX[phone]]
    own = (sums / (end - start)).clip(0, 1)
    fit = np.log(own + _LEAST_CHANCE)
    counts = np.array([len(stretch.spans) for stretch in stretches])
    of_word = np.repeat(np.add.reduceat(fit, np.cumsum(counts) - counts) / counts, counts)
    told = np.repeat([stretch.entry is not None for stretch in stretches], counts)
    return told, np.column_stack([fit - np.log(1 - own + _LEAST_CHANCE), of_word, np.log(end - start)])


def terms(told: Floats, rows: Floats, usual: float) -> Floats:
    """What the regression weighs. `usual` is the mean log-probability in words of the language that are really said."""
    ones = np.ones(len(rows))
    in_words, free = np.column_stack([ones, rows, usual * ones]), np.column_stack([ones, rows[:, 0], rows[:, 2]])
    return np.hstack([in_words * told[:, None], free * (1 - told[:, None])])


def confidences(chances: Floats, stretches: Sequence[Stretch], language: str) -> Floats:
    """For each phone of the stretches, which cover the frames of `chances`."""
    usual, weights = _calibration()["usual"], _calibration()["weights"]
    odds = terms(*evidence(chances, stretches), usual.get(language, usual[OTHER_LANGUAGES])) @ weights
    return 1 / (1 + np.exp(-odds))
