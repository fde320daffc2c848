"""From a performance to the weights of one rig's controls."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np

from lipwright.model.arrays import Floats
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import PHONES, VISEME_OF
from lipwright.model.rig import Lips, Pose, Rig
from lipwright.model.timeline import NEUTRAL, Expression
from lipwright.motion.channels import ARTICULATORS, CHANNELS, COLUMN, LOOK_COLUMNS, LOOKS, MOUTH
from lipwright.motion.expressions import EXPRESSIONS, strengths
from lipwright.motion.style import Style
from lipwright.rigs.mixer import Mixer

PRESS_MM = 0.15  # how far sealed lips press into each other, so that rounding a weight cannot part them
SQUASH_MM = 0.6  # the most that they may
_PAIRED = ("jawOpen", "mouthClose")  # the second, without as much of the first, caves the lips in


def vector(rig: Rig, pose: Pose) -> Floats:
    return np.array([pose.get(control, 0.0) for control in rig.controls], np.float32)


def drive_matrix(rig: Rig) -> Floats:
    """What each channel adds to each control."""
    column = {control: index for index, control in enumerate(rig.controls)}
    matrix = np.zeros((len(CHANNELS), len(column)), np.float32)
    for row, channel in enumerate(CHANNELS):
        viseme = VISEME_OF[channel.removeprefix("phone_")] if channel in LOOKS else ""
        for control, share in rig.drives.get(channel, rig.drives.get(f"viseme_{viseme}", {})).items():
            matrix[row, column[control]] = share * rig.multipliers.get(viseme, 1.0)
    return matrix


def gap(lips: Lips, weights: Floats) -> Floats:
    """The millimetres between the lips on each frame; negative where they overlap."""
    return (weights @ lips.moves + lips.rest).min(axis=-1)


class Face:
    """A rig's tables under one style."""

    def __init__(self, rig: Rig, style: Style) -> None:
        self.rig, self._style = rig, style
        self.matrix = drive_matrix(rig)
        self.rest = vector(rig, rig.rest)
        bounds = np.array([rig.bounds.get(control, (0, 1)) for control in rig.controls], np.float32)
        self._low, self._high = bounds.reshape(-1, 2).T.copy()
        self._boosts = np.array([rig.multipliers.get(VISEME_OF[phone], 1.0) - 1 for phone in PHONES], np.float32)
        self._mixer = Mixer(rig.controls, rig.mixing, style)
        self._expressions = {name: vector(rig, pose) for name, pose in rig.expressions.items() if pose}
        self.check_expression(style.expression)

        # Speech mutes an expression's use of the same control, and a closure mutes whatever else would part the lips.
        limited = vector(rig, dict.fromkeys(rig.mixing.limits, 1.0))
        self._overrides = np.maximum(self.matrix, 0) * limited
        slight = {control: limit.ceilings[1] < 0.5 for control, limit in rig.mixing.limits.items()}
        self._overrides[COLUMN["close"]] = vector(rig, slight)
        jaws, closes = ([i for i, c in enumerate(rig.controls) if rig.roles.get(c) == role] for role in _PAIRED)
        self._paired = [(close, jaws[0]) for close in closes if jaws]
        if lips := rig.lips:
            self._floor = min(float(lips.rest.min()), 0) - SQUASH_MM * lips.scale
            parts = gap(lips, np.eye(len(rig.controls))) > lips.rest.min() + 0.1 * lips.scale
            self._parting = (parts & (self.matrix[COLUMN["jaw_shut"]] == 0)).astype(np.float32)
            self._opener = _Lever(lips, vector(rig, lips.opener), 1)
            self._closers = [_Lever(lips, vector(rig, closer), -1) for closer in lips.closers]

    def check_expression(self, name: str) -> None:
        if name.lower() not in (known := {**EXPRESSIONS, **self.rig.expressions}):
            raise LipwrightError(
                f"There is no expression called {name!r}. Choose from {', '.join(known)}, or define it in a rig file."
            )

    def can_show(self, name: str) -> bool:
        return name.lower() in self._expressions or name.lower() == NEUTRAL

    def expression(self, spans: Iterable[Expression], times: Floats) -> Floats | None:
        """The weights that the style's expression and these spans ask for; None for a neutral face."""
        style = self._style
        return self.blend(strengths(spans, times, base=style.expression.lower(), intensity=style.intensity))

    def blend(self, shown: Mapping[str, Floats]) -> Floats | None:
        poses = [shown[name][:, None] * self._expressions[name] for name in shown if name in self._expressions]
        return sum(poses[1:], poses[0]).astype(np.float32) if poses else None

    def pose(self, performance: Floats, expression: Floats | None = None) -> Floats:
        """The weights of the controls, a row for each row of the performance."""
        if self.rig.multipliers:
            performance = performance.copy()
            boost = np.maximum(1 + performance[:, LOOK_COLUMNS] @ self._boosts, 0)
            performance[:, : len(ARTICULATORS)] *= boost[:, None]
        weights: Floats = performance @ self.matrix
        lips, close = self.rig.lips, performance[:, COLUMN["close"]]
        spoken = weights
        if expression is not None:
            overrides = np.minimum(performance[:, : len(MOUTH)] @ self._overrides[: len(MOUTH)], 1)
            envelope = performance[:, COLUMN["envelope"]]
            weights = self._mixer.mix(expression, weights, envelope=envelope, overrides=overrides)
        weights = np.minimum(np.maximum(weights + self.rest, self._low), self._high)
        if lips:
            floor: float | Floats = self._floor
            if expression is not None:  # a smile may narrow the gap, but must not swallow the vowels
                floor += ((1 - close) * envelope * np.maximum(gap(lips, spoken) - self._floor - lips.scale, 0))[:, None]
            if len(closing := np.flatnonzero(close > 0.2)):
                weights[closing] = self._seal(lips, weights[closing], np.square(np.square(close[closing, None])))
            # Lips that would pass through each other are parted.
            push = self._opener.reach(weights, floor).max(axis=1, initial=0, keepdims=True)
            weights = np.minimum(weights + push * self._opener.pose, self._high)
        for shut, jaw in self._paired:
            np.minimum(weights[:, shut], weights[:, jaw], out=weights[:, shut])
        self._mixer.refine(weights)
        return weights

    def _seal(self, lips: Lips, weights: Floats, firmness: Floats) -> Floats:
        """Shut what a closure has left open on this head."""
        for lever in self._closers:
            pull = lever.reach(weights, -PRESS_MM * lips.scale).min(axis=1, initial=1, keepdims=True)
            weights = np.minimum(weights + np.maximum(pull, 0) * firmness * lever.pose, self._high)
        # Where the closers fall short, or the head has none, whatever holds the lips apart is eased off.
        parting = weights * self._parting
        excess = (weights @ lips.moves + lips.rest) / np.maximum(parting @ lips.moves, 1e-9)
        return weights - np.maximum(excess.min(axis=1, initial=1, keepdims=True), 0) * firmness * parting


class _Lever:
    """A pose that widens the gap (`way` is 1) or narrows it (-1), used as a means to set it."""

    def __init__(self, lips: Lips, pose: Floats, way: int) -> None:
        self.pose = pose
        slopes = pose @ lips.moves
        # Only the pairs of points that move with the gap as a whole can be brought to a given distance.
        useful = way * slopes > 0.1 * np.abs(slopes).max()
        self._slopes = slopes[useful]
        self._rest, self._moves = lips.rest[useful] / self._slopes, lips.moves[:, useful] / self._slopes

    def reach(self, weights: Floats, millimetres: float | Floats) -> Floats:
        """How much of the pose brings each pair to this distance."""
        return (millimetres / self._slopes - self._rest) - weights @ self._moves


face_for = lru_cache(maxsize=16)(Face)
