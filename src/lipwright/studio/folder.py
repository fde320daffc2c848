"""The lines that the editor was given: opening, ranking and saving them."""

import hashlib
import os
from collections import deque
from dataclasses import replace
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

from lipwright.batch.opening import OpenLine, open_lines
from lipwright.batch.review import review
from lipwright.batch.settings import Settings, read_project
from lipwright.formats import timings
from lipwright.media import audio
from lipwright.media.companions import TRANSCRIPT, beside
from lipwright.media.files import PathLike, read_bytes, real
from lipwright.media.outputs import is_read_only
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.model.timeline import Note, Timeline
from lipwright.rigs import load_rig
from lipwright.studio.page import check_length
from lipwright.video.wire import Json

Version = tuple[tuple[int, int, int] | None, ...]
_SCENE_SPEAKERS = 16  # whose timelines are remembered at once


class _Standing(NamedTuple):
    concern: float
    summary: str
    troubled: bool


_UNHEARD = _Standing(-1.0, "", False)
# Last, so that the editor opens on a line that it can show. Opening this one gives the reason.
_UNREADABLE = _Standing(-2.0, "cannot be read", True)


class Folder:
    """The page names a line, and the name is only ever looked up among those that were found at the start."""

    def __init__(self, source: Path, settings: Settings) -> None:
        self.source = source
        self.project = read_project(settings.path) if settings.path else Settings()  # without the command's options
        lines, failures, notes = open_lines([source], settings)
        self.notes = [*notes, *(failure.message for failure in failures)]
        self._rigs: dict[PathLike | Rig, Rig] = {}
        self._root = real(source) if source.is_dir() else None
        lines = [line for line in lines if not self._root or real(line.source).is_relative_to(self._root)]
        if lines and not lines[0].has_sound:
            raise LipwrightError(f"{source} holds times and no sound. Give the recording, and this file as --timing.")
        if not lines:
            links = f"{source} holds no recording of its own, only links. Give the folder they lead to."
            raise LipwrightError(failures[0].message if failures else links)
        for rig in dict.fromkeys(filter(None, (line.settings.rig for line in lines))):
            self.rig(rig)  # so that a wrong one is refused at the start
        # A name that is not valid Unicode could not come back from the page.
        self._lines = {line.name.encode("utf-8", "backslashreplace").decode(): line for line in lines}
        self.unranked = deque(self._lines)
        self._ranks: dict[str, _Standing] = {}
        self._heard = lru_cache(_SCENE_SPEAKERS)(self._hear)

    def line(self, name: str) -> OpenLine:
        if name not in self._lines:
            raise LipwrightError(f"There is no line {name!r} here. Reload the page.")
        line = self._lines[name]
        root = self._root or real(line.source.parent)
        for path in (line.edits, beside(line.source, TRANSCRIPT), *([line.source] if self._root else [])):
            if path.is_symlink() and not real(path).is_relative_to(root):
                raise LipwrightError(f"{path} is a link that leads out of {root}. Put the file itself there.")
        return line

    def rig(self, source: PathLike | Rig) -> Rig:
        if source not in self._rigs:
            self._rigs[source] = load_rig(source)
        return self._rigs[source]

    def cast(self, name: str) -> list[str]:
        """The lines of all the speakers of this one's scene, or else this one alone."""
        scene = self.line(name).scene
        return [other for other, line in self._lines.items() if line.scene == scene] if scene else [name]

    def listing(self) -> list[Json]:
        """Worst first, and the lines still to be heard last."""
        ranks = sorted(((name, self._ranks.get(name, _UNHEARD)) for name in self._lines), key=lambda pair: -pair[1][0])
        return [{"name": name, "summary": rank.summary, "troubled": rank.troubled} for name, rank in ranks]

    def rank(self, name: str) -> None:
        """A line keeps its first place in the list, so that the next line is still the next worst after a save."""
        try:
            edited = self.is_edited(name)
            found = review(self.open(name), edited=edited)
        except LipwrightError:
            self._ranks[name] = _UNREADABLE
            return
        kinds = ", ".join(dict.fromkeys(finding.kind.replace("_", " ") for finding in found.findings))
        summary = kinds or ("edited" if edited else f"{found.confidence:.0%} sure")
        concern = self._ranks[name].concern if name in self._ranks else 0.0 if edited and not kinds else found.concern
        self._ranks[name] = _Standing(concern, summary, bool(kinds))

    def open(self, name: str) -> Timeline:
        """The line as a bake would take it. Where a bake would refuse its edits, a note says why."""
        line = self.line(name)
        stats = (path.stat() if path.is_file() else None for path in (*line.files, line.edits))
        return self._heard(name, tuple(stat and (stat.st_ino, stat.st_mtime_ns, stat.st_size) for stat in stats))

    def is_edited(self, name: str) -> bool:
        """Whether it has saved edits that are of use."""
        return self.line(name).edits.is_file() and not any(map(_is_stale, self.open(name).notes))

    def revision(self, name: str) -> str:
        """Stands for the content of the line's saved edits; "" where it has none."""
        path = self.line(name).edits
        return hashlib.sha256(read_bytes(path, limit=timings.MAX_BYTES)).hexdigest() if path.is_file() else ""

    def save(self, name: str, timeline: Timeline, revision: str) -> bool:
        """False, with nothing written, if the saved edits are no longer those of `revision`."""
        if revision != self.revision(name):
            return False
        line = self.line(name)
        if line.edits.is_file() and is_read_only(line.edits):
            raise LipwrightError(f"{line.edits} is read-only, so it is kept. Make it writable, and save again.")
        if line.edits.is_file() and not self.is_edited(name):
            _spare_name(line.edits).write_bytes(line.edits.read_bytes())
        line.save(timeline)
        return True

    def _hear(self, name: str, _version: Version) -> Timeline:
        line = self._lines[name]
        start, end = line.cut or (0.0, None)
        check_length(name, (end or audio.duration(line.source)) - start)
        try:
            timeline = line.timeline()
        except LipwrightError:
            if not line.edits.is_file():
                raise
            return _despite_edits(line)
        if any(map(_is_stale, timeline.notes)):
            return _setting_aside(line, timeline, "was saved for another take")
        return timeline


def _despite_edits(line: OpenLine) -> Timeline:
    """A line whose edits a bake refuses: they are damaged, or the transcript has changed since."""
    heard = line.timeline(edits=False)
    try:
        saved = timings.read_timing(line.edits, audio=line.sound())
    except LipwrightError:
        return _setting_aside(line, heard, "is damaged, or is from a later Lipwright")
    message = "The transcript has changed since these edits were saved. Realign, or check them and save."
    notes = (*saved.notes, Note("mismatch", 0.0, saved.duration, message))
    return replace(saved, text=heard.text, transcript=heard.transcript, prosody=heard.prosody, notes=notes)


def _setting_aside(line: OpenLine, heard: Timeline, cause: str) -> Timeline:
    message = (
        f"{line.edits.name} {cause}, so the line was heard afresh. "
        f"Saving keeps that file as {_spare_name(line.edits).name}."
    )
    notes = (note for note in heard.notes if not _is_stale(note))
    return replace(heard, notes=(*notes, Note("stale_edits", 0.0, heard.duration, message)))


def _is_stale(note: Note) -> bool:
    return note.kind == "stale_edits"


def _spare_name(edits: Path) -> Path:
    names = (edits.with_name(f"{edits.name}{f'.{number}' if number > 1 else ''}.bak") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))
