"""A prior from English words, for speech that has no transcript: "nunber" is less likely than "number".

The sound is cut into runs of one phone. Every common word that some runs could spell goes into a lattice, and the
forward-backward algorithm gives each run the phones that the likely paths through it have. No word is ever chosen, so
a name or a made-up word keeps the phones that were heard.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import Floats, Ints
from lipwright.model.phones import PHONE_INDEX, PHONES, SILENCE
from lipwright.speech.decode import edges_of, steady
from lipwright.speech.languages import ENGLISH

TRIE = Path(__file__).parents[1] / "data" / "vocabulary.npy"
# A row for each node of a trie of pronunciations, the root first: the odds of the words that end there, and of all
# the words at or below it.
NODE = np.dtype([("parent", "<u2"), ("phone", "u1"), ("word", "<f4"), ("below", "<f4")])
_QUIET, _TAP, _TAPPED = PHONE_INDEX[SILENCE], PHONE_INDEX["DX"], [PHONE_INDEX["T"], PHONE_INDEX["D"]]
_MOST_RUNS = 120  # in one lattice, whose cost grows with the cube of this
# Chosen on the validation set.
_LEAST_EVIDENCE = 0.5  # of a run; less than the decoder asks, since a word can vouch for a weak one
_RAREST_PHONE = 0.004
_SPARE = 3.0  # evidence that makes a run e times less likely to be only a part of its neighbour
_NO_WORD = 0.3  # odds for each run that is in no common word
_ARCS, _LEAST_ODDS = 12, 0.005  # the guesses followed from each run, and the odds at which a word is given up
_SAY = 0.6  # of the words against the listener, which already knows something of them
# Nats for each run by which words explain the sound better than phones alone. Other languages and song stay below
# the first; above the second the words have their whole say. The doubt, in nats, keeps a lone foreign word as it is.
_FIT, _DOUBT = (0.1, 0.3), 2.0


class Trie(NamedTuple):
    children: Ints  # nodes by PHONES. The root, which is nobody's child, stands for none
    word: Floats
    below: Floats
    prior: Floats  # of each phone


class Depth(NamedTuple):
    """The beginnings of words that have one number of phones, side by side."""

    parent: Ints  # its place in the depth before
    arc: Ints  # by which its last phone was reached: a place in the runs by `_ARCS`
    start: Ints
    end: Ints
    odds: Floats  # that it is a whole word


@cache
def _trie() -> Trie:
    nodes = np.load(TRIE)
    children = np.zeros((len(nodes), len(PHONES)), np.uint16)
    children[nodes["parent"], nodes["phone"]] = np.arange(len(nodes))
    counts = np.bincount(nodes["phone"], nodes["below"], len(PHONES))
    return Trie(children, nodes["word"].copy(), nodes["below"].copy(), np.maximum(counts / counts.sum(), _RAREST_PHONE))


def with_likely_words(chances: Floats, language: str = ENGLISH) -> Floats:
    """The listener's probabilities, moved towards English words where it seems to hear some. Silence stays as it is."""
    if language != ENGLISH:
        return chances
    edges = edges_of(steady(chances, _LEAST_EVIDENCE))
    sums, lengths = np.add.reduceat(chances, edges[:-1]), np.diff(edges)
    gains = np.concatenate([_gains(sums[part], lengths[part]) for part in _phrases(sums[:, _QUIET])])
    moved = chances * gains.astype(np.float32).repeat(lengths, 0)
    moved[:, _QUIET] = 0
    moved *= ((1 - chances[:, _QUIET]) / (moved.sum(1) + 1e-30))[:, None]
    moved[:, _QUIET] = chances[:, _QUIET]
    return moved


def _phrases(quiet: Floats) -> Iterator[slice]:
    """The runs, cut at long pauses into parts that are small enough."""
    start = 0
    while len(quiet) - start > _MOST_RUNS:
        end = start + _MOST_RUNS // 2 + int(quiet[start + _MOST_RUNS // 2 : start + _MOST_RUNS].argmax())
        yield slice(start, end)
        start = end
    yield slice(start, len(quiet))


