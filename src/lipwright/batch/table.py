"""Tables as people save them from a spreadsheet: CSV, TSV or a workbook."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from lipwright.media import audio
from lipwright.media.files import MEGABYTE, read_bytes, read_text
from lipwright.model.errors import LipwrightError

MAX_BYTES = 100 * MEGABYTE
MAX_ROWS = 200_000
HEADER_ROWS = 50  # the header is among the first rows that are not blank
WORKBOOKS = (".xlsx", ".xlsm")
SEPARATORS = ",;\t|"
UNCALCULATED = "#UNCALCULATED"  # stands for a formula that was saved without its value

_HEADER_CHARACTERS = 1_000_000
# A stray quotation mark takes in the rows up to the next one. They are told from speech by a recording's name.
_NEXT_ROW = re.compile(rf"({'|'.join(map(re.escape, audio.SUFFIXES))})([{SEPARATORS}]|$)", re.IGNORECASE | re.MULTILINE)
_RIVAL = 0.5  # an encoding that is this likely, beside the likeliest, could be the right one; tuned
_RARE = ("Windows-1257",)  # Baltic is close behind for most Western text, and would put every "ë" in doubt
_GARBLED = re.compile(r"[^\x00-\x7f\w’–]|[ªº¹²³ƒ]|^[À-ÿ]+$")  # what other scripts turn into when read as Western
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


class Table(NamedTuple):
    """A text file, or one tab of a workbook."""

    place: str
    columns: frozenset[str]  # those that it has; none for a tab without a header, such as a page of instructions
    rows: list[Row]


class _Header(NamedTuple):
    number: int
    cells: list[str]
    positions: dict[str, int]  # of the columns that are read


class NoHeader(LipwrightError):
    """The file is not a table with the columns that were asked for."""


def read_table(path: Path, columns: Columns, required: Sequence[str]) -> list[Row]:
    """The rows of every table in the file that has the `required` columns."""
    rows = [row for table in read_tables(path, columns, [required]) for row in table.rows]
    for place, cells in rows:
        try:
            check_calculated(cells)
        except LipwrightError as error:
            raise LipwrightError(f"{place}: {error}") from None
    return rows


def read_tables(
    path: Path, columns: Columns, required: Sequence[Sequence[str]], *, names: Sequence[str] = ()
) -> list[Table]:
    """The rows under each header that has all the columns of one of the sets in `required`.

    `columns` gives the other spellings of each column. Case, spaces and punctuation in a header do not matter.
    The columns in `names` become names of files, so their letters must not rest on a guess of the encoding.
    """
    layout = _Headings(columns, required)
    tables: list[Table] = []
    if path.suffix.lower() in WORKBOOKS:
        from lipwright.batch.workbook import read_tabs  # slow to import

        tabs = read_tabs(path, limit=MAX_BYTES, max_rows=MAX_ROWS, uncalculated=UNCALCULATED)
        headers = [layout.first_header(rows) for _, rows in tabs]
        for (place, rows), header in zip(tabs, headers, strict=True):
            if header:
                tables.append(layout.table(place, rows, header))
            elif any(headers) and rows:
                layout.check_no_lines(place, rows)
                tables.append(Table(place, frozenset(), []))
    else:
        text = read_text(path, limit=MAX_BYTES)
        guesses = [(mark, layout.first_header(_split(path, text, mark))) for mark in SEPARATORS]
        if found := [(mark, header) for mark, header in guesses if header]:
            mark, header = max(found, key=lambda pair: len(pair[1].positions))
            tables.append(layout.table(str(path), _split(path, text, mark, strict_after=header.number), header))
            _check_encoding(path, tables[0].rows, names)
    if not tables:
        raise NoHeader(
            f"{path} has no header row that names {' and '.join(required[0])}. "
            f"Add one above the lines; the columns that are read are {', '.join(columns)}."
        )
    return tables


def check_calculated(cells: Mapping[str, str]) -> None:
    for name, value in cells.items():
        if value == UNCALCULATED:
            raise LipwrightError(
                f"the {name} cell holds a formula that was never calculated. Open and save the file in a spreadsheet."
            )


class _Headings:
    """Tells a header from the rows around it."""

    def __init__(self, columns: Columns, required: Sequence[Sequence[str]]) -> None:
        self._columns, self._required = columns, [set(names) for names in required]
        # Of two spellings the earlier one counts, so that "Text" beside "Line" is no puzzle.
        self._spellings = [(name, _plain(one)) for name, others in columns.items() for one in reversed((name, *others))]
        self._known = {spelling for _, spelling in self._spellings}

    def header(self, number: int, cells: list[str]) -> _Header | None:
        headings = [_plain(cell) for cell in cells]
        if self._known.isdisjoint(headings):
            return None
        positions = {name: headings.index(spelling) for name, spelling in self._spellings if spelling in headings}
        # A row of times whose word is "sound" is no header.
        is_data = (len(positions) == 1 and any(map(str.isdigit, headings))) or _is_line(cells)
        is_enough = any(positions.keys() >= names for names in self._required)
        return _Header(number, cells, positions) if is_enough and not is_data else None

    def first_header(self, rows: Iterable[tuple[int, list[str]]]) -> _Header | None:
        """Of the headers above the first line, the first that names the most columns: a title may name one too."""
        headers: list[_Header] = []
        for number, cells in islice((row for row in rows if any(row[1])), HEADER_ROWS):
            if header := self.header(number, cells):
                headers.append(header)
            elif headers and (_is_line(cells) or len(headers[-1].positions) > 1):
                break
        return max(headers, key=lambda header: len(header.positions), default=None)

    def check_no_lines(self, place: str, rows: Iterable[tuple[int, list[str]]]) -> None:
        """Rows that no header describes are titles or remarks, unless they name recordings."""
        for number, cells in rows:
            if _is_line(cells):
                raise LipwrightError(
                    f"{place}, row {number} names a recording, but no row above it is a header that names "
                    f"{' and '.join(sorted(self._required[0]))}. Add or mend the header, or remove the row."
                )

    def table(self, place: str, rows: Iterable[tuple[int, list[str]]], header: _Header) -> Table:
        """Where tables were pasted under one another, each has its own header, and may have other columns."""
        records, columns = [], set(header.positions)
        _check_header(place, header)
        for number, cells in rows:
            if number > MAX_ROWS:
                raise LipwrightError(f"{place} has more than {MAX_ROWS:,} rows, which is the limit. Split it.")
            if number < header.number:
                self.check_no_lines(place, [(number, cells)])
            elif number == header.number or cells == header.cells:
                continue
            elif (later := self.header(number, cells)) and len(later.positions) > 1:
                _check_header(place, header := later)
                columns.update(header.positions)
            elif any((values := _values(f"{place}, row {number}", cells, header)).values()):
                records.append(Row(f"{place}, row {number}", dict.fromkeys(self._columns, "") | values))
        return Table(place, frozenset(columns), records)


def _split(path: Path, text: str, separator: str, *, strict_after: int | None = None) -> Rows:
    """The rows. The first `strict_after` may be titles with any punctuation. For None, the first rows as they come."""
    number = 0
    source = io.StringIO(text[:_HEADER_CHARACTERS] if strict_after is None else text)
    try:
        for cells in islice(csv.reader(source, delimiter=separator, skipinitialspace=True), strict_after):
            yield (number := number + 1), cells
        for cells in csv.reader(source, delimiter=separator, strict=True, skipinitialspace=True):
            if any("\n" in cell and _NEXT_ROW.search(cell.partition("\n")[2]) for cell in cells):
                raise csv.Error("it takes in the next row")
            yield (number := number + 1), cells
    except csv.Error as error:
        if strict_after is not None:
            raise LipwrightError(
                f"{path}, row {number + 1}: a quotation mark is not closed at the end of its cell ({error}). "
                "Save the sheet from a spreadsheet, or quote the whole cell and double the marks inside it."
            ) from error


def _clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip()


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading).casefold()


def _is_line(cells: Sequence[str]) -> bool:
    """Whether the row names a recording. A title such as "Lines of intro.wav" is one cell with spaces in it."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    names = [cell for cell in filled if "." + cell.rpartition(".")[2].lower() in audio.SUFFIXES and "." in cell[1:]]
    return bool(names) and (len(filled) > 1 or " " not in names[0])


