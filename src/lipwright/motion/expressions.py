"""Named expressions, and how strongly each shows over time."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import FAR, Bools, Floats, clamp
from lipwright.model.emotions import WORDS, words_in
from lipwright.model.timeline import NEUTRAL, Expression

# In ARKit's terms; a name without a side means both sides. Tuned, on the action units usual for each emotion.
EXPRESSIONS: dict[str, dict[str, float]] = {
    NEUTRAL: {},
    "smile": {"mouthSmile": 0.9, "cheekSquint": 0.45, "eyeSquint": 0.25},
    "frown": {"mouthFrown": 0.8, "browDown": 0.55},
    "scowl": {"browDown": 1.0, "eyeSquint": 0.55, "noseSneer": 0.45, "mouthFrown": 0.35},
    "surprise": {"browInnerUp": 1.0, "browOuterUp": 0.7, "eyeWide": 1.0, "jawOpen": 0.3},
    "sadness": {"browInnerUp": 0.9, "browDown": 0.3, "mouthFrown": 0.7, "eyeBlink": 0.15},
    "fear": {"browInnerUp": 1.0, "browDown": 0.35, "eyeWide": 0.9, "mouthStretch": 0.55, "jawOpen": 0.12},
    "disgust": {"noseSneer": 1.0, "browDown": 0.75, "mouthUpperUp": 0.5, "mouthFrown": 0.5, "eyeSquint": 0.5},
    "relaxed": {"mouthSmile": 0.3, "eyeBlink": 0.15, "cheekSquint": 0.15},
    "contempt": {"mouthSmileLeft": 0.7, "cheekSquintLeft": 0.35, "browOuterUpRight": 0.4, "eyeSquint": 0.2},
    "doubt": {"browDownLeft": 0.7, "browOuterUpRight": 0.8, "eyeSquintLeft": 0.45, "mouthFrown": 0.25},
    "tired": {"eyeBlink": 0.35, "browInnerUp": 0.35, "mouthFrown": 0.2},
    "pain": {"browDown": 0.8, "browInnerUp": 0.6, "eyeSquint": 0.9, "cheekSquint": 0.6, "mouthStretch": 0.6},
    "laugh": {"mouthSmile": 1.0, "cheekSquint": 0.75, "eyeSquint": 0.55, "browInnerUp": 0.25},
    "whisper": {"eyeSquint": 0.2, "browInnerUp": 0.25},
    "shout": {"eyeWide": 0.3, "noseSneer": 0.25},
}
OF_THE_VOICE = ("whisper", "shout")  # these need no shapes, since they show in how far the mouth opens
FADE = 0.25  # seconds from one expression to the next
WAITING = 32  # the most spans that a stream has at a time, with those that are still fading out


class Spans(NamedTuple):
    """When expressions are held, with a row for each stream. A span that does not end after its start is unused."""

    start: Floats
    end: Floats
    shares: Floats  # streams, spans, a face's expressions: the intensity, in the column of the span's own


def ease(ramp: Floats) -> Floats:
    """0 up to 0 and 1 from 1, with a smooth step between."""
    ramp = clamp(ramp)
    return ramp * ramp * (3 - 2 * ramp)


def meaning_of(name: str, names: Sequence[str]) -> dict[str, float]:
    """The share of each of a face's expressions that a name, a word such as "angry" or a phrase stands for."""
    if (name := name.lower()) in names:
        return {name: 1.0}
    return {WORDS[word].expression: gain * WORDS[word].intensity for word, gain in words_in(name, wholly=True).items()}


def shares_of(name: str, intensity: float, names: Sequence[str]) -> Floats:
    """The strength of each of a face's expressions while this one is held. They are all 0 if it is not understood."""
    meaning = meaning_of(name, names)
    return np.array([intensity * meaning.get(other, 0.0) for other in names], np.float32)


def spans_of(held: Iterable[Expression], names: Sequence[str]) -> Spans:
    held = list(held)
    start, end = np.reshape([(span.start, span.end) for span in held], (1, -1, 2)).clip(-FAR, FAR).transpose(2, 0, 1)
    shares = np.array([shares_of(span.name, span.intensity, names) for span in held], np.float32)
    return Spans(start, end, shares.reshape(1, -1, len(names)))


def strengths(spans: Spans, times: Floats, base: Floats | None = None) -> Floats:
    """The strength of each expression, a row for each time. The strengths in `base` fill what the spans leave.

    A fade begins at the edge of its span, so a stream can add or end a span without changing frames already made.
    """
    times = times[:, None]
    held = (ease((times - spans.start) / FADE) - ease((times - spans.end) / FADE)).astype(np.float32)
    shown = (held[:, None] @ spans.shares)[:, 0]
    return shown if base is None else shown + np.maximum(1 - held.sum(axis=1, keepdims=True), 0) * base


def holding(shares: Floats) -> Spans:
    """The spans of one stream that has always had this expression, and has room for WAITING others."""
    first = np.arange(WAITING)[None] == 0
    return Spans(np.full(first.shape, -FAR), np.where(first, FAR, -FAR), first[..., None] * shares)


def express(spans: Spans, shares: Floats, at: Floats, now: Floats) -> tuple[Spans, Bools]:
    """The spans with a new one from `at` until the next that is waiting, and whether there was room for it."""
    at = np.maximum(at, now)[:, None]
    waiting = (spans.start > at) & (spans.end > spans.start)
    until = np.where(waiting, spans.start, FAR).min(axis=1, keepdims=True)
    end = np.where(waiting, spans.end, np.minimum(spans.end, at))
    over = np.where(end > spans.start, end, -FAR)  # the span that was over first gives up its place
    room = over.min(axis=1) <= now
    place = (np.arange(WAITING) == over.argmin(axis=1)[:, None]) & room[:, None]
    start, end = np.where(place, at, spans.start), np.where(place, until, np.where(room[:, None], end, spans.end))
    return Spans(start, end, np.where(place[..., None], shares[:, None], spans.shares)), room


def postpone(spans: Spans, now: Floats, seconds: Floats) -> Spans:
    """The spans with every change that is still to come made later."""
    now, seconds = now[:, None], seconds[:, None]
    return Spans(spans.start + (spans.start > now) * seconds, spans.end + (spans.end > now) * seconds, spans.shares)


def only_current(spans: Spans, now: Floats) -> Spans:
    """The expression that is held now, whole and for ever."""
    current = (spans.start <= now[:, None]) & (spans.end > now[:, None])
    return Spans(np.minimum(spans.start, -FAR), np.where(current, FAR, -FAR), spans.shares)
