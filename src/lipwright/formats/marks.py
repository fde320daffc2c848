"""From the labelled spans of any timing file to a timeline."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from lipwright.formats.alphabets import ALPHABETS, CLOSURE, UNKNOWN_WORD, Alphabet, is_pause, nearest, translate
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Note, Phone, Timeline, Word, fill_gaps

DECIMALS = 6  # of a second: finer than a sample, and coarse enough to hide the error of adding a duration to a start
TICK = 1e-7  # seconds in the unit of HTK and of Azure
LAST_PHONE = 0.1  # seconds, in formats that give only starts
_LABELS_NAMED = 8
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uff00-\uffef]")  # Thai to Japanese
_TOUCHING = 0.05  # seconds between two pieces of one word


class Mark(NamedTuple):
    """A label as its file spells it, over a span in seconds."""

    label: str
    start: float
    end: float
    confidence: float = 1.0


def timeline_of(
    phones: Iterable[Mark] = (),
    words: Iterable[Mark] = (),
    *,
    alphabets: Sequence[Alphabet] = ALPHABETS,
    text: str | None = None,
    duration: float = 0.0,
) -> Timeline:
    """Words alone give a timeline with no phones, which is left for the aligner to fill."""
    marks = _without_overlaps(ordered(phones))
    spoken = tuple(Word(*word) for word in ordered(words) if word.label and not is_pause(word.label))
    heard, notes = _phones(marks, alphabets)
    return Timeline(
        phones=fill_gaps(heard, max(round(duration, DECIMALS), *(mark.end for mark in marks))) if marks else (),
        words=spoken,
        text=" ".join(word.text for word in spoken) if text is None else text,
        notes=(*notes, *_unknown_words(marks)),
    )


def ordered(marks: Iterable[Mark]) -> list[Mark]:
    """The marks by their starts, trimmed and rounded. A span that no clock could give is refused."""
    checked = []
    for label, start, end, confidence in marks:
        if not (math.isfinite(end) and 0 <= round(start, DECIMALS) <= round(end, DECIMALS)):
            raise LipwrightError(
                f"{label[:40]!r} runs from {start:g} s to {end:g} s. Times must count up from 0: check that the "
                "second one is an end where the format has an end, and a duration where it has a duration."
            )
        checked.append(
            Mark(label.strip(), round(start, DECIMALS), round(end, DECIMALS), min(max(confidence, 0.0), 1.0))
        )
    return sorted(checked, key=lambda mark: mark.start)


def until_next(onsets: Iterable[tuple[str, float]], *, last: float) -> list[Mark]:
    """Spans for a format that gives only starts: each lasts until the next, and the final one for `last` seconds."""
    starts = sorted(onsets, key=lambda onset: onset[1])
    starts += [("", start + last) for _, start in starts[-1:]]
    return [Mark(label, start, end) for (label, start), (_, end) in pairwise(starts)]


def whole_words(pieces: Sequence[Mark]) -> list[Mark]:
    """Whisper spells a rare word in pieces, of which only the first starts with a space: " Zor", "bl", "ax"."""
    if 5 * sum(piece.label.startswith(" ") for piece in pieces) <= len(pieces):
        return list(pieces)
    groups: list[list[Mark]] = []
    for before, piece in zip([None, *pieces], pieces, strict=False):
        goes_on = before and before.label[-1:].strip() and abs(piece.start - before.end) <= _TOUCHING
        first = piece.label[:1]
        starts_sentence = first.isupper() and " " in piece.label.strip()
        if goes_on and first.strip() and not starts_sentence and not _UNSPACED.match(first):
            groups[-1].append(piece)
        else:
            groups.append([piece])
    return list(map(joined, groups))


def joined(parts: Sequence[Mark]) -> Mark:
    """One word of its pieces or letters. Punctuation is timed as the pause that it stands for, so its time is left."""
    sounded = [part for part in parts if any(map(str.isalnum, part.label))] or parts
    confidence = min(part.confidence for part in sounded)
    return Mark("".join(part.label for part in parts), sounded[0].start, sounded[-1].end, confidence)


def _without_overlaps(marks: Sequence[Mark]) -> list[Mark]:
    """Each phone gives way to the next, so that a long one cannot hide a short closure."""
    trimmed = [a._replace(end=b.start) if a.start < b.start < a.end else a for a, b in pairwise(marks)]
    return [*trimmed, *marks[-1:]]


def _unknown_words(marks: Sequence[Mark]) -> Iterator[Note]:
    """`speech.unknown_words` finds such a word by this note, and takes the note away once it has the phones."""
    for label, start, end, _ in marks:
        if end > start and UNKNOWN_WORD.fullmatch(label):
            message = f"The aligner did not know the word at {start:.2f} s. Give the audio, so that it is listened to."
            yield Note("timing", start, end, message)


def _phones(marks: Sequence[Mark], alphabets: Sequence[Alphabet]) -> tuple[list[Phone], tuple[Note, ...]]:
    known = translate((mark.label for mark in marks), alphabets)
    looks = {label: phones or nearest(label) for label, phones in known.items()}
    unknown = set(filter(UNKNOWN_WORD.fullmatch, known))
    phones: list[Phone] = []
    after_closure = False
    for label, start, end, confidence in marks:
        parts = looks[label]
        if after_closure and parts[0] == phones[-1].phoneme and start <= phones[-1].end:
            start = phones.pop().start
        for index, part in enumerate(parts):
            first, last = (round(start + (end - start) * step / len(parts), DECIMALS) for step in (index, index + 1))
            phones.append(Phone(part, first, last, confidence if known[label] and label not in unknown else 0.0))
        after_closure = bool(CLOSURE.fullmatch(label))
    strangers = [mark for mark in marks if not known[mark.label]]
    if not strangers:
        return phones, ()
    labels = list(dict.fromkeys(mark.label for mark in strangers))
    named = ", ".join(f"{label[:20]!r} as {' '.join(looks[label][:3])}" for label in labels[:_LABELS_NAMED])
    more = f", and {len(labels) - _LABELS_NAMED} more" if len(labels) > _LABELS_NAMED else ""
    message = f"Unknown symbols took the nearest known look: {named}{more}."
    return phones, (Note("timing", strangers[0].start, strangers[0].end, message),)
