"""The cells of an Excel workbook, as text."""

import io
import re
import warnings
import zipfile
from collections.abc import Collection
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries

from lipwright.media.files import MEGABYTE, read_bytes
from lipwright.model.errors import LipwrightError

MAX_UNPACKED_BYTES = 200 * MEGABYTE
MAX_COLUMNS = 256  # those further right are not read
_LAST_ROW = 2**20  # of any spreadsheet
_EXACT_BELOW = 1e15  # a spreadsheet keeps 15 digits of a number
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
_NO_VALUE = re.compile(rb'(<c (?=[^<>]*?r="(\w++)")[^<>]*+>)<f\b[^<]*+(?:</f>)?(?:<v ?/>|<v></v>)?</c>')
# The parts of a number format: text in quotes or after a backslash, spacing and colours, digits, and anything else.
_FORMAT_PART = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|[_*].|\[[^\]]*\]|(?P<whole>(?i:general)|@)|(?P<plain>.)'
)


def read_tabs(
    path: Path, *, limit: int, max_rows: int, uncalculated: str
) -> list[tuple[str, list[tuple[int, list[str]]]]]:
    """Each visible tab's name for messages, and its rows that are not blank, with their numbers.

    A cell's text is what the spreadsheet shows. A formula that was saved without its value gives `uncalculated`.
    """
    content = io.BytesIO(read_bytes(path, limit=limit))
    try:
        with zipfile.ZipFile(content) as archive, warnings.catch_warnings(action="ignore"):  # of features not kept
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise LipwrightError(
                    f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES // MEGABYTE} MB. Save it as CSV."
                )
            book = openpyxl.load_workbook(content, read_only=True, data_only=True, keep_links=False)
            tabs = [tab for tab in book.worksheets if tab.sheet_state == "visible"]
            return [
                (f"{path}, tab {tab.title}", _rows(tab, archive.read(tab._worksheet_path), max_rows, uncalculated))
                for tab in tabs
            ]
    except LipwrightError:
        raise
    except Exception as error:  # a damaged workbook raises nearly any kind
        raise LipwrightError(
            f"{path} is damaged, locked by a password or not a workbook. Save it again as XLSX or CSV."
        ) from error


def _rows(tab: Any, xml: bytes, max_rows: int, uncalculated: str) -> list[tuple[int, list[str]]]:
    rows: dict[int, list[str]] = {}
    # Programs write formulas without working them out. One whose value is an empty text has the type "str".
    pending = {place.decode() for tag, place in _NO_VALUE.findall(xml) if b't="str"' not in tag}
    tab.reset_dimensions()  # some programs state them wrongly
    for number, cells in enumerate(tab.iter_rows(), 1):
        if number > _LAST_ROW or len(rows) > max_rows:
            break
        if any(texts := [_text(cell, pending, uncalculated) for cell in cells[:MAX_COLUMNS]]):
            rows[number] = texts
    # Padded, since a remark to the right of the headings is no sign of a stray separator here.
    width = max(map(len, rows.values()), default=0)
    for texts in rows.values():
        texts += [""] * (width - len(texts))
    # A speaker's name is often merged down over their lines. The streaming reader does not tell of that.
    filled = 0
    for merged in _MERGED.findall(xml):
        column, top, _, bottom = range_boundaries(merged.decode())
        if top in rows and column <= width:
            for number in range(top + 1, min(bottom, next(reversed(rows))) + 1):
                if (filled := filled + 1) > 10 * _LAST_ROW:
                    raise ValueError("the merged cells overlap")
                if number in rows:
                    rows[number][column - 1] = rows[top][column - 1]
    return list(rows.items())


def _text(cell: Any, pending: Collection[str], uncalculated: str) -> str:
    if cell.value is None:
        return uncalculated if pending and getattr(cell, "coordinate", "") in pending else ""
    if cell.data_type == "b":
        return str(cell.value).upper()
    if cell.data_type == "n" and abs(cell.value) >= _EXACT_BELOW:
        return f"{cell.value:E}"  # as Excel shows it, which the table refuses
    if cell.data_type == "n":
        return _shown(cell.value, cell.number_format)
    return _shown(cell.value, cell.number_format) if cell.data_type == "s" else str(cell.value)


def _shown(value: float | str, number_format: str) -> str:
    """An id that shows as 1.10 or VO_007 is stored as 1.1 or 7, with the format 0.00 or "VO_"000."""
    general = value if isinstance(value, str) else f"{value:.15g}"
    if number_format == "General":
        return general
    sections: list[list[tuple[str | None, str]]] = [[]]
    for part in _FORMAT_PART.finditer(number_format):
        if part["plain"] == ";":
            sections.append([])
        elif part.lastgroup:
            kind = "digit" if part["plain"] and part["plain"] in "0#?.,%" else part.lastgroup
            sections[-1].append((kind, part[part.lastgroup]))
    parts = sections[-1] if isinstance(value, str) else sections[0]
    if any(kind == "whole" for kind, _ in parts):
        return "".join(general if kind == "whole" else text for kind, text in parts)
    pattern = "".join(text for kind, text in parts if kind == "digit")
    is_other = any(kind == "plain" and text in "Ee/" for kind, text in parts)  # an exponent or a fraction
    if isinstance(value, str) or value < 0 or not pattern or is_other:
        return general
    left, _, right = pattern.replace("%", "").partition(".")
    scaled = Decimal(general) * 100 ** pattern.count("%")
    units, _, decimals = f"{scaled.quantize(Decimal(10) ** -min(len(right), 12), ROUND_HALF_UP):f}".partition(".")
    units = f"{int(units):,}" if "," in left else units.lstrip("0").zfill(left.count("0"))
    decimals = decimals.rstrip("0").ljust(right.count("0"), "0")
    # The digits fill their places from the point outwards, and the first place takes all that are left over.
    places = len(left.replace(",", ""))
    digits = (
        [*units[::-1][: places - 1].ljust(places - 1, "\0"), units[: -(places - 1) or None]][::-1] if places else []
    )
    fillings = iter([*digits, *decimals])
    shown = (
        next(fillings, "") if kind == "digit" and text in "0#?" else text
        for kind, text in parts
        if (kind, text) != ("digit", ",")
    )
    return "".join(shown).replace("\0", "")
