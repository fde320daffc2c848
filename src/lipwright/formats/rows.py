"""Rows of start, end and label, however a tool, a person or a spreadsheet parted them."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from lipwright.formats.alphabets import ALPHABETS, Alphabet, translate, unspoken
from lipwright.formats.marks import Mark, timeline_of
from lipwright.formats.records import Record, has_key
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Timeline


def _layout(decimal_marks: str, separator: str) -> re.Pattern[str]:
    number = rf'"?(-?(?:\d++(?:[{decimal_marks}]\d*+)?|\.\d++)(?:[eE][-+]?\d++)?)"?'
    return re.compile(f"{number}{separator}{number}(?:{separator}(.*))?")


# A comma is a decimal mark, unless commas part the cells.
_SPACED, _COMMAS = _layout(".,", r"(?:\s*+[;|]\s*+|\s++)"), _layout(".", r"\s*+,\s*+")
# Too like a row to pass as a heading: it starts with a time, or has one in its second cell.
_SPOILT_ROW = re.compile(
    r"^\d*+[.,]?\d++\w?[\s,;]++(?:[\d.]|\w{1,3}\b(?! \w))|^(?:[^\t;,]*+[\t;,]|\S++ )\d++[.,]\d++[\s,;]"
)
# A spreadsheet's "#REF!" and "#N/A" are none. Audacity starts a row of frequencies with a backslash.
_COMMENT = re.compile(r"\s*+(?:#(?!N/A|[A-Z/0]++[!?])|\\)")
_SENTENCE = re.compile(r"\S++(?: ++[^\W\d]\S*+){2}")
_LONGEST_SPIKE = 0.15  # seconds
HEAD = 4000  # characters within which a file's rows begin


def first_rows(text: str) -> list[Mark]:
    """Enough of the rows to know the file by."""
    return [row for _, line in lines(text[:HEAD]) if (row := _row(line))]


def has_rows(text: str) -> bool:
    return bool(first_rows(text))


def rows(text: str, *, seconds: float = 1.0) -> list[Mark]:
    """The rows, whose times count units of `seconds`. Each label is the rest of its row. Above them is a heading."""
    marks: list[Mark] = []
    for number, line in lines(text):
        if row := _row(line):
            marks.append(Mark(row.label, row.start * seconds, row.end * seconds))
        elif marks or _SPOILT_ROW.search(line[:HEAD]):
            raise LipwrightError(
                f"line {number} ({line[:40]!r}) is not a start, an end and a label. Mend or delete it."
            )
    return marks


def has_header(text: str, *columns: Sequence[str]) -> bool:
    """Whether the text is a table whose header has each of these columns, under one of its names."""
    return bool(_header(text, columns))


def headed_rows(text: str, *columns: Sequence[str]) -> list[Record]:
    """The rows under that header, with their cells by heading."""
    if not (header := _header(text, columns)):
        return []
    top, separator, names = header
    records = []
    for number, line in lines(text, indented=True):
        # Each line stands alone, since Whisper's TSV does not close the quotation marks of speech.
        cells = _cells(line, separator) if number > top else names
        if _headings(cells) != names and name_key(cells[0]).rstrip(":") not in ("total", "sum"):
            if any(cell.strip() for cell in cells[len(names) :]) and names[-1] == "text":
                cells[len(names) - 1 :] = [separator.join(cells[len(names) - 1 :])]
            records.append(Record.of(zip(names, cells, strict=False)))
    return records


def name_key(name: str) -> str:
    """The same for each way in which people type one name down a column: "Bo", "BO", "Bo." or in wide letters."""
    return unicodedata.normalize("NFKC", name).casefold().strip().rstrip(".")


def check_labelled(labels: Iterable[str]) -> None:
    if not any(label.strip() for label in labels):
        raise LipwrightError("its rows have times but no labels. Give each a phone or a word.")


def _header(text: str, columns: Sequence[Sequence[str]]) -> tuple[int, str, list[str]] | None:
    """Its line's number, its separator and its headings."""
    if has_key(text[:HEAD], r"\w+"):  # JSON
        return None
    for number, line in lines(text[:HEAD], indented=True):
        for separator in (mark for mark in "\t;,|" if mark in line):
            names = _headings(_cells(line, separator))
            if all(any(name in names for name in column) for column in columns):
                return number, separator, names
        if _row(line.strip()):
            break
    return None


