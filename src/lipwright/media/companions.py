"""The files that belong to a recording by lying beside it: its transcript and its edits.

Names are compared as Windows and macOS compare them, so that a project gives the same result on every system.
"""

import os
import re
import time
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lipwright.media.audio import SUFFIXES

TRANSCRIPT, EDITS = ".txt", ".timeline.json"
SUBTITLES = (".textgrid", ".vtt", ".srt")  # in the order of trust; they count only if they name several speakers
Listing = Mapping[str, Sequence[str]]  # a folder's names, by their folded form

_LARGE_FOLDER = 200  # names
_REUSE = 100  # a large folder's listing serves for this many times as long as it took to read
_recent: dict[Path, tuple[float, Listing]] = {}


class Companions(NamedTuple):
    transcript: Path | None
    edits: Path | None  # they may be of another take, which their `audio_digest` tells
    shares_stem: bool  # another recording in the folder has this one's name but for the suffix or the letter case

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(filter(None, (self.transcript, self.edits)))


def folded(name: str) -> str:
    """The form in which two names are the same file on Windows or macOS."""
    return unicodedata.normalize("NFC", name).casefold()


def is_edits(path: Path) -> bool:
    return path.name.lower().endswith(EDITS)


def read_listing(folder: Path) -> Listing:
    listing: dict[str, list[str]] = {}
    with suppress(OSError):  # what needs a file in it fails by name
        for name in sorted(os.listdir(folder)):  # noqa: PTH208 (a Path for each name is several times slower)
            listing.setdefault(folded(name), []).append(name)
    return listing


def recent_listing(folder: Path) -> Listing:
    """A loop over a large folder would take quadratic time if it read the folder again for every line."""
    folder, start = folder.absolute(), time.monotonic()
    expiry, listing = _recent.get(folder, (0.0, {}))
    if start >= expiry:
        listing = read_listing(folder)
        if len(listing) > _LARGE_FOLDER:
            for other, (expiry, _) in list(_recent.items()):
                if expiry < start:
                    _recent.pop(other, None)
            _recent[folder] = (start + _REUSE * (time.monotonic() - start), listing)
    return listing


def in_a_name(words: str) -> str:
    """A speaker's name or a line's id as a part of a file's name, on every system."""
    return re.sub(r'[<>:"|?*/\\\x00-\x1f]|^\.', "_", words)


def subtitles_of(recording: Path, list_folder: Callable[[Path], Listing] = recent_listing) -> list[Path]:
    listing, key = list_folder(recording.parent), folded(recording.stem)
    return [recording.with_name(name) for suffix in SUBTITLES for name in listing.get(key + suffix, ())]


def companions_of(
    recording: Path, list_folder: Callable[[Path], Listing] = recent_listing, *, part: str = ""
) -> Companions:
    """NAME.txt and NAME.timeline.json. NAME.wav.timeline.json comes first, since it names one recording for certain.

    A `part` of the recording, which is a speaker of a scene or a line of a long take, has NAME.PART.timeline.json.
    """
    listing, key = list_folder(recording.parent), folded(recording.stem)
    twins = [name for suffix in SUFFIXES for name in listing.get(key + suffix, ())]
    others = [name for name in twins if name != recording.name] if twins[1:] else []
    # On Linux, hello.txt is the transcript of hello.wav, and not of Hello.wav beside it.
    taken = {*others, *(name.rpartition(".")[0] for name in others)} - {recording.stem}

    def find(base: str, suffix: str) -> Path | None:
        listed = [name for name in listing.get(folded(base) + suffix, ()) if name[: -len(suffix)] not in taken]
        names = sorted(listed, key=lambda name: (name != base + suffix, name[: -len(suffix)] != base))
        if list_folder is recent_listing:  # the file may be newer than the listing
            names.insert(0, base + suffix)
        return next((path for name in names if os.path.isfile(path := recording.with_name(name))), None)  # noqa: PTH113

    edits = find(recording.name + _dotted(part), EDITS) or find(recording.stem + _dotted(part), EDITS)
    return Companions(find(recording.stem, TRANSCRIPT), edits, bool(others))


def place_for_edits(recording: Path, part: str = "") -> Path:
    """Where this recording's edits are saved. Two recordings with one stem never get the same place."""
    _, edits, shares_stem = companions_of(recording, read_listing, part=part)
    own = recording.with_name(recording.name + _dotted(part) + EDITS)
    if edits and (not shares_stem or folded(edits.name) == folded(own.name)):
        return edits
    return own if shares_stem else recording.with_name(recording.stem + _dotted(part) + EDITS)


def _dotted(part: str) -> str:
    return f".{in_a_name(part)}" if part else ""


def beside(audio: Path, suffix: str) -> Path:
    """The recording's transcript or edits; if there is none, where it would be."""
    transcript, edits, _ = companions_of(audio)
    return (edits if suffix == EDITS else transcript) or audio.with_suffix(suffix)
