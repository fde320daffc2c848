"""Named expressions, and how strongly each shows over time."""

from collections.abc import Iterable

import numpy as np

from lipwright.model.arrays import Floats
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
}
FADE = 0.25  # seconds from one expression to the next


def strengths(spans: Iterable[Expression], times: Floats, *, base: str, intensity: float) -> dict[str, Floats]:
    """The strength at `times` of each expression that shows, with `base` filling whatever the spans leave.

    A fade begins at the edge of its span, so a stream can add or end a span without changing frames already made.
    """
    shown: dict[str, Floats] = {}
    left = np.ones(len(times))
    for span in spans:
        if span.start < times[-1] and span.end + FADE > times[0]:
            held = _fade(times - span.start) - _fade(times - span.end)
            name = span.name.lower()
            shown[name] = shown.get(name, 0.0) + span.intensity * held
            left -= held
    if base != NEUTRAL:
        shown[base] = shown.get(base, 0.0) + intensity * np.maximum(left, 0)
    return shown


def ease(ramp: Floats) -> Floats:
    """0 up to 0 and 1 from 1, with a smooth step between."""
    ramp = np.minimum(np.maximum(ramp, 0), 1)
    return ramp * ramp * (3 - 2 * ramp)


def _fade(elapsed: Floats) -> Floats:
    return ease(elapsed / FADE)
