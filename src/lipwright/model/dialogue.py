"""Who says what, as a script, subtitles or a TextGrid has it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from lipwright.model.timeline import Note, Timeline, Word

EVERYONE = "all"  # in place of a speaker's name: one face has every line
_CHORUS = ("all", "both", "everyone", "everybody", "together")
_AND = re.compile(r"\s*(?:[&/+,]|\band\b)\s*", re.IGNORECASE)


class Passage(NamedTuple):
    """What one speaker says in one go: a subtitle's cue, or a speech in a script."""

    speaker: str  # "" where the file has named nobody yet
    text: str
    pieces: tuple[Word, ...] = ()  # the text with the times that the file gives it, if any
    label: str = ""  # the words that named the speaker here, unless they cannot be a part of the line

    def with_label_as_text(self) -> "Passage":
        start = f"{self.label}: " if self.label else ""
        first = [piece._replace(text=start + piece.text) for piece in self.pieces[:1]]
        return Passage(self.speaker, start + self.text, (*first, *self.pieces[1:]))


@dataclass(frozen=True)
class Dialogue:
    passages: tuple[Passage, ...] = ()
    aligned: Mapping[str, Timeline] = field(default_factory=dict)  # in place of passages: each speaker's timed phones
    notes: tuple[Note, ...] = ()
    is_screenplay: bool = False  # it has scene headings, so what is not a speech is surely not spoken

    @property
    def is_timed(self) -> bool:
        return bool(self.aligned or (self.passages and self.passages[0].pieces))

    @cached_property
    def members(self) -> dict[str, tuple[str, ...]]:
        """Who speaks under each label: several do under "BOTH" or "ADA & MAX"."""
        labels = dict.fromkeys(filter(None, (*self.aligned, *(passage.speaker for passage in self.passages))))
        alone = {label.casefold(): label for label in labels if label.casefold() not in _CHORUS}
        joined = {label: [alone.get(part.casefold(), "") for part in _AND.split(label)] for label in labels}
        named = {label: tuple(parts) if all(parts) else (label,) for label, parts in joined.items()}
        everyone = tuple(label for label in alone.values() if named[label] == (label,))
        return {label: named[label] if label.casefold() in alone else everyone for label in labels}

    @property
    def names(self) -> tuple[str, ...]:
        """In the order in which they first speak. A label that turns out to be spoken is still among them."""
        return tuple(label for label, members in self.members.items() if members == (label,))
