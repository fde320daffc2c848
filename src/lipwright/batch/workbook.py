"""The cells of an Excel workbook, as text."""

import io
import re
import warnings
import zipfile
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


def read_tabs(path: Path, *, limit: int, max_rows: int) -> list[tuple[str, list[tuple[int, list[str]]]]]:
    """Each visible tab's name for messages, and its rows that are not blank, with their numbers."""
    content = io.BytesIO(read_bytes(path, limit=limit))
    try:
        with zipfile.ZipFile(content) as archive, warnings.catch_warnings(action="ignore"):  # of features not kept
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise LipwrightError(
                    f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES // MEGABYTE} MB. Save it as CSV."
                )
            book = openpyxl.load_workbook(content, read_only=True, data_only=True, keep_links=False)
            tabs = [tab for tab in book.worksheets if tab.sheet_state == "visible"]
            return [(f"{path}, tab {tab.title}", _rows(tab, archive, max_rows)) for tab in tabs]
    except LipwrightError:
        raise
    except Exception as error:  # a damaged workbook raises nearly any kind
        raise LipwrightError(
            f"{path} is damaged, locked by a password or not a workbook. Save it again as XLSX or CSV."
        ) from error


def _rows(tab: Any, archive: zipfile.ZipFile, max_rows: int) -> list[tuple[int, list[str]]]:
    rows: dict[int, list[str]] = {}
    tab.reset_dimensions()  # some programs state them wrongly
    for number, cells in enumerate(tab.iter_rows(), 1):
        if number > _LAST_ROW or len(rows) > max_rows:
            break
        if any(texts := [_text(cell) for cell in cells[:MAX_COLUMNS]]):
            rows[number] = texts
    # Padded, since a remark to the right of the headings is no sign of a stray separator here.
    width = max(map(len, rows.values()), default=0)
    for texts in rows.values():
        texts += [""] * (width - len(texts))
    # A speaker's name is often merged down over their lines. The streaming reader does not tell of that.
    filled = 0
    for merged in _MERGED.findall(archive.read(tab._worksheet_path)):
        column, top, _, bottom = range_boundaries(merged.decode())
        if top in rows and column <= width:
            for number in range(top + 1, min(bottom, next(reversed(rows))) + 1):
                if (filled := filled + 1) > 10 * _LAST_ROW:
                    raise ValueError("the merged cells overlap")
                if number in rows:
                    rows[number][column - 1] = rows[top][column - 1]
    return list(rows.items())


def _text(cell: Any) -> str:
    if cell.value is None:
        return ""
    if cell.data_type != "n":
        return str(cell.value)
    if abs(cell.value) >= _EXACT_BELOW:
        return f"{cell.value:E}"  # as Excel shows it, which the table refuses
    # An id that shows as 007 is stored as 7, with the format 000.
    return f"{cell.value:.15g}".zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
