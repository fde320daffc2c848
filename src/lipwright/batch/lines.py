"""The lines that files, folders and line sheets stand for."""

import os
import re
import unicodedata
from collections.abc import Container, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lipwright import audio
from lipwright.batch.settings import Settings
from lipwright.batch.table import WORKBOOKS, NoHeader, Row, read_table
from lipwright.companions import EDITS, TRANSCRIPT
from lipwright.errors import LipwrightError

MAX_DEPTH = 64  # of folders in folders
SHEETS = (".csv", *WORKBOOKS)
SHEETS_OR_TIMINGS = (".tsv", ".txt")
COLUMNS = {
    "id": ("line id", "string id", "key"),
    "audio": ("audio file", "audio path", "audio file name", "file", "file name", "wav", "recording", "sound", "path"),
    "text": ("transcript", "dialogue", "dialog", "line text", "subtitle", "line"),
    "speaker": ("character", "speaker name", "character name"),
    "language": ("lang", "locale", "language code"),
    "expression": ("emotion",),
}
_NOT_IN_A_NAME = re.compile(r'[<>:"|?*\x00-\x1f]|(^|/)(\.|/|$)')  # what Windows forbids, and hidden or empty parts


class Line(NamedTuple):
    name: str  # its path under the output folder, with / and no suffix
    source: Path
    companions: tuple[Path, ...] = ()
    text: str | None = None  # None: the transcript beside the audio
    speaker: str = ""
    language: str = ""
    expression: str = ""
    place: str = ""  # its row, if it is in a sheet


class Failure(NamedTuple):
    name: str
    message: str


def folded(name: str) -> str:
    """The form in which two names are the same file on Windows or macOS."""
    return unicodedata.normalize("NFC", name).casefold()


def safe_name(name: str) -> str:
    """A name from a sheet, if it can be a path that stays inside the output folder."""
    if _NOT_IN_A_NAME.search(name):
        raise LipwrightError(
            f'{name!r} cannot name a file. Leave out < > : " | ? *, a leading dot, and a / at either end.'
        )
    return name


class Finder:
    """Turns inputs into lines, listing each folder once."""

    def __init__(self, settings: Settings, ours: Container[str]) -> None:
        self._speakers = {folded(name): name for name in settings.speakers}
        self._languages = {folded(name): name for name in settings.languages}
        self._ours = ours  # recordings that an earlier run wrote, which are no lines
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def file(self, path: Path) -> Line:
        return Line(path.stem, path, self._companions(path.parent, path.stem))

    def folder(self, root: Path) -> list[Line | Failure]:
        if not (found := list(self._walk(root, (), frozenset()))):
            raise LipwrightError(f"{root} holds no audio file. These are read: {' '.join(sorted(audio.SUFFIXES))}.")
        return found

    def sheet(self, path: Path, rows: Iterable[Row]) -> list[Line | Failure]:
        found: list[Line | Failure] = []
        for place, cells in rows:
            # A row with one cell of its own heads a scene, or sums up.
            if not cells["audio"] and sum(map(bool, cells.values())) == 1:
                continue
            try:
                found.append(self._row(path.parent, place, cells))
            except LipwrightError as error:
                found.append(Failure(cells["id"] or cells["audio"] or place, f"{place}: {error}"))
        if not found:
            raise LipwrightError(f"{path} has no lines under its header. Add a row for each recording.")
        return found

    def _walk(self, folder: Path, parts: tuple[str, ...], above: frozenset[Path]) -> Iterator[Line | Failure]:
        if len(parts) > MAX_DEPTH:
            raise LipwrightError(f"{folder} is more than {MAX_DEPTH} folders deep, which is the limit. Move it up.")
        if (real := folder.resolve()) in above:  # a link that leads back
            return
        try:
            # Hidden files include the "._NAME.wav" that macOS leaves on other systems' disks.
            entries = sorted((entry.name, entry.is_dir()) for entry in os.scandir(folder) if entry.name[0] != ".")
        except OSError as error:
            yield Failure("/".join(parts), f"Cannot read {folder}: {error.strerror}. Check its permissions.")
            return
        names = [folded(part) for part in reversed((folder.parts[-len(parts) - 1], *parts))]
        speaker = next((self._speakers[name] for name in names if name in self._speakers), "")
        language = next((self._languages[name] for name in names if name in self._languages), "")
        for name, is_folder in entries:
            stem, dot, suffix = name.rpartition(".")
            if is_folder:
                yield from self._walk(folder / name, (*parts, name), above | {real})
            elif (dot + suffix).lower() in audio.SUFFIXES and str(path := folder / name) not in self._ours:
                yield Line("/".join((*parts, stem)), path, self._companions(folder, stem), None, speaker, language)

    def _row(self, folder: Path, place: str, cells: dict[str, str]) -> Line:
        if not cells["audio"]:
            raise LipwrightError("the audio cell is empty. Name the recording, or remove the row.")
        written = cells["audio"].replace("\\", "/")
        source = self._recording(folder, written)
        if name := cells["id"].replace("\\", "/"):
            name = f"{cells['language']}/{name}" if cells["language"] else name  # an id recurs in every language
        elif Path(written).is_absolute():
            name = source.stem
        else:
            name = "/".join((*(part for part in PurePosixPath(written).parent.parts if part != ".."), source.stem))
        speaker = self._speakers.get(folded(cells["speaker"]), cells["speaker"])
        companions = self._companions(source.parent, source.stem)
        text = cells["text"] or None
        return Line(safe_name(name), source, companions, text, speaker, cells["language"], cells["expression"], place)

    def _recording(self, folder: Path, written: str) -> Path:
        """The file that a cell names, in any letter case, with or without its suffix."""
        if "\0" not in written:
            *folders, name = Path(written).parts or ("",)
            for part in folders:
                matches = self._listing(folder).get(folded(part), [part])
                folder /= part if part in matches else matches[0]
            listing, key = self._listing(folder), folded(name)
            matches = listing.get(key) or [match for end in audio.SUFFIXES for match in listing.get(key + end, ())]
            if name in matches or len(matches) == 1:
                return folder / (name if name in matches else matches[0])
            if matches:
                raise LipwrightError(f"{written} could be {' or '.join(sorted(matches))}. Write the name in full.")
        raise LipwrightError(f"there is no file {written}. Give its path from the sheet's own folder.")

    def _companions(self, folder: Path, stem: str) -> tuple[Path, ...]:
        listing, key = self._listing(folder), folded(stem)
        return tuple(folder / name for suffix in (TRANSCRIPT, EDITS) for name in listing.get(key + suffix, ()))

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if (listing := self._listings.get(folder)) is None:
            listing = self._listings[folder] = {}
            try:
                names = sorted(entry.name for entry in os.scandir(folder))
            except OSError:  # what needs a file in it fails by name
                names = []
            for name in names:
                listing.setdefault(folded(name), []).append(name)
        return listing


def sheet_rows(path: Path) -> list[Row] | None:
    """The rows of a line sheet, or None for a file of another kind."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise LipwrightError(f"{path} is a kind of spreadsheet that is not read. Save it as XLSX or CSV.")
    if suffix not in SHEETS + SHEETS_OR_TIMINGS:
        return None
    try:
        return read_table(path, COLUMNS, required=["audio"])
    except NoHeader:
        if suffix in SHEETS:
            raise
        return None