def _cells(line: str, separator: str) -> list[str]:
    try:
        # A space before a cell is kept where it can be, since whisper.cpp starts each word with one.
        return next(csv.reader([line], delimiter=separator, skipinitialspace=f'{separator} "' in line))
    except csv.Error as error:
        raise LipwrightError(f"its table cannot be read ({error}). Save it again as CSV.") from error


def _headings(cells: Sequence[str]) -> list[str]:
    """Without spaces or punctuation. A heading may carry its unit: "start (s)" is "start", and "start (ms)" is not."""
    return [re.sub(r"\(s\w*\)|[\W_]", "", cell.lower()) for cell in cells]


def timeline_of_rows(marks: Sequence[Mark], alphabets: Sequence[Alphabet] = ALPHABETS) -> Timeline:
    """Files of phones and of words are laid out alike, so these are words if most labels are in no alphabet."""
    check_labelled(mark.label for mark in marks)
    marks = _as_spans(marks)
    phones = first_cells(marks)
    # A sentence may start with "I" or "a". A phone may be followed by its word, but hardly by two.
    labels = (
        row.label if _SENTENCE.match(row.label) else phone.label for row, phone in zip(marks, phones, strict=True)
    )
    spoken = [label for label in labels if not unspoken(label)]
    known = translate(spoken, alphabets)
    votes = [(1, len(label)) if known[label] else (-1, -len(label)) for label in spoken]
    # In a tie the longer labels win: "my" is a Japanese phone, but "my boy" is words.
    if (sum(vote for vote, _ in votes), sum(length for _, length in votes)) >= (0, 0):
        return timeline_of(phones, alphabets=alphabets)
    cells = (re.sub(r'^"([^"]*)",*$', r"\1", mark.label.partition("\t")[0].rstrip(";|")) for mark in marks)
    return timeline_of(words=[mark._replace(label=cell) for mark, cell in zip(marks, cells, strict=True)])


def first_cells(marks: Sequence[Mark]) -> list[Mark]:
    """Without what tools put after a one-word label: a score, a viseme, a comment."""
    return [mark._replace(label=re.split(r'[\s;|,"]', mark.label.removeprefix('"'))[0]) for mark in marks]


def lines(text: str, *, indented: bool = False) -> Iterator[tuple[int, str]]:
    """The lines that say something, by number: not blank rows, comments, or the dot that ends an HTK list."""
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip(' \t\xa0,;|".') and not _COMMENT.match(line):
            yield number, line.rstrip() if indented else line.strip()


def _row(line: str) -> Mark | None:
    line = line.lstrip(",;|")
    match = _COMMAS.fullmatch(line) if re.match(r'[^\s;|]*,\s*"?[^\d\s]|[^\s;|,]*\.\d*"?,', line) else None
    if match := match or _SPACED.fullmatch(line) or _COMMAS.fullmatch(line):
        return Mark(match[3] or "", *(float(cell.replace(",", ".")) for cell in match.group(1, 2)))
    return None


def _as_spans(marks: Sequence[Mark]) -> Sequence[Mark]:
    """Two layouts have other things in their second column, and give themselves away."""
    if len(marks) > 2 and all(a.end == b.end >= 1 and a.start < b.start for a, b in pairwise(marks)):
        # Festival's: the phone's end, then a colour.
        return [Mark(b.label, a.start, b.start) for a, b in pairwise([Mark("", 0.0, 0.0), *marks])]
    backwards = sum(0 <= mark.end < mark.start for mark in marks)
    if (
        len(marks) > 1
        and 2 * backwards >= len(marks)
        and all(a.start + a.end / 2 <= b.start for a, b in pairwise(marks))
    ):
        # Allosaurus's: a duration, which is that of one of its frames however long the phone.
        limits = [mark.start for mark in marks[1:]] + [math.inf]
        return [
            mark._replace(end=min(mark.start + max(mark.end, _LONGEST_SPIKE), limit))
            for mark, limit in zip(marks, limits, strict=True)
        ]
    return marks
