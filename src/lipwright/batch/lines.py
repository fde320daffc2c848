"""The lines that files, folders and line sheets stand for."""

import os
import re
import unicodedata
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lipwright.batch.settings import Settings
from lipwright.batch.table import WORKBOOKS, NoHeader, Row, read_table
from lipwright.formats.timings import read_timing
from lipwright.media import audio
from lipwright.media.companions import EDITS, TRANSCRIPT
from lipwright.media.files import real
from lipwright.model.errors import LipwrightError

MAX_DEPTH = 64  # of folders in folders
SHEETS_OR_TIMINGS = (".csv", ".tsv", ".txt")
COLUMNS = {
    "id": ("line id", "string id", "key"),
    "audio": ("audio file", "audio path", "audio file name", "file", "file name", "wav", "recording", "sound", "path"),
    "text": ("transcript", "dialogue", "dialog", "line text", "subtitle", "line"),
    "speaker": ("character", "speaker name", "character name"),
    "language": ("lang", "locale", "language code"),
    "expression": (),  # not "emotion", which holds directions to the actor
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


def name_of(path: Path) -> str:
    return path.name[: -len(EDITS)] if path.name.lower().endswith(EDITS) else path.stem


class Finder:
    """Turns inputs into lines, reading each folder and sheet once."""

    def __init__(self, settings: Settings) -> None:
        self.notes: list[str] = []
        self.sheets: dict[Path, list[Row] | None] = {}  # every file that was given; None if it is no sheet
        self._speakers = {folded(name): name for name in settings.speakers}
        self._languages = {folded(name): name for name in settings.languages}
        self._spellings: dict[str, str] = {}
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def holds_many(self, path: Path) -> bool:
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for an overlong name)
            raise LipwrightError(f"There is no file or folder {path}. Check the path.")
        if not path.is_dir() and path not in self.sheets:
            self.sheets[path] = _sheet_rows(path)
        return path.is_dir() or self.sheets[path] is not None

    def find(self, paths: Sequence[Path], skip: Container[Path]) -> tuple[list[Line], list[Failure]]:
        # A shell's voice/* names the transcripts too.
        recordings = (path for path in paths if path.suffix.lower() in audio.SUFFIXES)
        companions = {companion for path in recordings for companion in self._companions(path.parent, path.stem)}
        found: list[Line | Failure] = []
        for path in (path for path in paths if path not in companions):
            try:
                found += self._lines_of(path, skip)
            except LipwrightError as error:
                if len(paths) == 1:
                    raise
                found.append(Failure(path.name, str(error)))
        return [line for line in found if isinstance(line, Line)], [bad for bad in found if isinstance(bad, Failure)]

    def _lines_of(self, path: Path, skip: Container[Path]) -> list[Line | Failure]:
        folder = real(path.parent)
        if not self.holds_many(path):
            return [Line(name_of(path), folder / path.name, self._companions(folder, path.stem))]
        if path.is_dir():
            walked = self._walk(real(path), (), frozenset())
            if found := [line for line in walked if isinstance(line, Failure) or line.source not in skip]:
                return found
            raise LipwrightError(f"{path} holds no audio file. These are read: {' '.join(sorted(audio.SUFFIXES))}.")
        if found := list(self._sheet(folder, self.sheets[path] or ())):
            if not any(line.text or line.companions for line in found if isinstance(line, Line)):
                self.notes.append(f"{path} gives no transcripts. If it has them, head their column text.")
            return found
        raise LipwrightError(f"{path} has no lines under its header. Add a row for each recording.")

    def _sheet(self, folder: Path, rows: Iterable[Row]) -> Iterator[Line | Failure]:
        headings = []
        for place, cells in rows:
            # A row of one cell heads a scene, or sums up.
            if not cells["audio"] and sum(map(bool, cells.values())) == 1:
                headings.append(place)
                continue
            try:
                yield self._row(folder, place, cells)
            except LipwrightError as error:
                yield Failure(cells["id"] or cells["audio"] or place, f"{place}: {error}")
        if headings:
            more = f", as are {len(headings) - 1:,} more" if headings[1:] else ""
            self.notes.append(f"{headings[0]} has one cell and no audio, so it is taken for a heading{more}.")

    def _walk(self, folder: Path, parts: tuple[str, ...], above: frozenset[Path]) -> Iterator[Line | Failure]:
        if len(parts) > MAX_DEPTH:
            raise LipwrightError(f"{folder} is more than {MAX_DEPTH} folders deep, which is the limit. Move it up.")
        if (here := real(folder)) in above:  # a link that leads back
            return
        try:
            # Hidden files include the "._NAME.wav" that macOS leaves on other systems' disks.
            entries = sorted((entry.name, _is_folder(entry)) for entry in os.scandir(folder) if entry.name[0] != ".")
        except OSError as error:
            yield Failure("/".join(parts), f"Cannot read {folder}: {error.strerror}. Check its permissions.")
            return
        names = [folded(part) for part in reversed((folder.parts[-len(parts) - 1], *parts))]
        speaker = next((self._speakers[name] for name in names if name in self._speakers), "")
        language = next((self._languages[name] for name in names if name in self._languages), "")
        for name, is_folder in entries:
            stem, dot, suffix = name.rpartition(".")
            if is_folder:
                yield from self._walk(folder / name, (*parts, name), above | {here})
            elif (dot + suffix).lower() in audio.SUFFIXES:
                yield Line(
                    "/".join((*parts, stem)), folder / name, self._companions(folder, stem), None, speaker, language
                )

    def _row(self, folder: Path, place: str, cells: dict[str, str]) -> Line:
        if not cells["audio"]:
            raise LipwrightError("the audio cell is empty. Name the recording, or remove the row.")
        written = cells["audio"].replace("\\", "/")
        source = self._recording(folder, written)
        language = unicodedata.normalize("NFKC", cells["language"]).rstrip(".")
        language = self._spelling(self._languages, language)
        speaker = self._spelling(self._speakers, cells["speaker"])
        if name := cells["id"].replace("\\", "/"):
            name = f"{language}/{name}" if language else name  # an id recurs in every language
        elif Path(written).is_absolute():
            name = source.stem
        else:
            name = "/".join((*(part for part in PurePosixPath(written).parent.parts if part != ".."), source.stem))
        companions = self._companions(source.parent, source.stem)
        text = cells["text"] or None
        return Line(safe_name(name), source, companions, text, speaker, language, cells["expression"], place)

    def _spelling(self, known: dict[str, str], name: str) -> str:
        """The project's spelling of a name, or else the first that was met: "EN" and "en" share a folder."""
        return known.get(key := folded(name)) or self._spellings.setdefault(key, name)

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


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads to itself
        return False


def _sheet_rows(path: Path) -> list[Row] | None:
    """The rows of a line sheet, or None for a file of another kind."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise LipwrightError(f"{path} is a kind of spreadsheet that is not read. Save it as XLSX or CSV.")
    try:
        return read_table(path, COLUMNS, required=["audio"]) if suffix in WORKBOOKS + SHEETS_OR_TIMINGS else None
    except NoHeader as no_sheet:
        if suffix in WORKBOOKS:
            raise
        try:
            read_timing(path)
        except LipwrightError as error:
            raise LipwrightError(f"As a line sheet: {no_sheet} As timings: {error}") from error
        return None
