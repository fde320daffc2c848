"""Lists of {phoneme, start_time, duration}: as JSON, or as a table under those headings."""

from lipwright.formats.marks import LAST_PHONE, Mark, timeline_of, until_next
from lipwright.formats.records import Record, entries, has_key
from lipwright.formats.rows import check_labelled, has_header, headed_rows
from lipwright.model.timeline import Timeline

_LABEL = ("phoneme", "phone", "viseme")
_START, _END, _DURATION = ("start_time", "start", "time"), ("end_time", "end"), ("duration",)
_COLUMNS = (("phoneme", "phone"), ("start", "starttime", "startms", "starttimems"))


def recognise(text: str) -> bool:
    return has_key(text, *_LABEL) or has_header(text, *_COLUMNS)


def read(text: str) -> Timeline:
    records = headed_rows(text, *_COLUMNS) or entries(text, *_LABEL)
    onsets = [(record.string(*_LABEL), _seconds(record, _START)) for record in records]
    check_labelled(label for label, _ in onsets)
    if not any(_has(record, _END + _DURATION) for record in records):
        return timeline_of(until_next(onsets, last=LAST_PHONE))
    return timeline_of(
        Mark(label, start, _end(record, start), record.number("confidence", default=1.0))
        for record, (label, start) in zip(records, onsets, strict=True)
    )


def _in_milliseconds(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"{name}_ms" for name in names)


def _has(record: Record, names: tuple[str, ...]) -> bool:
    return record.has(*names, *_in_milliseconds(names))


def _seconds(record: Record, names: tuple[str, ...]) -> float:
    if record.has(*names) or not _has(record, names):
        return record.number(*names)
    return record.number(*_in_milliseconds(names)) / 1000


def _end(record: Record, start: float) -> float:
    return _seconds(record, _END) if _has(record, _END) else start + _seconds(record, _DURATION)
