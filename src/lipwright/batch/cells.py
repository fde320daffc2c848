"""The cells of a line sheet that hold numbers or a manner, as people type them."""

import re
import unicodedata
from collections.abc import Mapping

from lipwright.batch.line import Cut
from lipwright.model.emotions import words_in
from lipwright.model.errors import LipwrightError

_NUMBER = r"\d{1,9}(?:[.,]\d*)?|[.,]\d+"
_TIME = re.compile(
    rf"(?:(?:(?P<hours>\d{{1,3}}):)?(?P<minutes>\d{{1,4}}):)?(?P<seconds>{_NUMBER}) ?(?P<unit>ms|s|sec)?"
)
_STRENGTH = re.compile(rf"x?(?P<number>{_NUMBER}) ?(?P<unit>%|x)?")


def cut_of(start: str, end: str) -> Cut | None:
    """An empty cell is that end of the recording."""
    if not (start or end):
        return None
    first, last = _seconds("start", start) if start else 0.0, _seconds("end", end) if end else None
    if last is not None and last <= first:
        raise LipwrightError(f"its end, {end}, is not after its start, {start or 0}. Give the time at which it ends.")
    return first, last


def strengths_of(cells: Mapping[str, str]) -> tuple[tuple[str, float], ...]:
    """The style checks their range."""
    strengths = []
    for name, cell in cells.items():
        if found := _STRENGTH.fullmatch(_plain(cell)):
            strengths.append((name, _number(found["number"]) / (100 if found["unit"] == "%" else 1)))
        elif cell:
            raise LipwrightError(f"its {name} is {cell!r:.40}. Give a number from 0 to 2, or leave the cell empty.")
    return tuple(strengths)


def expression_of(emotion: str) -> str:
    """The cell if it says nothing but a manner, as "a little nervous" does and "not angry, just tired" does not."""
    return emotion if ":" not in emotion and words_in(emotion, wholly=True) else ""


def _seconds(name: str, cell: str) -> float:
    if not (found := _TIME.fullmatch(_plain(cell))):
        raise LipwrightError(
            f"its {name} is {cell!r:.40}. Give seconds, as in 62.5 or 1:02.5. A timecode's frames are not read."
        )
    seconds = _number(found["seconds"]) / (1000 if found["unit"] == "ms" else 1)
    return round(3600 * int(found["hours"] or 0) + 60 * int(found["minutes"] or 0) + seconds, 6)


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).lower().strip()


def _number(text: str) -> float:
    return float(text.replace(",", "."))
