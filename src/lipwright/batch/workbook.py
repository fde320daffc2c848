"""The cells of an Excel workbook, as text."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import openpyxl

from lipwright.batch.table import MAX_ROWS, ROUNDED, Rows
from lipwright.errors import LipwrightError
from lipwright.files import MEGABYTE, read_bytes

MAX_UNPACKED_BYTES = 300 * MEGABYTE
MAX_COLUMNS = 256
_LAST_ROW = 2**20  # of any spreadsheet
_EXACT_BELOW = 1e15  # a spreadsheet keeps 15 digits of a number


def read_tabs(path: Path, *, limit: int) -> Iterator[tuple[str, Rows]]:
    """Each visible tab's name for messages, and its rows."""
    content = io.BytesIO(read_bytes(path, limit=limit))
    with _parsing(path):
        if sum(member.file_size for member in zipfile.ZipFile(content).infolist()) > MAX_UNPACKED_BYTES:
            raise LipwrightError(
                f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES // MEGABYTE} MB. Save its lines as CSV."
            )
        tabs = openpyxl.load_workbook(content, read_only=True, data_only=True, keep_links=False).worksheets
    return ((f"{path}, tab {tab.title}", _rows(path, tab)) for tab in tabs if tab.sheet_state == "visible")


@contextmanager
def _parsing(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of features that would be lost on saving
            yield
    except LipwrightError:
        raise
    except Exception as error:  # a damaged workbook raises nearly any kind
        raise LipwrightError(
            f"{path} is damaged, locked by a password or not a workbook. Save it again as XLSX or CSV."
        ) from error


def _rows(path: Path, tab: Any) -> Rows:
    rows = []
    with _parsing(path):
        tab.reset_dimensions()  # some programs state them wrongly
        for number, cells in enumerate(tab.iter_rows(), 1):
            texts = [_text(cell) for cell in cells[:MAX_COLUMNS]]
            if any(texts):
                rows.append((number, texts))
            if number > _LAST_ROW or len(rows) > MAX_ROWS:
                break
    # Padded, since a remark to the right of the headings is no sign of a stray separator here.
    width = max((len(texts) for _, texts in rows), default=0)
    return ((number, texts + [""] * (width - len(texts))) for number, texts in rows)


def _text(cell: Any) -> str:
    if cell.value is None:
        return ""
    if cell.data_type != "n":
        return str(cell.value)
    if abs(cell.value) >= _EXACT_BELOW:
        return ROUNDED
    # An id that shows as 007 is stored as 7, with the format 000.
    return f"{cell.value:.15g}".zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
