"""Laying a transcript over the listener's probabilities. Where the two disagree, the recording wins."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, groupby
from typing import NamedTuple, cast

import numpy as np

from lipwright.model.arrays import Floats
from lipwright.model.phones import PHONE_INDEX, PHONES, SILENCE, VOWELS
from lipwright.model.timeline import FRAME_RATE
from lipwright.speech.decode import FAVOUR, VISEME_INDEX, Span, decode
from lipwright.speech.english import ANY_VOWEL
from lipwright.speech.languages import ENGLISH
from lipwright.speech.lexicon import Pronunciation
from lipwright.speech.script import Token
from lipwright.speech.trellis import Path, begin, either, hold, pay, retrace, running_sums

# Rows of the likelihoods: the phones, then three that stand for whatever is heard.
QUIET = PHONE_INDEX[SILENCE]
_VOWEL, _UNKNOWN_WORD, _AD_LIB = range(len(PHONES), len(PHONES) + 3)
_ROW = PHONE_INDEX | {ANY_VOWEL: _VOWEL}
IS_VOWEL = np.array([phone in VOWELS for phone in PHONES])

# Costs, in nats. All are tuned.
_WORST_FRAME = 7.0
# How badly the text may fit each frame before the recording wins. Rules of spelling are further from real speech
# than a lexicon is, and the listener is less sure of other languages.
_STRICT, _PATIENT = 1.5, 2.1
_UNKNOWN_SHARE = 0.65  # of that, for a word whose sounds are not known
_AD_LIB_ENTRY = 16.0
_PAUSE = 1.0
_SKIP_WORD = 14.0  # times the patience
_SKIP_MANY = 40.0
_SKIP_FURTHER = 0.05  # for each word of many, so that the earlier of two like passages wins
_UNSURE_WORD = 3.0
_LATE_FRAME, _LATE_MOST, _LATE_SLACK = 0.15, 8.0, 15  # for a word that strays from where another tool placed it
_LEAST_PHONE, _LEAST_PAUSE, _LEAST_FREE = 3, 3, 8  # frames

_WINDOW = 20 * FRAME_RATE  # a long recording is laid a window at a time
_FRAMES_PER_PHONE = 4  # faster than anyone speaks for long
_LONG_AD_LIB = FRAME_RATE  # after which the place in the text must be proved again
_GRAM, _BUCKET = 4, 20  # phones that make a clue to the place in the text, and the words that share such clues


class Entry(NamedTuple):
    """A token, and the ways in which it may be said."""

    token: Token
    variants: tuple[Pronunciation, ...]
    known: bool = True


class Stretch(NamedTuple):
    """The phones of one entry, or of a pause or an ad-lib between entries."""

    entry: int | None
    spans: list[Span]


def patience_in(language: str) -> float:
    return _STRICT if language == ENGLISH else _PATIENT


def force(chances: Floats, entries: Sequence[Entry], patience: float) -> list[Stretch]:
    """Stretches that cover the frames. Entries that are not heard are left out."""
    text, at, first = _Text(entries), 0, 0
    placed: list[Stretch] = []
    while len(chances) - at >= _LEAST_FREE:
        is_last = len(chances) - at <= 1.25 * _WINDOW
        window = chances[at : None if is_last else at + _WINDOW]
        reach = text.within_reach(first, len(window))
        laid = _lay(window, at, entries, reach, patience)
        if reach.stop < len(entries) and len(text.trusted(laid, first)) < 3 and share_in_words(laid) < 0.5:
            further = _lay(window, at, entries, text.within_reach(text.search(window, first), len(window)), patience)
            laid = further if share_in_words(further) > 0.5 else laid
        # The window's end cuts a word, so its last part is laid again with what follows.
        settled = at + int(0.85 * len(window))
        keep = [index for index in text.trusted(laid, first) if laid[index].spans[-1].end <= settled]
        if is_last and (reach.stop == len(entries) or not keep):
            return placed + laid
        placed += laid[: keep[-1] + 1] if keep else [Stretch(None, decode(chances[at:settled], at))]
        at, first = placed[-1].spans[-1].end, first if placed[-1].entry is None else placed[-1].entry + 1
    return [*placed, Stretch(None, decode(chances[at:], at))]


def share_in_words(stretches: Sequence[Stretch]) -> float:
    """How much of the speech lies in the transcript's words."""
    frames = {True: 0, False: 0}
    for entry, spans in stretches:
        frames[entry is not None] += _spoken(spans)
    return frames[True] / max(1, frames[True] + frames[False])


def _spoken(spans: list[Span]) -> int:
    return sum(span.end - span.start for span in spans if span.phone != QUIET)


