"""What earlier runs wrote into an output folder, and from what.

A run appends to a journal as it goes, and folds the journal into the state when it ends. Both are JSON lines:
a version, then entries of which the later replace the earlier. A file's digest is entered before the file is written,
so that after a kill at any moment every output is known as ours.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from lipwright.batch.review import Finding, Review
from lipwright.media.files import MEGABYTE, read_bytes, sha256_of, write_files
from lipwright.model.errors import LipwrightError

VERSION = 1
MAX_BYTES = 1000 * MEGABYTE
FOLDER = ".lipwright"
_HEADER = {"format": "lipwright-state", "version": VERSION}


class Receipt(NamedTuple):
    recipe: str  # a digest of the settings and the sheet's cells
    stamp: str  # the inputs' sizes and times: while these stay, the inputs need not be read
    content: str  # a digest of the inputs
    outputs: Mapping[str, str]  # digests, by path under the output folder
    review: Review


class KnownSpeakers(NamedTuple):
    """Who speaks in a recording whose text has several names."""

    basis: str  # a digest of what that was found from
    speakers: tuple[str, ...]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def digest_of(*values: object) -> str:
    return digest(ascii(values).encode())


def content_of(paths: Iterable[Path]) -> str:
    digests = []
    for path in paths:
        # Whoever reads the file for its meaning says what is wrong with it.
        with suppress(OSError):
            digests.append((path.name, sha256_of(path)))
    return digest_of(digests)


def stamp_of(paths: Iterable[Path]) -> str:
    # The time of the last change of status moves even when a copy or an archive keeps the time of modification.
    return digest_of([(path.name, (s := path.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns) for path in paths])


class State:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.records: dict[str, Receipt] = {}
        self.casts: dict[str, KnownSpeakers] = {}
        self.files: dict[str, tuple[str, ...]] = {}  # each output's digest; several while a write may not have ended
        self._path, self._journal = root / FOLDER / "state.jsonl", root / FOLDER / "journal.jsonl"
        self._begun = False
        self._version = self._version_on_disk()  # taken first, so that a change while we read is noticed
        for path in (self._path, self._journal):
            for entry in _entries(path):
                with suppress(TypeError, ValueError, KeyError, AttributeError, OverflowError):  # its line is redone
                    self._apply(entry)

    @property
    def is_outdated(self) -> bool:
        """Whether another run has written to the folder since this was read."""
        return self._version != self._version_on_disk()

    @property
    def is_open(self) -> bool:
        """Whether a run is under way, or was killed."""
        return self._journal.exists()

    def _version_on_disk(self) -> list[tuple[int, int, int]]:
        versions = []
        for path in (self._journal, self._path):
            with suppress(OSError):
                versions.append(((status := path.stat()).st_ino, status.st_size, status.st_mtime_ns))
        return versions

    def intact(self, record: Receipt, *, strictly: bool) -> bool:
        """Whether the record's outputs are there and no later run replaced them; `strictly`, nor did a person."""
        try:
            # A power cut can leave a file empty.
            return all(
                self.files.get(name) == (known,)
                and (self.root / name).stat().st_size
                and not (strictly and self.foreign(name))
                for name, known in record.outputs.items()
            )
        except (OSError, ValueError):
            return False

    def found(self, name: str) -> set[str]:
        """The digests that the file of this name answers to: none if it is missing or empty."""
        try:
            content = (self.root / name).read_bytes()
        except OSError:
            return set()
        # Git may turn line ends into Windows' own.
        return {digest(content), digest(content.replace(b"\r\n", b"\n"))} if content else set()

    def foreign(self, name: str) -> bool:
        """Whether a file of this name holds something that we did not put there."""
        return bool(found := self.found(name)) and found.isdisjoint(self.files.get(name, ()))

    def begin(self) -> None:
        """Clear up after a run that was killed."""
        names = self.files if self._journal.exists() else ()
        for folder in {self._path.parent, *((self.root / name).parent for name in names)}:
            with suppress(OSError, ValueError):
                for draft in folder.glob(".*.lipwright-part"):
                    draft.unlink()

    def announce(self, outputs: Mapping[str, str]) -> None:
        self._enter({"files": outputs})

    def commit(self, key: str, record: Receipt) -> None:
        self._enter({"key": key, "record": record})

    def remember(self, casts: Mapping[str, KnownSpeakers]) -> None:
        if casts:
            self._enter({"casts": casts})

    def end(self) -> None:
        if not self._journal.exists():
            return
        entries: list[Any] = [_HEADER, *({"key": key, "record": self.records[key]} for key in sorted(self.records))]
        entries.append({"known": dict(sorted(self.files.items()))})
        entries += [{"casts": dict(sorted(self.casts.items()))}] if self.casts else []
        write_files({self._path: "".join(map(_line, entries)).encode()})
        self._journal.unlink(missing_ok=True)

    def _enter(self, entry: dict[str, Any]) -> None:
        text = _line(entry)
        try:
            if not self._begun:
                self._journal.parent.mkdir(parents=True, exist_ok=True)
                text = f"\n{_line(_HEADER)}{text}"  # the blank line ends an entry that a kill cut short
            with self._journal.open("ab") as journal:
                journal.write(text.encode())
        except OSError as error:
            raise LipwrightError(
                f"Cannot write {self._journal}: {error.strerror}. Check the folder and its free space."
            ) from error
        self._begun = True
        self._apply(entry)

    def _apply(self, entry: dict[str, Any]) -> None:
        for name, new in entry.get("files", {}).items():
            self.files[name] = (*self.files.get(name, ()), str(new))
        for name, known in entry.get("known", {}).items():
            self.files[name] = tuple(map(str, known))
        for key, (basis, speakers) in entry.get("casts", {}).items():
            self.casts[key] = KnownSpeakers(str(basis), tuple(map(str, speakers)))
        if "record" in entry:
            recipe, stamp, content, outputs, (seconds, confidence, findings) = entry["record"]
            findings = tuple(Finding(str(kind), float(start), str(message)) for kind, start, message in findings)
            review = Review(float(seconds), float(confidence), findings)
            self.files.update((name, (str(known),)) for name, known in outputs.items())
            self.records[str(entry["key"])] = Receipt(recipe, stamp, content, outputs, review)


def _line(entry: Mapping[str, Any]) -> str:
    return json.dumps(entry, separators=(",", ":")) + "\n"


def _entries(path: Path) -> Iterator[dict[str, Any]]:
    for line in read_bytes(path, limit=MAX_BYTES).splitlines() if path.exists() else ():
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(entry, dict):
            if isinstance(version := entry.get("version"), int) and version > VERSION:
                raise LipwrightError(
                    f"{path} has version {version}, and this Lipwright reads up to {VERSION}. "
                    "Upgrade Lipwright, or choose another output folder."
                )
            yield entry
