"""Which stretch of the recording each passage takes.

Its words that were found are the core. It grows over words that another voice covers, then over sounds beside it that
the text lacks, and then a little into the silence. Each rule is written for a passage's end, and is used for its start
with time running backwards.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np

from lipwright.scenes.intervals import Interval, Intervals
from lipwright.scenes.placing import PAUSE, Placed
from lipwright.speech.script import Script

# Seconds, and all tuned.
_USUAL_PACE = 0.07  # for each letter
_FIRM_FIT, _FIRM_PACE = 0.45, 0.03  # a word that fits worse, or is squeezed shorter for each letter, may lie elsewhere
_LEAST_COVERED, _MOST_COVERED = 0.15, 3.0  # of a passage's end that another voice is taken to cover
_SLOWEST = 1.5  # times the usual pace, in the part of a cue that is covered; and the fastest is its inverse
_CUE_SLACK = 0.25  # speech that goes on for longer after a cue is someone else's
_AD_LIB_GAP, _AD_LIB_MOST = 1.0, 3.0
_LEAST_SPEECH = 0.3
_AIR = 0.3  # of silence that a passage keeps on each side, in which its speaker breathes


class Extent(NamedTuple):
    """A passage in its place."""

    speaker: str
    script: Script  # each of its tokens with the time at which it is expected
    start: float
    end: float
    padded: Interval  # with the silence around it
    covered: list[Interval]  # where another voice speaks too


class _Edge(NamedTuple):
    """What is known of the end of a passage."""

    found: float  # the end of the last word that was found
    firm: float  # that of the last word that is surely in its place
    rest: float  # the seconds that the words after that one should take
    cue: float | None
    cue_is_shared: bool  # another speaker's cue holds this one's end


def extents_of(placed: Sequence[Placed], speech: Intervals, duration: float) -> list[Extent | None]:
    """None for a passage that is not in the recording. `speech` is where any voice is heard."""
    edges = _edges(placed)
    cores = [_core(each, pair) for each, pair in zip(placed, edges, strict=True)]
    said = _both_ways(cores, edges, [speech], _over_covered_words)
    said = _with_rephrased(placed, said, speech)
    taken = Intervals.of(filter(None, said))
    grown = _both_ways(said, edges, [speech.without(taken), taken], _over_ad_libs)
    padded = _both_ways(grown, edges, [speech], _into_silence)
    shared = _shared(placed, said)
    extents: list[Extent | None] = []
    for each, pair, own, whole, air in zip(placed, edges, said, grown, padded, strict=True):
        if own and whole and air and own[0] < duration:
            covered = shared.within(*own) + (list(_under_strangers(own, pair, speech)) if pair else [])
            air = max(air[0], 0.0), min(air[1], duration)
            extents.append(Extent(each.passage.speaker, _with_times(each, own), *whole, air, covered))
        else:
            extents.append(None)
    return extents


def _cue_of(each: Placed) -> Interval | None:
    pieces = each.passage.pieces
    return (pieces[0].start, max(piece.end for piece in pieces)) if pieces else None


def _firm_words(each: Placed) -> dict[int, Interval]:
    """By token. A file that times single words is believed where the recording does not show them."""
    pieces = {(piece.start, piece.end) for piece in each.passage.pieces if " " not in piece.text}
    timed = {at: token.during for at, token in enumerate(each.script.tokens) if token.during and token.during in pieces}
    found = {
        at: (word.start, word.end)
        for at, word in (each.words.items() if each.is_heard else ())
        if word.confidence >= _FIRM_FIT and word.end - word.start >= _FIRM_PACE * len(word.text)
    }
    return dict(sorted(((timed if len(pieces) > 1 else {}) | found).items()))


def _letters(script: Script) -> list[int]:
    """How many letters come before each token, and before the end."""
    return list(accumulate((len(token.text) * token.sure for token in script.tokens), initial=0))


def _edges(placed: Sequence[Placed]) -> list[tuple[_Edge, _Edge] | None]:
    """The start, mirrored, and the end of each passage that has firm words."""
    firm = [_firm_words(each) for each in placed]
    totals: dict[str, tuple[float, float]] = {}
    for each, words in zip(placed, firm, strict=True):
        # The usual pace counts as ten letters, so that one drawn-out word does not set a speaker's.
        seconds, count = totals.get(each.passage.speaker, (10 * _USUAL_PACE, 10))
        seconds += sum(end - start for start, end in words.values())
        totals[each.passage.speaker] = seconds, count + sum(len(each.script.tokens[at].text) for at in words)
    shared = _shared(placed, list(map(_cue_of, placed)))
    edges: list[tuple[_Edge, _Edge] | None] = []
    for each, words in zip(placed, firm, strict=True):
        if not words:
            edges.append(None)
            continue
        seconds, count = totals[each.passage.speaker]
        pace, letters, cue = seconds / count, _letters(each.script), _cue_of(each)
        first, last = min(words), max(words)
        found = [*words.values(), *((word.start, word.end) for word in each.words.values() if each.is_heard)]
        start = _Edge(-min(found)[0], -words[first][0], pace * letters[first], cue and -cue[0], False)
        end = _Edge(max(found)[1], words[last][1], pace * (letters[-1] - letters[last + 1]), cue and cue[1], False)
        if cue:
            start = start._replace(cue_is_shared=bool(shared.within(cue[0], cue[0] + _LEAST_COVERED)))
            end = end._replace(cue_is_shared=bool(shared.within(cue[1] - _LEAST_COVERED, cue[1])))
        edges.append((start, end))
    return edges


def _core(each: Placed, edges: tuple[_Edge, _Edge] | None) -> Interval | None:
    if edges:
        return -edges[0].found, edges[1].found
    if each.passage.pieces:
        # A cue that holds only a noise, such as [door slams], is nobody's speech.
        is_speech = each.passage.label or each.script.tags or any(token.sure for token in each.script.tokens)
        return _cue_of(each) if is_speech else None
    return (each.words[min(each.words)].start, each.words[max(each.words)].end) if each.is_heard else None


def _both_ways(
    stretches: Sequence[Interval | None],
    edges: Sequence[tuple[_Edge, _Edge] | None],
    context: Sequence[Intervals],
    rule: Callable[..., float],
) -> list[Interval | None]:
    mirrored = [spans.mirrored() for spans in context]
    return [
        stretch and (-rule(-stretch[0], pair and pair[0], *mirrored), rule(stretch[1], pair and pair[1], *context))
        for stretch, pair in zip(stretches, edges, strict=True)
    ]


def _over_covered_words(end: float, edge: _Edge | None, speech: Intervals) -> float:
    """Words that were not found at a passage's end are taken to be said there, for as long as some voice is heard."""
    if not edge or not edge.rest:
        return end
    wanted = edge.firm + min(edge.rest, _MOST_COVERED)
    if edge.cue is not None:
        slowest = edge.firm + edge.rest * (_SLOWEST if edge.cue_is_shared else 1)
        wanted = min(max(edge.cue, edge.firm + edge.rest / _SLOWEST), slowest, edge.cue + _CUE_SLACK)
    wanted = min(wanted, speech.covered_until(end, bridge=PAUSE))
    return wanted if wanted > end + (0 if edge.cue_is_shared else _LEAST_COVERED) else end


