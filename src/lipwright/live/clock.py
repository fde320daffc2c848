"""A smooth clock for a host that draws at its own pace, while sound comes in bursts or not at all. Traced."""

from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import FAR, Bools, Floats
from lipwright.motion.style import Dials

MAX_POSITION = 10**9  # seconds
# In seconds, and tuned.
STALL = 0.15  # sound that stands still for this long has stopped
SKIP = 0.5  # sound that is further than this behind what is being heard is not worth the work
_JUMP = 0.15  # a clock that is further off is set, and not steered
_PULL = 0.25  # the time in which a steered clock makes up its error
_LONGEST = 0.25  # of the time between two pictures
_STEP_WAIT = 0.03  # for a step of sound to be complete


class Clock(NamedTuple):
    now: Floats
    position: Floats  # in the sound, when last told
    waited: Floats  # since that last changed
    stalled: Bools  # silence stands in for the sound, so that time can go on


def stopped_clock() -> Clock:
    return Clock(np.zeros(1), np.zeros(1), np.full(1, FAR), np.ones(1, bool))


def steer(
    dials: Dials, clock: Clock, elapsed: Floats, position: Floats, gap: Floats, newest: Bools, ended: Bools
) -> Clock:
    """The clock, `elapsed` seconds later. It runs `gap` ahead of the sound's own time, by the silence put in so far.

    If the position is that of the `newest` sound, the clock stays far enough behind it to have frames to show.
    """
    elapsed = np.minimum(elapsed, _LONGEST)
    waited = np.where(position == clock.position, clock.waited + elapsed, 0)
    stalled = ended | (waited > STALL)
    wanted = position + gap - newest * (dials["lookahead"] + _STEP_WAIT - np.minimum(dials["offset"], 0))
    error = wanted - (free := clock.now + elapsed)
    steered = np.where(clock.stalled | (np.abs(error) > _JUMP), wanted, free + error * elapsed / _PULL)
    return Clock(np.where(stalled, free, np.maximum(steered, clock.now)), position, waited, stalled)
