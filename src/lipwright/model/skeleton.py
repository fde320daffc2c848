"""From the weights of a rig's controls to the local transforms of its bones."""

from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import Floats
from lipwright.model.rig import Rig
from lipwright.model.rotations import from_vectors, multiply


class JointFrames(NamedTuple):
    """Local transforms, with a row for each frame and a column for each of `Rig.joints`."""

    rotations: Floats  # frames, joints, 4
    translations: Floats  # frames, joints, 3


def joint_matrix(rig: Rig) -> Floats:
    """What each control adds to each joint at weight 1, as (controls, joints, 6): the turn, then the shift."""
    column = {name: index for index, name in enumerate(rig.joints)}
    matrix = np.zeros((len(rig.controls), len(column), 6))
    for row, control in enumerate(rig.controls):
        for name, move in rig.bone_poses.get(control, {}).items():
            matrix[row, column[name]] = (*move.turn, *move.shift)
    return matrix


def pose_joints(rig: Rig, weights: Floats) -> JointFrames:
    """Where the bones are, given a row of weights for each frame.

    The weighted turns of all the controls on a bone are added as rotation vectors, and the sum follows the bone's own
    rotation. So the order of the controls does not matter, and one control alone moves its bone along the shortest arc.
    """
    sums = np.tensordot(weights, joint_matrix(rig), axes=1)
    rotations = np.reshape([joint.rotation for joint in rig.joints.values()], (-1, 4))
    translations = np.reshape([joint.translation for joint in rig.joints.values()], (-1, 3))
    return JointFrames(multiply(rotations, from_vectors(sums[..., :3])), translations + sums[..., 3:])
