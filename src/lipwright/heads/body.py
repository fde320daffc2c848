"""A head's geometry, and how its shapes, VRM expressions and bones move it."""

from collections.abc import Mapping

import numpy as np

from lipwright.heads.gltf import read_transforms
from lipwright.heads.gltf.transforms import rotation_matrix, turned
from lipwright.model.arrays import Floats
from lipwright.model.head import Head, Surface
from lipwright.model.rig import Bone, Pose

UP = np.array([0.0, 1.0, 0.0])


def usual_forward(head: Head) -> Floats:
    return np.array([0.0, 0.0, -1.0 if head.vrm_version == 0 else 1.0])


def facing(head: Head, offset: Floats, size: float) -> Floats:
    """The axis that the face looks along, given the mouth's offset from the middle of a head of this size."""
    axis = 0 if abs(offset[0]) > abs(offset[2]) else 2
    return np.eye(3)[axis] * np.sign(offset[axis]) if abs(offset[axis]) > 0.15 * size else usual_forward(head)


def find_node(head: Head, name: str) -> int | None:
    """The joint of this name, or else any node of it."""
    named = [index for index, node in enumerate(head.nodes) if node.name == name]
    return max(named, key=lambda index: head.nodes[index].is_joint, default=None)


def pitching_bone(head: Head, node: int, forward: Floats, degrees: float) -> Bone:
    """A bone that turns the front of the face down, whichever way its own axes lie."""
    world = read_transforms(head)[node, :3, :3]
    axis = np.linalg.pinv(world) @ np.cross(UP, forward) * np.sign(np.linalg.det(world))
    rest = head.nodes[node].rotation
    return Bone(rest, turned(rest, axis, degrees) if axis.any() else rest)


def hold(head: Head, surface: Surface, bone: int) -> Floats:
    """How much of each vertex a bone carries, through itself and its children."""
    if not surface.skin:
        return np.full(len(surface.positions), float(bone in head.lineage(surface.node)))
    holds = (surface.skin[joint] for joint in surface.skin if bone in head.lineage(joint))
    return sum(holds, np.zeros(len(surface.positions)))


def jaw_forward(head: Head, surfaces: tuple[Surface, ...], bone: int) -> Floats:
    """The way that the face looks, judged by where the jaw's vertices lie from its hinge."""
    held = np.vstack([np.empty((0, 3)), *(s.positions[hold(head, s, bone) > 0.5] for s in surfaces)])
    if not len(held):
        return usual_forward(head)
    return facing(head, held.mean(axis=0) - read_transforms(head)[bone, :3, 3], float(np.ptp(held, axis=0).max()))


def displace(head: Head, bones: Mapping[str, Bone], surface: Surface, pose: Pose) -> Floats:
    """Each vertex's move under a pose. A bone's turn is small, so it counts as the chord of its arc."""
    moves = np.zeros(surface.positions.shape)
    for control, weight in pose.items():
        if control in bones and (node := find_node(head, control)) is not None:
            if not (held := hold(head, surface, node)).any():
                continue
            world = read_transforms(head)[node]
            unturn = rotation_matrix(head.nodes[node].rotation).T
            turn = unturn @ (rotation_matrix(bones[control].open) - rotation_matrix(bones[control].closed))
            chord = (surface.positions - world[:3, 3]) @ (world[:3, :3] @ turn @ np.linalg.pinv(world[:3, :3])).T
            moves += weight * held[:, None] * chord
        else:
            for node, shape, share in head.expressions.get(control, ((surface.node, control, 1.0),)):
                if node == surface.node and shape in surface.moves:
                    moves += weight * share * surface.moves[shape]
    return moves
