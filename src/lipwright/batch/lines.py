"""The lines that files, folders and line sheets stand for."""

import os
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path

from lipwright.batch.line import Failure, Line
from lipwright.batch.listings import Listings, check_regular
from lipwright.batch.recipes import WrongCall
from lipwright.batch.settings import Settings
from lipwright.batch.sheet import SheetReader, read_sheet
from lipwright.batch.table import Table
from lipwright.media import audio
from lipwright.media.companions import EDITS, folded, is_edits
from lipwright.media.files import PathLike, real
from lipwright.model.errors import LipwrightError

__all__ = ["Failure", "Finder", "Line", "folded", "name_of"]

MAX_DEPTH = 64  # of folders in folders
Inputs = PathLike | Iterable[PathLike]


def paths_of(inputs: Inputs) -> list[Path]:
    paths = [Path(inputs)] if isinstance(inputs, str | os.PathLike) else list(dict.fromkeys(map(Path, inputs)))
    if not paths:
        raise WrongCall("There are no inputs. Name a recording, a folder or a line sheet.")
    return paths


def name_of(path: Path) -> str:
    return path.name[: -len(EDITS)] if is_edits(path) else path.stem


class Finder:
    """Turns inputs into lines, reading each folder and sheet once."""

    def __init__(self, settings: Settings) -> None:
        self.notes: list[str] = []
        self.sheets: dict[Path, list[Table] | None] = {}  # every file that was given; None if it is no sheet
        self._text = settings.text
        self._speakers = {folded(name): name for name in settings.speakers}
        self._languages = {folded(name): name for name in settings.languages}
        self.listings = Listings()
        self._sheet_reader = SheetReader(settings, self.listings)

    def holds_many(self, path: Path) -> bool:
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for an overlong name)
            raise LipwrightError(f"There is no file or folder {path}. Check the path.")
        if not path.is_dir() and path not in self.sheets:
            self.sheets[path] = read_sheet(path)
        return path.is_dir() or self.sheets[path] is not None

    def find(self, paths: Sequence[Path], skip: Container[Path]) -> tuple[list[Line], list[Failure]]:
        # A shell's voice/* names the transcripts too.
        recordings = (path for path in paths if path.suffix.lower() in audio.SUFFIXES)
        companions = {companion for path in recordings for companion in self.listings.companions(path)}
        found: list[Line | Failure] = []
        for path in (path for path in paths if path not in companions):
            try:
                found += self._lines_of(path, skip)
            except LipwrightError as error:
                if len(paths) == 1:
                    raise
                found.append(Failure(path.name, str(error)))
        lines = [line for line in found if isinstance(line, Line)]
        if self._text is not None:
            lines = [line._replace(text=self._text) for line in lines]
        return lines, [bad for bad in found if isinstance(bad, Failure)]

    def _lines_of(self, path: Path, skip: Container[Path]) -> list[Line | Failure]:
        folder = real(path.parent)
        if not self.holds_many(path):
            check_regular(path)
            return [Line(name_of(path), folder / path.name, self.listings.companions(folder / path.name))]
        if path.is_dir():
            walked = self._walk(real(path), (), frozenset())
            if found := [line for line in walked if isinstance(line, Failure) or line.source not in skip]:
                return found
            raise LipwrightError(f"{path} holds no audio file. These are read: {' '.join(sorted(audio.SUFFIXES))}.")
        found, notes = self._sheet_reader.lines(path, folder, self.sheets[path] or ())
        self.notes += notes
        return found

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
                line, source = "/".join((*parts, stem)), folder / name
                try:
                    check_regular(source)
                    yield Line(line, source, self.listings.companions(source), None, speaker, language)
                except LipwrightError as error:
                    yield Failure(line, str(error))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads to itself
        return False
