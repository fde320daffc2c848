"""Timed words in JSON: from Whisper and its ports, and from services that write them alike."""

from collections.abc import Iterator, Sequence

from lipwright.formats.marks import Mark, timeline_of
from lipwright.formats.records import Record, has_key, parse
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Timeline

_TEXT = ("word", "text")
# From the finest to the coarsest. The last two are those of Hugging Face's pipeline and of whisper.cpp.
_PARTS = ("words", "segments", "chunks", "transcription")
_DEEPEST = 4
_OPEN_ENDED = 1.0  # seconds for a last chunk whose end the recogniser did not predict


def recognise(text: str) -> bool:
    return has_key(text, *_TEXT) and has_key(text, "start", "start_time", "timestamp", "offsets")


def read(text: str) -> Timeline:
    words: list[Mark] = []
    untimed: list[str] = []
    for record in _finest(parse(text), _DEEPEST):
        label = record.string(*_TEXT, default="").strip()
        if not (span := _span(record)):
            untimed.append(label)  # WhisperX leaves numbers untimed, so they share the next word's span
        elif label:
            confidence = record.number("probability", "score", "confidence", default=1.0)
            start = min(words[-1].end, span[0]) if untimed and words else span[0]
            words.append(Mark(" ".join([*untimed, label]), start, span[1], confidence))
            untimed = []
    if untimed and words:
        words[-1] = words[-1]._replace(label=" ".join([words[-1].label, *untimed]), end=words[-1].end + _OPEN_ENDED)
    return timeline_of(words=words)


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
