"""One viseme for each moment of a stream, decided as the moments pass. Traced into the runtime."""

from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import Floats, Ints, shifted
from lipwright.model.phones import VISEMES
from lipwright.model.timeline import FRAME_RATE
from lipwright.speech.decode import FAVOUR, viseme_chances
from lipwright.speech.listener import LIVE_FRAMES, STRIDE

REST, SHUT = VISEMES.index("sil"), VISEMES.index("PP")
SLACK = 1e-6  # of a frame or a row, for times that fall on one
# Chosen on the validation set of `training`.
_BLUR = 1.0  # rows over which the beliefs are averaged
_MARGIN = 0.1  # of probability, by which a viseme must beat the one that shows
_AHEAD, _SURE = 2, 0.6  # lips shut only if a closure is this likely on average over so many rows
_ALL = np.arange(len(VISEMES))


class VisemeTuning(NamedTuple):
    lag: Floats  # a row is decided once the listener has heard this many rows from its start
    means: Floats  # the weights of the latest rows: about each row that a step decides, and then just after each


def tune_visemes(lookahead: Floats) -> VisemeTuning:
    lag = np.minimum(np.floor(lookahead * FRAME_RATE + SLACK), LIVE_FRAMES - STRIDE + 1)
    after = np.arange(LIVE_FRAMES) - (np.arange(STRIDE)[:, None] + (LIVE_FRAMES - STRIDE + 1) - lag)
    means = np.concatenate([np.exp(-0.5 * np.square(after / _BLUR)), ((after >= 0) & (after < _AHEAD)) * 1.0])
    return VisemeTuning(lag, (means / means.sum(axis=1, keepdims=True)).astype(np.float32))


def decide(tuning: VisemeTuning, decided: Ints, beliefs: Floats) -> Ints:
    """Each stream's latest visemes, a step later."""
    looks = viseme_chances(beliefs * FAVOUR)
    means = tuning.means @ (looks / looks.sum(axis=2, keepdims=True))
    showing, new = decided[:, -1:], []
    for row in range(STRIDE):
        unsure = (showing != SHUT) & (means[:, STRIDE + row, SHUT : SHUT + 1] < _SURE)
        chances = np.where(unsure & (_ALL == SHUT), 0, means[:, row])
        showing = (chances + (showing == _ALL) * np.float32(_MARGIN)).argmax(axis=1)[:, None]
        new.append(showing)
    return shifted(decided, np.concatenate(new, axis=1), STRIDE)


def viseme_at(tuning: VisemeTuning, decided: Ints, into: Floats, interval: Floats, told: Ints) -> Ints:
    """The viseme `into` seconds after the first row's start, given the one that was `told` an `interval` earlier.

    A closure that came and went between the two is told now.
    """
    rows, first = np.arange(decided.shape[1]), tuning.lag - 1
    row = np.minimum(np.floor(into * FRAME_RATE + SLACK) + first, len(rows) - 1)[:, None]
    earlier = (np.floor((into - interval) * FRAME_RATE + SLACK) + first)[:, None]
    missed = ((decided == SHUT) & (rows > earlier) & (rows <= row)).any(axis=1) & (told != SHUT)
    return np.where(missed, SHUT, (decided * (rows == row)).sum(axis=1))
