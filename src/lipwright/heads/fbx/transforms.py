"""Between an FBX node's many properties and the translation, rotation and scale of a `Head`'s node.

FBX's matrix is T Roff Rp Rpre R Rpost⁻¹ Rp⁻¹ Soff Sp S Sp⁻¹, in which "p" is a pivot and "off" is its offset.
Only T, R and S are animated. A `Head`'s node turns about its origin, so that is put at the rotation pivot, as Unity and
Godot put it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lipwright.heads.fbx.scene import Item, Scene
from lipwright.heads.transforms import compose, decompose
from lipwright.model.arrays import Floats
from lipwright.model.rotations import IDENTITY, from_vectors, inverse, multiply, to_matrices

Order = tuple[int, int, int]  # the axes of three Euler angles, the first to be applied first
XYZ: Order = (0, 1, 2)
ORDERS: dict[float, Order] = {1: (0, 2, 1), 2: (1, 2, 0), 3: (1, 0, 2), 4: (2, 0, 1), 5: (2, 1, 0)}
IGNORES_PARENT_SCALE = 2  # an InheritType, which Maya calls "segment scale compensate"


@dataclass(frozen=True, eq=False)
class Space:
    """From the file's unit and axes to metres and Y up."""

    unit: float
    turn: Floats  # a quaternion
    sign: float  # -1 for left-handed axes, which a turn alone cannot reach


def space_of(scene: Scene) -> Space:
    def setting(name: str, default: float) -> float:
        return float(scene.settings.get(name, (default,))[0])

    matrix = np.diag([0.0, 0.0, 0.0, 1.0])
    for row, axis in enumerate(("CoordAxis", "UpAxis", "FrontAxis")):
        matrix[row, int(setting(axis, row))] = -1 if setting(f"{axis}Sign", 1) < 0 else 1
    unit = setting("UnitScaleFactor", 1) / 100  # it counts centimetres
    if not np.linalg.det(matrix[:3, :3]) or not 0 < unit < np.inf:
        raise ValueError("its axes or its unit make no sense")
    _, turn, scale = decompose(matrix)
    return Space(unit, turn, float(scale[0]))


def parent_of(model: Item) -> Item | None:
    return next((item for item, taker in model.targets if item.kind == "Model" and not taker), None)


def from_eulers(degrees: ArrayLike, order: Order = XYZ) -> Floats:
    if not np.any(degrees):  # as most of a node's four turns are, and a body has hundreds of nodes
        return np.zeros((*np.shape(degrees)[:-1], 1)) + IDENTITY
    turns = from_vectors(np.radians(degrees)[..., None] * np.eye(3))
    first, second, third = (turns[..., axis, :] for axis in order)
    return multiply(third, multiply(second, first))


def to_eulers(rotations: Floats, order: Order, near: ArrayLike) -> Floats:
    """A row of angles for each rotation. Of the many that give it, those that start `near` and make no jumps."""
    i, j, k = order
    m, sign = to_matrices(rotations), 1 if (j - i) % 3 == 1 else -1
    level = np.hypot(m[:, i, i], m[:, j, i])
    angles = np.empty((len(m), 3))
    angles[:, j] = np.arctan2(-sign * m[:, k, i], level)
    # In gimbal lock the last angle is free. The first is found from it, so the three are right together.
    angles[:, k] = last = np.where(level > 1e-9, np.arctan2(sign * m[:, j, i], m[:, i, i]), np.radians(near)[k])
    row = np.cos(last)[:, None] * m[:, j] - sign * np.sin(last)[:, None] * m[:, i]
    angles[:, i] = np.arctan2(-sign * row[:, k], row[:, j])
    plain = np.degrees(angles)
    flipped = 180 + plain * np.where(np.arange(3) == j, -1, 1)
    offsets = (np.stack([plain, flipped]) - near + 180) % 360 - 180
    nearest = offsets[np.abs(offsets).sum(axis=2).argmin(axis=0), np.arange(len(m))]
    return np.unwrap(nearest, period=360, axis=0) + np.asarray(near, float)


def to_head(space: Space, model: Item, moved: ArrayLike, eulers: ArrayLike, scaled: ArrayLike) -> tuple[Floats, ...]:
    """The translation, rotation and scale that these values of Lcl Translation, Rotation and Scaling give."""
    before, order, after = _rotation_space(model)
    rotation, scale = multiply(multiply(before, from_eulers(eulers, order)), inverse(after)), np.asarray(scaled, float)
    translation = (np.asarray(moved, float) + _pivoting(model, rotation, scale)) * space.unit
    if not (parent := parent_of(model)):
        return space.sign * translation @ to_matrices(space.turn).T, multiply(space.turn, rotation), space.sign * scale
    if model.number("InheritType") == IGNORES_PARENT_SCALE and all(above := parent.vector("Lcl Scaling", 1)):
        scale = scale / above
    return translation, rotation, scale


def to_file(space: Space, model: Item, translations: Floats, rotations: Floats) -> tuple[Floats, Floats]:
    """The Lcl Translation and Lcl Rotation for each row of a `Head`'s translations and rotations."""
    if not parent_of(model):
        translations = space.sign * translations @ to_matrices(space.turn)
        rotations = multiply(inverse(space.turn), rotations)
    before, order, after = _rotation_space(model)
    eulers = to_eulers(multiply(multiply(inverse(before), rotations), after), order, model.vector("Lcl Rotation"))
    return translations / space.unit - _pivoting(model, rotations, np.array(model.vector("Lcl Scaling", 1))), eulers


def rest_values(model: Item) -> tuple[tuple[float, float, float], ...]:
    return model.vector("Lcl Translation"), model.vector("Lcl Rotation"), model.vector("Lcl Scaling", 1)


def geometric_matrix(model: Item) -> Floats:
    """What places a node's mesh, and not its children. It is in the file's unit."""
    rotation = from_eulers(model.vector("GeometricRotation"))
    return compose(model.vector("GeometricTranslation"), rotation, model.vector("GeometricScaling", 1))


def _rotation_space(model: Item) -> tuple[Floats, Order, Floats]:
    active = bool(model.number("RotationActive", 1)) and not model.number("RotationSpaceForLimitOnly")
    before, after = from_eulers(np.multiply([model.vector("PreRotation"), model.vector("PostRotation")], active))
    return before, ORDERS.get(model.number("RotationOrder") * active, XYZ), after


def from_origin(model: Item) -> Floats:
    """From the space that the file gives a node to the one around its pivot, in the file's unit."""
    matrix = np.eye(4)
    matrix[:3, 3] -= model.vector("RotationPivot")
    return matrix


def _pivoting(model: Item, rotation: Floats, scale: Floats) -> Floats:
    """Where the node's pivot lies from its parent's, before its translation."""
    offset, pivot, scale_offset, scale_pivot = np.array(
        [model.vector(name) for name in ("RotationOffset", "RotationPivot", "ScalingOffset", "ScalingPivot")]
    )
    above = parent.vector("RotationPivot") if (parent := parent_of(model)) else (0, 0, 0)
    arm = scale_offset + (scale_pivot - pivot) * (1 - scale)
    carried: Floats = (to_matrices(rotation) @ arm[..., None])[..., 0] if arm.any() else 0 * arm
    return offset + pivot - above + carried
