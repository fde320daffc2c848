"""From the weights of a rig's controls to what an engine adds to its blend shapes and bones.

`shape_weights` and `bone_moves` are traced into the runtime.
"""

from typing import NamedTuple

import numpy as np

from lipwright.formats.curves.vrm_expressions import GAZE, SPELLINGS, VOWELS
from lipwright.formats.tracks import places_of
from lipwright.model.arrays import FAR, Floats
from lipwright.model.head import Transform
from lipwright.model.rig import Joint, Rig
from lipwright.model.rotations import from_vectors, inverse, multiply
from lipwright.model.skeleton import joint_matrix

_VRM_NAMES = SPELLINGS | {name.lower(): name for name in GAZE}


class Shape(NamedTuple):
    name: str
    mesh: str  # "" for any mesh that has the shape
    number: str  # its place among that mesh's shapes, for engines that cannot read their names
    kind: str  # as LIPWRIGHT_SHAPE_KINDS in lipwright.h
    shares: dict[int, float]  # of each control that drives it


class SceneTables(NamedTuple):
    shares: Floats  # controls by shapes
    ceilings: Floats
    moves: Floats  # 6 by controls by bones: see `joint_matrix`
    rests: Floats  # for each bone, its rotation and translation in the head's file
    # From there to where the rig rests: a matrix that puts that turn before a quaternion, and a shift.
    turns: Floats
    shifts: Floats


def control_kind(rig: Rig, control: str) -> str:
    if rig.drawings:
        return "drawing"
    if control in rig.bone_poses:
        return "bones"
    return "expression" if vrm_name(rig, control) else "shape"


def vrm_name(rig: Rig, control: str) -> str:
    """What players of VRM 1 call the control, or "" if it is no expression. They rename the presets of VRM 0.

    An expression that overrides the mouth has no name. Hosts then add its shapes, and speech is not muted.
    """
    if rig.drawings or control in rig.bone_poses:
        return ""
    if rig.head is None:
        return _VRM_NAMES.get(control.lower(), "")
    if control not in rig.head.expressions:
        return ""
    name = _VRM_NAMES.get(control.lower(), control) if rig.head.vrm_version == 0 else control
    mutes = control in rig.head.rules and rig.head.rules[control].mouth != "none" and name not in VOWELS.values()
    return "" if mutes else name


def shapes_of(rig: Rig) -> list[Shape]:
    places, driven = places_of(rig), dict[tuple[int | None, str], dict[int, float]]()
    for column, control in enumerate(rig.controls):
        for node, name, share in () if rig.drawings or control in rig.bone_poses else places(control):
            shares = driven.setdefault((node, name), {})
            shares[column] = shares.get(column, 0) + share
    return [
        Shape(name, *_owner(rig, node, name), _kind(rig, shares), shares) for (node, name), shares in driven.items()
    ]


def scene_tables(rig: Rig) -> SceneTables:
    shapes = shapes_of(rig)
    shares = np.zeros((len(rig.controls), len(shapes)))
    for place, shape in enumerate(shapes):
        shares[list(shape.shares), place] = list(shape.shares.values())
    in_file = (_in_file(rig, joint) for joint in rig.joints.values())
    rests = np.reshape([(*rest.rotation, *rest.translation) for rest in in_file], (-1, 7))
    own = np.reshape([(*joint.rotation, *joint.translation) for joint in rig.joints.values()], (-1, 7))
    tables = (
        shares,
        np.where(np.count_nonzero(shares, axis=0) > 1, 1, FAR),  # as in a clip, a shape that is shared stops at 1
        joint_matrix(rig).transpose(2, 0, 1),
        rests,
        multiply(multiply(inverse(rests[:, :4]), own[:, :4])[:, None], np.eye(4)),
        own[:, 4:] - rests[:, 4:],
    )
    return SceneTables(*(table.astype(np.float32) for table in tables))


def shape_weights(scene: SceneTables, weights: Floats) -> Floats:
    return np.minimum(weights @ scene.shares, scene.ceilings)


def bone_moves(scene: SceneTables, weights: Floats) -> Floats:
    """For one row of weights, a row for each bone: the quaternion that follows its rotation, and its shift."""
    sums = (weights @ scene.moves)[:, 0].T
    turns = from_vectors(sums[:, :3]).astype(np.float32)[:, None] @ scene.turns
    return np.concatenate([turns[:, 0], scene.shifts + sums[:, 3:]], axis=1)


def _owner(rig: Rig, node: int | None, shape: str) -> tuple[str, str]:
    if rig.head is None or node is None:
        return "", ""
    mesh = rig.head.nodes[node]
    return mesh.name, str(mesh.shapes.index(shape))


def _kind(rig: Rig, shares: dict[int, float]) -> str:
    names = {vrm_name(rig, rig.controls[column]) for column in shares}
    return "shape" if "" in names else "gaze" if names <= set(GAZE) else "expression"


def _in_file(rig: Rig, joint: Joint) -> Transform:
    if rig.head and joint.node is not None:
        return rig.head.nodes[joint.node].rest
    return Transform(joint.translation, joint.rotation)
