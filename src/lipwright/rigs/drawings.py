"""2D mouths: the name of the drawing for each shape. `motion.cues` says which shape stands in for a missing one."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig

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
_PICTURES = (".jpeg", ".jpg", ".png")  # of two with one name the later is used, since PNG has alpha
# The pictures of a character that may lie among its mouths.
_PARTS = {"body": "body", "eyes": r"eyes([\W_]?open)?", "blink": r"eyes[\W_]?(closed|shut)|blink"}
_AT_REST = "x rest idle neutral sil silence closed close shut"


def drawing_rig(name: str, drawings: Mapping[str, str]) -> Rig:
    return Rig(name, controls=tuple(dict.fromkeys(drawings.values())), drawings=drawings)


def recognise_drawings(names: Collection[str]) -> dict[str, str]:
    """The name for each shape among names such as "lisa-A" or "mouth_MBP". Empty unless one is shut and one open."""
    lowered = {name: name.lower() for name in sorted(names, key=lambda name: (len(name), name))}
    before, after = (_shared([name[::step] for name in lowered.values()]) for step in (1, -1))
    # A shape is the whole name, or its last word, or else the part in which the names differ.
    spelled: dict[str, str] = {}
    for part in (str, lambda name: re.split(r"[\W_]", name)[-1], lambda name: name[before : len(name) - after]):
        for name, lower in lowered.items():
            spelled.setdefault(part(lower), name)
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


def _shared(names: list[str]) -> int:
    """How many letters all the names start with."""
    return sum(1 for _ in takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False)))


def find_pictures(folder: Path) -> dict[str, Path]:
    """A folder's mouths, by their names without the suffix."""
    parts = re.compile("|".join(_PARTS.values()), re.IGNORECASE)
    return {name: path for name, path in _pictures(folder).items() if not parts.fullmatch(name)}


def find_parts(folder: Path) -> dict[str, Path]:
    """A folder's "body", "eyes" and "blink", as far as it has them."""
    found = _pictures(folder).items()
    return {part: path for part, names in _PARTS.items() for name, path in found if re.fullmatch(names, name.lower())}


def _pictures(folder: Path) -> dict[str, Path]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise LipwrightError(f"Cannot read {folder}: {error.strerror}. Give a folder of PNG mouths.") from error
    paths = [path for path in paths if not path.name.startswith(".")]
    return {path.stem: path for suffix in _PICTURES for path in paths if path.suffix.lower() == suffix}


def folder_rig(folder: Path) -> Rig:
    """The rig of a folder that has a picture for each mouth shape."""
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
    return replace(drawing_rig(folder.name, drawings), notes=notes, pictures=folder)
