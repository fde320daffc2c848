"""What the formats of 2D drawings share."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from lipwright.formats.alphabets import Alphabet, arpabet, unspoken
from lipwright.formats.marks import Mark, timeline_of
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Timeline
from lipwright.motion.cues import PHONE_OF_SHAPE
from lipwright.rigs.drawings import PRESTON_BLAIR, RHUBARB, recognise_drawings

_UNWRITABLE = ("Cc", "Cs", "Cn", "Zl", "Zp")  # Unicode's categories


def alphabet_of(drawings: Mapping[str, str]) -> Alphabet:
    """Reads the name of a drawing as a sound that looks like it."""
    phones = {name.lower(): (PHONE_OF_SHAPE[shape],) for shape, name in drawings.items()}
    return lambda label: phones.get(label.strip().lower())


LETTERS, BLAIR_NAMES = alphabet_of(RHUBARB), alphabet_of(PRESTON_BLAIR)


def mostly(labels: Collection[str], alphabet: Alphabet) -> bool:
    """Whether the labels are of this alphabet, but for a slip or two."""
    return 3 * sum(bool(alphabet(label) or unspoken(label)) for label in labels) > 2 * len(labels)


def drawn_timeline(
    drawings: Sequence[Mark], words: Iterable[Mark] = (), *, usual: Alphabet, duration: float = 0.0
) -> Timeline:
    """`usual` decides where the names fit two sets, as a lone "E" does."""
    own = alphabet_of(recognise_drawings({mark.label for mark in drawings}))
    alphabets = (usual, LETTERS, BLAIR_NAMES, arpabet, own)
    return replace(timeline_of(drawings, words, alphabets=alphabets, duration=duration), drawn=True)


def check_names(clip: Clip) -> None:
    """These formats have no way to escape a tab or a line end."""
    for name in clip.rig.drawings.values():
        if not name.strip() or any(unicodedata.category(letter) in _UNWRITABLE for letter in name):
            raise LipwrightError(f"The drawing {name!r} has an empty name or a control character in it. Rename it.")
