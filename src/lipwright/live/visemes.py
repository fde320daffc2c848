"""One viseme for each moment of a stream, decided as the moments pass."""

from collections import deque

import numpy as np

from lipwright.model.arrays import Floats
from lipwright.model.phones import VISEMES
from lipwright.speech.decode import FAVOUR, viseme_chances
from lipwright.speech.listener import LIVE_FRAMES, STRIDE

REST, SHUT = "sil", "PP"
_KEPT = 300  # rows: more than the longest offset and look-ahead, and a frame at the lowest rate
# All tuned.
_BLUR = 1.0  # rows over which the beliefs are averaged
_MARGIN = 0.1  # of probability, by which a viseme must beat the one that shows
_AHEAD, _SURE = 3, 0.55  # lips shut only if a closure is this likely on average over so many rows
_SHUT = VISEMES.index(SHUT)


class Visemes:
    """Each row is decided once the listener has heard `lag` rows from its start, or as many as it remembers."""

    def __init__(self, lag: int) -> None:
        lag = min(lag, LIVE_FRAMES - STRIDE + 1)
        rows = np.arange(STRIDE) + LIVE_FRAMES - lag - STRIDE + 1
        after = np.arange(LIVE_FRAMES) - rows[:, None]
        means = np.concatenate([np.exp(-0.5 * (after / _BLUR) ** 2), (after >= 0) & (after < _AHEAD)])
        self._means = (means / means.sum(axis=1, keepdims=True)).astype(np.float32)
        self._decided = deque([REST] * _KEPT, _KEPT)
        self._end = 1 - lag  # the number of the first row not yet decided
        self._showing = VISEMES.index(REST)
        self._asked, self._told = 0, REST

    def hear(self, beliefs: Floats) -> None:
        looks = viseme_chances(beliefs * FAVOUR)
        means = (self._means @ (looks / np.add.reduce(looks, 1, keepdims=True))).tolist()
        for chances, ahead in zip(means[:STRIDE], means[STRIDE:], strict=True):
            if self._showing != _SHUT and ahead[_SHUT] < _SURE:
                chances[_SHUT] = 0
            if (best := max(chances)) > chances[self._showing] + _MARGIN:
                self._showing = chances.index(best)
            self._decided.append(VISEMES[self._showing])
        self._end += STRIDE

    def at(self, row: int) -> str:
        """The viseme of ever later rows. A closure that came and went since the last one asked for is told now."""
        passed = [self._decided[max(at - self._end, -_KEPT)] for at in range(min(self._asked + 1, row), row + 1)]
        self._asked, self._told = row, SHUT if SHUT in passed and self._told != SHUT else passed[-1]
        return self._told
