"""Sounds in, a performance out: the one way into motion, for recordings and for streams.

The arrays of sounds and rows have a line for each stream, and in it a row for each 10 ms. Baking is one stream with
many frames. Live use is one frame of each of many streams. All of this is traced into the runtime.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import FAR, Bools, Floats, Ints
from lipwright.model.timeline import FRAME_RATE
from lipwright.motion.channels import CONTACT_COLUMNS, MOUTH
from lipwright.motion.expressions import FADE, ease
from lipwright.motion.life import life, notice
from lipwright.motion.mouth import ENVELOPE, PHASES, REACH, MouthTuning, mouth_rows, move_mouth, tune_mouth
from lipwright.motion.style import Dials, Style, dials_of

STRESS_DB = -4.0  # a stressed sound is at least this loud
USUAL_EFFORT = 0.5
SETTLE = 0.07  # seconds in which a mouth that is speaking at either end of its clip leaves and reaches rest
_WINDOW = np.arange(-REACH, REACH + 1)


class Tuning(NamedTuple):
    """All that is worked out once from a style."""

    dials: Dials
    mouth: MouthTuning


class Sounds(NamedTuple):
    shares: Floats  # of each phone
    loudness: Floats  # these two and the effort are as in `Prosody`
    band: Floats
    raised: Bools  # the pitch is raised, or is not known
    effort: Floats


class Rows(NamedTuple):
    """What the frames are made from."""

    averaged: Floats  # see `mouth`
    held: Floats
    marks: Floats  # see `life`


def tune(dials: Dials) -> Tuning:
    return Tuning(dials, tune_mouth(dials))


@lru_cache(maxsize=16)
def tuning_for(style: Style, fps: float, smoothing: float) -> Tuning:
    return tune(dials_of(style, fps=fps, smoothing=smoothing))


def rows_of(tuning: Tuning, sounds: Sounds, ends: Floats, before: Floats) -> Rows:
    """The rows for these sounds. The latest of them end at `ends`, and only those get marks, going on from `before`.

    A stream gives earlier sounds again as it learns more about them, but what it has marked stays marked.
    """
    averaged, held = mouth_rows(tuning.mouth, sounds.shares, sounds.loudness, sounds.band)
    new = slice(-ends.shape[1], None)
    spoken = held[:, new, ENVELOPE] > 0.5
    stressed = spoken & sounds.raised[:, new] & (sounds.loudness[:, new] > STRESS_DB)
    return Rows(averaged, held, notice(before, spoken, stressed, ends))


def perform(
    tuning: Tuning, rows: Rows, times: Floats, origin: Floats, *, take: int = 0, end: float = FAR, silent: bool = False
) -> Floats:
    """A row of `channels.CHANNELS` for each time. A stream's first row starts at its `origin`, and its last row holds.

    `take` and `end` are passed to `life`. `silent` promises that the rows hold no sound, which saves the mouth's work.
    """
    into = times - origin
    if silent:
        mouth, envelope = np.zeros((len(times), len(MOUTH)), np.float32), np.zeros((len(times), 1), np.float32)
    else:
        ticks = np.rint((into + tuning.mouth.lead) * (FRAME_RATE * PHASES)).astype(np.int64)
        window = places_in(rows.held, (ticks // PHASES)[:, None] + _WINDOW)
        mouth, envelope = move_mouth(tuning.mouth, flat(rows.averaged), flat(rows.held), window, ticks % PHASES)
    ended = np.floor(into * FRAME_RATE - (1 - 1e-6)).astype(np.int64)  # the latest row that has ended
    marks = flat(rows.marks).take(places_in(rows.marks, ended[:, None])[:, 0], axis=0)
    return np.concatenate([mouth, envelope, life(tuning.dials, times, marks, take=take, end=end)], axis=1)


def flat(rows: Floats) -> Floats:
    """The rows of all streams, one stream after another."""
    return rows.reshape(-1, rows.shape[2])


def places_in(rows: Floats, numbers: Ints) -> Ints:
    """Where to find these rows of each frame's own stream in `flat(rows)`. Those beyond an end are that end."""
    streams, count = rows.shape[:2]
    numbers = np.minimum(np.maximum(numbers, 0), count - 1)
    return numbers if streams == 1 else numbers + np.arange(streams)[:, None] * count


def contact(performance: Floats, margin: Floats) -> Floats:
    """How firmly the lips touch each other or the teeth, which they do not at an end of the clip."""
    return performance[:, CONTACT_COLUMNS].max(axis=1) * (margin > 0)


def settled(performance: Floats, margin: Floats) -> Floats:
    """The performance, brought to rest as `margin`, the seconds to the nearest end, runs out."""
    # A closure on the second frame must still be whole.
    mouth = np.maximum(ease(margin / SETTLE), contact(performance, margin))[:, None].astype(np.float32)
    others = ease(margin / FADE)[:, None].astype(np.float32)
    return np.concatenate([performance[:, : len(MOUTH)] * mouth, performance[:, len(MOUTH) :] * others], axis=1)
