"""Timelines that are being edited: those that the page has sent, and the one edit that Python makes."""

import secrets
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import TypeVar

from lipwright.batch.settings import Settings
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import SILENCE
from lipwright.model.timeline import Phone, Timeline, Word, fill_gaps
from lipwright.speech.analyse import read_script, spread
from lipwright.speech.languages import code_of
from lipwright.speech.pronounce import own_lexicon
from lipwright.video.wording import wording

Span = TypeVar("Span", Phone, Word)
_KEPT = 8
_HAIR = 1e-5  # seconds, well over what a timeline's file rounds away


class Drafts:
    def __init__(self) -> None:
        self._timelines: OrderedDict[str, Timeline] = OrderedDict()

    def keep(self, timeline: Timeline) -> str:
        """The version by which the page can name it."""
        self._timelines[version := secrets.token_hex(8)] = timeline
        if len(self._timelines) > _KEPT:
            self._timelines.popitem(last=False)
        return version

    def changed(
        self, version: str, changes: Timeline, phones: Sequence[float], words: Sequence[float]
    ) -> Timeline | None:
        """A kept timeline, or None, with `changes`, whose phones and words each count only between two times."""
        if not (base := self._timelines.get(version)):
            return None
        if len(phones) != 2 or len(words) != 2:
            raise LipwrightError("The request does not say what has changed. Reload the page.")
        return replace(
            changes,
            phones=_spliced(base.phones, changes.phones, *phones),
            words=_spliced(base.words, changes.words, *words),
            prosody=base.prosody,
        )


def with_words(timeline: Timeline, text: str, start: float, end: float, settings: Settings) -> Timeline:
    """The words of `text` over a span, in place of those that were there. Over silence they get phones too."""
    start, end, spellings = max(start, 0.0), min(end, timeline.duration), text.split()
    if not spellings or end - start < _HAIR:
        raise LipwrightError("A word needs letters and some time. Mark a range, and type the word.")
    lengths = [0, *accumulate(map(len, spellings))]
    edges = [start + (end - start) * length / lengths[-1] for length in lengths]
    made = tuple(Word(spelling, *span) for spelling, span in zip(spellings, pairwise(edges), strict=True))
    phones = timeline.phones
    if all(phone.phoneme == SILENCE for phone in _within(phones, start, end)):
        language, lexicon = code_of(settings.language), own_lexicon(settings.pronunciations)
        said = spread(Timeline((), made), read_script("", made), language, lexicon, name=repr(text))
        phones = fill_gaps(_spliced(phones, said.phones, start, end), timeline.duration)
    words = _spliced(timeline.words, made, start, end)
    return replace(timeline, phones=phones, words=words, text=_respelled(timeline, text, start, end), drawn=False)


def _respelled(timeline: Timeline, text: str, start: float, end: float) -> str:
    """The transcript with `text` in place of the words that lie wholly in a span, or after the word before it."""
    if not timeline.text:
        return ""
    pieces, words = wording(timeline), timeline.words
    timed = [(place, words[piece.word]) for place, piece in enumerate(pieces) if piece.word is not None]
    gone = [place for place, word in timed if word.start > start - _HAIR and word.end < end + _HAIR]
    texts = [piece.text for piece in pieces]
    if gone:
        texts[gone[0] : gone[-1] + 1] = [text]
    elif earlier := [place for place, word in timed if word.start < start]:
        texts.insert(earlier[-1] + 1, f" {text}")
    else:
        texts.insert(timed[0][0] if timed else 0, f"{text} ")
    return "".join(texts)


def _spliced(old: Sequence[Span], new: Sequence[Span], start: float, end: float) -> tuple[Span, ...]:
    if end <= start:
        return tuple(old)
    return tuple(_within(old, 0.0, start) + _within(new, start, end) + _within(old, end, float("inf")))


def _within(spans: Sequence[Span], start: float, end: float) -> list[Span]:
    inside = [span for span in spans if span.end > start + _HAIR and span.start < end - _HAIR]
    if inside:
        inside[0] = inside[0]._replace(start=max(inside[0].start, start))
        inside[-1] = inside[-1]._replace(end=min(inside[-1].end, end))
    return inside
