"""Which drawing of a 2D mouth shows on which frame.

Speech has more sounds than a viewer can read as drawings, so the sounds compete for frames. Each becomes a beat with a
rank. Rank by rank, closures first, a beat takes the free frames nearest to its time, or is dropped if there are none.
Shapes are named by Rhubarb's letters, and W for the tight pucker that Preston Blair's set adds to them.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import IntEnum
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import Floats
from lipwright.model.clip import Cue
from lipwright.model.phones import SILENCE, VOICE, VOWELS
from lipwright.model.timeline import FRAME_RATE, Phone, Prosody, Timeline
from lipwright.motion.blend import lip_rounding
from lipwright.motion.pins import pinned_shapes

REST = "X"
# The shapes that can stand in for one that a set lacks, best first. G, H and X fall back as Rhubarb's plug-ins expect.
STAND_INS = {
    "A": "XGBFWCHED",
    "B": "CGHEXAFWD",
    "C": "DHEBFWGXA",
    "D": "CEHBFWGXA",
    "E": "FCDWHBGXA",
    "F": "WEBCHDGXA",
    "G": "AXBFWCHED",
    "H": "CBDEFWGXA",
    "W": "FEBCHDGXA",
    "X": "AGBFWCHED",
}
# The sound that stands for each shape in a timeline that was read from another tool's drawings.
PHONE_OF_SHAPE = {
    "A": "M",
    "B": "T",
    "C": "EH",
    "D": "AA",
    "E": "AO",
    "F": "UW",
    "G": "F",
    "H": "L",
    "W": "W",
    "X": SILENCE,
}

# Times are seconds. All of these numbers were tuned.
HOLD = 1 / 15  # the least that a drawing shows: two frames at 24 and 30 fps
_LEAD = 0.02  # a mouth takes its shape just before the sound
_SLACK = 0.03  # how far outside its own span a crowded beat may show
_PAUSE = 0.12  # a shorter silence does not show
_LONG_PAUSE = 0.3  # in a shorter one the lips stay parted
_STRESSED = 0.08  # a vowel this long outranks its shorter neighbours
_GLIDE = 0.6  # the share of a diphthong that its first shape takes
_WAVER = 0.15  # a shorter vowel between two others is the same note, heard differently
_FROZEN = 0.4  # one drawing for this long, over three syllables, looks stuck
_WHISPERED, _SHOUTED = 0.75, 1.5  # gains on the opening past which a vowel takes the next drawing
_WIDER, _NARROWER = {"B": "C", "C": "D"}, {"D": "C"}
_PURSED = 0.5  # a consonant is drawn with pursed lips where the dominance blend rounds them this far

# A sound's shapes; then the length from which it takes the second set, having had time to get there.
_LOOKS: dict[str, tuple[str, float, str]] = {
    phoneme: look
    for phonemes, look in {
        "P B M": ("A", 0.0, "A"),
        "F V": ("G", 0.0, "G"),
        "W": ("W", 0.0, "W"),
        "L": ("B", 0.07, "H"),
        "T D DX N S Z TH DH K G NG HH Y CH JH SH ZH R": ("B", 0.0, "B"),
        "AA": ("C", 0.06, "D"),
        "AE": ("C", 0.1, "D"),
        "AH": ("C", 0.14, "D"),
        "EH": ("C", 0.0, "C"),
        "AX": ("B", 0.05, "C"),
        "IH": ("B", 0.09, "C"),
        "IY": ("B", 0.0, "B"),
        "ER": ("B", 0.07, "E"),
        "AO OE": ("E", 0.0, "E"),
        "UW UH UE": ("F", 0.0, "F"),
        "EY": ("C", 0.14, "CB"),
        "AY": ("C", 0.11, "DB"),
        "AW": ("C", 0.11, "DE"),
        "OW": ("E", 0.12, "EF"),
        "OY": ("E", 0.12, "EB"),
    }.items()
    for phoneme in phonemes.split()
}
SHAPE_OF_PHONE = {phoneme: look[2][0] for phoneme, look in _LOOKS.items()} | {SILENCE: REST, VOICE: "C"}
_IN_BETWEENS = {
    frozenset(pair): between
    for between, pairs in {"C": "AD BD GD XD", "E": "CF DF HF CW DW HW"}.items()
    for pair in pairs.split()
}
_LADDER = (REST, "B", "C", "D")
_RUNGS = (-32.0, -18.0, -7.0)  # decibels below loud speech at which a wordless voice opens to the next shape
_OPENING_AT_RUNGS = (0.08, 0.4, 0.7)
_STICKINESS = 2.5  # decibels past a rung before the shape changes, so that a wavering note holds still


class _Rank(IntEnum):
    CLOSURE = 0
    TEETH = 1
    STRONG = 2  # long vowels and pauses
    WEAK = 3  # short vowels, the tails of diphthongs, W and L
    FILLER = 4  # the consonants that all look alike


_RANK_OF_CONSONANT = {"A": _Rank.CLOSURE, "G": _Rank.TEETH, "W": _Rank.WEAK, "H": _Rank.WEAK}


class _Beat(NamedTuple):
    shape: str
    start: float
    end: float
    rank: _Rank


class _Run(NamedTuple):
    """A shape over a span of frames."""

    shape: str
    start: int
    end: int


def cues(
    timeline: Timeline, drawings: Mapping[str, str], *, fps: float, opening: Callable[[Floats], Floats] = np.ones_like
) -> tuple[Cue, ...]:
    """The drawings for a line, from 0 to its end with no gaps. Each starts on a frame, and the last is the rest.

    `drawings` names the drawing for each shape that the set has. A timeline that was read from drawings keeps them.
    `opening` gives the gain that the delivery puts on the opening at some times.
    A pinned drawing shows on its frames whatever is said.
    """
    shown = stand_ins(drawings)
    last = frame_count(timeline.duration, fps) - 1  # the frame that is kept for the rest
    if timeline.drawn:
        runs = _join(_place(_drawn_beats(timeline.phones), fps=fps, hold=1, frames=last), shown)
    else:
        hold = max(round(HOLD * fps), 1)
        phones = _steady(timeline.phones)
        runs = _join(
            _place(_beats(phones, timeline.prosody, opening, hold / fps), fps=fps, hold=hold, frames=last), shown
        )
        runs = list(_break_holds(runs, _syllables(phones, fps), shown, hold=hold, longest=_FROZEN * fps))
        runs = _tween(runs, shown, hold=hold)
    runs = _join([*runs, _Run(REST, last, last + 1)], shown)
    if pins := pinned_shapes(timeline.directions, drawings, shown, fps=fps, frames=last + 1):
        frames = ((frame, run.shape) for run in runs for frame in range(run.start, run.end))
        runs = _join([_Run(pins.get(frame, shape), frame, frame + 1) for frame, shape in frames], shown)
    return tuple(Cue(drawings[shape], start / fps, min(end / fps, timeline.duration)) for shape, start, end in runs)


def frame_count(seconds: float, fps: float) -> int:
    """How many frames it takes to show this long, forgiving a time that a file has rounded."""
    return max(math.ceil(seconds * fps - 1e-3), 1)


def by_opening(timeline: Timeline, opening: Floats) -> Timeline:
    """The line as one wordless voice, whose drawings open as far as `opening` does: 0 to 1 per frame of prosody."""
    loudness = np.interp(opening, (0, *_OPENING_AT_RUNGS, 1), (_RUNGS[0] - 3 * _STICKINESS, *_RUNGS, 0))
    prosody = Prosody(loudness, loudness, np.zeros_like(loudness))
    return replace(timeline, phones=(Phone(VOICE, 0.0, timeline.duration),), prosody=prosody, drawn=False)


def stand_ins(drawings: Mapping[str, str]) -> dict[str, str]:
    """For every shape, the one of the set that shows for it. Shapes that share a drawing get the same answer."""
    owners = {drawings[shape]: shape for shape in "WHGFEDCBXA" if shape in drawings}
    return {
        shape: owners[drawings[next(other for other in shape + others if other in drawings)]]
        for shape, others in STAND_INS.items()
    }


def _steady(phones: Sequence[Phone]) -> list[Phone]:
    """The phones without what would flicker: silences too short to see, and a held vowel's brief changes of colour."""
    steady: list[Phone] = []
    for phone, following in pairwise(phones):
        length = phone.end - phone.start
        gap = phone.phoneme == SILENCE and length < _PAUSE
        waver = length < _WAVER and phone.phoneme in VOWELS and following.phoneme in VOWELS
        if steady and (gap or (steady[-1].phoneme in VOWELS and (waver or steady[-1].phoneme == phone.phoneme))):
            steady[-1] = steady[-1]._replace(end=phone.end)
        else:
            steady.append(phone)
    return [*steady, *phones[-1:]]


