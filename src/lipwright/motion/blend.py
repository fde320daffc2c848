"""The dominance blend of the lips, worked out at one moment of each phone. Drawings read their anticipation off it."""

from collections.abc import Sequence

import numpy as np

from lipwright.model.arrays import Floats
from lipwright.model.phones import PHONE_INDEX
from lipwright.model.timeline import Phone
from lipwright.motion.channels import ARTICULATORS, LIP_DOMINANCE, TARGETS
from lipwright.motion.mouth import LIP_FALLOFF

_AROUND = np.arange(-4, 5)  # phones further off than these have no pull to speak of


def lip_rounding(phones: Sequence[Phone]) -> Floats:
    """The `round` channel in the middle of each phone."""
    kinds = np.array([PHONE_INDEX[phone.phoneme] for phone in phones], int)
    edges = np.reshape([(phone.start, phone.end) for phone in phones], (-1, 2))
    around = np.arange(len(phones))[:, None] + _AROUND
    near = around.clip(0, max(len(phones) - 1, 0))
    # A dominance falls off exponentially, so its sum over a phone is the difference of this at the phone's two edges.
    after = edges[near] - edges.mean(axis=1)[:, None, None]
    summed = np.sign(after) * -np.expm1(-np.abs(after) / LIP_FALLOFF)
    pulls = (summed[..., 1] - summed[..., 0]) * LIP_DOMINANCE[kinds[near]] * (near == around)
    return (pulls * TARGETS[kinds[near], ARTICULATORS.index("round")]).sum(axis=1) / (pulls.sum(axis=1) + 1e-12)
