"""What an emotion and the voice's effort do to the way in which a face moves. Traced into the runtime."""

from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import Floats
from lipwright.motion.expressions import EXPRESSIONS

USUAL_EFFORT = 0.5
# The opening of the mouth against ordinary speech, by the listener's effort. Actors open about 1.5 times as far when
# happy and 1.7 times when angry, and no less when calm or sad. The curve gives those gaps between the lips on the mean
# of CREMA-D and Emo-DB, so check it when the listener is trained again. Its ends, a whisper and a scream, are chosen.
_OPENINGS = np.array(
    [(0.1, 0.55), (0.3, 0.72), (0.43, 1), (0.55, 1), (0.59, 1.15), (0.63, 1.6), (0.68, 2), (0.78, 2.1), (1, 2.3)]
).T - np.array([[USUAL_EFFORT], [1]])

# `push` takes the effort that far towards a scream, or a whisper. `pace` and `blinks` are added to a gain of 1 on the
# head's movements and on the rate of blinks, and `shy` to that on looking away. `droop` lowers the head, in degrees.
# The directions follow the usual accounts of each emotion; the values are chosen.
_TABLE = """
          push  pace  blinks shy   droop
neutral   0     0     0      0     0
smile     .18   .25   .1     -.2   -1
frown     0     -.1   -.2    -.3   1.5
scowl     .3    .5    -.45   -.9   2
surprise  .2    .2    -.6    -.9   -2
sadness   -.1   -.5   -.25   .4    4
fear      .15   .4    .7     .3    0
disgust   .2    0     .2     .3    -1.5
relaxed   0     -.3   -.2    0     0
contempt  0     -.2   -.2    0     -2
doubt     0     -.2   .1     .5    1
tired     -.2   -.55  .3     .2    3
pain      .2    .1    .5     .3    2
laugh     .25   .5    .2     0     -2.5
whisper   -.75  -.2   0      0     2
shout     .65   .2    -.4    -.9   -1.5
"""
_ROWS = {name: values for name, *values in map(str.split, _TABLE.strip().splitlines()[1:])}
_MANNERS = np.array([(*_ROWS[name], index > 0) for index, name in enumerate(EXPRESSIONS)], object).astype(np.float32)


class Manner(NamedTuple):
    """Columns with a value for each frame. The first five are those of the table."""

    push: Floats
    pace: Floats
    blinks: Floats
    shy: Floats
    droop: Floats
    told: Floats  # how strongly any emotion has been asked for


def manner_of(shown: Floats | None, frames: int) -> Manner:
    """For the strengths of a face's expressions, of which the built-in ones come first."""
    if shown is None:
        return Manner._make([np.zeros((frames, 1), np.float32)] * len(Manner._fields))
    manners = shown[:, : len(EXPRESSIONS)] @ _MANNERS
    return Manner._make(manners[:, column : column + 1] for column in range(len(Manner._fields)))


def widening(effort: Floats, manner: Manner) -> Floats:
    """How much wider than usual the mouth opens, for an effort that counts from USUAL_EFFORT.

    A tag adds less to a voice that already works hard, so an angry take that is tagged as angry is not acted twice.
    """
    pushed = effort * np.maximum(1 - np.abs(manner.push), 0) + manner.push * USUAL_EFFORT
    return np.interp(pushed, _OPENINGS[0], _OPENINGS[1]).astype(np.float32)