def _drawn_beats(phones: Sequence[Phone]) -> list[_Beat]:
    shapes = (SHAPE_OF_PHONE[phone.phoneme] for phone in phones)
    return [
        _Beat(shape, phone.start, phone.end, _RANK_OF_CONSONANT.get(shape, _Rank.STRONG))
        for shape, phone in zip(shapes, phones, strict=True)
    ]


def _beats(
    phones: Sequence[Phone], prosody: Prosody | None, opening: Callable[[Floats], Floats], hold: float
) -> list[_Beat]:
    beats: list[_Beat] = []
    gains = opening(np.array([(phone.start + phone.end) / 2 for phone in phones])).tolist() if phones else []
    for index, (phone, rounding) in enumerate(zip(phones, lip_rounding(phones).tolist(), strict=True)):
        if phone.phoneme == SILENCE:
            parted = 0 < index < len(phones) - 1 and phone.end - phone.start < _LONG_PAUSE and beats[-1].shape != "A"
            parts = [_Beat("B" if parted else REST, phone.start, phone.end, _Rank.STRONG)]
        elif phone.phoneme == VOICE:
            parts = list(_voice_beats(phone, prosody))
        else:
            parts = _speech_beats(phone, rounding, gains[index])
        for shape, start, end, rank in parts:
            if beats and beats[-1].shape == shape:
                beats[-1] = _Beat(shape, beats[-1].start, end - _LEAD, min(rank, beats[-1].rank))
            else:
                beats.append(_Beat(shape, start - _LEAD, end - _LEAD, rank))
    # A consonant that would have to be stretched to twice its length is only noise.
    return [beat for beat in beats if beat.rank < _Rank.FILLER or beat.end - beat.start >= hold / 2]


