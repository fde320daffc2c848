"""Turning each scene into a line for each of its speakers, and picking the lines that were asked for."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence

from lipwright.batch.line import Failure, Line
from lipwright.batch.listings import Listings
from lipwright.batch.recipes import WrongCall, listening_of
from lipwright.batch.settings import Settings
from lipwright.batch.state import KnownSpeakers, digest_of, stamp_of
from lipwright.batch.takes import Takes
from lipwright.formats.scripts import may_name_several
from lipwright.media import audio
from lipwright.media.companions import folded, in_a_name
from lipwright.media.files import read_bytes
from lipwright.model.dialogue import EVERYONE
from lipwright.model.errors import LipwrightError
from lipwright.reading import MAX_TRANSCRIPT_BYTES, VoiceTake, which_speaker
from lipwright.version import __version__

_NAMED = 10  # lines or speakers in a message


class Caster:
    """Finding a scene's speakers may take listening, so a folder's state remembers them in `known`."""

    def __init__(self, settings: Settings, listings: Listings, known: Mapping[str, KnownSpeakers]) -> None:
        self.found: dict[str, KnownSpeakers] = {}  # what is not in `known`
        self._settings, self._listings, self._known = settings, listings, known
        self._speakers = {folded(name): name for name in settings.speakers}
        self._asked = folded(settings.speaker.strip()) if settings.speaker else ""

    def cast(self, lines: Sequence[Line]) -> list[Line]:
        found: list[Line] = []
        takes, source = Takes(), None
        for line in lines:
            if self._is_plain(line):
                found.append(line)
                continue
            takes, source = takes if line.source == source else Takes(), line.source
            try:
                found += self._parts(line, takes)
            except (LipwrightError, OSError):  # the work on this line meets the same, and tells of it
                found.append(line)
        # A shell's scene.* names the subtitles too.
        read = {path for line in found if line.subtitles for path in self._listings.subtitles(line.source)}
        return [line for line in found if line.source not in read]

    def _is_plain(self, line: Line) -> bool:
        """True for nearly all of a game's lines, at a twentieth of the cost of reading their transcripts as text."""
        if self._asked or self._settings.timing or line.source.suffix.lower() not in audio.SUFFIXES:
            return False
        try:
            path = line.transcript if line.text is None else None
            text = read_bytes(path, limit=MAX_TRANSCRIPT_BYTES).decode() if path else line.text or ""
        except (LipwrightError, UnicodeDecodeError):
            return False
        return not (may_name_several(text) or self._listings.subtitles(line.source))

    def _parts(self, line: Line, takes: Takes) -> Iterator[Line]:
        listening = listening_of(self._settings, line._replace(scene=line.name))
        if not os.path.isfile(line.source):  # noqa: PTH113 (a pipe can be read only once)
            yield line
            return
        plain = takes.take(line, listening)
        for take in (*plain.with_each(() if line.cut else self._listings.subtitles(line.source)), plain):
            scene = line._replace(subtitles=None if take is plain else take.timing)
            if len(take.dialogue.names) > 1 and (speakers := self._speakers_of(scene, take)):
                yield from self._split(scene, speakers)
                return
        # The subtitles of one character, or the line that --speaker gives to one of the project's.
        names = plain.dialogue.names if len(plain.dialogue.names) == 1 else ()
        if names and (folded(names[0]) == self._asked or plain.dialogue.is_timed):
            line = line._replace(speaker=line.speaker or self._spelled(names[0]))
        yield line

    def _speakers_of(self, line: Line, take: VoiceTake) -> tuple[str, ...]:
        key, files = (
            f"{line.name} {line.subtitles and line.subtitles.name}",
            (*line.files, *filter(None, [take.timing])),
        )
        stamp = stamp_of(path for path in files if path != line.edits)
        basis = digest_of(__version__, stamp, line.text, line.cut, take.diction, take.dictions)
        if key in self._known and self._known[key].basis == basis:
            return self._known[key].speakers
        self.found[key] = KnownSpeakers(basis, take.speakers)
        return take.speakers

    def _split(self, line: Line, speakers: Sequence[str]) -> Iterator[Line]:
        if self._asked == EVERYONE or (line.place and line.speaker):
            # A row that names its speaker is one line: theirs or, if the text has other names, all of it.
            own = (name for name in speakers if folded(name) == folded(line.speaker) and self._asked != EVERYONE)
            parts = [line._replace(part=next(own, EVERYONE), scene=line.name)]
        else:
            parts = [
                line._replace(
                    name=f"{line.name}.{in_a_name(name)}", speaker=self._spelled(name), part=name, scene=line.name
                )
                for name in speakers
            ]
        for part in parts:
            edits = self._listings.edits(part.source, part.edits_name)
            yield part._replace(companions=tuple(filter(None, (part.transcript, edits))))

    def _spelled(self, speaker: str) -> str:
        return self._speakers.get(folded(speaker), speaker)


def picked(lines: Sequence[Line], failures: Sequence[Failure], settings: Settings) -> tuple[list[Line], list[Failure]]:
    """The lines that `settings.lines` and `settings.speaker` choose. A scene's name chooses all its speakers."""
    lines, failures = list(lines), list(failures)
    if wanted := {folded(name): name for name in settings.lines}:
        names = [name for line in lines for name in (line.name, line.scene) if name] + [bad.name for bad in failures]
        if unknown := [wanted[key] for key in wanted.keys() - set(map(folded, names))]:
            raise WrongCall(f"There is no line {min(unknown)}. The lines are {_some(names)}.")
        lines = [line for line in lines if folded(line.name) in wanted or folded(line.scene) in wanted]
        failures = [failure for failure in failures if folded(failure.name) in wanted]
    if not (lines and settings.speaker) or (asked := folded(settings.speaker.strip())) == EVERYONE:
        return lines, failures
    if own := [line for line in lines if folded(line.speaker) == asked]:
        return own, failures
    speakers = [line.speaker for line in lines if line.speaker]
    if not speakers and (name := next((name for name in settings.speakers if folded(name) == asked), None)):
        return [line._replace(speaker=name) for line in lines], failures
    if len(lines) > 1 and not lines[0].scene and speakers:
        raise WrongCall(f"No line has the speaker {settings.speaker}. The speakers are {_some(speakers)}.")
    raise WrongCall(str(which_speaker(lines[0].source, speakers[:_NAMED], settings.speaker)))


def _some(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:_NAMED]) + (f", and {len(distinct) - _NAMED:,} more" if distinct[_NAMED:] else "")
