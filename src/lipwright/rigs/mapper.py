"""Viseme weights from anywhere, turned into the weights of a rig's controls."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from lipwright.media.files import PathLike
from lipwright.model.arrays import Floats
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import VISEMES
from lipwright.model.rig import Rig
from lipwright.model.timeline import NEUTRAL
from lipwright.motion.expressions import shares_of
from lipwright.motion.style import Style, parse_expression
from lipwright.rigs import load_rig
from lipwright.rigs.face import CONTACT_VISEMES, Face, perform_visemes
from lipwright.rigs.names import viseme_named


class Mapper:
    """The mapping that baking uses, for a program that has its own visemes."""

    def __init__(self, rig: PathLike | Rig = "arkit") -> None:
        self.rig = load_rig(rig)
        if self.rig.drawings:
            raise LipwrightError(f"{self.rig.name} has drawings, which do not blend. Give a rig of shapes or bones.")
        self._face = Face(self.rig, Style())
        self.reset()

    def reset(self) -> None:
        """At rest at once."""
        self._visemes = np.zeros(len(VISEMES), np.float32)

    def map(
        self,
        visemes: Mapping[str, float] | Sequence[float],
        *,
        elapsed: float | None = None,
        expression: str = NEUTRAL,
    ) -> dict[str, float]:
        """The weight of each control, given weights from 0 to 1 by name, or all 15 in the order of `phones.VISEMES`.

        With `elapsed`, the seconds since the last call, the rig's smoothing applies. A closure is never smoothed away.
        """
        wanted = _weights(visemes)
        if elapsed is not None and self.rig.smoothing:
            eased = wanted + (self._visemes - wanted) * math.exp(-max(elapsed, 0) / self.rig.smoothing)
            eased[CONTACT_VISEMES] = np.maximum(eased, wanted)[CONTACT_VISEMES]
            wanted = eased
        self._visemes = wanted
        name, intensity = parse_expression(expression)
        self._face.check_expression(name)
        weights = self._face.pose(
            perform_visemes(wanted[None]), shares_of(name, intensity, self._face.expressions)[None]
        )
        return dict(zip(self.rig.controls, weights[0].tolist(), strict=True))


def _weights(visemes: Mapping[str, float] | Sequence[float]) -> Floats:
    if isinstance(visemes, Mapping):
        weights = np.zeros(len(VISEMES), np.float32)
        for name, weight in visemes.items():
            weights[VISEMES.index(viseme_named(name))] += weight
    else:
        weights = np.array(visemes, np.float32)
        if weights.shape != (len(VISEMES),):
            raise LipwrightError(f"Give viseme weights by name, or all 15 in this order: {' '.join(VISEMES)}.")
    if not (np.abs(weights) < 2).all():
        raise LipwrightError(f"Viseme weights run from 0 to 1, but these are {visemes}. Divide percentages by 100.")
    return weights.clip(0, 1)
