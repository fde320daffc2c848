"""A recording with all that is known of it: its transcript, subtitles or timings, and a person's edits."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lipwright.formats.scripts import read_transcript
from lipwright.formats.timings import edits, read_dialogue, read_timing
from lipwright.media import audio
from lipwright.media.audio import Audio
from lipwright.media.companions import folded
from lipwright.media.files import MEGABYTE, NotText, PathLike, read_text
from lipwright.model.dialogue import EVERYONE, Dialogue
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Timeline
from lipwright.speech.analyse import Heard, analyse, listen, read_script, spread
from lipwright.speech.languages import code_of
from lipwright.speech.pronounce import Phonetics, Pronunciations, own_lexicon

if TYPE_CHECKING:
    from lipwright.scenes.conversation import Conversation

MAX_TRANSCRIPT_BYTES = 4 * MEGABYTE
MAX_SPEAKERS = 200
Pending = Callable[[], Timeline]  # a line whose files have been read, and whose sound is still to be listened to


class Diction(NamedTuple):
    """The language of a text, and the user's own pronunciations for it."""

    language: str | None = None
    pronunciations: Pronunciations | None = None

    @property
    def phonetics(self) -> Phonetics:
        return Phonetics(code_of(self.language), own_lexicon(self.pronunciations))


class WhichSpeaker(LipwrightError):
    """A scene was asked for one timeline, and no speaker of it was named."""


