"""Whether what a stream hears is the character's voice, and how loud that voice is. Traced into the runtime.

The listener answers only "which sound is this?". It hears a far talker as well as a near one, and now and then takes a
note of music for a phone. Levels are decibels, and each array has a line for each stream.
"""

from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import Bools, Floats, clamp
from lipwright.model.phones import PHONE_INDEX, PHONES, SILENCE, VOWELS
from lipwright.speech.features import NO_SOUND_DB, SINK_DB_PER_FRAME
from lipwright.speech.listener import LIVE_FRAMES, STRIDE

GATE_RANGE = (-120, 0)  # decibels of full scale; the lowest lets all but digital silence through
MICROPHONE_GATE = -50.0  # under speech into a microphone at a usual gain, and over most rooms' noise
# All tuned. Times are steps of 20 ms.
_HOLD = 12  # a voice is trusted for this long after the last sign of it, which covers its quietest consonants
_SURE, _UNSURE = 0.85, 0.3  # beliefs in speech, over 40 ms
_FAR_DB = 30.0  # a voice this far under the loudest speech is somebody else's
_ABOVE_DB = 6.0  # a doubtful sound must stand this far above the background
_CLICK_DB = 15.0  # speech peaks no further than this above the quietest of the 80 ms that follow

# Three peak meters: the voice lately, the nearest talker, and what is not speech. How far each sinks in a step.
VOICE, NEAR, BACKGROUND = range(3)
_SINKS = np.array([SINK_DB_PER_FRAME * STRIDE, 0.002, 0.12], np.float32)
# No room is digitally silent, so such silence means that the next sound is another recording.
_SILENT_SINKS = np.array([SINK_DB_PER_FRAME * STRIDE, 0.6, 0.6], np.float32)
_IS_VOWEL = np.array([[phone in VOWELS] for phone in PHONES], np.float32)
_HALVES = np.repeat(np.eye(2, dtype=np.float32), LIVE_FRAMES // 2, axis=0) / (LIVE_FRAMES // 2)


class Gate(NamedTuple):
    meters: Floats
    waits: Floats  # steps since there was sure speech, a sound from near by, and a sound above the absolute gate
    far: Bools  # a far talker has been heard since the last sound from near by
    sure: Bools  # of speech, in the last step


class Verdict(NamedTuple):
    """Columns, about the latest rows."""

    present: Bools  # there is a sound from near by
    trusted: Bools  # and the listener's belief about it can be shown
    reference: Floats  # the level of loud speech


def no_gate() -> Gate:
    meters, waits = np.full((1, 3), NO_SOUND_DB, np.float32), np.full((1, 3), _HOLD, np.float32)
    return Gate(meters, waits, np.zeros((1, 1), bool), np.zeros((1, 1), bool))


def judge(gate: Gate, beliefs: Floats, levels: Floats, volume: Floats, least: Floats) -> tuple[Gate, Verdict]:
    """`levels` are those of the rows in `beliefs`. `volume` is the newest step's, against full scale as `least` is."""
    speech = (1 - beliefs[:, :, PHONE_INDEX[SILENCE]]) @ _HALVES  # in the older rows, and in the newer
    older, newer = speech[:, :1], speech[:, 1:]
    # The oldest rows are the best understood, so they feed the meters.
    oldest, recent = levels[:, :STRIDE].max(axis=1, keepdims=True), levels.max(axis=1, keepdims=True)
    spoken = np.where(older > _SURE, np.minimum(oldest, levels.min(axis=1, keepdims=True) + _CLICK_DB), NO_SOUND_DB)
    other = np.where((older < _UNSURE) & (gate.waits[:, :1] >= _HOLD), oldest, NO_SOUND_DB)
    sunk = gate.meters - np.where(volume < GATE_RANGE[0], _SILENT_SINKS, _SINKS)
    meters = np.maximum(sunk, np.concatenate([spoken, spoken, other], axis=1))

    # A note of music can pass for a vowel for one step, so a sound under the background must be sure for two.
    sure = newer > _SURE
    confirmed = sure & (gate.sure | (gate.waits[:, :1] < _HOLD) | (recent > meters[:, BACKGROUND:]))
    signs = [confirmed, recent > meters[:, NEAR : NEAR + 1] - _FAR_DB, volume > least]
    waits = clamp(gate.waits + 1, 0, _HOLD) * ~np.concatenate(signs, axis=1)
    lately = waits < _HOLD
    # An f or a closure is quiet in any voice, so only a quiet vowel shows that a talker is far.
    far = (gate.far | (beliefs[:, -1] @ _IS_VOWEL > _UNSURE)) & ~lately[:, 1:2]
    present = lately[:, 2:] & ~far
    trusted = present & (lately[:, :1] | (recent > meters[:, BACKGROUND:] + _ABOVE_DB))
    return Gate(meters, waits, far, sure), Verdict(present, trusted, np.maximum(meters[:, :NEAR], recent))
