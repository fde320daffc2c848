"""What a face does whether or not it speaks: it blinks, glances, breathes and shifts. Traced into the runtime.

Time is cut into slots, each with its own draws from the seed, so a frame needs only its time.
"""

import numpy as np

from lipwright.model.arrays import FAR, Bools, Floats, Ints, clamp
from lipwright.model.rig import TURN_DEGREES
from lipwright.motion.channels import LIFE
from lipwright.motion.draws import draws, phases
from lipwright.motion.expressions import ease

# In seconds.
BLINK_SLOT = 60 / 26  # conversation averages 26 blinks a minute (Bentivoglio and others, 1997)
GAZE_SLOT, SHIFT_SLOT = 1.1, 3.7
SACCADE, SHIFT = 0.04, 1.1  # how long the eyes and the head take to move
BREATH = 4.0  # 15 a minute, as at rest
PAUSE = 0.12  # of silence after speech
_EARLIEST = 0.25  # into its slot, of a pause that takes the blink
_LATEST = 0.45  # after that pause, of the blink. It varies, or all who say one line would blink together
# The time from the start of a blink, and its height. Lids shut faster than they open. Tuned.
BLINK = np.array([(0.0, 0.0), (0.03, 0.35), (0.06, 1.0), (0.11, 1.0), (0.17, 0.4), (0.26, 0.0)]).T
_ROOM = BLINK_SLOT - 0.3

# All of a frame's numbers are drawn at once. Each column has the length of its slots, what it is drawn for, and how
# many slots it looks back.
_LENGTHS, _KINDS, _BACK = np.array(
    [
        *((BLINK_SLOT, kind, 0) for kind in (0, 1)),  # when to blink, and whether a manner drops or doubles the blink
        (GAZE_SLOT, 2, 0),  # when the eyes move, and the head
        (SHIFT_SLOT, 3, 0),
        # From where, and then to where: the eyes' two axes and the head's three.
        *((GAZE_SLOT if kind < 6 else SHIFT_SLOT, kind, back) for back in (1, 0) for kind in range(4, 9)),
    ]
).T
_FROM, _TO = slice(4, 9), slice(9, 14)
_MOVER = np.array([0, 0, 1, 1, 1])
_TAKES = np.array([SACCADE, SHIFT])
# What a blink does, the five axes from one end of their range to the other, and a breath. Tuned.
_DOES = (
    {"blink": 1.0},
    {"look_left": 0.8},
    {"look_up": 0.45},
    {"head_pitch": 2.0 / TURN_DEGREES},
    {"head_yaw": 3.6 / TURN_DEGREES},
    {"head_roll": 2.4 / TURN_DEGREES},
    {"breath": 1.0, "head_pitch": -0.6 / TURN_DEGREES},
)
_EFFECTS = np.array([[does.get(name, 0) for name in LIFE] for does in _DOES], np.float32)


def life(seed: Ints, times: Floats, paused: Floats, blinks: Floats, *, end: float = FAR) -> Floats:
    """The LIFE channels at `times`. No blink runs past `end`.

    Each time has a row in two columns: the highest of `pause_ranks` so far, and the manner's `blinks`.
    """
    times = times[:, None]
    slots = np.floor(times / _LENGTHS) - _BACK
    drawn, starts = draws(seed, _KINDS.astype(np.int64), slots), slots * _LENGTHS
    moved = ease((times - starts[:, 2:4] - (_LENGTHS[2:4] - _TAKES) * drawn[:, 2:4]) / _TAKES).take(_MOVER, axis=1)
    curves = [
        _blink(times, starts[:, :1], drawn[:, :2], paused, blinks, end),
        drawn[:, _FROM] - 0.5 + moved * (drawn[:, _TO] - drawn[:, _FROM]),
        0.5 + 0.5 * np.cos(times * (2 * np.pi / BREATH) + phases(seed, 1)),
    ]
    return np.concatenate(curves, axis=1).astype(np.float32) @ _EFFECTS


def pause_ranks(begins: Bools, times: Floats) -> Floats:
    """Three times the start of a pause's slot, less its time: higher in a later slot, and for a slot's first pause.

    Read back with the start of a later slot, the time lies beyond that slot's end, and so causes nothing.
    """
    starts = np.floor(times / BLINK_SLOT) * BLINK_SLOT
    return np.where(begins & (times >= starts + _EARLIEST), 3 * starts - times, -FAR)


def _blink(times: Floats, start: Floats, drawn: Floats, paused: Floats, blinks: Floats, end: float) -> Floats:
    """The first pause in a slot takes its blink. Failing one, it comes at a time drawn from the slot's end."""
    part = 0.25 + 0.75 * np.sqrt(drawn[:, :1])
    second = part + np.where(part > 0.5, -0.5, 0.5)
    at_pause = 3 * start - paused + _LATEST * drawn[:, 1:]
    moments = np.concatenate([np.minimum(at_pause, start + _ROOM * part), start + _ROOM * second], axis=1)
    # The edge is soft, so that a change of manner in the middle of a blink does not make the lids jump.
    made = clamp(50 * (blinks - drawn[:, 1:]) + np.array([51.0, 0])) * ((moments < end - BLINK[0, -1]) & (start >= 0))
    return (np.interp(times - moments, BLINK[0], BLINK[1]) * made).max(axis=1, keepdims=True)
