"""Tables as people save them from a spreadsheet: CSV, TSV or a workbook."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from lipwright.errors import LipwrightError
from lipwright.files import MEGABYTE, read_text

MAX_BYTES = 100 * MEGABYTE
MAX_ROWS = 500_000
HEADER_ROWS = 50  # the header is among the first rows that are not blank
WORKBOOKS = (".xlsx", ".xlsm")
SEPARATORS = ",;\t|"

# What stands for a cell whose value is lost, with the cause and the remedy.
ROUNDED = "\0rounded"
SPOILED = {
    ROUNDED: "is a number of over 15 digits, which a spreadsheet rounds. Format the column as text and enter it again",
    **dict.fromkeys(
        ("#NAME?", "#REF!", "#VALUE!", "#N/A"),
        "holds a formula's error. Mend it; text that starts with = or - needs an apostrophe before it",
    ),
}

Columns = Mapping[str, Sequence[str]]
Rows = Iterator[tuple[int, list[str]]]  # each with its number


class Row(NamedTuple):
    place: str  # for messages: "lines.csv, row 7"
    cells: dict[str, str]


class NoHeader(LipwrightError):
    """The file is not a table with the columns that were asked for."""


def read_table(path: Path, columns: Columns, required: Sequence[str]) -> list[Row]:
    """The rows under the first header that has the `required` columns, from every tab of a workbook that has one.

    `columns` gives the other spellings of each column. Case, spaces and punctuation in a header do not matter.
    """
    if path.suffix.lower() in WORKBOOKS:
        from lipwright.batch.workbook import read_tabs  # slow to import

        tabs = [_records(place, rows, columns, required) for place, rows in read_tabs(path, limit=MAX_BYTES)]
        if found := [tab for tab in tabs if tab is not None]:
            return [row for tab in found for row in tab]
    else:
        text = read_text(path, limit=MAX_BYTES)
        if splits := [
            (len(header[0]), separator)
            for separator in SEPARATORS
            if (header := _header(str(path), _split(path, text, separator, strict=False), columns, required))
        ]:
            return _records(str(path), _split(path, text, max(splits)[1], strict=True), columns, required) or []
    raise NoHeader(
        f"{path} has no header row that names {' and '.join(required)}. "
        f"Add one above the lines; the columns that are read are {', '.join(columns)}."
    )


def _split(path: Path, text: str, separator: str, *, strict: bool) -> Rows:
    number = 0
    try:
        for cells in csv.reader(io.StringIO(text), delimiter=separator, strict=strict, skipinitialspace=True):
            yield (number := number + 1), cells
    except csv.Error as error:
        if strict:
            raise LipwrightError(
                f"{path}, row {number + 1}: a quotation mark is not closed at the end of its cell ({error}). "
                "Save the sheet from a spreadsheet, or quote the whole cell and double the marks inside it."
            ) from error


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading).casefold()


def _header(
    place: str, rows: Rows, columns: Columns, required: Sequence[str]
) -> tuple[dict[str, int], list[str]] | None:
    """Each column's position and the header's cells. The rows are consumed up to the header."""
    for number, cells in islice((row for row in rows if any(row[1])), HEADER_ROWS):
        headings = [_plain(cell) for cell in cells]
        # Of two spellings the earlier one counts, so that "Text" beside "Dialogue" is no puzzle.
        found = {
            name: spelling
            for name, others in columns.items()
            for spelling in map(_plain, reversed((name, *others)))
            if spelling in headings
        }
        if found.keys() >= set(required):
            for name, spelling in found.items():
                if headings.count(spelling) > 1:
                    raise LipwrightError(f"{place}, row {number}: two columns are headed {name}. Rename one of them.")
            return {name: headings.index(spelling) for name, spelling in found.items()}, cells
    return None


def _records(place: str, rows: Rows, columns: Columns, required: Sequence[str]) -> list[Row] | None:
    if not (header := _header(place, rows, columns, required)):
        return None
    positions, headings = header
    records: list[Row] = []
    for number, cells in rows:
        if number > MAX_ROWS:
            raise LipwrightError(f"{place} has more than {MAX_ROWS:,} rows, which is the limit. Split it.")
        if any(cell.strip() for cell in cells[len(headings) :]):
            raise LipwrightError(
                f"{place}, row {number} has more cells than the header. "
                "Put quotation marks around text that holds the separator, or give every column a heading."
            )
        values = {name: cells[position].strip() for name, position in positions.items() if position < len(cells)}
        for name, value in values.items():
            if value in SPOILED:
                raise LipwrightError(f"{place}, row {number}: the {name} cell {SPOILED[value]}.")
        if any(values.values()) and cells != headings:
            records.append(Row(f"{place}, row {number}", dict.fromkeys(columns, "") | values))
    return records
