"""2D mouths: the name of the drawing for each shape. `motion.cues` says which shape stands in for a missing one."""

import re
from collections.abc import Collection
from os.path import commonprefix
from pathlib import Path

from lipwright.errors import LipwrightError
from lipwright.rigs.rig import Rig

RHUBARB = {shape: shape for shape in "ABCDEFGHX"}
PRESTON_BLAIR = {
    "A": "MBP",
    "B": "etc",
    "C": "E",
    "D": "AI",
    "E": "O",
    "F": "U",
    "G": "FV",
    "H": "L",
    "W": "WQ",
    "X": "rest",
}
DRAWINGS = {"rhubarb": RHUBARB, "preston-blair": PRESTON_BLAIR}

# The ways in which artists name a set. They must be told apart as whole sets, because "A" is shut for Rhubarb and wide
# open among the vowels, and "E" is rounded for Rhubarb and spread for Preston Blair.
_NAMINGS = (
    RHUBARB,
    PRESTON_BLAIR,
    {"A": "n m mbp bmp", "B": "i ih", "C": "e ee", "D": "a aa ah", "E": "o oh", "F": "u ou oo", "G": "f fv", "H": "l"},
    {"A": "pp", "B": "ss dd kk i ih", "C": "e", "D": "aa", "E": "o oh", "F": "u ou", "G": "ff", "H": "nn"},
    {"A": "m", "B": "s", "C": "eh", "D": "aa", "E": "ao", "F": "uw", "G": "f", "H": "l", "W": "w"},  # one to a phone
    {"A": "mbp", "B": "gk iy", "C": "ehsz", "D": "aa", "E": "o", "F": "sh", "G": "fv", "H": "nltdr"},  # Fleming, Dobbs
    {"B": "small", "C": "half mid medium", "D": "open wide large"},
)
_AT_REST = "x rest idle neutral sil silence closed close shut"


def recognise_drawings(names: Collection[str]) -> dict[str, str]:
    """The name for each shape among names such as "lisa-A" or "mouth_MBP". Empty unless one is shut and one open."""
    before = len(commonprefix([name.lower() for name in names]))
    spelled: dict[str, str] = {}
    for spell in (str.lower, lambda name: re.split(r"[\W_]", name.lower())[-1], lambda name: name[before:].lower()):
        for name in sorted(names, key=lambda name: (len(name), name)):
            spelled.setdefault(spell(name), name)
    sets = (
        {
            shape: found[0]
            for shape, spellings in {**naming, "X": _AT_REST}.items()
            if (found := [spelled[spelling] for spelling in spellings.lower().split() if spelling in spelled])
        }
        for naming in _NAMINGS
    )
    best = max(sets, key=len)
    return best if best.keys() & {"A", "X"} and best.keys() - {"A", "X"} else {}


def find_pictures(folder: Path) -> dict[str, Path]:
    """A folder's PNG files, by their names without the suffix."""
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise LipwrightError(f"Cannot read {folder}: {error.strerror}. Give a folder of PNG mouths.") from error
    return {path.stem: path for path in paths if path.suffix.lower() == ".png" and not path.name.startswith(".")}


def folder_rig(folder: Path) -> Rig:
    """The rig of a folder that has one PNG for each mouth shape."""
    pictures = find_pictures(folder)
    drawings = recognise_drawings(pictures)
    if not drawings:
        raise LipwrightError(
            f"{folder} has no set of mouths, which needs a shut one and an open one. Name the PNG files by Rhubarb's "
            "letters (A.png to H.png, X.png), by Preston Blair's names (MBP.png, AI.png, rest.png...), by vowel "
            "(a, i, u, e, o, rest) or by size (closed, half, open)."
        )
    unused = [path.name for name, path in pictures.items() if name not in drawings.values()]
    notes = (f"No mouth shape goes by these names, so they are not used: {', '.join(unused)}.",) if unused else ()
    return Rig(folder.name, drawings=drawings, notes=notes, pictures=folder)
