"""The lines that a batch would bake, opened one at a time, as an editor needs them."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from lipwright.batch.casting import Caster, picked
from lipwright.batch.line import Cut, Failure, Line
from lipwright.batch.lines import Finder, Inputs, paths_of
from lipwright.batch.recipes import listening_of, settings_of
from lipwright.batch.settings import Settings
from lipwright.batch.state import stamp_of
from lipwright.batch.takes import Listening, Takes
from lipwright.formats.timings import timeline_json
from lipwright.media.audio import ANALYSIS_RATE, Audio
from lipwright.media.companions import companions_of, place_for_edits
from lipwright.media.files import write_files
from lipwright.model.dialogue import EVERYONE
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Timeline
from lipwright.reading import VoiceTake


@dataclass(frozen=True, eq=False)
class OpenLine:
    """Its files are read when it is asked, so it follows changes to them. A sheet's cells stay as they were."""

    line: Line
    settings: Settings  # as it is baked: with its speaker's table and its row applied
    arguments: tuple[str, ...]  # those that pick just this line, after the inputs
    scene_arguments: tuple[str, ...]  # those that pick it with the other speakers of its scene
    listening: Listening
    opening: object  # the same for the lines that were opened together

    @property
    def name(self) -> str:
        return self.line.name

    @property
    def source(self) -> Path:
        return self.line.source

    @property
    def cut(self) -> Cut | None:
        return self.line.cut

    @property
    def speaker(self) -> str:
        return self.line.speaker

    @property
    def scene(self) -> str:
        return "" if self.line.part == EVERYONE else self.line.scene

    @property
    def row(self) -> dict[str, str | float]:
        return self.line.row

    @property
    def has_sound(self) -> bool:
        """False where the input is a timing file."""
        return bool(self._take().load)

    @property
    def edits(self) -> Path:
        """Where its edits are, or will be."""
        return place_for_edits(self.source, self.line.edits_name)

    @property
    def files(self) -> tuple[Path, ...]:
        """All that its timeline is made from."""
        return (*self._inputs(), *filter(None, [self._saved()]))

    def sound(self, rate: int | None = ANALYSIS_RATE) -> Audio:
        return self._takes().sound(self.line, rate)

    def timeline(self, *, edits: bool = True) -> Timeline:
        return self._take().timeline(self.line.part, self._saved() if edits else None)

    def realign(self, text: str) -> Timeline:
        """Aligned afresh to a corrected text. In a scene that is this speaker's own, with a line for each speech."""
        return self._take().retyped(self.line.part, text)

    def save(self, timeline: Timeline) -> None:
        """Loudness and pitch are left out, since the recording has them."""
        notes = tuple(note for note in timeline.notes if note.kind != "stale_edits")
        write_files({self.edits: timeline_json.dumps(replace(timeline, notes=notes, prosody=None)).encode("utf-8")})

    def _saved(self) -> Path | None:
        return companions_of(self.source, part=self.line.edits_name).edits

    def _current(self) -> Line:
        transcript = None if self.cut else companions_of(self.source).transcript
        return self.line._replace(companions=tuple(filter(None, [transcript])))

    def _inputs(self) -> tuple[Path, ...]:
        return (*self._current().files, *filter(None, [self.listening.timing]))

    def _takes(self) -> Takes:
        try:
            return _takes_of(self.source, stamp_of(self._inputs()), self.opening)
        except OSError as error:
            raise LipwrightError(f"Cannot read {error.filename}: {error.strerror}. Check the path.") from error

    def _take(self) -> VoiceTake:
        return self._takes().take(self._current(), self.listening)


@lru_cache(maxsize=2)
def _takes_of(*_identity: object) -> Takes:
    """The speakers of a scene, and the lines of a long take, are opened one after the other."""
    return Takes()


def open_lines(inputs: Inputs, settings: Settings | None = None) -> tuple[list[OpenLine], list[Failure], list[str]]:
    """The lines that `plan_bake` would bake with these settings, those that it could not, and the notes."""
    paths, settings = paths_of(inputs), settings or Settings()
    finder = Finder(settings)
    many = len(paths) > 1 or finder.holds_many(paths[0])
    lines, failures = finder.find(paths, skip=())
    lines, failures = picked(Caster(settings, finder.listings, {}).cast(lines), failures, settings)
    opened, opening = [], object()
    for line in lines:
        is_all = line.part == EVERYONE and not line.speaker
        named = ("--speaker", EVERYONE if is_all else line.speaker)
        whole = (("--line", line.scene or line.name) if many else ()) + (named if is_all else ())
        own = whole if is_all else ("--line", line.name) if many else named if line.speaker else ()
        try:
            opened.append(
                OpenLine(line, settings_of(settings, line), own, whole, listening_of(settings, line), opening)
            )
        except LipwrightError as error:
            failures.append(Failure(line.name, f"{line.place or line.source}: {error}"))
    return opened, failures, finder.notes