def _with_rephrased(
    placed: Sequence[Placed], said: Sequence[Interval | None], speech: Intervals
) -> list[Interval | None]:
    """A passage that is missing alone between two others takes the speech there: the actor said it in other words."""
    free = speech.without(Intervals.of(filter(None, said)))
    result = list(said)
    for at, (before, own, after) in enumerate(zip(said, said[1:], said[2:], strict=False), 1):
        if before and after and not own and not placed[at].passage.pieces and placed[at].passage.label:
            phrases = [(a, b) for a, b in free.within(before[1], after[0]) if b - a >= _LEAST_SPEECH]
            result[at] = (phrases[0][0], phrases[-1][1]) if phrases else None
    return result


def _over_ad_libs(end: float, edge: _Edge | None, free: Intervals, taken: Intervals) -> float:
    """A laugh or an "um" belongs to the cue that holds it or, without cues, to this side of the longest pause."""
    room = taken.next_covered(end)
    if edge and edge.cue is not None:
        phrases = free.within(end, min(room, edge.cue + 2 * _CUE_SLACK))
        return max([end, *(last for first, last in phrases if first < edge.cue and last <= edge.cue + _CUE_SLACK)])
    if not edge:
        return end
    phrases = [(end, end), *free.within(end, room), (room, room)]
    pauses = [following[0] - phrase[1] for phrase, following in pairwise(phrases)]
    for (_, last), pause in zip(phrases[1:], pauses[: int(np.argmax(pauses))], strict=False):
        if pause > _AD_LIB_GAP or last > phrases[0][0] + _AD_LIB_MOST + edge.rest:
            break
        end = last
    return end


