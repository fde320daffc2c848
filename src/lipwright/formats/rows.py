"""Rows of start, end and label, however a tool, a person or a spreadsheet parted them."""

import re
from collections.abc import Iterator

from lipwright.errors import LipwrightError
from lipwright.formats.marks import Mark


def _row(decimal_marks: str, separator: str) -> re.Pattern[str]:
    number = rf'"?(-?(?:\d++(?:[{decimal_marks}]\d*+)?|\.\d++)(?:[eE][-+]?\d++)?)"?'
    return re.compile(rf'{number}{separator}{number}(?:{separator}"?((?:(?!{separator})[^"])*+).*)?')


# A comma is a decimal mark, unless commas part the cells.
_LAYOUTS = (_row(".,", r"(?:[ \t]*+[;|][ \t]*+|\s++)"), _row(".", r" *+, *+"))
_HEADING_LINES = 20


def is_row(line: str) -> bool:
    return any(layout.fullmatch(line) for layout in _LAYOUTS)


def has_rows(text: str) -> bool:
    return any(is_row(line) for _, line in _lines(text[: 200 * _HEADING_LINES]))


def rows(text: str) -> list[Mark]:
    """The rows, in the file's own unit of time. Whatever stands above the first is a heading."""
    marks: list[Mark] = []
    for number, line in _lines(text):
        if match := _LAYOUTS[0].fullmatch(line) or _LAYOUTS[1].fullmatch(line):
            marks.append(Mark(match[3] or "", *(float(cell.replace(",", ".")) for cell in match.group(1, 2))))
        elif marks or re.match(r"[\d.]+[\s,;]+[\d.]", line):
            raise LipwrightError(
                f"line {number} ({line[:40]!r}) is not a start, an end and a label. Mend or delete it."
            )
    return marks


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that say something, by number: not blank rows, comments, or the dot that ends an HTK list."""
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip(' \t\xa0,;|".') and not line.lstrip().startswith("#"):
            yield number, line.strip().lstrip(",;|")