def _speech_beats(phone: Phone, rounding: float, gain: float) -> list[_Beat]:
    phoneme, start, end, _ = phone
    short, long_from, long = _LOOKS[phoneme]
    shapes = long if end - start >= long_from else short
    if phoneme in VOWELS:
        rank = _Rank.STRONG if end - start >= _STRESSED else _Rank.WEAK
        if gain < _WHISPERED or (gain > _SHOUTED and rank == _Rank.STRONG):
            shapes = (_WIDER if gain > 1 else _NARROWER).get(shapes[0], shapes[0]) + shapes[1:]
        if len(shapes) == 1:
            return [_Beat(shapes, start, end, rank)]
        turn = max(start + _GLIDE * (end - start), end - _WAVER)  # a singer holds the first vowel and glides late
        return [_Beat(shapes[0], start, turn, rank), _Beat(shapes[1], turn, end, _Rank.WEAK)]
    if shapes == "B" and rounding > _PURSED:
        shapes = "F"
    return [_Beat(shapes, start, end, _RANK_OF_CONSONANT.get(shapes, _Rank.FILLER))]


def _voice_beats(phone: Phone, prosody: Prosody | None) -> Iterator[_Beat]:
    """A wordless voice opens the mouth as far as it is loud."""
    first = round(phone.start * FRAME_RATE)
    levels = prosody.loudness[first : round(phone.end * FRAME_RATE)] if prosody else np.zeros(0)
    if not len(levels):
        yield _Beat("C", phone.start, phone.end, _Rank.STRONG)
        return
    at_least = np.searchsorted(_RUNGS, levels - _STICKINESS).tolist()
    at_most = np.searchsorted(_RUNGS, levels + _STICKINESS).tolist()
    rungs = [int(np.searchsorted(_RUNGS, levels[0]))]
    for low, high in zip(at_least[1:], at_most[1:], strict=True):
        rungs.append(min(max(rungs[-1], low), high))
    steps = [(rung, len(list(frames)) / FRAME_RATE) for rung, frames in groupby(rungs)]
    start = phone.start
    for index, (rung, length) in enumerate(steps):
        # The peaks and dips of a laugh matter more than the rungs on the way between them.
        nearby = [other for other, _ in steps[max(index - 1, 0) : index + 2]]
        passing = min(nearby) < rung < max(nearby) and length < _STRESSED
        yield _Beat(_LADDER[rung], start, start + length, _Rank.FILLER if passing or length < _SLACK else _Rank.STRONG)
        start += length


