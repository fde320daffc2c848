"""What a person's directions do to a performance. Drawings are pinned in `pins`."""

from collections.abc import Iterator, Sequence

import numpy as np

from lipwright.model.arrays import Floats
from lipwright.model.rig import TURN_DEGREES
from lipwright.model.timeline import Direction
from lipwright.motion.channels import COLUMN, GAZE_DEGREES
from lipwright.motion.expressions import ease
from lipwright.motion.life import BLINK, SACCADE

GAINS = ("jaw", "lips", "acting")
# Seconds outside its span in which a direction takes over and lets go. Tuned.
_GAIN_FADE, _HEAD_FADE, _LID_FADE = 0.1, 0.35, 0.08
_NOD = 2.0  # of the `nod` channel, for a nod of strength 1
_EYES_ALONE, _HEAD_SHARE = 10.0, 0.5  # the head makes this share of a glance past so many degrees
_SHUTTING, _OPENING = BLINK[0, 2], BLINK[0, -1] - BLINK[0, 3]


def gains_at(directions: Sequence[Direction], times: Floats) -> Floats:
    """A column for each of GAINS. A strength is whole throughout its span."""
    gains = np.ones((len(times), len(GAINS)), np.float32)
    for direction, near in _near(directions, GAINS, times):
        column = gains[near, GAINS.index(direction.kind)]
        column += _held(direction, times[near], _GAIN_FADE) * (direction.strength - column)
    return gains


def directed(performance: Floats, directions: Sequence[Direction], times: Floats, fps: float) -> Floats:
    """The performance with these blinks, glances and nods in place of those that came by themselves."""
    performance = performance.copy()
    for direction, near in _near(directions, ("blink", "glance", "nod"), times):
        if direction.kind == "blink":  # however short it is, some frame must show the eyes shut
            direction = direction._replace(end=max(direction.end, direction.start + _SHUTTING + 1 / fps))
        for channel, fade, wanted in _wishes(direction, times[near], fps):
            column = performance[near, COLUMN[channel]]
            column += _held(direction, times[near], fade) * (wanted - column)
        if direction.kind == "glance":
            for channel, degrees in (("head_yaw", direction.left), ("head_pitch", -direction.up)):
                turn = _HEAD_SHARE * (degrees - np.clip(degrees, -_EYES_ALONE, _EYES_ALONE)) / TURN_DEGREES
                performance[near, COLUMN[channel]] += _held(direction, times[near], _HEAD_FADE) * turn
    return performance


def _near(directions: Sequence[Direction], kinds: Sequence[str], times: Floats) -> Iterator[tuple[Direction, slice]]:
    """Those of these kinds that reach some of the times, each with the place of those times."""
    low, high = float(times[0]) - _HEAD_FADE, float(times[-1]) + _HEAD_FADE
    for direction in directions:
        if direction.kind in kinds and direction.start < high and direction.end > low:
            yield direction, slice(*np.searchsorted(times, (direction.start - _HEAD_FADE, direction.end + _HEAD_FADE)))


def _held(direction: Direction, times: Floats, fade: float) -> Floats:
    return ease(1 + np.minimum(times - direction.start, direction.end - times) / fade)


def _wishes(direction: Direction, times: Floats, fps: float) -> Iterator[tuple[str, float, Floats | float]]:
    """Each channel that the direction takes over, the time in which it does, and the values that it wants."""
    length = direction.end - direction.start
    if direction.kind == "glance":
        yield "look_left", SACCADE, direction.left / GAZE_DEGREES
        yield "look_up", SACCADE, direction.up / GAZE_DEGREES
    elif direction.kind == "nod":
        part = ((times - direction.start) / length).clip(0, 1)
        yield "nod", _HEAD_FADE, _NOD * direction.strength * np.minimum(ease(part / 0.4), ease((1 - part) / 0.6))
    else:
        # A longer span holds the eyes shut.
        quick = min(length / BLINK[0, -1], 1)
        shut = direction.start + quick * _SHUTTING
        opens = max(direction.end - quick * _OPENING, shut + 1 / fps)
        lids = np.minimum(ease(1 + (times - shut) / _SHUTTING / quick), ease(1 - (times - opens) / _OPENING / quick))
        yield "blink", _LID_FADE, min(direction.strength, 1) * lids
