"""Blinks, glances, and brows and nods on emphasis.

Time is cut into slots, each with its own draws from the seed. What has happened in the sound is carried from row to row
as marks, so a frame needs only its time and the marks of its own row. A movement starts at or after its cause, so a
stream gets the same ones as a recording.
"""

import numpy as np

from lipwright.model.arrays import FAR, Bools, Floats, clamp
from lipwright.motion.draws import draws
from lipwright.motion.style import SEEDS, Dials

BLINK_SLOT = 60 / 26  # conversation averages 26 blinks a minute (Bentivoglio and others, 1997)
GAZE_SLOT, ACCENT_SLOT = 1.1, 1.9
SACCADE = 0.04  # seconds
GAZE_DEGREES = 5.0  # what a `look_` channel means at 1, and the longest saccade
NOD_DEGREES = 3.0
PAUSE = 0.12  # seconds of silence after speech that make a pause
MEMORY = 2 * BLINK_SLOT  # seconds after which a pause or a stress no longer matters
# Seconds from the start of a movement, and its height. Lids shut faster than they open. Tuned.
_BLINK = np.array([(0.0, 0.0), (0.03, 0.35), (0.06, 1.0), (0.11, 1.0), (0.17, 0.4), (0.26, 0.0)]).T
_ACCENT = np.array([(0.0, 0.0), (0.05, 0.2), (0.13, 0.85), (0.2, 1.0), (0.3, 0.85), (0.48, 0.2), (0.6, 0.0)]).T

# The columns of the marks: when speech was last heard, and the first pause and stress in the latest slots to have one.
SPOKEN, PAUSED, STRESSED = range(3)
NO_MARKS = np.full((1, 3), -FAR)
_MARK_SLOTS, _MARK_DELAYS = np.array([BLINK_SLOT, ACCENT_SLOT]), np.array([0.25, 0])

# All of a frame's numbers are drawn at once. Each column has the length of its slots, what it is drawn for, and how
# many slots it looks back.
_LENGTHS, _KINDS, _BACK = np.array(
    [
        (BLINK_SLOT, 0, 0),
        *((ACCENT_SLOT, kind, 0) for kind in (1, 2)),  # the size of the brows' rise and of the nod
        (GAZE_SLOT, 3, 0),  # when the eyes move
        *((GAZE_SLOT, kind, back) for kind in (4, 5, 6) for back in (1, 0)),  # turn, reach and stay: from, then to
    ]
).T
_TURNS = np.array([0, np.pi / 2])  # a cosine for the way to the left, and a sine for the way up


def notice(before: Floats, spoken: Bools, stressed: Bools, ends: Floats) -> Floats:
    """The marks of rows that end at these times, a line of rows for each stream, given the marks of the row before.

    Each moment is dated by the end of the row that reveals it, so no frame already made could have shown it.
    """
    last_spoken = _latest(before[:, SPOKEN : SPOKEN + 1], np.where(spoken, ends, -FAR)[..., None])
    ends = ends[..., None]
    events = np.concatenate([np.abs(ends - last_spoken - PAUSE) < 0.005, stressed[..., None]], axis=-1)
    return np.concatenate([last_spoken, _latest(before[:, PAUSED:], _ranks(events, ends))], axis=-1)


def marks_of_pauses(pauses: Floats) -> Floats:
    """The marks once pauses have begun at these times, with no stress."""
    ranks = _ranks(np.array([True, False]), pauses[:, None])
    return np.concatenate([NO_MARKS[:, :PAUSED], ranks.max(axis=0, initial=-FAR, keepdims=True)], axis=1)


def life(dials: Dials, times: Floats, marks: Floats, *, take: int = 0, end: float = FAR) -> Floats:
    """The LIFE channels at `times`, each with its row of marks. No blink runs past `end`.

    `take` tells lines apart, so that those of one seed do not all blink together.
    """
    times = times[:, None]
    slots = np.floor(times / _LENGTHS) - _BACK
    drawn = draws((dials["seed"].astype(np.int64) + take * 48_271) % SEEDS, _KINDS.astype(np.int64), slots)
    starts = slots * _LENGTHS
    paused_at, stressed_at = 3 * starts[:, :1] - marks[:, PAUSED:STRESSED], 3 * starts[:, 1:2] - marks[:, STRESSED:]
    curves = [
        _blink(times, starts[:, :1], drawn[:, :1], paused_at, end) * dials["blinks"],
        _gaze(times, starts[:, 3:], drawn[:, 3:]) * dials["saccades"],
        _accent(times, starts[:, 1:2], drawn[:, 1:3], stressed_at) * np.stack([dials["brows"], dials["nods"]]),
    ]
    return np.concatenate(curves, axis=1).astype(np.float32)


def _latest(before: Floats, values: Floats) -> Floats:
    return np.maximum(np.maximum.accumulate(values, axis=1), before[:, None])


def _ranks(events: Bools, times: Floats) -> Floats:
    """Three times the start of an event's slot, less its time: higher in a later slot, and for a slot's first event.

    Read back with the start of a later slot, the time lies beyond that slot's end, and so causes nothing.
    """
    starts = np.floor(times / _MARK_SLOTS) * _MARK_SLOTS
    return np.where(events & (times >= starts + _MARK_DELAYS), 3 * starts - times, -FAR)


def _blink(times: Floats, start: Floats, drawn: Floats, paused_at: Floats, end: float) -> Floats:
    """The first pause in a slot takes its blink. Failing one, it comes at a time drawn from the slot's end."""
    moment = np.minimum(paused_at, start + (BLINK_SLOT - 0.3) * (0.25 + 0.75 * np.sqrt(drawn)))
    return np.interp(times - moment, _BLINK[0], _BLINK[1]) * ((moment < end - _BLINK[0, -1]) & (start >= 0))


def _gaze(times: Floats, starts: Floats, drawn: Floats) -> Floats:
    """In each slot the eyes settle within half the longest saccade of straight ahead, and mostly sideways."""
    radius = (0.2 + 0.3 * drawn[:, 3:5]) * ((drawn[:, 5:7] >= 0.25) & (starts[:, 5:7] >= 0))
    places = radius[..., None] * np.cos(2 * np.pi * drawn[:, 1:3, None] - _TURNS)
    moved = clamp((times - starts[:, :1] - 0.9 * GAZE_SLOT * drawn[:, :1]) / SACCADE)
    place = places[:, 0] + moved * (places[:, 1] - places[:, 0])
    return np.maximum(place.take(np.array([0, 0, 1, 1]), axis=1) * np.array([1, -1, 0.6, -0.6]), 0)


def _accent(times: Floats, start: Floats, drawn: Floats, stressed_at: Floats) -> Floats:
    fits = stressed_at < start + (ACCENT_SLOT - _ACCENT[0, -1])
    return np.interp(times - stressed_at, _ACCENT[0], _ACCENT[1]) * fits * (0.4 + 0.6 * drawn)
