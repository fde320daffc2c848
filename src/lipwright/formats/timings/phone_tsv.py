"""Rows of start, end and phone, in seconds: our own TSV, which adds the viseme, and Audacity's label tracks."""

from lipwright.formats.rows import has_rows, rows, timeline_of_rows
from lipwright.model.timeline import Timeline


def dumps(timeline: Timeline) -> str:
    spans = ((f"{phone.start:.3f}", f"{phone.end:.3f}", phone) for phone in timeline.phones)
    return "".join(f"{start}\t{end}\t{phone.phoneme}\t{phone.viseme}\n" for start, end, phone in spans if start != end)


def recognise(text: str) -> bool:
    return has_rows(text)


def read(text: str) -> Timeline:
    return timeline_of_rows(rows(text))