@dataclass(frozen=True, eq=False, kw_only=True)
class VoiceTake:
    """Each step is done when it is first needed and then kept, so the speakers of a scene share the work."""

    load: Callable[[], Audio] | None  # None where there is only a timing file
    recording: Path | None = None
    text: str | None = None  # None: that of the `transcript`
    transcript: Path | None = None
    timing: Path | None = None
    diction: Diction = field(default_factory=Diction)
    dictions: Mapping[str, Diction] = field(default_factory=dict)  # of speakers who have their own, by folded name

    @cached_property
    def sound(self) -> Audio | None:
        return self.load() if self.load else None

    @cached_property
    def heard(self) -> Heard:
        assert self.sound
        return listen(self.sound)

    @cached_property
    def written(self) -> str:
        if self.text is None and self.transcript and not self.timing:
            return read_text(self.transcript, limit=MAX_TRANSCRIPT_BYTES)
        return self.text or ""

    @cached_property
    def dialogue(self) -> Dialogue:
        """Who says what, going by the text alone."""
        dialogue = read_transcript(self.written) if not self.timing else Dialogue()
        if self.timing and os.path.isfile(self.timing):  # noqa: PTH113 (a pipe can be read only once)
            with suppress(NotText):  # reading it for its times says so
                dialogue = read_dialogue(self.timing)
        if len(dialogue.names) > MAX_SPEAKERS:
            raise LipwrightError(
                f"{self.timing or self.transcript or 'The text'} names {len(dialogue.names):,} speakers, past the "
                f"limit of {MAX_SPEAKERS}. Split it into scenes."
            )
        if len(dialogue.names) == 1 and not dialogue.is_screenplay:
            # One face says it all, so the alignment may as well decide about each label by itself.
            dialogue = replace(dialogue, passages=tuple(passage.with_label_as_text() for passage in dialogue.passages))
        return dialogue if self.load or dialogue.is_timed else Dialogue()

    @cached_property
    def _scene(self) -> "Conversation":
        from lipwright.scenes.conversation import Conversation  # most lines have one speaker

        return Conversation(
            self.dialogue, self.sound, lambda: self.heard, self._phonetics, str(self.timing or "The text")
        )

    @cached_property
    def speakers(self) -> tuple[str, ...]:
        """Those of a scene, and none for a line of one speaker. It listens if a label could be a part of the text."""
        names = self.dialogue.names
        if len(names) > 1 and self.load and any(passage.label for passage in self.dialogue.passages):
            names = self._scene.speakers
        return names if len(names) > 1 else ()

    def with_each(self, subtitles: Iterable[Path]) -> list["VoiceTake"]:
        """This take under each file beside it that seems to name several speakers, unless it was given a text."""
        takes = []
        for path in subtitles if self.text is None and not self.timing else ():
            with suppress(LipwrightError):  # nobody asked for this file
                if len((take := replace(self, timing=path)).dialogue.names) > 1:
                    takes.append(take)
        return takes

    def part_called(self, speaker: str | None) -> str:
        """The speaker as the scene spells the name, EVERYONE, or "" for a line that is no scene."""
        if speaker is None and not self.speakers:
            return ""
        if speaker and folded(speaker) == EVERYONE:
            return EVERYONE
        for name in self.speakers or self.dialogue.names:
            if speaker and folded(name) == folded(speaker.strip()):
                return name if self.speakers else ""
        raise which_speaker(self.timing or self.transcript or self.recording, self.speakers, speaker)

    def timeline(self, part: str = "", saved: Path | None = None) -> Timeline:
        line = self.read(part, saved)
        return line if isinstance(line, Timeline) else line()

    def read(self, part: str = "", saved: Path | None = None) -> Timeline | Pending:
        """The timeline, if it needs no listening. `part` is from `part_called`, and `saved` holds a person's edits."""
        dialogue = self.dialogue
        is_written_out = (
            self.load and dialogue.passages and (dialogue.is_timed or dialogue.is_screenplay or self.timing)
        )
        if len(dialogue.names) > 1 or is_written_out:
            return lambda: self._part(part or EVERYONE, saved)
        return self._line(saved)

    def retyped(self, part: str, text: str) -> Timeline:
        """The line or the part, aligned afresh to a text that a person has corrected."""
        if self.speakers or self.dialogue.is_timed:
            scene = self._scene.retyped(part or EVERYONE, text)
            transcript = self._scene.text_of(part or EVERYONE)
            return edits.as_aligned(scene.part(part or EVERYONE), text, transcript)
        return edits.as_aligned(self._aligned(text, Timeline(())), text, self.written)

    def _phonetics(self, speaker: str) -> Phonetics:
        return self.dictions.get(folded(speaker), self.diction).phonetics

    def _part(self, speaker: str, saved: Path | None) -> Timeline:
        scene = self._scene
        if not scene.has_lines:
            line = self._line(saved)
            return line if isinstance(line, Timeline) else line()
        text = scene.text_of(speaker) if self.timing or speaker != EVERYONE else self.written
        fresh = edits.as_aligned(scene.part(speaker), text, text)
        if not (saved and self.recording and self.sound):
            return fresh
        given = edits.read_edits(saved, self.recording, self.sound, fresh.prosody)
        given, use = edits.against_text(given, saved, fresh.text, self.timing or self.transcript, strict=True)
        return replace(edits.combined(given, fresh) if use else given, speaker=fresh.speaker, turns=fresh.turns)

    def _line(self, saved: Path | None) -> Timeline | Pending:
        sound, given, text = self.sound, Timeline(()), self.written.strip()
        if saved and self.recording and sound:
            given = edits.read_edits(saved, self.recording, sound)
        if self.timing:
            # Another tool's times take the place of edited ones, and a person's directions still hold.
            timed, saved = self._timed(self.timing), None
            given = replace(timed, directions=timed.directions or given.directions)
        if given.phones:
            from lipwright.speech.unknown_words import fill_unknown_words

            given = fill_unknown_words(given, sound, **self.diction._asdict())
            origin = self.transcript if self.text is None else None
            given, use = edits.against_text(given, saved or self.timing or Path(), text, origin, strict=bool(saved))
            if not (use and sound):
                return given
        else:
            text = given.text or text
        if sound is None:
            return spread(given, read_script(text, given.words), *self.diction.phonetics, name=str(self.timing))
        return lambda: edits.combined(given, edits.as_aligned(self._aligned(text, given), text, text))

    def _aligned(self, text: str, given: Timeline) -> Timeline:
        return analyse(self.heard, read_script(text, () if given.phones else given.words), *self.diction.phonetics)

    def _timed(self, timing: Path) -> Timeline:
        try:
            return read_timing(timing, audio=self.sound)
        except NotText:
            if not self.load:
                raise audio.unreadable(timing) from None
            raise


def take_of(
    path: Path,
    *,
    text: str | None = None,
    transcript: Path | None = None,
    timing: PathLike | None = None,
    diction: Diction,
    dictions: Mapping[str, Diction] | None = None,
    load: Callable[[], Audio] | None = None,
) -> VoiceTake:
    """Of a recording or a timing file. Audio comes under any suffix or none, so the decoder is asked about others."""
    take = VoiceTake(load=None, text=text, timing=Path(timing or path), diction=diction, dictions=dictions or {})
    if path.suffix.lower() not in audio.SUFFIXES and not audio.is_audio(path):
        return take
    timing = Path(timing) if timing else None
    return replace(take, load=load or (lambda: audio.load(path)), recording=path, transcript=transcript, timing=timing)


def which_speaker(source: Path | None, speakers: Iterable[str], asked: str | None) -> WhichSpeaker:
    subject, names = source or "The text", ", ".join(speakers)
    if not names:
        return WhichSpeaker(f"{subject} names no speaker {asked}. Check the name, or leave out --speaker.")
    problem = f"has no speaker {asked}, but {names}" if asked else f"has several speakers: {names}"
    return WhichSpeaker(
        f"{subject} {problem}. Choose one with --speaker NAME, give one face every line with --speaker {EVERYONE}, "
        "or name a folder as the output to get a file for each."
    )
