"""Random numbers that depend only on what they are drawn for, so any moment can be made without those before it."""

import numpy as np

from lipwright.model.arrays import Floats, Ints
from lipwright.motion.style import SEEDS

_PRIME = SEEDS  # the square of a remainder fits in 64 bits


def draws(seed: Ints, kinds: Ints, slots: Floats) -> Floats:
    """Numbers from 0 to 1. `kinds` tells apart what is drawn for, `slots` are whole numbers, and they broadcast."""
    mixed = (slots.astype(np.int64) * 1_103_515_245 + (kinds * 1_664_525_179 + seed * 1_812_433_253)) % _PRIME
    for addend in (1_013_904_223, 668_265_263):
        mixed = (mixed * mixed + addend + seed) % _PRIME
    return mixed / _PRIME


def phases(seed: Ints, count: int) -> Floats:
    """An angle in radians for each of some waves."""
    return 2 * np.pi * draws(seed, np.arange(100, 100 + count), np.zeros(count))
