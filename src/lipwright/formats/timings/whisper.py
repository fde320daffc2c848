"""Timed words in JSON or a table: from Whisper and its ports, and from services that write them alike."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from lipwright.formats.marks import Mark, timeline_of, whole_words
from lipwright.formats.records import Record, has_key, parse
from lipwright.formats.rows import HEAD, has_header, headed_rows
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Timeline

_TEXT = ("word", "text")
# From the finest to the coarsest. The last two are those of Hugging Face's pipeline and of whisper.cpp.
_PARTS = ("words", "segments", "chunks", "transcription")
_DEEPEST = 4
_COLUMNS = (("start",), ("end",), ("text",))
_LONGEST_SEGMENT = 30  # seconds, so a longer one is in milliseconds
_OPEN_ENDED = 1.0  # seconds for a last chunk whose end the recogniser did not predict


def recognise(text: str) -> bool:
    return has_key(text, *_TEXT) and has_key(text, "start", "start_time", "timestamp", "offsets")


def read(text: str) -> Timeline:
    words: list[Mark] = []
    untimed: list[str] = []
    for record in _finest(parse(text), _DEEPEST):
        label = record.string(*_TEXT, default="")
        if not (span := _span(record)):
            untimed.append(label.strip())  # WhisperX leaves numbers untimed, so they share the next word's span
        elif label.strip():
            confidence = record.number("probability", "score", "confidence", default=1.0)
            start = min(words[-1].end, span[0]) if untimed and words else span[0]
            words.append(
                Mark(" ".join(["", *untimed, label.strip()]) if untimed else label, start, span[1], confidence)
            )
            untimed = []
    if untimed and words:
        words[-1] = words[-1]._replace(label=" ".join([words[-1].label, *untimed]), end=words[-1].end + _OPEN_ENDED)
    return timeline_of(words=whole_words(words))


def recognise_table(text: str) -> bool:
    """Whisper's TSV and whisper.cpp's CSV count whole milliseconds. A table in seconds is read as plain rows."""
    if not has_header(text, *_COLUMNS):
        return False
    spans = []
    for row in headed_rows(text[:HEAD], *_COLUMNS):
        with suppress(LipwrightError):  # the reader names a row that has no times
            spans.append((row.number("start"), row.number("end")))
    is_whole = all(time.is_integer() for span in spans for time in span)
    return is_whole and any(end - start > _LONGEST_SEGMENT for start, end in spans)


def read_table(text: str) -> Timeline:
    rows = headed_rows(text, *_COLUMNS)
    marks = [Mark(row.string("text", default=""), row.number("start") / 1000, row.number("end") / 1000) for row in rows]
    # Only whisper.cpp's CSV has pieces. In a TSV, a space before some words is a slip.
    return timeline_of(words=marks if re.search(r"(?i)start\W*?\t\W*end", text[:HEAD]) else whole_words(marks))


def _finest(records: Sequence[Record], depth: int) -> Iterator[Record]:
    for record in records:
        name = next((name for name in _PARTS if isinstance(parts := record.get(name), list) and parts), None)
        yield from _finest(record.records(name), depth - 1) if name and depth else [record]


def _span(record: Record) -> tuple[float, float] | None:
    if record.has("offsets"):
        offsets = record.record("offsets")
        return offsets.number("from") / 1000, offsets.number("to") / 1000
    if isinstance(pair := record.get("timestamp"), list):
        if len(pair) != 2:
            raise LipwrightError('"timestamp" should hold a start and an end. Export the file again.')
        record = Record.of(zip(("start", "end"), pair, strict=True))
        return record.number("start"), record.number("end", default=record.number("start") + _OPEN_ENDED)
    if record.has("start", "start_time"):
        return record.number("start", "start_time"), record.number("end", "end_time")
    return None
