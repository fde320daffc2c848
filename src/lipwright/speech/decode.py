"""Phones from the listener's probabilities alone."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import Bools, Floats, Ints
from lipwright.model.phones import PHONES, VISEME_OF, VISEMES, VOICE, VOWELS

VISEME_INDEX = np.array([VISEMES.index(VISEME_OF[phone]) for phone in PHONES])
_MEMBERS = np.eye(len(VISEMES), dtype=np.float32)[VISEME_INDEX]
# A run with less than this much probability, summed over its frames, is a flicker between two phones. Tuned.
_LEAST_EVIDENCE = 1.0
# Each viseme's share of the training speech against the mean. A network shies from the rare ones, which show the most.
_COMMONNESS = np.array([1, 0.9, 0.45, 0.23, 1.3, 0.95, 0.4, 1.48, 1.28, 0.71, 2.01, 1.44, 1.51, 0.78, 0.56])
# Viewers notice a missed closure more than a spare one, and a schwa is a vowel that shows nothing. Tuned.
_WORTH = {"P": 1.2, "B": 1.2, "M": 1.2, "AX": 0.4}
FAVOUR = ([_WORTH.get(phone, 1) for phone in PHONES] * _COMMONNESS[VISEME_INDEX] ** -0.4).astype(np.float32)
_IS_HELD = np.array([phone in VOWELS or phone == VOICE for phone in PHONES], np.float32)
_IS_VOWEL_LOOK = np.array([viseme in ("aa", "E", "I", "O", "U") for viseme in VISEMES])
# So many frames with so much vowel in them are a long note. Each swing of its vibrato sounds a little like a syllable,
# so a change there needs evidence, in nats. Chosen on the validation set, as the most that its songs can bear.
_NOTE, _NOTE_SHARE = 100, 0.72
_CHANGE_OF_SOUND, _CHANGE_OF_VOWEL = 4.0, 10.0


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
    sung, chances = _in_long_notes(chances), chances * FAVOUR
    # The look is chosen first: p at 0.3 and b at 0.3 should beat d at 0.4.
    looks = viseme_chances(chances)
    look = _holding(steady(looks, _LEAST_EVIDENCE), looks, sung, _CHANGE_OF_SOUND)
    held = sung & _IS_VOWEL_LOOK[look]
    look = _holding(look, looks * _IS_VOWEL_LOOK, held, _CHANGE_OF_VOWEL)
    own = chances * (look[:, None] == VISEME_INDEX)
    phone = _holding(steady(own, 2 * _LEAST_EVIDENCE, within=look), own, held, _CHANGE_OF_VOWEL)
    edges = edges_of(phone).tolist()
    return [
        Span(p, a + offset, b + offset) for p, a, b in zip(phone[edges[:-1]].tolist(), edges, edges[1:], strict=False)
    ]


def edges_of(labels: Ints | Bools) -> Ints:
    return np.concatenate([[0], np.flatnonzero(labels[1:] != labels[:-1]) + 1, [len(labels)]])


def _in_long_notes(chances: Floats) -> Bools:
    """Whether each frame lies in a stretch that is nearly all vowel, for longer than a spoken syllable lasts."""
    running = np.cumsum(chances @ _IS_HELD, dtype=float)
    starts = running[_NOTE:] - running[:-_NOTE] > _NOTE_SHARE * _NOTE
    return np.convolve(starts, np.ones(_NOTE + 1)) > 0 if starts.any() else np.zeros(len(chances), bool)


def _holding(best: Ints, chances: Floats, where: Bools, change: float) -> Ints:
    """The classes of `best`, but `where` they are held, a change needs so many nats of evidence."""
    if not where.any():
        return best
    best, edges = best.copy(), edges_of(where).tolist()[int(not where[0]) :]
    for start, end in zip(edges[::2], edges[1::2], strict=False):
        best[start:end] = _viterbi(np.log(chances[start:end] + 1e-30), change)
    return best


def _viterbi(likelihoods: Floats, change: float) -> Ints:
    """The likeliest class of each frame, if each change of class costs so much."""
    scores = likelihoods.astype(float)
    for before, now in pairwise(scores):
        now += np.maximum(before - before.max(), -change)
    leaders, stays = scores.argmax(1).tolist(), scores > scores.max(1, keepdims=True) - change
    path = [leaders[-1]]
    for frame in reversed(range(len(scores) - 1)):
        path.append(path[-1] if stays[frame, path[-1]] else leaders[frame])
    return np.array(path[::-1])


def steady(chances: Floats, least: float, within: Ints | None = None) -> Ints:
    """The likeliest class of each frame, with weak runs shared out between the firm runs beside them."""
    best, frames = chances.argmax(1), np.arange(len(chances))
    edges = edges_of(best)
    evidence = np.add.reduceat(chances[frames, best], edges[:-1])
    # The strongest run of each stretch of `within` stands however weak it is, since no other could take its frames.
    stretch = np.zeros(1, int) if within is None else np.searchsorted(edges, edges_of(within)[:-1])
    strongest = np.repeat(np.maximum.reduceat(evidence, stretch), np.diff(stretch, append=len(evidence)))
    firm = np.repeat(evidence >= np.minimum(least, strongest), np.diff(edges))
    gaps = edges_of(firm).tolist()[int(firm[0]) :]
    for start, end in zip(gaps[::2], gaps[1::2], strict=False):
        left, right = best[start - 1 if start else end], best[end if end < len(best) else start - 1]
        lead = np.cumsum(chances[start:end, left] - chances[start:end, right])
        cut = start + int(lead.argmax()) + 1 if lead.max() > 0 else start
        best[start:cut], best[cut:end] = left, right
    return best
