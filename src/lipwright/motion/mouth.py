"""The mouth at any moment, from the sounds around that moment.

Sounds come as rows, one for each 10 ms, holding the share of each phone: 1 for one phone in a timeline, probabilities
in a stream. Cohen and Massaro's blend is a sum of targets weighted by dominances that fall off with time, so it is
one weighted sum over a window of rows. No frame depends on another, and frames are the same however they are grouped.
"""

from functools import lru_cache

import numpy as np

from lipwright.model.arrays import Floats, Ints
from lipwright.model.phones import PHONE_INDEX, PHONES, SILENCE, VISEME_OF, VOICE, VOWELS
from lipwright.model.timeline import FRAME_RATE
from lipwright.motion import channels
from lipwright.motion.channels import (
    ARTICULATORS,
    CHANNELS,
    COLUMN,
    CONTACT_COLUMNS,
    LOOK_AMOUNT,
    LOOKS,
    SIZE_COLUMNS,
    TARGETS,
)
from lipwright.motion.expressions import ease
from lipwright.motion.style import Style

# All in seconds, and tuned.
LEAD = 0.025  # of the lips over the sound
JAW_FALLOFF, LIP_FALLOFF = 0.026, 0.042  # the time in which a sound's dominance falls to 1/e
CLOSING, RELEASE = 0.04, 0.04  # of a contact
WAKE, HOLD, RELAX = 0.14, 0.01, 0.13  # the mouth wakes before speech; after it, it holds, then relaxes shut
FADE_IN, FADE_OUT = 0.4, 0.5  # of the envelope
LADDER_WINDOW = 0.1
EFFORT_PER_DB, LEAST_EFFORT = 0.016, 0.55  # how much less the jaw opens for each decibel below loud speech
USUAL_DB = -5.0  # of a vowel that opens the jaw just to its target

REACH = 60  # rows on each side of a frame that can affect it
_NEAR = slice(REACH - 30, REACH + 31)  # those that the blend reaches
PHASES = 10  # frames are placed to a tenth of a row

# The columns of a row after the phones' shares. The first two are averaged, and the rest have their peaks held.
EFFORT, BAND, CLOSE, BITE, AWAKE, ENVELOPE, LEVEL = range(len(PHONES), len(PHONES) + 7)
WIDTH = LEVEL + 1

_N = len(ARTICULATORS)
_SHAPES = slice(0, _N + len(LOOKS))
_ON_LIPS = np.isin(ARTICULATORS, ("round", "funnel", "spread"))
_VISEMES = np.array([VISEME_OF[phone] for phone in PHONES])
_SPOKEN = np.array(PHONES) != SILENCE
_OPEN = np.array([phone in VOWELS or phone == VOICE for phone in PHONES])
_ROUNDED = np.isin(_VISEMES, ("O", "U", "CH", "RR"))
_TOUCHING = np.isin(_VISEMES, ("PP", "FF"))
_KINDS = np.stack([_VISEMES == "PP", _VISEMES == "FF", _SPOKEN, _SPOKEN], axis=1).astype(np.float32)
_ZERO, _ONE = np.float32(0), np.float32(1)  # NumPy takes these faster than it does Python's numbers
_RUNGS = np.array([1, 2, 3], np.float32)
_LADDER = [PHONE_INDEX[phone] for phone in ("AX", "EH", "AA")]

# What each phone, fully reached, gives the articulators and the looks.
POSES = np.hstack([TARGETS, np.diag(LOOK_AMOUNT)]).astype(np.float32)
_BY_EFFORT = np.r_[np.array(ARTICULATORS) == "jaw", _OPEN].astype(np.float32)
# How much of each shape gives way to a closure and to a bite. Lips can be rounded or spread while they are shut.
_YIELDS = np.ones((2, _SHAPES.stop), np.float32)
_YIELDS[:, :_N] = [[1, 0.35, 1, 0.4, 1, 0, 0, 1], [0.7, 0.6, 0.9, 0.3, 1, 0, 0, 1]]
_TOUCHES = np.zeros_like(_YIELDS)
_TOUCHES[0, COLUMN["phone_P"]] = _TOUCHES[1, COLUMN["phone_F"]] = 1


