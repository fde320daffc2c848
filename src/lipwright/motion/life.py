"""Blinks, glances, and brows and nods on emphasis.

Time is cut into slots, each with its own draws from the seed, so any span can be made without what came before it.
A movement starts at or after its cause, so a stream gets the same ones as a recording.
"""

import math
import struct
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b

import numpy as np

from lipwright.model.arrays import Floats
from lipwright.motion.channels import LIFE
from lipwright.motion.style import Style

BLINK_SLOT = 60 / 26  # conversation averages 26 blinks a minute (Bentivoglio and others, 1997)
GAZE_SLOT, ACCENT_SLOT = 1.1, 1.9
SACCADE = 0.04  # seconds
GAZE_DEGREES = 5.0  # what a `look_` channel means at 1, and the longest saccade
NOD_DEGREES = 3.0
# Seconds from the start of a movement, and its height. Lids shut faster than they open. Tuned.
_BLINK = ((0.0, 0.0), (0.03, 0.35), (0.06, 1.0), (0.11, 1.0), (0.17, 0.4), (0.26, 0.0))
_ACCENT = ((0.0, 0.0), (0.05, 0.2), (0.13, 0.85), (0.2, 1.0), (0.3, 0.85), (0.48, 0.2), (0.6, 0.0))
MEMORY = 2 * BLINK_SLOT  # seconds after which a pause or a stress no longer matters

_Keys = list[tuple[float, float]]


def life(
    times: Floats, style: Style, *, take: int, pauses: Sequence[float], stresses: Sequence[float], end: float
) -> Floats:
    """The LIFE channels at `times`, given when pauses and stressed sounds start. No blink runs past `end`.

    `take` tells lines apart, so that those of one seed do not all blink together.
    """
    first, last = float(times[0]), float(times[-1])
    seed = f"{style.seed} {take}"
    keys: dict[str, _Keys] = {"blink": [], "look_left": [], "look_up": [], "brows": [], "nod": []}

    for slot in _slots(first, last, BLINK_SLOT) if style.blinks else ():
        # The first pause in the slot takes its blink. Failing one, it comes at a time drawn from the slot's end.
        start, draw = slot * BLINK_SLOT, _draws(seed, "blink", slot)[0]
        latest = start + (BLINK_SLOT - 0.3) * (0.25 + 0.75 * math.sqrt(draw))
        moment = min(_first(pauses, start + 0.25), latest)
        if first - _BLINK[-1][0] < moment < min(last, end - _BLINK[-1][0]):
            keys["blink"] += [(moment + time, height) for time, height in _BLINK]

    for slot in _slots(first, last, GAZE_SLOT) if style.saccades else ():
        moment = (slot + 0.9 * _draws(seed, "gaze", slot)[0]) * GAZE_SLOT
        for name, old, new in zip(("look_left", "look_up"), _gaze(seed, slot - 1), _gaze(seed, slot), strict=True):
            keys[name] += [(moment, old), (moment + SACCADE, new)]

    for slot in _slots(first, last, ACCENT_SLOT):
        moment = _first(stresses, slot * ACCENT_SLOT)
        if first - _ACCENT[-1][0] < moment < min(last, (slot + 1) * ACCENT_SLOT - _ACCENT[-1][0]):
            sizes = _draws(seed, "accent", slot)
            for name, wanted, draw in (("brows", style.brows, sizes[0]), ("nod", style.nods, sizes[1])):
                if wanted:
                    keys[name] += [(moment + time, (0.4 + 0.6 * draw) * height) for time, height in _ACCENT]

    curves = np.zeros((len(times), len(LIFE)), np.float32)
    for name, points in keys.items():
        if points:
            column, turns = LIFE.index(name), name.startswith("look")  # right and down follow left and up
            if points[0][0] < last and points[-1][0] > first:
                moments, heights = zip(*points, strict=True)
                curve = np.interp(times, moments, heights)
                curves[:, column] = np.maximum(curve, 0)
                if turns:
                    curves[:, column + 1] = np.maximum(-curve, 0)
            else:  # a held gaze, which is all that most of a stream's steps show
                height = points[0 if points[0][0] >= last else -1][1]
                curves[:, column + (height < 0)] = abs(height)
    return curves


def _slots(first: float, last: float, length: float) -> range:
    return range(max(int(first // length), 0), int(last // length) + 1)


def _first(moments: Sequence[float], start: float) -> float:
    index = bisect_left(moments, start)
    return moments[index] if index < len(moments) else math.inf


@lru_cache(maxsize=1024)
def _draws(seed: str, kind: str, slot: int) -> tuple[float, ...]:
    digest = blake2b(f"{seed} {kind} {slot}".encode(), digest_size=8).digest()
    return tuple(number / 0x10000 for number in struct.unpack("<4H", digest))


@lru_cache(maxsize=1024)
def _gaze(seed: str, slot: int) -> tuple[float, float]:
    """Where the eyes settle in a slot: within half the longest saccade of straight ahead, and mostly sideways."""
    _, turn, reach, stay = _draws(seed, "gaze", slot)
    if slot < 0 or stay < 0.25:
        return 0.0, 0.0
    radius = 0.2 + 0.3 * reach
    return radius * math.cos(math.tau * turn), 0.6 * radius * math.sin(math.tau * turn)
