"""The lines that the editor was given: finding, opening, ranking and saving them, never outside their folder."""

import hashlib
from collections import deque
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from lipwright.api import align
from lipwright.batch.lines import Finder
from lipwright.batch.review import review
from lipwright.batch.settings import Settings
from lipwright.formats import timings
from lipwright.formats.timings import timeline_json
from lipwright.heads.gltf.container import Json
from lipwright.media import audio
from lipwright.media.companions import EDITS, TRANSCRIPT, beside
from lipwright.media.files import read_bytes, real, write_files
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Prosody, Timeline, fill_gaps
from lipwright.speech.prosody import measure
from lipwright.studio.page import check_length

Version = tuple[tuple[int, int, int] | None, ...]


class Folder:
    """The page names a line, and the name is only ever looked up among those that were found at the start."""

    def __init__(self, path: Path, *, language: str | None = None, pronunciations: Path | None = None) -> None:
        self._language, self._pronunciations = language, pronunciations
        if path.is_dir():
            self._root = real(path)
            lines, _ = Finder(Settings()).find([self._root], skip=())
            recordings = [line.source for line in lines if real(line.source).is_relative_to(self._root)]
            if not recordings:
                raise LipwrightError(f"{path} holds no recording of its own, only links. Give the folder they lead to.")
        else:
            self._root = real(path.parent)
            recordings = [self._inside(self._root / path.name)]
            check_length(str(path), audio.duration(path))
        # A name that is not valid Unicode could not come back from the page.
        self._recordings = {
            recording.relative_to(self._root).as_posix().encode("utf-8", "backslashreplace").decode(): recording
            for recording in recordings
        }
        self.unranked = deque(self._recordings)
        self._ranks: dict[str, tuple[float, str, bool]] = {}
        self._heard = lru_cache(maxsize=4)(self._hear)
        self._prosodies: dict[str, Prosody | None] = {}

    def recording(self, name: str) -> Path:
        if name not in self._recordings:
            raise LipwrightError(f"There is no line {name!r} here. Reload the page.")
        return self._inside(self._recordings[name])

    def listing(self) -> list[Json]:
        """Worst first, and the lines still to be heard last."""
        ranks = {name: self._ranks.get(name, (-1.0, "", False)) for name in self._recordings}
        ordered = sorted(ranks.items(), key=lambda item: -item[1][0])
        return [{"name": name, "summary": summary, "troubled": troubled} for name, (_, summary, troubled) in ordered]

    def rank(self, name: str) -> None:
        try:
            found = review(self._current(name))
        except LipwrightError:
            # Last, so that the editor opens on a line that it can show. Opening this one gives the reason.
            self._ranks[name] = (-2.0, "cannot be read", True)
            return
        kinds = ", ".join(dict.fromkeys(finding.kind.replace("_", " ") for finding in found.findings))
        edited = beside(self.recording(name), EDITS).is_file()
        summary = kinds or ("edited" if edited else f"{found.confidence:.0%} sure")
        self._ranks[name] = (0.0 if edited and not kinds else found.concern, summary, bool(kinds))

    def open(self, name: str) -> Timeline:
        """The line as a bake would take it. Edits of an earlier take are cut or padded to fit this one."""
        timeline = self._current(name)
        self._prosodies = {name: timeline.prosody}
        if not any(note.kind == "stale_edits" for note in timeline.notes):
            return timeline
        sound = audio.load(self.recording(name))
        message = "The audio has changed since these edits were saved. Realign, or check them and save."
        return replace(
            timeline,
            phones=fill_gaps(timeline.phones, sound.duration),
            words=tuple(word for word in timeline.words if word.end <= sound.duration),
            expressions=tuple(
                held._replace(end=min(held.end, sound.duration))
                for held in timeline.expressions
                if held.start < sound.duration
            ),
            notes=tuple(
                note._replace(message=message) if note.kind == "stale_edits" else note for note in timeline.notes
            ),
            audio_digest=sound.digest,
        )

    def voiced(self, name: str, timeline: Timeline) -> Timeline:
        """A timeline from the page, with the recording's loudness and pitch, which the page does not hold."""
        prosody = self._prosodies.get(name) or measure(audio.load(self.recording(name)))
        self._prosodies = {name: prosody}
        return replace(timeline, prosody=prosody)

    def realign(self, name: str, text: str) -> Timeline:
        sound = audio.load(self.recording(name))
        return align(sound, text=text, speaker="all", language=self._language, pronunciations=self._pronunciations)

    def revision(self, name: str) -> str:
        """Stands for the content of the line's saved edits; "" where it has none."""
        path = self._companion(name, EDITS)
        return hashlib.sha256(read_bytes(path, limit=timings.MAX_BYTES)).hexdigest() if path.is_file() else ""

    def save(self, name: str, timeline: Timeline, revision: str) -> bool:
        """False, with nothing written, if the saved edits are no longer those of `revision`."""
        if revision != self.revision(name):
            return False
        notes = tuple(note for note in timeline.notes if note.kind != "stale_edits")
        text = timeline_json.dumps(replace(timeline, notes=notes, prosody=None))
        write_files({self._companion(name, EDITS): text.encode("utf-8")})
        return True

    def _current(self, name: str) -> Timeline:
        paths = self.recording(name), self._companion(name, EDITS), self._companion(name, TRANSCRIPT)
        stats = (path.stat() if path.is_file() else None for path in paths)
        return self._heard(name, tuple(stat and (stat.st_ino, stat.st_mtime_ns, stat.st_size) for stat in stats))

    def _hear(self, name: str, _version: Version) -> Timeline:
        check_length(name, audio.duration(self.recording(name)))
        return align(self.recording(name), speaker="all", language=self._language, pronunciations=self._pronunciations)

    def _companion(self, name: str, suffix: str) -> Path:
        return self._inside(beside(self.recording(name), suffix))

    def _inside(self, path: Path) -> Path:
        if not real(path).is_relative_to(self._root):
            raise LipwrightError(f"{path} is a link that leads out of {self._root}. Put the file itself there.")
        return path
