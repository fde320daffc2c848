"""Tables as people save them from a spreadsheet: CSV, TSV or a workbook."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from lipwright.media import audio
from lipwright.media.files import MEGABYTE, read_text
from lipwright.model.errors import LipwrightError

MAX_BYTES = 100 * MEGABYTE
MAX_ROWS = 200_000
HEADER_ROWS = 50  # the header is among the first rows that are not blank
WORKBOOKS = (".xlsx", ".xlsm")
SEPARATORS = ",;\t|"

_HEADER_CHARACTERS = 1_000_000
# A stray quotation mark takes in the rows up to the next one. They are told from speech by a recording's name.
_NEXT_ROW = re.compile(rf"({'|'.join(map(re.escape, audio.SUFFIXES))})([{SEPARATORS}]|$)", re.IGNORECASE | re.MULTILINE)
# Cells whose value a spreadsheet has lost.
_SPOILED = re.compile(r"(?P<rounded>\d([.,]\d+)?E\+\d\d)|(?P<formula>#(NAME\?|REF!|VALUE!|N/A))")
_CAUSES = {
    "rounded": "is a long number that a spreadsheet has rounded. Format the column as text, and enter it again",
    "formula": "holds a formula's error. Mend it; text that starts with = or - needs an apostrophe before it",
}

Columns = Mapping[str, Sequence[str]]
Rows = Iterator[tuple[int, list[str]]]  # each with its number


class Row(NamedTuple):
    place: str  # for messages: "lines.csv, row 7"
    cells: dict[str, str]


class _Header(NamedTuple):
    number: int
    cells: list[str]
    positions: dict[str, int]  # of the columns that are read


class NoHeader(LipwrightError):
    """The file is not a table with the columns that were asked for."""


def read_table(path: Path, columns: Columns, required: Sequence[str]) -> list[Row]:
    """The rows under the header that has the `required` columns, from every tab of a workbook that has one.

    `columns` gives the other spellings of each column. Case, spaces and punctuation in a header do not matter.
    """
    tables: list[tuple[str, Rows, _Header]] = []
    if path.suffix.lower() in WORKBOOKS:
        from lipwright.batch.workbook import read_tabs  # slow to import

        for place, rows in read_tabs(path, limit=MAX_BYTES, max_rows=MAX_ROWS):
            if header := _header(iter(rows), columns, required):
                tables.append((place, iter(rows), header))
    else:
        text = read_text(path, limit=MAX_BYTES)
        headers = {mark: _header(_split(path, text, mark, strict=False), columns, required) for mark in SEPARATORS}
        if found := [(mark, header) for mark, header in headers.items() if header]:
            mark, header = max(found, key=lambda pair: len(pair[1].positions))
            tables.append((str(path), _split(path, text, mark, strict=True, skip=header.number), header))
    if not tables:
        raise NoHeader(
            f"{path} has no header row that names {' and '.join(required)}. "
            f"Add one above the lines; the columns that are read are {', '.join(columns)}."
        )
    return [row for place, rows, header in tables for row in _records(place, rows, header, columns)]


def _split(path: Path, text: str, separator: str, *, strict: bool, skip: int = 0) -> Rows:
    """The rows after the first `skip`, which may be titles with any punctuation."""
    number = skip
    source = io.StringIO(text if strict else text[:_HEADER_CHARACTERS])
    for _ in islice(csv.reader(source, delimiter=separator, skipinitialspace=True), skip):
        pass
    try:
        for cells in csv.reader(source, delimiter=separator, strict=strict, skipinitialspace=True):
            if strict and any("\n" in cell and _NEXT_ROW.search(cell.partition("\n")[2]) for cell in cells):
                raise csv.Error("it takes in the next row")
            yield (number := number + 1), cells
    except csv.Error as error:
        if strict:
            raise LipwrightError(
                f"{path}, row {number + 1}: a quotation mark is not closed at the end of its cell ({error}). "
                "Save the sheet from a spreadsheet, or quote the whole cell and double the marks inside it."
            ) from error


def _clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip()


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading).casefold()


def _header(rows: Rows, columns: Columns, required: Sequence[str]) -> _Header | None:
    """The first of the rows that name the most columns: a title may name one too."""
    # Of two spellings the earlier one counts, so that "Text" beside "Line" is no puzzle.
    spellings = [(name, _plain(spelling)) for name, others in columns.items() for spelling in reversed((name, *others))]
    headers = []
    for number, cells in islice((row for row in rows if any(row[1])), HEADER_ROWS):
        headings = [_plain(cell) for cell in cells]
        positions = {name: headings.index(spelling) for name, spelling in spellings if spelling in headings}
        # A row of times whose word is "sound" is no header.
        if positions.keys() >= set(required) and (len(positions) > 1 or not any(map(str.isdigit, headings))):
            headers.append(_Header(number, cells, positions))
    return max(headers, key=lambda header: len(header.positions), default=None)


def _records(place: str, rows: Rows, header: _Header, columns: Columns) -> Iterator[Row]:
    headings = list(map(_plain, header.cells))
    for name, position in header.positions.items():
        if headings.count(headings[position]) > 1:
            raise LipwrightError(f"{place}, row {header.number}: two columns are headed {name}. Rename one of them.")
    for number, cells in rows:
        if number > MAX_ROWS:
            raise LipwrightError(f"{place} has more than {MAX_ROWS:,} rows, which is the limit. Split it.")
        if number <= header.number or cells == header.cells:
            continue
        if any(cell.strip() for cell in cells[len(headings) :]):
            raise LipwrightError(
                f"{place}, row {number} has more cells than the header. "
                "Put quotation marks around text that holds the separator, or give every column a heading."
            )
        values = {name: _clean(cells[at]) for name, at in header.positions.items() if at < len(cells)}
        for name, value in values.items():
            if spoiled := _SPOILED.fullmatch(value):
                raise LipwrightError(f"{place}, row {number}: the {name} cell {_CAUSES[str(spoiled.lastgroup)]}.")
        if any(values.values()):
            yield Row(f"{place}, row {number}", dict.fromkeys(columns, "") | values)
