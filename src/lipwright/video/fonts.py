"""Text in any script, drawn with the fonts that are on the machine."""

import os
import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from PIL import ImageDraw, ImageFont, features

from lipwright.model.errors import LipwrightError

Font = ImageFont.FreeTypeFont

_FOLDERS = (
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.fonts", "~/.local/share/fonts"),
    *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts"),
    *("$WINDIR/Fonts", "$LOCALAPPDATA/Microsoft/Windows/Fonts"),
)
# Plain faces without serifs come first. macOS's LastResort has a box for every letter.
_PREFERRED = (r"^(notosans-regular|segoeui|helvetica|arial)$", r"sans.*-regular$", r"sans|gothic|yahei|msyh|malgun", "")
_STYLED = re.compile(r"bold|italic|oblique|mono|thin|light|black|condensed|lastresort")
_JOINED = re.compile("[\u0590-\u08ff\u0900-\u0dff\u0f00-\u109f\u1780-\u17ff]")  # wrong unless shaped or reordered
_UNASSIGNED = "\U0010fffd"


class Lettering:
    """Fonts that between them have every letter of a text. A symbol that none has, such as an emoji, is left out."""

    def __init__(self, text: str, height: int, chosen: Path | None) -> None:
        if _JOINED.search(text) and not features.check("raqm"):
            raise LipwrightError(
                "Captions in this script need the FriBiDi library, with which Pillow joins and orders the letters. "
                "Install it, or leave out --captions."
            )
        self._fonts: dict[str, Font] = {}
        wanted = {character for character in text if character.isprintable()}
        for font in _fonts(height, chosen):
            # Shaping would move the box that stands for a missing letter, or give a mark a circle to sit on.
            plain = (
                Font(font.path, height, layout_engine=ImageFont.Layout.BASIC) if isinstance(font.path, Path) else font
            )
            lacking = bytes(plain.getmask(_UNASSIGNED))
            has = (letter for letter in wanted if letter == " " or bytes(plain.getmask(letter)) != lacking)
            self._fonts |= dict.fromkeys(has, font)
            if not (wanted := wanted - self._fonts.keys()):
                break
        if letters := sorted(filter(str.isalnum, wanted)):
            raise LipwrightError(
                f"No font on this computer has the letters {''.join(letters[:10])} for the captions. "
                "Install one that does, or name its file with --font."
            )

    def width(self, line: str) -> float:
        return sum(font.getlength(run) for run, font in self._runs(line))

    def draw(self, pen: ImageDraw.ImageDraw, line: str, middle: float, baseline: float, outline: int) -> None:
        runs = list(self._runs(line))
        ways = (way for way in map(unicodedata.bidirectional, line) if way in ("L", "R", "AL"))
        backwards = next(ways, "L") != "L"
        x = middle - self.width(line) / 2
        for run, font in reversed(runs) if backwards else runs:
            pen.text((x, baseline), run, "white", font, "ls", stroke_width=outline, stroke_fill="black")
            x += font.getlength(run)

    def _runs(self, line: str) -> Iterator[tuple[str, Font]]:
        for font, letters in groupby((letter for letter in line if letter in self._fonts), self._fonts.__getitem__):
            yield "".join(letters), font


def _fonts(height: int, chosen: Path | None) -> Iterator[Font]:
    if chosen:
        try:
            yield Font(chosen, height)
        except OSError as error:
            raise LipwrightError(f"Cannot read {chosen} as a font. Give a .ttf, .otf or .ttc file.") from error
    folders = (Path(os.path.expandvars(os.path.expanduser(folder))) for folder in _FOLDERS)  # noqa: PTH111
    paths = [path for folder in folders for path in folder.rglob("*.[oOtT][tT][fFcC]")]
    for path in sorted(paths, key=_rank):
        if not _STYLED.search(path.stem.lower()):
            try:
                yield Font(path, height)
            except OSError:  # colour emoji come in one size only
                continue
    if isinstance(bundled := ImageFont.load_default(height), Font):
        yield bundled


def _rank(path: Path) -> tuple[int, Path]:
    return next(rank for rank, name in enumerate(_PREFERRED) if re.search(name, path.stem.lower())), path
