"""The mouth at any moment, from the sounds around that moment.

Sounds come as rows, one for each 10 ms, holding the share of each phone: 1 for one phone in a timeline, probabilities
in a stream. Cohen and Massaro's blend is a sum of targets weighted by dominances that fall off with time, so it is
one weighted sum over a window of rows. No frame depends on another, and frames are the same however they are grouped.
"""

from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import Bools, Floats, Ints, clamp, possibly
from lipwright.model.phones import PHONE_INDEX, PHONES, SILENCE, VISEME_OF, VOICE, VOWELS
from lipwright.model.timeline import FRAME_RATE
from lipwright.motion.channels import ARTICULATORS, COLUMN, JAW_DOMINANCE, LIP_DOMINANCE, LOOK_AMOUNT, LOOKS, TARGETS
from lipwright.motion.expressions import ease
from lipwright.motion.manner import Manner, widening
from lipwright.motion.sounds import Sounds
from lipwright.motion.style import Dials, is_chosen

# All in seconds, and tuned.
LEAD = 0.025  # of the lips over the sound
JAW_FALLOFF, LIP_FALLOFF = 0.026, 0.042  # the time in which a sound's dominance falls to 1/e
CLOSING, RELEASE = 0.04, 0.04  # of a contact
WAKE, HOLD, RELAX = 0.14, 0.01, 0.13  # the mouth wakes before speech; after it, it holds, then relaxes shut
FADE_IN, FADE_OUT = 0.4, 0.5  # of the envelope
LADDER_WINDOW = 0.1
OPENING_PER_DB, LEAST_OPENING = 0.016, 0.55  # how much less the jaw opens for each decibel below loud speech
# A share of the jaw follows the amplitude alone, as animators' jaws largely do: that share, the jaw at the amplitude of
# loud speech, and the part of that which rounded lips allow.
ENERGY_SHARE, ENERGY_JAW, ROUNDED_JAW = 0.3, 1.2, 0.6
USUAL_DB = -5.0  # of a vowel that opens the jaw just to its target
WIDENING = (-0.8, 1.6)  # the least and the most that the delivery adds to a gain of 1 on the opening

REACH = 60  # rows on each side of a frame that can affect it
_NEAR = slice(REACH - 30, REACH + 31)  # those that the blend reaches
PHASES = 10  # frames are placed to a tenth of a row

# The columns of a row that are averaged over the window. The phones' shares come before them.
WORDLESS, STRESS, ENERGY, EFFORT, BAND, AVERAGED = range(len(PHONES), len(PHONES) + 6)
# The columns whose peaks are held.
CLOSE, BITE, AWAKE, ENVELOPE, LEVEL = range(HELD := 5)

_N = len(ARTICULATORS)
_SHAPES = _N + len(LOOKS)
_ON_LIPS = np.isin(ARTICULATORS, ("round", "funnel", "spread"))
_VISEMES = np.array([VISEME_OF[phone] for phone in PHONES])
_VOICE = PHONE_INDEX[VOICE]
_SPOKEN = np.array(PHONES) != SILENCE
_OPEN = np.array([phone in VOWELS or phone == VOICE for phone in PHONES])
_ROUNDED = np.isin(_VISEMES, ("O", "U", "CH", "RR"))
_TOUCHING = np.isin(_VISEMES, ("PP", "FF"))
_KINDS = np.stack([_VISEMES == "PP", _VISEMES == "FF", _SPOKEN, _SPOKEN, _SPOKEN & False], axis=1).astype(np.float32)
_RUNGS = np.array([1, 2, 3], np.float32)
# How long after each row's middle a frame falls, for each phase.
_AFTER = ((np.arange(PHASES)[:, None] / PHASES - 0.5) - np.arange(-REACH, REACH + 1)) / FRAME_RATE

# What each phone, fully reached, gives the articulators and the looks.
POSES = np.hstack([TARGETS, np.diag(LOOK_AMOUNT)]).astype(np.float32)
_LADDER = POSES[[PHONE_INDEX[phone] for phone in ("AX", "EH", "AA")]]
_BY_LOUDNESS = np.r_[np.array(ARTICULATORS) == "jaw", _OPEN].astype(np.float32)
# How far each shape follows the style's `jaw`, and its `lips`.
_BY_JAW = np.r_[1, 0, 0, 0, 0, 0, 0, 0, _OPEN * np.where(_ROUNDED, 0.5, 1)]
_BY_LIPS = np.r_[0, 1, 1, 1, 1, 0, 0, 0, (1 - _BY_JAW[_N:]) * ~_TOUCHING]
_BY_STYLE = np.stack([_BY_JAW, _BY_LIPS]).astype(np.float32)
# How far each shape follows the effort. Spreading does not, or an angry shout would seem to smile.
_BY_EFFORT = np.r_[1, 0, 0.2, 0, 0.5, 0, 0, 0, _OPEN * np.where(_ROUNDED, 0.3, 0.6)].astype(np.float32)
# A whole shape cannot pass 1, so effort also gives a face of visemes more of its "ah".
_GAPE = 0.45 * (np.arange(_SHAPES) == COLUMN["phone_AA"]).astype(np.float32)
_IS_JAW = (np.arange(_SHAPES) == COLUMN["jaw"]).astype(np.float32)
_BREATH = 0.45 * POSES[PHONE_INDEX["HH"]]
# How much of each shape gives way to a closure and to a bite. Lips can be rounded or spread while they are shut.
_YIELDS = np.ones((2, _SHAPES), np.float32)
_YIELDS[:, :_N] = [[1, 0.35, 1, 0.4, 1, 0, 0, 1], [0.7, 0.6, 0.9, 0.3, 1, 0, 0, 1]]
_TOUCHES = np.zeros_like(_YIELDS)
_TOUCHES[0, COLUMN["phone_P"]] = _TOUCHES[1, COLUMN["phone_F"]] = 1


