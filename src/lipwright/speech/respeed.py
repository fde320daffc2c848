"""Voices that were sped up or slowed down, as those of cartoons and giants are, heard again at a person's speed.

The network tells such a voice far better than it understands it. An ordinary voice is heard only once.
"""

from itertools import pairwise

import numpy as np

from lipwright.media.audio import Audio
from lipwright.model.arrays import Floats
from lipwright.model.phones import PHONE_INDEX, SILENCE
from lipwright.speech import features, listener
from lipwright.speech.features import HOP, RATE
from lipwright.speech.listener import Guesses

# Chosen on the validation set.
_ORDINARY_OCTAVES = 0.16  # one ordinary line in a hundred seems further off
_BOLDNESS = 1.15  # the network's guess falls short, since most of the voices that it knows are ordinary
_LEAST_VOICE = 15  # frames
_PIECE, _CONTEXT = 1200, 60  # frames: each piece of a long recording may have another speaker


def at_natural_speed(samples: Floats, first: Guesses) -> Floats:
    """The chances of `first`, but with those of a second hearing wherever the voice is unnaturally small or large."""
    frames = len(first.chances)
    edges = np.linspace(0, frames, 2 + frames // _PIECE).astype(int).tolist()
    return np.concatenate([_piece(samples, first, start, end) for start, end in pairwise(edges)])


def _piece(samples: Floats, first: Guesses, start: int, end: int) -> Floats:
    voice = 1 - first.chances[start:end, PHONE_INDEX[SILENCE]]
    octaves = float(voice @ first.octaves[start:end] / max(voice.sum(), _LEAST_VOICE))
    if abs(octaves) < _ORDINARY_OCTAVES:
        return first.chances[start:end]
    rate, before = round(RATE * 2 ** (-_BOLDNESS * octaves)), min(start, _CONTEXT)
    natural = Audio(samples[(start - before) * HOP : (end + _CONTEXT) * HOP], rate).resampled(RATE)
    chances = listener.hear(features.mel_power(natural.samples)).chances
    middles = (before + np.arange(end - start) + 0.5) * RATE / rate
    return chances[np.minimum(middles.astype(int), len(chances) - 1)]