def _place(beats: Sequence[_Beat], *, fps: float, hold: int, frames: int) -> list[_Run]:
    """Give each beat `hold` frames, best rank first and never out of order, then share out the frames left over."""
    beats = [beat for beat in beats if beat.shape != REST or round(beat.start * fps) < frames]  # rest follows anyway
    places: list[int | None] = [None] * len(beats)
    slack = max(_SLACK * fps, 0.5)
    for rank in sorted({beat.rank for beat in beats}):
        taken = iter([place for place in places if place is not None])
        free, limit, skipped = 0, next(taken, frames), False
        for index, (_, start, end, own_rank) in enumerate(beats):
            if (place := places[index]) is not None:
                free, limit, skipped = place + hold, next(taken, frames), False
            elif own_rank != rank:
                skipped = free > 0
            else:
                earliest = max(free, math.ceil(start * fps - slack - hold / 2))
                latest = min(limit - hold, math.floor(end * fps + slack - hold / 2))
                if rank == _Rank.CLOSURE and free <= frames - hold:  # at either end of the line it moves inwards
                    earliest, latest = min(earliest, frames - hold), max(latest, 0)
                if earliest <= latest:
                    wanted = round((start + end) / 2 * fps - hold / 2)
                    if skipped:  # leave room for the lower ranks in between
                        wanted = max(wanted, free + hold)
                    places[index] = place = min(max(wanted, earliest), latest)
                    free, skipped = place + hold, False
    placed = [(beat, place) for beat, place in zip(beats, places, strict=True) if place is not None]
    if not placed:
        return [_Run(REST, 0, frames)]
    edges = [0]
    for (before, place), (after, next_place) in pairwise(placed):
        # The time of dropped beats goes to an open mouth, since lips that stay shut through a sound look wrong.
        edge = after.start if after.shape in "AGX" else before.end
        edges.append(min(max(round(edge * fps), place + hold), next_place))
    return [_Run(beat.shape, *span) for (beat, _), *span in zip(placed, edges, [*edges[1:], frames], strict=True)]


def _join(runs: Sequence[_Run], shown: Mapping[str, str]) -> list[_Run]:
    """The runs in the shapes that the set has, with equal neighbours made one."""
    joined: list[_Run] = []
    for shape, start, end in runs:
        if joined and joined[-1].shape == shown[shape]:
            start = joined.pop().start
        if end > start:
            joined.append(_Run(shown[shape], start, end))
    return joined


def _syllables(phones: Sequence[Phone], fps: float) -> list[float]:
    """The middle of each stretch of vowels, in frames."""
    stretches = (list(group) for vowel, group in groupby(phones, lambda phone: phone.phoneme in VOWELS) if vowel)
    return [((stretch[0].start + stretch[-1].end) / 2 - _LEAD) * fps for stretch in stretches]


def _break_holds(
    runs: Sequence[_Run], syllables: Sequence[float], shown: Mapping[str, str], *, hold: int, longest: float
) -> Iterator[_Run]:
    """Where one drawing would last through three syllables, as in "sixty-six", show a like one on every second."""
    for shape, start, end in runs:
        if end - start >= longest:
            inside = syllables[bisect_left(syllables, start) : bisect_left(syllables, end)]
            others = (shown[other] for other in STAND_INS[shape] if other not in "GWH")
            other = next((other for other in others if other != shape and shown[REST] != other), shown[REST])
            for middle in inside[1:-1:2] if other != shape else ():
                place = min(max(round(middle - hold / 2), start + hold), end - 2 * hold)
                if place >= start + hold:
                    yield _Run(shape, start, place)
                    yield _Run(other, place, place + hold)
                    start = place + hold
        yield _Run(shape, start, end)


def _tween(runs: Sequence[_Run], shown: Mapping[str, str], *, hold: int) -> list[_Run]:
    """Soften a jump between far shapes with an in-between, where the wider of the two has frames to spare."""
    tweened = list(runs[:1])
    for run in runs[1:]:
        before = tweened[-1]
        if between := _IN_BETWEENS.get(frozenset((before.shape, run.shape))):
            if before.shape in "CDH":
                if before.end - before.start >= 2 * hold:
                    edge = before.end - hold
                    tweened[-1:] = [before._replace(end=edge), _Run(shown[between], edge, before.end)]
            # The lips spring apart after a closure, and an in-between there would blunt it.
            elif before.shape not in "AG" and run.end - run.start >= 3 * hold:
                tweened.append(_Run(shown[between], run.start, run.start + hold))
                run = run._replace(start=run.start + hold)
        tweened.append(run)
    return tweened
