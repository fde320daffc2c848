"""HTK's label files (.lab), which speech synthesis and singing tools also use."""

import re
from statistics import median

from lipwright.formats.marks import TICK, Mark
from lipwright.formats.rows import first_rows, rows, timeline_of_rows
from lipwright.model.timeline import Timeline

_SHORTEST_IN_TICKS = 20_000  # 2 ms; a phone counted in samples, milliseconds or seconds has a smaller number
_IN_CONTEXT = re.compile(r"[^\s+-]*+-([^\s+-]++)\+")  # "k-ae+t", and the longer labels of HTS


def recognise(text: str) -> bool:
    marks = first_rows(text)
    in_ticks = bool(marks) and median(mark.end - mark.start for mark in marks) >= _SHORTEST_IN_TICKS
    return in_ticks or any(_IN_CONTEXT.match(mark.label) for mark in marks)


def read(text: str) -> Timeline:
    phones: list[Mark] = []
    context = ""
    # Some tools write HTS's labels in seconds.
    in_seconds = max(mark.end for mark in first_rows(text)) < _SHORTEST_IN_TICKS
    for mark in rows(text, seconds=1.0 if in_seconds else TICK):
        # A phone aligned by state has a row for each, as "label[2]" to "label[6]".
        label, is_state = re.subn(r"\[\d\].*", "", mark.label)
        start = phones.pop().start if is_state and phones and label == context else mark.start
        match = _IN_CONTEXT.match(label)
        phones.append(Mark(match[1] if match else label, start, mark.end))
        context = label
    return timeline_of_rows(phones)