class MouthTuning(NamedTuple):
    """What a style and a frame rate make of the mouth's tables."""

    by_phones: Bools
    by_ladder: Bools
    lead: Floats
    levels: Floats  # the noise floor, the gain and the maximum
    kinds: Floats  # from the phones' shares to the held columns, which count from `doubt`
    doubt: Floats
    means: Floats  # for each phase, the weights of the near rows in the jaw's average and in the lips'
    peaks: Floats  # for each held column and phase, how much of each row's value is left
    dominances: Floats  # over the jaw, the lips and the looks


def tune_mouth(dials: Dials) -> MouthTuning:
    """`dials` has the style, "fps", and the rig's "smoothing"."""
    linear, by_phones = is_chosen(dials, "blend", "linear"), is_chosen(dials, "driver", "phones")
    by_ladder = is_chosen(dials, "driver", "ladder")
    # A stream's evidence counts from a modest probability. A linear blend touches only at the key itself.
    doubt = np.where(linear, np.array([0.99, 0.99, 0.4, 0.4, 0]), np.array([0.2, 0.2, 0.4, 0.4, 0]))
    slope = np.where(linear, np.array([200.0, 200, 4, 4, 0]), 4.0) * by_phones
    dominances = np.stack([JAW_DOMINANCE, LIP_DOMINANCE, np.sqrt(JAW_DOMINANCE * np.maximum(LIP_DOMINANCE, 0.4))])
    return MouthTuning(
        by_phones,
        by_ladder,
        np.where(by_phones & ~linear, LEAD, 0.0),
        np.stack([dials["noise_floor"], dials["gain"], dials["maximum"]]).astype(np.float32),
        (_KINDS * slope).astype(np.float32),
        (doubt * slope).astype(np.float32),
        _mean_weights(dials, linear, by_ladder).astype(np.float32),
        _peak_weights(dials, linear).astype(np.float32),
        np.where(linear, np.float32(1), dominances),
    )


def level(decibels: Floats, levels: Floats) -> Floats:
    """How far loudness alone opens the mouth, from 0 to 1. `levels` is as in `MouthTuning`."""
    above = np.maximum(1 - decibels / levels[0], 0)
    return np.minimum(levels[1] * above * np.sqrt(above), levels[2])


def mouth_rows(tuning: MouthTuning, sounds: Sounds) -> tuple[Floats, Floats]:
    """The averaged and the held columns."""
    held = clamp(sounds.shares @ tuning.kinds - tuning.doubt)
    loud = level(np.where(tuning.by_ladder, sounds.band, sounds.loudness), tuning.levels)[..., None]
    voice, awake = sounds.shares[..., _VOICE : _VOICE + 1], held[..., AWAKE : AWAKE + 1]
    loudness = sounds.loudness[..., None]
    stress = np.maximum(OPENING_PER_DB * (loudness - USUAL_DB), LEAST_OPENING - 1) * (1 - voice) * awake
    energy = np.exp(loudness * np.float32(np.log(10) / 20))
    averaged = [sounds.shares, voice * (loud - 1) * awake, stress, energy, sounds.effort[..., None], loud]
    if possibly(~tuning.by_phones):
        by_level = np.concatenate([held[..., :ENVELOPE], (loud > 0).astype(np.float32), loud], axis=-1)
        held = np.where(tuning.by_phones, held, by_level)
    return np.concatenate(averaged, axis=-1), held


class Delivery(NamedTuple):
    """How each frame is spoken."""

    gains: Floats  # a row for each frame, or one for all: on the jaw, on the lips and on the acting
    manner: Manner
    breath: Floats  # a column