def _check_header(place: str, header: _Header) -> None:
    headings = list(map(_plain, header.cells))
    for name, position in header.positions.items():
        if headings.count(headings[position]) > 1:
            raise LipwrightError(f"{place}, row {header.number}: two columns are headed {name}. Rename one of them.")


def _values(place: str, cells: list[str], header: _Header) -> dict[str, str]:
    if any(cell.strip() for cell in cells[len(header.cells) :]):
        raise LipwrightError(
            f"{place} has more cells than the header. "
            "Put quotation marks around text that holds the separator, or give every column a heading."
        )
    values = {name: _clean(cells[at]) for name, at in header.positions.items() if at < len(cells)}
    for name, value in values.items():
        if spoiled := _SPOILED.fullmatch(value):
            raise LipwrightError(f"{place}: the {name} cell {_CAUSES[str(spoiled.lastgroup)]}.")
    return values


def _check_encoding(path: Path, rows: Sequence[Row], names: Sequence[str]) -> None:
    """Excel's plain CSV does not say its encoding, and a few accented letters do not show it."""
    spelled = {cells[name]: place for place, cells in reversed(rows) for name in names if not cells[name].isascii()}
    if not spelled:
        return
    import chardet

    raw, era = read_bytes(path, limit=MAX_BYTES), chardet.EncodingEra.MODERN_WEB
    best, *others = chardet.detect_all(
        raw, ignore_threshold=True, max_bytes=MAX_BYTES, encoding_era=era, prefer_superset=True
    )
    likely = (other["encoding"] for other in others if other["confidence"] > _RIVAL * best["confidence"])
    rivals = [encoding for encoding in likely if encoding and encoding not in _RARE]
    guess = best["encoding"] or "utf-8"
    for name, place in spelled.items():
        readings = {_clean(name.encode(guess, "replace").decode(rival, "replace")) for rival in rivals}
        if readings - {name} or (guess.lower().startswith("windows") and _GARBLED.search(name)):
            raise LipwrightError(
                f"{place}: the file does not say its encoding, so {name!r} may be misread. "
                'Save the sheet as "CSV UTF-8" or as XLSX.'
            )
