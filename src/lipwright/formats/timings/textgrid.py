"""Praat's TextGrid, in both its text layouts.

The library praatio is not used. It refuses overlaps, intervals of no length, blank lines and decimal commas, and it
drops the last interval of a file that has no final line end.
"""

import re
from collections.abc import Iterable, Iterator

from lipwright.formats.marks import DECIMALS, Mark
from lipwright.formats.timings.tiers import Tier, dialogue_of_tiers, timeline_of_tiers
from lipwright.model.dialogue import Dialogue
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import SILENCE
from lipwright.model.timeline import Timeline

# Praat takes only the strings and the free-standing numbers, so the two layouts are one to a reader.
_TOKEN = re.compile(r'"((?:[^"]|"")*+)"|![^\n]*|\[[^\]\n]{0,12}\]|(?<![^\s=])([-+]?\.?\d[\w.,+-]*)')
_SHORTEST = 0.001  # seconds: Praat drops the interval after one of no length


def dumps(timeline: Timeline) -> str:
    """The long layout, with the tiers that the Montreal Forced Aligner writes and one of visemes."""
    end = round(max(timeline.duration, _SHORTEST, *(word.end for word in timeline.words)), DECIMALS)
    spoken = [phone for phone in timeline.phones if phone.phoneme != SILENCE]
    tiers = {
        "words": [Mark(*word) for word in timeline.words],
        "phones": [Mark(*phone) for phone in spoken],
        "visemes": [Mark(phone.viseme, phone.start, phone.end) for phone in spoken],
    }
    extent = ["xmin = 0", f"xmax = {end:f}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *extent]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, marks) in enumerate(tiers.items(), 1):
        intervals = list(_without_gaps(marks, end))
        head = ['class = "IntervalTier"', f'name = "{name}"', *extent, f"intervals: size = {len(intervals)}"]
        lines += [f"    item [{number}]:", *(f"        {line}" for line in head)]
        for index, interval in enumerate(intervals, 1):
            label = interval.label.replace('"', '""')
            body = [f"xmin = {interval.start:f}", f"xmax = {interval.end:f}", f'text = "{label}"']
            lines += [f"        intervals [{index}]:", *(f"            {line}" for line in body)]
    # Praat ends each line with a space, and some readers count on it.
    return "".join(f"{line} \n" if "=" in line else f"{line}\n" for line in lines)


def recognise(text: str) -> bool:
    return bool(re.search(r'"ooTextFile[^"]*"[^"]*"TextGrid"', text[:1000], re.IGNORECASE))


def read(text: str) -> Timeline:
    return timeline_of_tiers(_tiers(text))


def read_dialogue(text: str) -> Dialogue:
    return dialogue_of_tiers(_tiers(text))


def _without_gaps(marks: Iterable[Mark], duration: float) -> Iterator[Mark]:
    reached = 0.0
    for mark in marks:
        start, end = max(round(mark.start, DECIMALS), reached), round(mark.end, DECIMALS)
        if end > start:
            if start > reached:
                yield Mark("", reached, start)
            yield Mark(mark.label, start, end)
            reached = end
    if reached < duration:
        yield Mark("", reached, duration)


def _tiers(text: str) -> list[Tier]:
    """The interval tiers, by name."""
    tokens = (match for match in _TOKEN.finditer(text) if match.lastindex)

    def take(group: int, kind: str) -> str:
        match = next(tokens, None)
        if match is None or match[group] is None:
            place = f"at line {text.count(chr(10), 0, match.start()) + 1}" if match else "where the file ends"
            raise LipwrightError(f"{kind} is missing {place}. Open it in Praat and save it again as a text file.")
        return match[group]

    def string() -> str:
        return take(1, "a quoted text").replace('""', '"')

    def number() -> float:
        token = take(2, "a number")
        try:
            return float(token.replace(",", "."))
        except ValueError:
            raise LipwrightError(f"{token[:40]!r} is not a number. Mend it in a text editor.") from None

    def count() -> range:
        return range(int(min(max(0.0, number()), len(text))))

    string(), string(), number(), number()  # the file's type, class and extent
    tiers = []
    for _ in count():
        kind, name, _, _ = string(), string(), number(), number()
        if kind.lower() == "intervaltier":
            spans = [(number(), number(), string()) for _ in count()]
            tiers.append((name, [Mark(label, start, end) for start, end, label in spans]))
        else:
            for _ in count():
                number(), string()
    return tiers
