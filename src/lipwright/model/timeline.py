"""What was said and when. Times are seconds, and a span holds its start but not its end."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from lipwright.model.arrays import Floats
from lipwright.model.errors import LipwrightError, check_range
from lipwright.model.phones import SILENCE, VISEME_OF

FRAME_RATE = 100  # of the listener and of prosody; frame i covers i / 100 to (i + 1) / 100
MAX_SECONDS = 4 * 3600
NEUTRAL = "neutral"  # the expression that ends another
DirectionKind = Literal["jaw", "lips", "acting", "blink", "glance", "nod", "drawing"]
DIRECTION_RANGES = {"strength": (0, 2), "left": (-60, 60), "up": (-45, 45)}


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


class Direction(NamedTuple):
    """What a person asked for over a span. Where two of one kind overlap, the later in the timeline counts.

    "jaw", "lips" and "acting" multiply the style's gain of that name by `strength`. A "blink" or a "nod" takes the
    span and has that strength; one of strength 0 holds back those that would come by themselves. A "glance" holds the
    eyes `left` and `up` of straight ahead. A "drawing" shows on each frame whose time is in the span.
    """

    kind: DirectionKind
    start: float
    end: float
    strength: float = 1.0
    left: float = 0.0  # degrees, to the character's own left
    up: float = 0.0
    drawing: str = ""  # a shape's letter, which suits every set of drawings, or else the rig's name for it


class Turn(NamedTuple):
    """A phrase that another speaker of the scene says. It ends where that speaker pauses."""

    speaker: str
    start: float
    end: float


class Note(NamedTuple):
    """Something about a span of the line that the user should be told."""

    kind: Literal[
        "mismatch", "no_speech", "clipping", "noise", "language", "timing", "stale_edits", "expression", "overlap"
    ]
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
    directions: tuple[Direction, ...] = ()
    speaker: str = ""  # in a scene: whose face this is, spelled as the script has it
    turns: tuple[Turn, ...] = ()  # in a scene: when the others speak, in order of start
    # What the transcript or the sheet said when the line was aligned. `text` may have been corrected since, so this
    # tells a correction from a transcript that changed afterwards. None if it is not known, as in version 1 files.
    transcript: str | None = None
    phones_digest: str = ""  # of the phones as they were aligned, which tells whether a person has changed them

    @property
    def duration(self) -> float:
        return self.phones[-1].end if self.phones else 0.0


def check_direction(direction: Direction) -> None:
    if direction.kind not in (kinds := get_args(DirectionKind)):
        raise LipwrightError(f"{direction.kind!r:.40} is no kind of direction. Choose from {', '.join(kinds)}.")
    place = f"the {direction.kind} direction at {direction.start:g} s"
    if not 0 <= direction.start < direction.end <= MAX_SECONDS:
        raise LipwrightError(f"{place} ends at {direction.end:g} s. Give it a start from 0 and a duration above 0.")
    if direction.kind == "drawing" and not direction.drawing:
        raise LipwrightError(f'{place} names no drawing. Add one, as in "drawing": "A".')
    for name, (low, high) in DIRECTION_RANGES.items():
        check_range(f"the {name} of {place}", getattr(direction, name), low, high)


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