def level(decibels: Floats, style: Style) -> Floats:
    """How far loudness alone opens the mouth, from 0 to 1."""
    above = np.maximum(1 - decibels / style.noise_floor, 0)
    return np.minimum(style.gain * above**1.5, style.maximum)


def crossfade(opening: Floats) -> Floats:
    """The shares of a small, a medium and a large mouth for openings from 0 to 1."""
    return np.maximum(_ONE - np.abs(3 * np.minimum(opening, _ONE)[:, None] - _RUNGS), _ZERO)


def touch(shapes: Floats, contacts: Floats) -> Floats:
    """A performance of the mouth alone, in which the articulators and looks in `shapes` give way to the contacts."""
    performance = np.zeros((len(shapes), len(CHANNELS)), np.float32)
    close = contacts[:, 0]
    contacts[:, 1] *= 1 - close
    performance[:, _SHAPES] = shapes - shapes * (contacts @ _YIELDS) + contacts @ _TOUCHES
    performance[:, CONTACT_COLUMNS] = contacts
    performance[:, COLUMN["jaw_shut"]] = shapes[:, 0] * close
    performance[:, SIZE_COLUMNS] = crossfade(performance[:, 0])
    return performance


class Mouth:
    """A style's tables at one frame rate."""

    def __init__(self, style: Style, fps: float, smoothing: float) -> None:
        self._style = style
        linear = style.blend == "linear"
        self.lead = LEAD if style.driver == "phones" and not linear else 0.0
        self._means, self._peaks = _windows(style, fps, smoothing)
        # A stream's evidence counts from a modest probability. A linear blend touches only at the key itself.
        doubt, slope = np.array([[0.2, 0.2, 0.4, 0.4], [4, 4, 4, 4]], np.float32)
        if linear:
            doubt[:2], slope[:2] = 0.99, 200
        self._kinds, self._doubt = _KINDS * slope, doubt * slope
        self._gains = np.r_[
            style.jaw, np.full(4, style.lips), 1, 1, 1, np.where(_OPEN & ~_ROUNDED, style.jaw, style.lips)
        ].astype(np.float32)
        self._gains[_N:][_OPEN & _ROUNDED] = (style.jaw + style.lips) / 2
        self._gains[_N:][_TOUCHING] = 1

        # One product takes the rows' two averages to every numerator and denominator of the blend.
        jaw, lips = (np.ones(len(PHONES)),) * 2 if linear else (channels.JAW_DOMINANCE, channels.LIP_DOMINANCE)
        on_lips = np.r_[_ON_LIPS, np.zeros(len(LOOKS), bool)]
        dominance = np.zeros((2, WIDTH, _SHAPES.stop), np.float32)
        dominance[0, : len(PHONES), :_N] = np.outer(jaw, ~_ON_LIPS)
        dominance[0, : len(PHONES), _N:] = np.sqrt(jaw * np.maximum(lips, 0.4))[:, None]
        dominance[1, : len(PHONES)] = np.outer(lips, on_lips)
        pulls = dominance.copy()
        pulls[:, : len(PHONES)] *= POSES * self._gains
        self._blend = np.concatenate([pulls, dominance], axis=2).reshape(2 * WIDTH, -1)

    def rows(self, shares: Floats, loudness: Floats, band: Floats) -> Floats:
        """The rows for these shares of each phone and these levels in decibels."""
        style = self._style
        rows = np.zeros((len(shares), WIDTH), np.float32)
        if style.driver == "phones":
            rows[:, : len(PHONES)] = shares
            np.minimum(np.maximum(shares @ self._kinds - self._doubt, _ZERO), _ONE, out=rows[:, CLOSE:LEVEL])
            effort = np.maximum(EFFORT_PER_DB * (loudness - USUAL_DB), LEAST_EFFORT - 1)
            if (voice := shares[:, PHONE_INDEX[VOICE]]).max() > 0.1:
                effort += voice * (level(loudness, style) - 1 - effort)
            np.multiply(effort, rows[:, AWAKE], out=rows[:, EFFORT])
        else:
            rows[:, BAND] = rows[:, LEVEL] = level(band if style.driver == "ladder" else loudness, style)
            rows[:, ENVELOPE] = rows[:, LEVEL] > 0
        return rows

    def perform(self, rows: Floats, window: Ints, phase: Ints) -> Floats:
        """A frame for each line of `window`, which indexes the rows from REACH before the frame to REACH after."""
        means = self._means.take(phase, axis=0) @ rows.take(window[:, _NEAR], axis=0, mode="clip")
        held = rows[:, CLOSE:].T.take(window, axis=1, mode="clip")
        peaks = np.maximum.reduce(held * self._peaks.take(phase, axis=1), axis=2).T
        if self._style.driver == "phones":
            sums = means.reshape(len(means), -1) @ self._blend
            shapes = sums[:, _SHAPES] / (sums[:, _SHAPES.stop :] + 1e-12)
            shapes *= peaks[:, AWAKE - CLOSE, None] * (1 + means[:, 0, EFFORT, None] * _BY_EFFORT)
        elif self._style.driver == "ladder":
            shapes = crossfade(means[:, 0, BAND]) @ POSES[_LADDER] * self._gains
        else:
            shapes = peaks[:, LEVEL - CLOSE, None] * POSES[PHONE_INDEX["AA"]] * self._gains
        performance = touch(shapes, peaks[:, :2])
        performance[:, COLUMN["envelope"]] = peaks[:, ENVELOPE - CLOSE]
        return performance


