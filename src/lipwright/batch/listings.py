"""Finding files by name as Windows and macOS would, with each folder read once."""

import os
from functools import cache
from pathlib import Path

from lipwright.media import audio
from lipwright.media.companions import companions_of, folded, read_listing, subtitles_of
from lipwright.model.errors import LipwrightError


class Listings:
    def __init__(self) -> None:
        self._listing = cache(read_listing)
        self._under = cache(_recordings_under)

    def companions(self, recording: Path) -> tuple[Path, ...]:
        return companions_of(recording, self._listing).paths

    def edits(self, recording: Path, part: str) -> Path | None:
        return companions_of(recording, self._listing, part=part).edits

    def subtitles(self, recording: Path) -> list[Path]:
        return subtitles_of(recording, self._listing)

    def file(self, folder: Path, written: str) -> Path | None:
        """The file at a path from `folder`, in any letter case. A recording's suffix may be left out."""
        if "\0" in written:
            return None
        *folders, name = Path(written).parts or ("",)
        for part in folders:
            matches = self._listing(folder).get(folded(part), [part])
            folder /= part if part in matches else matches[0]
        listing, key = self._listing(folder), folded(name)
        matches = listing.get(key) or [match for end in audio.SUFFIXES for match in listing.get(key + end, ())]
        if len(matches) > 1 and name not in matches:
            raise LipwrightError(f"{written} could be {' or '.join(sorted(matches))}. Write the name in full.")
        return folder / (name if name in matches else matches[0]) if matches else None

    def recordings(self, folder: Path, stem: str) -> list[Path]:
        """Those of this stem in `folder` and in the folders under it, each as its path from `folder`."""
        return self._under(folder).get(folded(stem), [])


def check_regular(path: Path) -> None:
    """A batch reads each recording's bytes, and would wait for ever on a pipe."""
    if not os.path.isfile(path) and os.path.exists(path):  # noqa: PTH110, PTH113 (Path's raise for a long name)
        raise LipwrightError(f"{path} is a folder, a pipe or a device, and not a recording. Remove or rename it.")


def _recordings_under(folder: Path) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != ".")
        for name in sorted(names):
            stem, dot, suffix = name.rpartition(".")
            if (dot + suffix).lower() in audio.SUFFIXES:
                found.setdefault(folded(stem), []).append(Path(parent, name).relative_to(folder))
    return found
