"""From 20 ms of sound to what is believed about the latest rows. Traced into the runtime."""

from typing import NamedTuple

import numpy as np

from lipwright.live.gate import Gate, judge, no_gate
from lipwright.live.network import Bytes, listen, no_memory
from lipwright.model.arrays import Floats, clamp, possibly, shifted
from lipwright.model.phones import PHONE_INDEX, PHONES, SILENCE
from lipwright.motion.manner import USUAL_EFFORT
from lipwright.motion.performer import Tuning
from lipwright.motion.sounds import NO_NOISE_DB, Sounds
from lipwright.speech import features
from lipwright.speech.features import BANDS, FLOOR_DB, HOP, NO_SOUND_DB, WINDOW
from lipwright.speech.listener import LIVE_FRAMES, STRIDE
from lipwright.speech.prosody import PITCH_GROUP, PITCH_WINDOW, frame_pitch, levels

BLOCK = STRIDE * HOP
_ROOM_DB = -40.0  # of full scale
# The listener's guess at the effort is noisy, and a pitch is high only against the speaker's own. Both are averaged
# over the latest speech: how much of its weight each average keeps in a step, and its least weight, in steps.
_KEPT, _LEAST_WEIGHT = np.array([0.975, 0.998], np.float32), np.array([4, 0.05], np.float32)
_COUNTS_DB = 30.0  # a sound this far below loud speech has no weight in them
_NOTHING_DB = -200.0  # what `features.decibels` makes of no power
_SILENT = np.tile(np.eye(len(PHONES), dtype=np.float32)[PHONE_INDEX[SILENCE]], (1, LIVE_FRAMES, 1))


class Hearing(NamedTuple):
    tail: Floats  # the samples that the next windows share with the last
    memory: Bytes
    peak: Floats
    levels: Floats  # of the latest rows: in all bands, and in the voice's
    low: Floats  # the latest sound at a low rate, for its pitch
    means: Floats  # of the effort, and of the pitch in semitones
    weights: Floats  # of those means
    gate: Gate


def no_hearing() -> Hearing:
    return Hearing(
        np.zeros((1, WINDOW - HOP), np.float32),
        no_memory(),
        np.full((1, 1), NO_SOUND_DB, np.float32),
        np.full((1, LIVE_FRAMES, 2), _NOTHING_DB, np.float32),
        np.zeros((1, PITCH_WINDOW), np.float32),
        np.array([[USUAL_EFFORT, 0]], np.float32),
        _LEAST_WEIGHT[None],
        no_gate(),
    )


def hear_block(tuning: Tuning, hearing: Hearing, block: Floats | None) -> tuple[Hearing, Sounds]:
    """The latest LIVE_FRAMES rows, of which STRIDE are new. None is digital silence that has gone on for long."""
    if block is None:
        nothing = np.full((len(hearing.peak), 1), _NOTHING_DB, np.float32)
        peak = features.peak_so_far(np.tile(nothing, STRIDE), hearing.peak)[:, -1:].astype(np.float32)
        hearing, beliefs, volume = hearing._replace(peak=peak), _SILENT.repeat(len(peak), axis=0), nothing
        effort = hertz = np.zeros_like(nothing)
    else:
        hearing, beliefs, effort = _listen(hearing, block)
        hertz = frame_pitch(hearing.low)[:, None]
        centred = block - block.sum(axis=1, keepdims=True) / BLOCK
        volume = features.decibels((centred * centred).sum(axis=1, keepdims=True) / BLOCK)
    gate, verdict = judge(hearing.gate, beliefs, hearing.levels[..., 0], volume, tuning.dials["gate"])
    present, reference = verdict.present, verdict.reference
    if possibly(~tuning.mouth.by_phones):
        # These drivers follow any sound. Levels count from the loudest lately, which may be the room's own noise.
        room = (volume < _ROOM_DB) & (beliefs[:, -1:, PHONE_INDEX[SILENCE]] > 0.5)
        present = present & (tuning.mouth.by_phones | ~room)
        reference = np.where(tuning.mouth.by_phones, reference, hearing.peak)
    relative = np.where(present[..., None], np.maximum(hearing.levels - reference[..., None], FLOOR_DB), FLOOR_DB)
    shares = np.where(verdict.trusted[..., None], beliefs, _SILENT)
    speech = 1 - shares[..., PHONE_INDEX[SILENCE]]
    listening, rows = tuning.dials["listening"] > 0, np.ones(LIVE_FRAMES, np.float32)
    if possibly(listening):
        shares, relative = np.where(listening, _SILENT, shares), np.where(listening, FLOOR_DB, relative)
    voiced, semitones = (hertz > 0).astype(np.float32), np.log(np.maximum(hertz, 1)) * np.float32(12 / np.log(2))
    counts = speech[:, -1:] * clamp(1 + relative[:, -1:, 0] / _COUNTS_DB)
    counts = np.concatenate([counts, counts * voiced], axis=1)
    weights = np.maximum(hearing.weights * _KEPT, _LEAST_WEIGHT) + counts
    means = hearing.means + (np.concatenate([effort, semitones], axis=1) - hearing.means) * counts / weights
    effort, pitch = (means[:, :1] - USUAL_EFFORT) * rows, (semitones - means[:, 1:]) * voiced * rows
    # A moment's doubt is not worth a nod. Nor is a stream's first sound, which may be anything.
    other = listening & (speech.mean(axis=1, keepdims=True) * rows > 0.7) & (hearing.levels[:, :1, 0] > _NOTHING_DB)
    noise = np.full_like(speech, NO_NOISE_DB)
    sounds = Sounds(shares, relative[..., 0], relative[..., 1], noise, effort, pitch, voiced * rows > 0, other)
    return hearing._replace(means=means, weights=weights, gate=gate), sounds


def _listen(hearing: Hearing, block: Floats) -> tuple[Hearing, Floats, Floats]:
    samples = np.concatenate([hearing.tail, block], axis=1)
    windows = np.concatenate([samples[:, row * HOP :][:, :WINDOW] for row in range(STRIDE)], axis=1)
    power = features.band_power(windows.reshape(-1, WINDOW))
    loudness, band = (level.reshape(-1, STRIDE, 1) for level in levels(power))
    peaks = features.peak_so_far(loudness[..., 0], hearing.peak).astype(np.float32)
    heard = features.normalise(power, peaks.reshape(-1)).reshape(-1, STRIDE * BANDS)
    beliefs, effort, memory = listen(heard, hearing.memory)
    low = block.reshape(-1, BLOCK // PITCH_GROUP, PITCH_GROUP).sum(axis=2)
    hearing = hearing._replace(
        tail=samples[:, BLOCK:],
        memory=memory,
        peak=peaks[:, -1:],
        levels=shifted(hearing.levels, np.concatenate([loudness, band], axis=2), STRIDE),
        low=shifted(hearing.low, low, BLOCK // PITCH_GROUP),
    )
    return hearing, beliefs, effort
