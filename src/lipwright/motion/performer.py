"""Sounds in, a performance out: the one way into motion, for recordings and for streams.

The arrays of sounds and rows have a line for each stream, and in it a row for each 10 ms. Baking is one stream with
many frames. Live use is one frame of each of many streams. All of this is traced into the runtime.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import FAR, Floats, Ints
from lipwright.model.rig import TURN_DEGREES
from lipwright.model.timeline import FRAME_RATE
from lipwright.motion.channels import CHANNELS, CONTACT_COLUMNS, EYES, HEAD, LIFE, MOUTH
from lipwright.motion.expressions import FADE, ease
from lipwright.motion.gestures import PAUSED, SMOOTHING, SPAN, acted, breathing, gesture_rows, smoothed
from lipwright.motion.life import life
from lipwright.motion.manner import manner_of
from lipwright.motion.mouth import ENVELOPE, PHASES, REACH, Delivery, MouthTuning, mouth_rows, move_mouth, tune_mouth
from lipwright.motion.sounds import Sounds
from lipwright.motion.style import Dials, Style, dials_of

# Seconds in which the mouth and the head leave rest at the start of a clip, and reach it at the end.
SETTLE, HEAD_SETTLE = 0.07, 0.45
_SETTLES = np.array([HEAD_SETTLE if name in HEAD else FADE for name in ("envelope", *LIFE)], np.float32)
_WINDOW, _PAST = np.arange(-REACH, REACH + 1), np.arange(1 - SPAN, 1)
_DEGREE_DOWN = ((np.array(CHANNELS) == "head_pitch") / TURN_DEGREES).astype(np.float32)
_SWITCHED = {"blinks": ("blink",), "saccades": EYES, "brows": ("brows", "wide"), "nods": (*HEAD, "breath")}
_SWITCHES = np.array([np.isin(LIFE, channels) for channels in _SWITCHED.values()], float)


class Tuning(NamedTuple):
    """All that is worked out once from a style."""

    dials: Dials
    mouth: MouthTuning
    seed: Ints
    gains: Floats  # a row, as in `Delivery`
    switches: Floats  # 0 for each of the LIFE channels that is turned off, and otherwise 1
    smoothing: Floats  # of the gestures


class Rows(NamedTuple):
    """What the frames are made from."""

    averaged: Floats  # see `mouth`
    held: Floats
    marks: Floats  # see `gestures`
    gestures: Floats


class Foreknowledge(NamedTuple):
    """What is known of a whole line, and not of a stream."""

    end: float = FAR
    foresight: float = 0.0  # seconds by which gestures see ahead
    gains: Floats | None = None  # that directions put on the style's, with a row for each frame
    waits: bool = True  # False leaves out `life`, for a caller that keeps it going from line to line


_STREAM = Foreknowledge()


def tune(dials: Dials) -> Tuning:
    on = np.stack([dials[name] for name in _SWITCHED])
    gains = np.stack([dials["jaw"], dials["lips"], dials["acting"]])[None].astype(np.float32)
    return Tuning(
        dials,
        tune_mouth(dials),
        dials["seed"].astype(np.int64),
        gains,
        (1 - (1 - on) @ _SWITCHES).astype(np.float32),
        SMOOTHING,
    )


@lru_cache(maxsize=16)
def tuning_for(style: Style, fps: float, smoothing: float) -> Tuning:
    return tune(dials_of(style, fps=fps, smoothing=smoothing))


def rows_of(tuning: Tuning, sounds: Sounds, ends: Floats, before: Floats) -> Rows:
    """The rows for these sounds. The latest of them end at `ends`, and only those get marks and gestures.

    `before` has the marks of the row before those. A stream gives earlier sounds again as it learns more about them,
    but a gesture that has begun is not taken back.
    """
    averaged, held = mouth_rows(tuning.mouth, sounds)
    spoken = held[:, -ends.shape[1] :, ENVELOPE] > 0.5
    return Rows(averaged, held, *gesture_rows(tuning.seed, sounds, spoken, ends, before))


def perform(
    tuning: Tuning,
    rows: Rows,
    times: Floats,
    origin: Floats,
    shown: Floats | None,
    line: Foreknowledge = _STREAM,
    *,
    silent: bool = False,
) -> Floats:
    """A row of `channels.CHANNELS` for each time. A stream's first row starts at its `origin`, and its last row holds.

    `shown` has the strengths of the expressions. `silent` promises that the rows hold no sound, which saves work.
    """
    into, manner = times - origin, manner_of(shown, len(times))
    gains = tuning.gains if line.gains is None else tuning.gains * line.gains
    ended, phase = _ticks(into + (line.foresight - 1 / FRAME_RATE))
    weights = tuning.smoothing.take(phase, axis=0)
    gestures = smoothed(flat(rows.gestures), places_in(rows.gestures, ended[:, None] + _PAST), weights)
    alive = acted(gestures, manner) * gains[:, 2:]
    if line.waits:
        ended = ended - round(line.foresight * FRAME_RATE)
        paused = flat(rows.marks)[:, PAUSED].take(places_in(rows.marks, ended[:, None]), axis=0)
        alive = alive + life(tuning.seed, times, paused, manner.blinks * gains[:, 2:], end=line.end)
    if silent:
        return np.concatenate([np.zeros((len(times), len(MOUTH) + 1), np.float32), alive * tuning.switches], axis=1)
    row, phase = _ticks(into + tuning.mouth.lead)
    window, delivery = places_in(rows.held, row[:, None] + _WINDOW), Delivery(gains, manner, breathing(gestures))
    mouth, envelope = move_mouth(tuning.mouth, flat(rows.averaged), flat(rows.held), window, phase, delivery)
    return np.concatenate([mouth, envelope, alive * tuning.switches], axis=1)


def with_posture(tuning: Tuning, performance: Floats, shown: Floats | None) -> Floats:
    """The performance with the head held as these expressions ask. It lasts as they do, even in a loop."""
    if shown is None:
        return performance
    gain = tuning.gains[:, 2:] * tuning.dials["nods"].astype(np.float32)
    return performance + manner_of(shown, len(performance)).droop * gain * _DEGREE_DOWN


def _ticks(seconds: Floats) -> tuple[Ints, Ints]:
    """The row that each moment lies in, and its phase there."""
    ticks = np.rint(seconds * (FRAME_RATE * PHASES)).astype(np.int64)
    return ticks // PHASES, ticks % PHASES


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


def settled(performance: Floats, margin: Floats, leeway: Floats | None = None) -> Floats:
    """The performance, brought to rest as `margin`, the seconds to the nearest end, runs out.

    `leeway` takes its place for all but the mouth.
    """
    # A closure on the second frame must still be whole.
    mouth = np.maximum(ease(margin / SETTLE), contact(performance, margin))[:, None].astype(np.float32)
    others = ease((margin if leeway is None else leeway)[:, None].astype(np.float32) / _SETTLES)
    return np.concatenate([performance[:, : len(MOUTH)] * mouth, performance[:, len(MOUTH) :] * others], axis=1)
