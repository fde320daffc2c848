"""Phones from the listener's probabilities alone."""

from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import Floats, Ints
from lipwright.model.phones import PHONES, VISEME_OF, VISEMES

VISEME_INDEX = np.array([VISEMES.index(VISEME_OF[phone]) for phone in PHONES])
_MEMBERS = np.eye(len(VISEMES), dtype=np.float32)[VISEME_INDEX]
# A run with less than this much probability, summed over its frames, is a flicker between two phones. Tuned.
_LEAST_EVIDENCE = 1.0
# Each viseme's share of the training speech against the mean. A network shies from the rare ones, which show the most.
_COMMONNESS = np.array([1, 0.9, 0.45, 0.23, 1.3, 0.95, 0.4, 1.48, 1.28, 0.71, 2.01, 1.44, 1.51, 0.78, 0.56])
# Viewers notice a missed closure more than a spare one, and a schwa is a vowel that shows nothing. Tuned.
_WORTH = {"P": 1.2, "B": 1.2, "M": 1.2, "AX": 0.4}
FAVOUR = ([_WORTH.get(phone, 1) for phone in PHONES] * _COMMONNESS[VISEME_INDEX] ** -0.4).astype(np.float32)


class Span(NamedTuple):
    """A phone, by its place in PHONES, from one frame to another."""

    phone: int
    start: int
    end: int


def viseme_chances(chances: Floats) -> Floats:
    """From probabilities by PHONES to probabilities by VISEMES."""
    return chances @ _MEMBERS


def decode(chances: Floats, offset: int = 0) -> list[Span]:
    """Phones that cover the frames, counted from `offset`."""
    chances = chances * FAVOUR
    # The look is chosen first: p at 0.3 and b at 0.3 should beat d at 0.4.
    looks = viseme_chances(chances)
    look = _steady(looks, _LEAST_EVIDENCE)
    own = chances * (look[:, None] == VISEME_INDEX)
    phone = _steady(own, 2 * _LEAST_EVIDENCE, within=look)
    edges = _edges(phone).tolist()
    return [
        Span(p, a + offset, b + offset) for p, a, b in zip(phone[edges[:-1]].tolist(), edges, edges[1:], strict=False)
    ]


def _edges(labels: Ints) -> Ints:
    return np.concatenate([[0], np.flatnonzero(labels[1:] != labels[:-1]) + 1, [len(labels)]])


def _steady(chances: Floats, least: float, within: Ints | None = None) -> Ints:
    """The likeliest class of each frame, with weak runs shared out between the firm runs beside them."""
    best, frames = chances.argmax(1), np.arange(len(chances))
    edges = _edges(best)
    evidence = np.add.reduceat(chances[frames, best], edges[:-1])
    # The strongest run of each stretch of `within` stands however weak it is, since no other could take its frames.
    stretch = np.zeros(1, int) if within is None else np.searchsorted(edges, _edges(within)[:-1])
    strongest = np.repeat(np.maximum.reduceat(evidence, stretch), np.diff(stretch, append=len(evidence)))
    firm = np.repeat(evidence >= np.minimum(least, strongest), np.diff(edges))
    gaps = _edges(firm).tolist()[int(firm[0]) :]
    for start, end in zip(gaps[::2], gaps[1::2], strict=False):
        left, right = best[start - 1 if start else end], best[end if end < len(best) else start - 1]
        lead = np.cumsum(chances[start:end, left] - chances[start:end, right])
        cut = start + int(lead.argmax()) + 1 if lead.max() > 0 else start
        best[start:cut], best[cut:end] = left, right
    return best
