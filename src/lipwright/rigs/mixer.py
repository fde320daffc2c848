"""Expression under speech, in the order of Cyberpunk 2077's facial solver."""

from collections.abc import Sequence

import numpy as np

from lipwright.model.arrays import Floats
from lipwright.model.rig import Mixing
from lipwright.motion.style import Style


class Mixer:
    """A rig's mixing rules under one style. Arrays have a row per frame and a column per control."""

    def __init__(self, controls: Sequence[str], mixing: Mixing, style: Style) -> None:
        column = {control: index for index, control in enumerate(controls)}
        self._ceilings = np.full(len(controls), np.inf, np.float32)
        for control, (follows, ceilings) in mixing.limits.items():
            self._ceilings[column[control]] = np.interp(getattr(style, follows), (0, 1, 2), ceilings)
        upper = [control in mixing.upper_face for control in controls]
        self._scales = np.where(upper, style.upper_face, style.lower_face).astype(np.float32)

        self._influences = []
        for curve in sorted({influence.curve for influence in mixing.influences.values()}):
            opponents = np.zeros((len(controls), len(controls)), np.float32)
            for control, influence in mixing.influences.items():
                if influence.curve == curve:
                    opponents[[column[name] for name in influence.opponents], column[control]] = 1
            self._influences.append((curve, opponents))

        self._inbetweens = []
        for control, shapes in mixing.inbetweens.items():
            steps = sorted({control: 1.0, **shapes}.items(), key=lambda step: step[1])
            self._inbetweens.append((column[control], [column[name] for name, _ in steps], [0, *dict(steps).values()]))
        self._correctives = [
            (column[control], [column[name] for name in drivers]) for control, drivers in mixing.correctives.items()
        ]

    def mix(self, expression: Floats, speech: Floats, *, envelope: Floats, overrides: Floats) -> Floats:
        """Speech added to what it leaves of an expression. An override of 1 mutes a control where the envelope is 1."""
        envelope = envelope[:, None]
        weights = np.minimum(expression, 1)
        weights -= envelope * np.maximum(weights - self._ceilings, 0)
        weights = np.minimum(self._give_way(weights) * self._scales, 1)
        weights *= 1 - envelope * overrides
        return self._give_way(np.minimum(weights + speech, 1))

    def refine(self, weights: Floats) -> None:
        """Set the in-betweens, then the correctives."""
        for control, shapes, thresholds in self._inbetweens:
            whole = weights[:, control].copy()
            for shape, peak in zip(shapes, np.eye(len(thresholds))[1:], strict=True):
                weights[:, shape] = np.interp(whole, thresholds, peak)
        for control, drivers in self._correctives:
            weights[:, control] = weights[:, drivers].prod(axis=1)

    def _give_way(self, weights: Floats) -> Floats:
        given = weights
        for curve, opponents in self._influences:
            opposed = np.minimum(weights @ opponents, 1)
            if curve == "linear":
                given = np.minimum(given, 1 - opposed)
            else:
                given = given * (1 - opposed * opposed if curve == "exponential" else (1 - opposed) ** 2)
        return given
