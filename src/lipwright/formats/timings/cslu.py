"""The phone and word label files of the CSLU Toolkit and its BaldiSync, with phones in WorldBet."""

import re
from collections.abc import Iterable

from lipwright.formats.alphabets import ALPHABETS, WORLDBET, worldbet
from lipwright.formats.marks import Mark
from lipwright.formats.rows import HEAD, rows, timeline_of_rows
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Timeline

_UNIT = re.compile(r'MillisecondsPerFrame[ \t:=,;"]*+(\d*[.,]?\d+)', re.IGNORECASE)
_SYMBOL_OF = {phones[0]: symbol for symbol, phones in reversed(WORLDBET.items()) if len(phones) == 1}


def dumps_phones(timeline: Timeline) -> str:
    return _labels(Mark(_SYMBOL_OF[phone.phoneme], phone.start, phone.end) for phone in timeline.phones)


def dumps_words(timeline: Timeline) -> str:
    if not timeline.words:
        raise LipwrightError("A word label file needs the line's words. Give a transcript.")
    return _labels(Mark(" ".join(word.text.split()), word.start, word.end) for word in timeline.words)


def recognise(text: str) -> bool:
    return "millisecondsperframe" in text[:HEAD].lower()


def read(text: str) -> Timeline:
    if not (unit := _UNIT.search(text)):
        raise LipwrightError('MillisecondsPerFrame has no number. Write "MillisecondsPerFrame: 1.0" for milliseconds.')
    seconds = float(unit[1].replace(",", ".")) / 1000
    return timeline_of_rows(rows(text, seconds=seconds), (worldbet, *ALPHABETS))


def _labels(marks: Iterable[Mark]) -> str:
    spans = ((round(mark.start * 1000), round(mark.end * 1000), mark.label) for mark in marks)
    body = "".join(f"{start} {end} {label}\n" for start, end, label in spans if end > start)
    return f"MillisecondsPerFrame: 1.0\nEND OF HEADER\n{body}"
