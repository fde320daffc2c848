"""From 20 ms of sound to what is believed about the latest rows. Traced into the runtime."""

from typing import NamedTuple

import numpy as np

from lipwright.live.gate import Gate, judge, no_gate
from lipwright.live.network import Bytes, listen, no_memory
from lipwright.model.arrays import Floats, possibly, shifted
from lipwright.model.phones import PHONE_INDEX, PHONES, SILENCE
from lipwright.motion.performer import USUAL_EFFORT, Sounds, Tuning
from lipwright.speech import features
from lipwright.speech.features import BANDS, FLOOR_DB, HOP, NO_SOUND_DB, WINDOW
from lipwright.speech.listener import LIVE_FRAMES, STRIDE
from lipwright.speech.prosody import levels

BLOCK = STRIDE * HOP
_ROOM_DB = -40.0  # of full scale
_EFFORT_STEP = 0.05  # the listener's guess at the effort is noisy, and is averaged over about 0.4 s of speech
_NOTHING_DB = -200.0  # what `features.decibels` makes of no power
_SILENT = np.tile(np.eye(len(PHONES), dtype=np.float32)[PHONE_INDEX[SILENCE]], (1, LIVE_FRAMES, 1))


class Hearing(NamedTuple):
    tail: Floats  # the samples that the next windows share with the last
    memory: Bytes
    peak: Floats
    levels: Floats  # of the latest rows: in all bands, and in the voice's
    effort: Floats
    gate: Gate


def no_hearing() -> Hearing:
    return Hearing(
        np.zeros((1, WINDOW - HOP), np.float32),
        no_memory(),
        np.full((1, 1), NO_SOUND_DB, np.float32),
        np.full((1, LIVE_FRAMES, 2), _NOTHING_DB, np.float32),
        np.full((1, 1), USUAL_EFFORT, np.float32),
        no_gate(),
    )


def hear_block(tuning: Tuning, hearing: Hearing, block: Floats | None) -> tuple[Hearing, Sounds]:
    """The latest LIVE_FRAMES rows, of which STRIDE are new. None is digital silence that has gone on for long."""
    if block is None:
        nothing = np.full((len(hearing.peak), 1), _NOTHING_DB, np.float32)
        peak = features.peak_so_far(np.tile(nothing, STRIDE), hearing.peak)[:, -1:].astype(np.float32)
        hearing, beliefs, volume = hearing._replace(peak=peak), _SILENT.repeat(len(peak), axis=0), nothing
    else:
        hearing, beliefs = _listen(hearing, block)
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
    raised = np.ones((len(shares), LIVE_FRAMES), bool)
    sounds = Sounds(shares, relative[..., 0], relative[..., 1], raised, hearing.effort * raised)
    return hearing._replace(gate=gate), sounds


def _listen(hearing: Hearing, block: Floats) -> tuple[Hearing, Floats]:
    samples = np.concatenate([hearing.tail, block], axis=1)
    windows = np.concatenate([samples[:, row * HOP :][:, :WINDOW] for row in range(STRIDE)], axis=1)
    power = features.band_power(windows.reshape(-1, WINDOW))
    loudness, band = (level.reshape(-1, STRIDE, 1) for level in levels(power))
    peaks = features.peak_so_far(loudness[..., 0], hearing.peak).astype(np.float32)
    heard = features.normalise(power, peaks.reshape(-1)).reshape(-1, STRIDE * BANDS)
    beliefs, effort, memory = listen(heard, hearing.memory)
    speech = 1 - beliefs[:, -1:, PHONE_INDEX[SILENCE]]
    return Hearing(
        samples[:, BLOCK:],
        memory,
        peaks[:, -1:],
        shifted(hearing.levels, np.concatenate([loudness, band], axis=2), STRIDE),
        hearing.effort + (effort - hearing.effort) * speech * _EFFORT_STEP,
        hearing.gate,
    ), beliefs
