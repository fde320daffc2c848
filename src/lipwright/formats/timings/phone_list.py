"""Lists of {phoneme, start_time, duration}: as JSON, or as a table under those headings."""

import csv
import re

from lipwright.formats.marks import LAST_PHONE, Mark, timeline_of, until_next
from lipwright.formats.records import Record, entries, has_key
from lipwright.formats.rows import HEAD, lines
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Timeline

_LABEL = ("phoneme", "phone", "viseme")
_START, _END, _DURATION = ("start_time", "start", "time"), ("end_time", "end"), ("duration",)
_HEADER = re.compile(
    r"^(?=.*\b(?:phoneme|phone)\b)(?=.*\bstart)[^\w\n]*+\w[\w ]*+\W*?([,;\t|]).*", re.IGNORECASE | re.MULTILINE
)


def recognise(text: str) -> bool:
    return has_key(text, *_LABEL) or bool(_header(text))


def read(text: str) -> Timeline:
    header = _header(text)
    records = _table(text[header.start() :], header[1]) if header else entries(text, *_LABEL)
    onsets = [(record.string(*_LABEL), _seconds(record, _START)) for record in records]
    if not any(_has(record, _END + _DURATION) for record in records):
        return timeline_of(until_next(onsets, last=LAST_PHONE))
    return timeline_of(
        Mark(label, start, _end(record, start), record.number("confidence", default=1.0))
        for record, (label, start) in zip(records, onsets, strict=True)
    )


def _header(text: str) -> re.Match[str] | None:
    return None if has_key(text[:HEAD], r"\w+") else _HEADER.search(text[:HEAD])


def _table(text: str, separator: str) -> list[Record]:
    try:
        names, *table = csv.reader((line for _, line in lines(text)), delimiter=separator, skipinitialspace=True)
    except (csv.Error, ValueError) as error:
        raise LipwrightError(f"its table cannot be read ({error}). Save it again as CSV.") from error
    # A header may carry a unit, as in "start (ms)".
    names = [re.sub(r"\(s\w*\)|\W", "", name) for name in names]
    return [Record.of(zip(names, (cell.replace(",", ".") for cell in row), strict=False)) for row in table]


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