def _into_silence(end: float, _edge: _Edge | None, speech: Intervals) -> float:
    return end + min(_AIR, (speech.next_covered(end) - end) / 2)


def _shared(placed: Sequence[Placed], stretches: Sequence[Interval | None]) -> Intervals:
    """Where the stretches of two speakers meet. Two cues that do not overlap have only been placed roughly."""
    known = sorted((stretch, at) for at, stretch in enumerate(stretches) if stretch)
    active: list[tuple[Interval, int]] = []
    shared = []
    for (start, end), at in known:
        active = [(other, index) for other, index in active if other[1] > start]
        for (_, other_end), index in active:
            cues = _cue_of(placed[at]), _cue_of(placed[index])
            is_apart = cues[0] and cues[1] and max(cues[0][0], cues[1][0]) >= min(cues[0][1], cues[1][1])
            if placed[index].passage.speaker != placed[at].passage.speaker and not is_apart:
                shared.append((start, min(end, other_end)))
        # One stretch for each speaker is enough, and keeps this linear.
        active = sorted([*active, ((start, end), at)], key=lambda pair: (placed[pair[1]].passage.speaker, -pair[0][1]))
        active = [next(its) for _, its in groupby(active, lambda pair: placed[pair[1]].passage.speaker)]
    return Intervals.of((start, end) for start, end in shared if end - start > _LEAST_COVERED)


def _under_strangers(own: Interval, edges: tuple[_Edge, _Edge], speech: Intervals) -> Iterator[Interval]:
    """Missing words at the end of a cue, where a voice that has no cues goes on past it."""
    start, end = edges
    if end.cue is not None and own[1] > end.found and speech.covered_until(own[1]) > end.cue + _CUE_SLACK:
        yield end.firm, own[1]
    lead = speech.within(-start.cue - 2 * _CUE_SLACK, own[0]) if start.cue is not None else []
    if start.cue is not None and own[0] < -start.found and lead and lead[-1][0] < -start.cue - _CUE_SLACK:
        yield own[0], -start.firm


def _with_times(each: Placed, own: Interval) -> Script:
    """Firm words keep their times, and the others share the time between them by their letters."""
    firm, letters = _firm_words(each), _letters(each.script)
    if not firm and not each.passage.pieces:
        return each.script
    # The count of tokens keeps apart two places that have no letter between them.
    places = [count + at / 100 for at, count in enumerate(letters)]
    knots = {places[0]: own[0], places[-1]: own[1]}
    for at, (start, end) in firm.items():
        knots |= {places[at] + 0.001: start, places[at + 1] - 0.001: end}
    known, times = zip(*sorted(knots.items()), strict=True)
    starts, ends = (
        np.interp(np.add(part, nudge), known, times) for part, nudge in ((places[:-1], 0.001), (places[1:], -0.001))
    )
    spans = zip(each.script.tokens, starts.tolist(), ends.tolist(), strict=True)
    tokens = tuple(
        token._replace(during=(start, max(start, end)) if token.sure else own) for token, start, end in spans
    )
    return Script(tokens, each.script.tags, each.script.unknown)