def _gains(sums: Floats, lengths: Ints) -> Floats:
    """By how much each phone gains in each run, from the probabilities summed over the run's frames."""
    runs, heard = len(sums), sums / lengths[:, None]
    heard[:, _TAPPED] += heard[:, _TAP, None] / 2  # the lexicon spells a tap as t or d
    arcs = _arcs(heard, sums.max(1))
    best = np.argpartition(-arcs, _ARCS, 1)[:, :_ARCS]
    depths = list(_words(best, np.take_along_axis(arcs, best, 1)))
    lattice, wordless = np.zeros((runs + 1, runs + 1)), _NO_WORD + (1 - _NO_WORD) * heard[:, _QUIET]
    lattice[np.arange(runs), np.arange(runs) + 1] = wordless
    for depth in depths:
        np.add.at(lattice, (depth.start, depth.end), depth.odds)
    # Summing over the paths of every length is a geometric series of the matrix.
    paths = np.linalg.inv(np.eye(runs + 1) - lattice)
    forward, backward = paths[0] / paths[0, -1], paths[:, -1]
    used = np.zeros_like(arcs)
    np.put_along_axis(used, best, _posteriors(depths, forward, backward, best.size).reshape(best.shape), 1)
    alone, joined = np.hsplit(used[:-1], 2)
    believed = alone + joined + np.roll(joined, 1, 0) + (forward[:-1] * wordless * backward[1:])[:, None] * heard
    gains = (believed + 1e-5) / (heard + 1e-5) + 0.005
    gains[:, _TAP] = gains[:, _TAPPED].max(1)
    fit = (np.log(paths[0, -1]) - _DOUBT) / max(runs - heard[:, _QUIET].sum(), 1)
    return gains ** np.interp(fit, _FIT, (0, _SAY))


def _arcs(heard: Floats, evidence: Floats) -> Floats:
    """From the start of each run, and from the end: the odds that each phone takes that run, and that it takes two."""
    spare = np.exp(-evidence / _SPARE)[:, None]
    arcs = np.zeros((len(heard) + 1, 2, len(PHONES)))
    arcs[:-1, 0] = heard
    arcs[:-2, 1] = (heard[:-1] * (heard[1:] + spare[1:]) + heard[1:] * spare[:-1]) / 2
    arcs[:, :, [_QUIET, _TAP]] = 0
    return (arcs / _trie().prior).reshape(len(arcs), -1)


def _words(arcs: Ints, weights: Floats) -> Iterator[Depth]:
    """Walks down the trie from every run at once, a phone at a time, so that NumPy does the work."""
    trie, (skips, phones) = _trie(), np.divmod(arcs, len(PHONES))
    start: Ints = np.arange(len(arcs) - 1)
    end, node, odds = start, np.zeros_like(start), np.ones(len(start))
    while len(node):
        # `take` with flat places is faster than indexing by rows and columns.
        children = trie.children.take(phones.take(end, 0) + (node * len(PHONES))[:, None])
        further = odds[:, None] * weights.take(end, 0)
        kept = np.flatnonzero(further * trie.below.take(children) > _LEAST_ODDS)
        parent, way = np.divmod(kept, _ARCS)
        node, odds, start, at = children.take(kept).astype(int), further.take(kept), start[parent], end[parent]
        arc = at * _ARCS + way
        end = at + 1 + skips.take(arc)
        yield Depth(parent, arc, start, end, odds * trie.word[node])


def _posteriors(depths: list[Depth], forward: Floats, backward: Floats, arcs: int) -> Floats:
    """How likely each arc is to be in a word that was said."""
    total, parents, shares = np.zeros(arcs), np.zeros(0, int), np.zeros(0)
    for depth in reversed(depths):
        longer = np.bincount(parents, shares, len(depth.arc))
        parents, shares = depth.parent, longer + forward[depth.start] * depth.odds * backward[depth.end]
        total += np.bincount(depth.arc, shares, arcs)
    return total