def _windows(style: Style, fps: float, smoothing: float) -> tuple[Floats, Floats]:
    """For each phase, the weights of the rows in the two averages and in each held peak."""
    # How long after each row's middle the frame falls.
    after = ((np.arange(PHASES)[:, None] / PHASES - 0.5) - np.arange(-REACH, REACH + 1)) / FRAME_RATE
    distance = np.abs(after[:, _NEAR])
    linear = style.blend == "linear"

    def held(rise: float, hold: float, fall: float, early: float = 0.0) -> Floats:
        return np.minimum(ease(1 + (after + early) / rise), ease(1 - (after - hold) / fall))

    if style.driver == "ladder":
        means = [np.clip((LADDER_WINDOW / 2 + smoothing - distance) * FRAME_RATE + 0.5, 0, 1)] * 2
    elif linear:
        means = [np.maximum(1 - distance / (1 / FRAME_RATE + smoothing), 0)] * 2
    else:
        means = [np.exp(-distance / np.hypot(falloff, smoothing / 2)) for falloff in (JAW_FALLOFF, LIP_FALLOFF)]
    # A contact is whole for half a frame on each side, so that some frame shows it however short it is.
    half = max(0.5 / fps, 0.5 / FRAME_RATE) + 0.5 / (FRAME_RATE * PHASES)
    contact = held(1e-6, half, 1e-6, half) if linear else held(CLOSING, half, RELEASE, half)
    peaks = [
        contact,
        contact,
        np.ones_like(after) if linear else held(WAKE, HOLD, RELAX, 0.01),
        held(FADE_IN, 0.05, FADE_OUT, 0.05),
        held(style.attack + smoothing, 0.005, style.decay + smoothing, 0.005),
    ]
    stacked = np.stack(means, axis=1)
    return (stacked / stacked.sum(axis=2, keepdims=True)).astype(np.float32), np.stack(peaks).astype(np.float32)


mouth_for = lru_cache(maxsize=16)(Mouth)