def move_mouth(
    tuning: MouthTuning, averaged: Floats, held: Floats, window: Ints, phase: Ints, delivery: Delivery
) -> tuple[Floats, Floats]:
    """The MOUTH channels and the envelope, for each line of `window`: the rows from REACH before to REACH after."""
    means = tuning.means.take(phase, axis=0) @ averaged.take(window[:, _NEAR], axis=0)
    peaks = (held.T.take(window, axis=1) * tuning.peaks.take(phase, axis=1)).max(axis=2).T
    awake, acting = peaks[:, AWAKE : AWAKE + 1], delivery.gains[:, 2:] * tuning.by_phones
    shapes = _stressed(_blend(means, tuning.dominances), means[:, 0], acting) * awake
    # Lips that touch take the same way there in a scream as in talk.
    free = 1 - peaks[:, :AWAKE].max(axis=1, keepdims=True)
    wider = clamp(acting * widening(means[:, 0, EFFORT : EFFORT + 1], delivery.manner), *WIDENING)
    more = np.maximum(wider, 0) * free
    shapes = shapes + (np.minimum(wider, 0) + more) * shapes * _BY_EFFORT + more * shapes[:, :1] * _GAPE
    shapes = shapes + acting * delivery.breath * (1 - awake) * _BREATH
    if possibly(~tuning.by_phones):
        by_band = crossfade(means[:, 0, BAND : BAND + 1]) @ _LADDER
        shapes = shapes + np.where(tuning.by_ladder, by_band, peaks[:, LEVEL : LEVEL + 1] * _LADDER[-1])
    gains = 1 + (delivery.gains[:, :2] - 1) @ _BY_STYLE
    return touch(shapes * gains, peaks[:, :AWAKE]), peaks[:, ENVELOPE : ENVELOPE + 1]


def crossfade(opening: Floats) -> Floats:
    """The shares of a small, a medium and a large mouth, for a column of openings from 0 to 1."""
    return np.maximum(1 - np.abs(3 * np.minimum(opening, 1) - _RUNGS), 0)


def touch(shapes: Floats, contacts: Floats) -> Floats:
    """The MOUTH channels, in which the articulators and looks in `shapes` give way to the contacts."""
    close = contacts[:, :1]
    contacts = np.concatenate([close, contacts[:, 1:] * (1 - close)], axis=1)
    given = shapes - shapes * (contacts @ _YIELDS) + contacts @ _TOUCHES
    return np.concatenate([given, contacts, shapes[:, :1] * close, crossfade(given[:, :1])], axis=1)


def _blend(means: Floats, dominances: Floats) -> Floats:
    """Each shape's targets, averaged with the weight of each phone's dominance."""
    pulls = means[:, :, : len(PHONES)].take(np.array([0, 1, 0]), axis=1) * dominances
    pulls = pulls / (pulls.sum(axis=2, keepdims=True) + 1e-12)
    articulators = pulls[:, :2] @ TARGETS
    moved = np.where(_ON_LIPS, articulators[:, 1], articulators[:, 0])
    return np.concatenate([moved, pulls[:, 2] * LOOK_AMOUNT], axis=1)


def _stressed(shapes: Floats, means: Floats, acting: Floats) -> Floats:
    """The shapes, opened by the energy of their syllable. A voice without words opens by its loudness in any case."""
    voice, wordless, stress, energy = (means[:, at : at + 1] for at in (_VOICE, WORDLESS, STRESS, ENERGY))
    shapes = shapes * (1 + np.maximum(wordless + acting * stress, -1) * _BY_LOUDNESS)
    jaw, rounding = shapes[:, :1], shapes[:, 1:2]
    by_energy = ENERGY_JAW * energy * (1 - (1 - ROUNDED_JAW) * rounding)
    return shapes + ENERGY_SHARE * np.minimum(acting, 1) * (1 - voice) * (by_energy - jaw) * _IS_JAW


def _mean_weights(dials: Dials, linear: Bools, by_ladder: Bools) -> Floats:
    smoothing, distance = dials["smoothing"], np.abs(_AFTER[:, None, _NEAR])
    falloffs = np.sqrt(np.array([[JAW_FALLOFF], [LIP_FALLOFF]]) ** 2 + smoothing * smoothing / 4)
    ladder = clamp((LADDER_WINDOW / 2 + smoothing - distance) * FRAME_RATE + 0.5)
    straight = np.maximum(1 - distance / (1 / FRAME_RATE + smoothing), 0)
    weights = np.where(by_ladder, ladder, np.where(linear, straight, np.exp(-distance / falloffs)))
    return weights / weights.sum(axis=2, keepdims=True)


def _peak_weights(dials: Dials, linear: Bools) -> Floats:
    def held(rise: Floats | float, hold: Floats | float, fall: Floats | float, early: Floats | float) -> Floats:
        return np.minimum(ease(1 + (_AFTER + early) / rise), ease(1 - (_AFTER - hold) / fall))

    # A contact is whole for half a frame on each side, so that some frame shows it however short it is.
    half = np.maximum(0.5 / dials["fps"], 0.5 / FRAME_RATE) + 0.5 / (FRAME_RATE * PHASES)
    contact = held(np.where(linear, 1e-6, CLOSING), half, np.where(linear, 1e-6, RELEASE), half)
    awake = np.where(linear, 1.0, held(WAKE, HOLD, RELAX, 0.01))
    loud = held(dials["attack"] + dials["smoothing"], 0.005, dials["decay"] + dials["smoothing"], 0.005)
    return np.stack([contact, contact, awake, held(FADE_IN, 0.05, FADE_OUT, 0.05), loud])
