"""A 2D mouth in a stream. Sounds cannot compete for frames as they do in baking, since the next ones are unknown."""

from typing import NamedTuple

import numpy as np

from lipwright.live.visemes import SHUT, SLACK
from lipwright.model.arrays import FAR, Floats, Ints
from lipwright.model.phones import VISEMES
from lipwright.model.rig import Rig
from lipwright.motion.channels import PHONE_OF_VISEME
from lipwright.motion.cues import HOLD, SHAPE_OF_PHONE, stand_ins


class Drawn(NamedTuple):
    viseme: Ints  # whose drawing shows
    since: Floats


def nothing_drawn() -> Drawn:
    return Drawn(np.zeros(1, np.int64), np.full(1, -FAR))


def drawing_table(rig: Rig) -> Ints:
    """The control that shows each viseme, or -1 on a rig that has no drawings."""
    if not rig.drawings:
        return np.full(len(VISEMES), -1)
    shown = stand_ins(rig.drawings)
    return np.array([rig.controls.index(rig.drawings[shown[SHAPE_OF_PHONE[PHONE_OF_VISEME[v]]]]) for v in VISEMES])


def draw(table: Ints, drawn: Drawn, viseme: Ints, time: Floats, end: Floats) -> Drawn:
    """Holds each drawing long enough to be read, unless the lips must shut or the sound is at its `end`. Traced."""
    free = (viseme == SHUT) | (time >= np.minimum(drawn.since + (HOLD - SLACK), end))
    turns = free & (table.take(viseme, axis=0) != table.take(drawn.viseme, axis=0))
    return Drawn(np.where(turns, viseme, drawn.viseme), np.where(turns, time, drawn.since))
