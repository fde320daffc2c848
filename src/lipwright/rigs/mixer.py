"""Expression under speech, in the order of Cyberpunk 2077's facial solver.

Arrays have a row for each frame and a column for each control. All but `mixer_for` is traced into the runtime.
"""

from collections.abc import Container, Sequence
from typing import NamedTuple, get_args

import numpy as np

from lipwright.model.arrays import Bools, Floats, Ints, clamp, possibly
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Curve, Mixing
from lipwright.motion.style import Dials

MOST_DRIVERS = 8  # of a corrective
_LEAST_SHOWN = 0.12  # the sum of the exclusive controls from which one of them shows
_NO_LIMIT = 2.0  # above any weight


class Mixer(NamedTuple):
    """A rig's mixing rules, as tables with a column for each control."""

    ceilings: Floats  # at a strength of 0, 1 and 2
    follows_jaw: Bools  # and otherwise the strength of the lips
    upper_face: Bools
    opponents: Floats  # a row for each opponent
    curves: Floats  # a row for each kind of `Curve`: 1 where it is the control's
    between: Bools  # it is one of the shapes that a control's weight is split between
    wholes: Ints  # that control
    thresholds: Floats  # the weights at which the shape begins to show, is whole, and has gone
    corrects: Bools
    drivers: Ints  # MOST_DRIVERS rows of columns, where one past the last stands for a weight of 1
    exclusive: Floats


def mixer_for(controls: Sequence[str], mixing: Mixing) -> Mixer:
    column, count = {control: index for index, control in enumerate(controls)}, len(controls)

    def among(names: Container[str]) -> Bools:
        return np.array([control in names for control in controls], bool)

    ceilings = np.full((3, count), _NO_LIMIT, np.float32)
    for control, limit in mixing.limits.items():
        ceilings[:, column[control]] = limit.ceilings

    opponents, curves = np.zeros((count, count), np.float32), np.zeros((len(get_args(Curve)), count), np.float32)
    for control, influence in mixing.influences.items():
        opponents[[column[name] for name in influence.opponents], column[control]] = 1
        curves[get_args(Curve).index(influence.curve), column[control]] = 1

    wholes, thresholds = np.arange(count), np.repeat(np.array([[0], [1], [2]], np.float32), count, axis=1)
    for control, shapes in mixing.inbetweens.items():
        steps = {control: 1.0, **shapes}
        edges = sorted({0.0, *steps.values(), _NO_LIMIT})
        for shape, peak in steps.items():
            place = edges.index(peak)
            wholes[column[shape]], thresholds[:, column[shape]] = column[control], edges[place - 1 : place + 2]

    drivers = np.full((MOST_DRIVERS, count), count)
    products: dict[str, list[str]] = {}
    for control, names in mixing.correctives.items():
        products[control] = factors = [factor for name in names for factor in products.get(name, [name])]
        if len(factors) > MOST_DRIVERS:
            raise LipwrightError(
                f"The corrective {control} has {len(factors)} drivers. Give it {MOST_DRIVERS} at most."
            )
        drivers[: len(factors), column[control]] = [column[name] for name in factors]

    return Mixer(
        ceilings,
        among({control for control, limit in mixing.limits.items() if limit.follows == "jaw"}),
        among(mixing.upper_face),
        opponents,
        curves,
        among({name for control, shapes in mixing.inbetweens.items() for name in (control, *shapes)}),
        wholes,
        thresholds,
        among(products),
        drivers,
        among(mixing.exclusive).astype(np.float32),
    )


def mix(
    mixer: Mixer,
    dials: Dials,
    expression: Floats,
    speech: Floats,
    envelope: Floats,
    overrides: Floats,
    gain: Floats | float = 1.0,
) -> Floats:
    """Speech added to what it leaves of an expression. An override of 1 mutes a control where the envelope is 1."""
    jaw, lips, upper, lower = (dials[name].astype(np.float32) for name in ("jaw", "lips", "upper_face", "lower_face"))
    strength = np.where(mixer.follows_jaw, jaw, lips)
    none, usual, double = mixer.ceilings[0], mixer.ceilings[1], mixer.ceilings[2]
    ceilings = usual + np.where(strength < 1, usual - none, double - usual) * (strength - 1)
    weights = np.minimum(expression, 1)
    weights = weights - envelope * np.maximum(weights - ceilings, 0)
    weights = np.minimum(_give_way(mixer, weights) * np.where(mixer.upper_face, upper, lower) * gain, 1)
    return _give_way(mixer, np.minimum(weights * (1 - envelope * overrides) + speech, 1))


def refine(mixer: Mixer, weights: Floats) -> Floats:
    """The weights with the in-betweens set, then the correctives, and then one of the exclusive controls chosen."""
    if possibly(mixer.between):
        whole = np.minimum(weights.take(mixer.wholes, axis=1), 1)
        low, peak, high = mixer.thresholds[0], mixer.thresholds[1], mixer.thresholds[2]
        split = clamp(np.minimum((whole - low) / (peak - low), (high - whole) / (high - peak)))
        weights = np.where(mixer.between, split, weights)
    if possibly(mixer.corrects):
        factors = np.concatenate([weights, np.ones((len(weights), 1), np.float32)], axis=1)
        weights = np.where(mixer.corrects, factors.take(mixer.drivers, axis=1).prod(axis=1), weights)
    if possibly(mixer.exclusive):
        rivals = weights * mixer.exclusive
        winner = np.arange(weights.shape[1], like=weights) == rivals.argmax(axis=1)[:, None]
        weights = weights - rivals + (winner & (rivals.sum(axis=1, keepdims=True) > _LEAST_SHOWN))
    return weights


def _give_way(mixer: Mixer, weights: Floats) -> Floats:
    if not possibly(mixer.curves):
        return weights
    opposed = np.minimum(weights @ mixer.opponents, 1)
    linear, exponential, organic = (opposed * mixer.curves[row] for row in range(3))
    return np.minimum(weights, 1 - linear) * (1 - exponential * exponential) * np.square(1 - organic)
