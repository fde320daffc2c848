"""What the godot-vrm add-on does to an avatar's skeleton.

It fits the skeleton to Godot's humanoid profile. The humanoid's bones get the profile's names and axes, every other
bone gets its parent's axes, and a VRM 0 avatar is turned round to face +Z.
"""

import numpy as np

from lipwright.formats.tracks import BoneTrack
from lipwright.heads.transforms import as_transform, decompose, read_transforms
from lipwright.model.arrays import Floats
from lipwright.model.head import Head
from lipwright.model.rotations import IDENTITY, inverse, multiply, to_matrices

SKELETON = "GeneralSkeleton"
HALF_TURN = (0.0, 1.0, 0.0, 0.0)
_ROOT_HALF = 0.5**0.5
# The profile's axes in the scene, for the bones of the face that do not have the scene's own.
PROFILE_AXES = {
    "leftEye": (_ROOT_HALF, 0.0, 0.0, _ROOT_HALF),
    "rightEye": (_ROOT_HALF, 0.0, 0.0, _ROOT_HALF),
    "jaw": (0.0, _ROOT_HALF, _ROOT_HALF, 0.0),
}


def is_avatar(head: Head) -> bool:
    """Under any other suffix, Godot's own importer takes a VRM for plain glTF."""
    return head.path.suffix.lower() == ".vrm" and bool(head.humanoid)


def profile_names(head: Head) -> dict[int, str]:
    return {node: role[0].upper() + role[1:] for role, node in head.humanoid.items() if role}


def refitted(head: Head, tracks: tuple[BoneTrack, ...]) -> tuple[BoneTrack, ...]:
    """The same motion of the face, in the bones' new axes."""
    roles, (places, axes, _) = {node: role for role, node in head.humanoid.items()}, decompose(read_transforms(head))
    # Godot multiplies a track's positions by the skeleton's motion scale, which the add-on sets to the hips' height.
    height = abs(places[head.humanoid["hips"], 1]) if "hips" in head.humanoid else 0
    facing = HALF_TURN if head.vrm_version == 0 else IDENTITY

    def change(node: int | None) -> Floats:
        """From a node's axes in the file to those in Godot."""
        if node is None:
            return np.array(facing)
        role = next((roles[above] for above in head.lineage(node)[::-1] if above in roles), "")
        return multiply(multiply(inverse(PROFILE_AXES.get(role, IDENTITY)), facing), axes[node])

    def refit(track: BoneTrack) -> BoneTrack:
        assert track.joint.node is not None
        outer, inner = change(head.nodes[track.joint.node].parent), inverse(change(track.joint.node))
        turn, rest = to_matrices(outer).T / (height if height >= 1e-4 else 1), track.rest
        return track._replace(
            rest=as_transform(rest.translation @ turn, multiply(multiply(outer, rest.rotation), inner), rest.scale),
            rotations=None if track.rotations is None else multiply(multiply(outer, track.rotations), inner),
            translations=None if track.translations is None else track.translations @ turn,
        )

    return tuple(map(refit, tracks))