class _Text:
    """Finding the place in a long transcript."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self.sure_before = [0, *accumulate(entry.token.sure for entry in entries)]

    def within_reach(self, first: int, frames: int) -> range:
        end, room = first, frames // _FRAMES_PER_PHONE + 60
        while end < len(self.entries) and room > 0:
            room -= max(map(len, self.entries[end].variants), default=1)
            end += 1
        return range(first, end)

    def trusted(self, laid: list[Stretch], first: int) -> list[int]:
        """The stretches that go on from entry `first`, or end three words in a row: one word may fit by chance."""
        found, run, expected = [], 3, first
        for index, (entry, spans) in enumerate(laid):
            if entry is None:
                run *= _spoken(spans) < _LONG_AD_LIB
            else:
                run = run + 1 if self.sure_before[entry] == self.sure_before[expected] else 1
                expected = entry + 1
                if run >= 3:
                    found.append(index)
        return found

    def search(self, chances: Floats, first: int) -> int:
        """An entry a little before the later passage that sounds most like these frames."""
        heard = [PHONES[span.phone] for span in decode(chances) if span.phone != QUIET]
        votes = Counter(b for gram in _grams(heard) for b in self.buckets.get(gram, ()) if b * _BUCKET > first)
        enough = 0.7 * max(votes.values(), default=0)  # of two like passages, the reader comes to the earlier first
        return max(first, (min((b for b in votes if votes[b] >= enough), default=0) - 3) * _BUCKET)

    @cached_property
    def buckets(self) -> dict[tuple[str, ...], set[int]]:
        places = defaultdict(set)
        for start in range(0, len(self.entries), _BUCKET):
            said = [phone for entry in self.entries[start : start + _BUCKET] for v in entry.variants[:1] for phone in v]
            for gram in _grams(said):
                places[gram].add(start // _BUCKET)
        return places


def _grams(phones: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(phones[shift:] for shift in range(_GRAM)), strict=False)


def _tolerance() -> Floats:
    """How far a heard phone (row) passes for a written one (column): nobody speaks like the dictionary."""
    passes = np.where(VISEME_INDEX[:, None] == VISEME_INDEX, 0.2, 0.0)
    passes = np.maximum(passes, 0.06 * np.outer(IS_VOWEL, IS_VOWEL))
    np.fill_diagonal(passes, 1)
    return np.column_stack([passes, 0.7 * IS_VOWEL]).astype(np.float32)


_PASSES_FOR = _tolerance()


def _likelihoods(chances: Floats, patience: float) -> Floats:
    """Log-likelihoods against the best phone of each frame, by rows for phones and for the three wild cards."""
    fits = np.log(chances * FAVOUR @ _PASSES_FOR + 1e-9)
    fits = np.maximum(fits - fits.max(1, keepdims=True), -_WORST_FRAME)
    unknown = fits[:, QUIET + 1 :].max(1) - _UNKNOWN_SHARE * patience
    return np.column_stack([fits, unknown, np.maximum(fits[:, QUIET], -patience)])


def _lay(chances: Floats, offset: int, entries: Sequence[Entry], reach: range, patience: float) -> list[Stretch]:
    rows = running_sums(_likelihoods(chances, patience))
    path = anywhere = stopped = _gap(begin(len(chances)), rows)
    for index in reach:
        token = entries[index].token
        if token.is_word:
            said = _gap(_say(path, rows, index, entries[index], offset), rows)
            # A word with no sounds to look for is said only where there is speech that nothing else explains.
            skip = _SKIP_WORD * patience if token.sure and entries[index].variants else 0.0
            path = either(said, pay(path, skip), pay(anywhere, _SKIP_MANY))
            anywhere, stopped = either(pay(anywhere, _SKIP_FURTHER), said), either(stopped, said)
    ending = either(path, pay(stopped, _SKIP_MANY)) if reach.stop == len(entries) else stopped
    steps = cast(list[tuple[tuple[int | None, int], int, int]], list(retrace(ending)))
    return [
        Stretch(entry, [span for (_, row), a, b in its_steps for span in _spans(chances[a:b], row, offset + a)])
        for entry, its_steps in groupby(reversed(steps), key=lambda step: step[0][0])
    ]


def _gap(path: Path, rows: Floats) -> Path:
    """Between two words: nothing, a pause, or sound that the transcript lacks."""
    pause = hold(pay(path, _PAUSE), rows[QUIET], _LEAST_PAUSE, (None, QUIET))
    return either(path, pause, hold(pay(path, _AD_LIB_ENTRY), rows[_AD_LIB], _LEAST_FREE, (None, _AD_LIB)))


def _say(path: Path, rows: Floats, index: int, entry: Entry, offset: int) -> Path:
    strayed: Floats | float = 0.0
    if entry.token.during:
        start, end = (seconds * FRAME_RATE - offset for seconds in entry.token.during)
        frames = np.arange(rows.shape[1], dtype=np.float32)
        strayed = ((np.maximum(start - frames, frames - end) - _LATE_SLACK) * _LATE_FRAME).clip(0, _LATE_MOST)
    path = pay(path, strayed if entry.token.sure else strayed + _UNSURE_WORD)
    ways = []
    for variant in entry.variants:
        ways.append(path)
        for phone in variant:
            ways[-1] = hold(ways[-1], rows[_ROW[phone]], _LEAST_PHONE, (index, _ROW[phone]))
    if not entry.known and (entry.token.sure or not ways):
        cost = 0 if ways else _UNSURE_WORD if entry.token.sure else _AD_LIB_ENTRY
        least = max([_LEAST_FREE, *(_LEAST_PHONE * len(outline) for outline in entry.variants)])
        ways.append(hold(pay(path, cost), rows[_UNKNOWN_WORD], least, (index, _UNKNOWN_WORD)))
    return pay(either(*ways), strayed)


def _spans(chances: Floats, row: int, start: int) -> list[Span]:
    if row in (_UNKNOWN_WORD, _AD_LIB):
        return decode(chances, start)
    # The lexicon has a schwa for any weak vowel, and a careful speaker often says the full one.
    phone = int((chances.sum(0) * FAVOUR * IS_VOWEL).argmax()) if row in (_VOWEL, PHONE_INDEX["AX"]) else row
    return [Span(phone, start, start + len(chances))]
