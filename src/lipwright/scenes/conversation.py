"""A dialogue with its recording: who is in it, and each one's timeline."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from lipwright.formats.timings.checks import check_length
from lipwright.media.audio import Audio
from lipwright.model.dialogue import EVERYONE, Dialogue
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Timeline
from lipwright.scenes import parts
from lipwright.scenes.intervals import Intervals
from lipwright.scenes.placing import PhoneticsOf, PlacedScript, joined, place, script_of, speech_in
from lipwright.scenes.retyping import retyped
from lipwright.speech.analyse import Heard, analyse
from lipwright.speech.unknown_words import fill_unknown_words

_CUE_SLACK = 0.2  # seconds outside a cue in which speech is still its own; tuned


@dataclass(frozen=True, eq=False)
class Conversation:
    dialogue: Dialogue
    sound: Audio | None
    hear: Callable[[], Heard]
    phonetics_of: PhoneticsOf
    name: str  # of its file, for messages

    def __post_init__(self) -> None:
        try:
            if self.sound:
                check_length([piece for passage in self.dialogue.passages for piece in passage.pieces], self.sound)
                for timeline in self.dialogue.aligned.values():
                    check_length(timeline.words, self.sound)
        except LipwrightError as error:
            raise LipwrightError(f"{self.name}: {error}") from error

    @cached_property
    def _placement(self) -> PlacedScript:
        return place(self.hear(), self.dialogue, self.phonetics_of)

    @cached_property
    def _sharing(self) -> parts.Sharing:
        return parts.Sharing(self.hear(), self._placement)

    @cached_property
    def _settled(self) -> Dialogue:
        """With the labels that are spoken put back into the text."""
        has_doubt = self.sound and len(self.dialogue.names) > 1 and not self.dialogue.aligned
        return self._placement.dialogue if has_doubt else self.dialogue

    @property
    def speakers(self) -> tuple[str, ...]:
        return self._placement.speakers

    @property
    def has_lines(self) -> bool:
        """False for a transcript that only looked like a script."""
        return self.dialogue.is_timed or len(self.speakers) > (0 if self.dialogue.is_screenplay else 1)

    def text_of(self, speaker: str) -> str:
        return parts.text_of(self._settled, speaker)

    def retyped(self, speaker: str, text: str) -> "Conversation":
        if self.dialogue.aligned:
            raise LipwrightError(f"The phones come from {self.name}. Correct the words there, and align it again.")
        return replace(self, dialogue=retyped(self._settled, speaker, text))

    def part(self, speaker: str) -> Timeline:
        """`speaker` is one of the scene's, or EVERYONE."""
        named = "" if speaker == EVERYONE else speaker
        phonetics = self.phonetics_of(named or next(iter(self.dialogue.names), ""))
        if self.dialogue.aligned:
            timeline = replace(parts.aligned_part(self.dialogue, speaker, self.sound), text=self.text_of(speaker))
            timeline = fill_unknown_words(timeline, self.sound, language=phonetics.language)
        elif not self.sound:
            timeline = parts.spread_part(self.dialogue, speaker, phonetics, name=self.name)
        elif named or self._has_speech_outside_cues():
            timeline = self._sharing.part(speaker, phonetics)
        else:
            timeline = analyse(self.hear(), joined(list(map(script_of, self._settled.passages))), *phonetics)
        return replace(timeline, speaker=named)

    def _has_speech_outside_cues(self) -> bool:
        pieces = [piece for passage in self.dialogue.passages for piece in passage.pieces]
        cues = Intervals.of((piece.start - _CUE_SLACK, piece.end + _CUE_SLACK) for piece in pieces)
        return bool(pieces and speech_in(self.hear()).without(cues).starts)
