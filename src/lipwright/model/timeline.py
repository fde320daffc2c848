"""What was said and when. Times are seconds, and a span holds its start but not its end."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from lipwright.model.arrays import Floats
from lipwright.model.phones import SILENCE, VISEME_OF

FRAME_RATE = 100  # of the listener and of prosody; frame i covers i / 100 to (i + 1) / 100
MAX_SECONDS = 4 * 3600
NEUTRAL = "neutral"  # the expression that ends another


class Phone(NamedTuple):
    phoneme: str  # one of phones.PHONES
    start: float
    end: float
    confidence: float = 1.0

    @property
    def viseme(self) -> str:
        return VISEME_OF[self.phoneme]


class Word(NamedTuple):
    text: str
    start: float
    end: float
    confidence: float = 1.0


class Expression(NamedTuple):
    """A named expression, held over a span."""

    name: str
    intensity: float
    start: float
    end: float


class Note(NamedTuple):
    """Something about a span of the line that the user should be told."""

    kind: Literal["mismatch", "no_speech", "clipping", "noise", "language", "timing", "stale_edits", "expression"]
    start: float
    end: float
    message: str


@dataclass(frozen=True, eq=False)
class Prosody:
    """One value per frame. Levels are decibels against the loud speech nearby, so 0 at most at any recording level."""

    loudness: Floats
    band_loudness: Floats  # of 150 to 2000 Hz alone
    pitch: Floats  # hertz; 0 where there is none
    effort: Floats | None = None  # how hard the voice works, from 0 to 1: 0.5 is ordinary speech, as is None


@dataclass(frozen=True)
class Timeline:
    phones: tuple[Phone, ...]  # from 0 to the end of the line with no gaps; see `fill_gaps`
    words: tuple[Word, ...] = ()
    expressions: tuple[Expression, ...] = ()
    prosody: Prosody | None = None  # None where there is no audio
    text: str = ""
    notes: tuple[Note, ...] = ()
    audio_digest: str = ""  # `Audio.digest` of the recording that the times belong to
    drawn: bool = False  # the phones stand for another tool's 2D drawings, which a 2D mouth shows as they are

    @property
    def duration(self) -> float:
        return self.phones[-1].end if self.phones else 0.0


def fill_gaps(phones: Iterable[Phone], duration: float) -> tuple[Phone, ...]:
    """The phones in order from 0 to `duration`: silence fills gaps, and of two that overlap the first is kept whole."""
    filled: list[Phone] = []

    def extend(phone: Phone) -> None:
        start, end = filled[-1].end if filled else 0.0, min(phone.end, duration)
        if end > start:
            if filled and phone.phoneme == filled[-1].phoneme == SILENCE:
                start = filled.pop().start
            filled.append(Phone(phone.phoneme, start, end, phone.confidence))

    for phone in sorted(phones, key=lambda phone: phone.start):
        if not filled or phone.start > filled[-1].end:
            extend(Phone(SILENCE, 0.0, phone.start))
        extend(phone)
    extend(Phone(SILENCE, 0.0, duration))
    return tuple(filled)
