"""What a clip moves: the step from a rig's controls to the shapes and bones of a scene, and to their keys."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lipwright.formats.keys import reduce_keys
from lipwright.formats.options import Options
from lipwright.model.arrays import Bools, Floats, Ints
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.head import Head, Transform
from lipwright.model.rig import Joint, Rig
from lipwright.model.rotations import inverse, multiply
from lipwright.model.skeleton import joint_matrix, pose_joints

# The tolerance is a share of a control's whole move, but of no more than this many radians. A head's whole turn is
# far larger than a nod, which would otherwise lose its shape.
WIDEST_TURN = 0.1
STILL = 1e-7  # radians or metres


class ShapeTrack(NamedTuple):
    node: int | None  # the mesh's, in the head. None for a rig with no head
    name: str
    curve: int  # its column in `Motion.weights`; the same shape on several meshes has one


class BoneTrack(NamedTuple):
    name: str
    joint: Joint
    rest: Transform  # as the head's file has it, which need not be where the rig rests
    rotations: Floats | None  # local, a row per frame. None where they stay as the file has them
    translations: Floats | None


@dataclass(frozen=True, eq=False)
class Motion:
    shapes: tuple[ShapeTrack, ...]
    weights: Floats  # a row per frame
    contacts: Bools  # per frame and curve. Eyes and brows have no part in a closure
    bones: tuple[BoneTrack, ...]
    # Frames by bones by 6: each bone's turn and shift as shares of its whole move, which keys are judged on.
    bone_weights: Floats
    bone_contacts: Bools


class Keys(NamedTuple):
    """The frames that are kept of each curve and each bone."""

    curves: list[Ints]
    bones: list[Ints]


def moving_controls(clip: Clip) -> list[int]:
    """A track at rest would overwrite what the engine does with that shape, so only these are written.
    A silent line moves nothing, and holds the whole face at rest."""
    rig = clip.rig
    # A head's own file has its shapes at 0, so one that the rig holds elsewhere needs a track even if it is still.
    rest = np.array([0.0 if rig.head else rig.rest.get(control, 0.0) for control in rig.controls], clip.weights.dtype)
    still = (clip.weights == clip.weights[0]).all()
    return np.flatnonzero((clip.weights != rest).any(axis=0) | still).tolist()


def motion_of(clip: Clip, *, may_be_still: bool = False) -> Motion:
    rig, moving = clip.rig, moving_controls(clip)
    lower = np.array([control not in rig.mixing.upper_face for control in rig.controls], bool)
    shapes, weights, in_mouth = _shapes(clip, moving, lower)
    bones, bone_weights, bones_in_mouth = _bones(clip, moving, lower)
    if not may_be_still:
        _check_moves(clip, bool(shapes or bones))
    contacts = clip.contacts[:, None]
    return Motion(shapes, weights, contacts & in_mouth, bones, bone_weights, contacts & bones_in_mouth)


def _check_moves(clip: Clip, has_tracks: bool) -> None:
    rig = clip.rig
    if (head := rig.head) and not clip.loops:
        spoken = {control for name, pose in rig.drives.items() if name.startswith("viseme_") for control in pose}
        if spoken and all(control in head.expressions and not head.expressions[control] for control in spoken):
            raise LipwrightError(
                f"{head.path} speaks by changing a texture or a colour, which only VRM players show. Write a .vrma."
            )
    if not has_tracks:
        raise LipwrightError(
            f"The clip {clip.name} would move nothing: the head has none of the controls that {rig.name} drives. "
            "`lipwright rig HEAD` lists those that it has."
        )


def _shapes(clip: Clip, moving: Sequence[int], lower: Bools) -> tuple[tuple[ShapeTrack, ...], Floats, Bools]:
    """A shape's weight is the sum of its controls, on top of the weight that its file gives it."""
    rig, places = clip.rig, places_of(clip.rig)
    sums: dict[tuple[int | None, str], list[tuple[int, float]]] = {}
    for column in moving:
        for node, name, share in () if rig.controls[column] in rig.bone_poses else places(rig.controls[column]):
            sums.setdefault((node, name), []).append((column, share))
    curves: dict[tuple[float, tuple[tuple[int, float], ...]], int] = {}
    tracks = tuple(
        ShapeTrack(node, name, curves.setdefault((_default_weight(rig, node, name), tuple(terms)), len(curves)))
        for (node, name), terms in sums.items()
    )
    shares = np.zeros((len(rig.controls), len(curves)), np.float32)
    for (_, terms), curve in curves.items():
        for column, share in terms:
            shares[column, curve] += share
    moves = clip.weights @ shares
    ceilings = np.where(np.count_nonzero(shares, axis=0) > 1, 1, np.maximum(moves, 1))
    weights = np.minimum(moves + np.array([default for default, _ in curves], np.float32), ceilings)
    return tracks, weights, lower @ (shares != 0)


def _default_weight(rig: Rig, node: int | None, shape: str) -> float:
    owner = rig.head.nodes[node] if rig.head and node is not None else None
    return owner.weights[owner.shapes.index(shape)] if owner and any(owner.weights) else 0.0


def _bones(clip: Clip, moving: Sequence[int], lower: Bools) -> tuple[tuple[BoneTrack, ...], Floats, Bools]:
    rig = clip.rig
    if not rig.joints:
        return (), np.zeros((len(clip.weights), 0, 6)), np.zeros(0, bool)
    matrix = joint_matrix(rig)
    reach = np.abs(matrix[moving]).reshape(len(moving), -1, 2, 3).max(axis=(0, 3))  # of each joint's turn and shift
    rotations, translations = pose_joints(rig, clip.weights)
    tracks, kept = [], []
    for index, (name, joint) in enumerate(rig.joints.items()):
        if rig.head and joint.node is None:
            continue
        rest = Transform(joint.translation, joint.rotation)
        if rig.head and joint.node is not None:
            rest = rig.head.nodes[joint.node].rest
        turns = reach[index, 0] > STILL or np.abs(multiply(inverse(rest.rotation), joint.rotation)[:3]).max() > STILL
        shifts = reach[index, 1] > STILL or np.abs(np.subtract(rest.translation, joint.translation)).max() > STILL
        if turns or shifts:
            turned, shifted = rotations[:, index] if turns else None, translations[:, index] if shifts else None
            tracks.append(BoneTrack(name, joint, rest, turned, shifted))
            kept.append(index)
    whole = np.clip(reach, STILL, (WIDEST_TURN, np.inf)).repeat(3, axis=1)
    weights = np.tensordot(clip.weights, (matrix / whole)[:, kept].astype(np.float32), axes=1)
    in_mouth = lower @ matrix.any(axis=2) & [not joint.additive for joint in rig.joints.values()]
    return tuple(tracks), weights, in_mouth[kept]


def places_of(rig: Rig) -> Callable[[str], Sequence[tuple[int | None, str, float]]]:
    """A function from a control to each (node, shape, share) that it drives."""
    owners: dict[str, list[int]] = {}
    for index, node in enumerate(rig.head.nodes if rig.head else ()):
        for shape in dict.fromkeys(node.shapes):
            owners.setdefault(shape, []).append(index)

    def places(control: str) -> Sequence[tuple[int | None, str, float]]:
        if control in rig.bone_poses:
            return [(rig.joints[bone].node, bone, 1.0) for bone in rig.bone_poses[control]]
        if not rig.head:
            return [(None, control, 1.0)]
        return rig.head.expressions.get(control) or [(index, control, 1.0) for index in owners.get(control, ())]

    return places


def keys_of(motion: Motion, options: Options) -> Keys:
    return Keys(
        key_frames(motion.weights, motion.contacts, options),
        key_frames(motion.bone_weights, motion.bone_contacts, options),
    )


def key_frames(weights: Floats, contacts: Bools, options: Options) -> list[Ints]:
    """The frames that each column keeps."""
    if not weights.size:
        return []
    keep = reduce_keys(weights, contacts, options.tolerance, linear=options.interpolation == "linear")
    return [column.nonzero()[0] for column in keep.T]


def one_head(clips: Sequence[Clip], path: Path) -> Head:
    """The head whose file the clips are added to."""
    heads = {clip.rig.head.path: clip.rig.head for clip in clips if clip.rig.head}
    if len(heads) > 1:
        raise LipwrightError(f"The clips for {path} were baked on different heads. Write a file for each head.")
    (head,) = heads.values()
    return head


def distinct_names(clips: Sequence[Clip], path: Path, spell: Callable[[str], str] = str) -> list[str]:
    """The clips' names as a format spells them. Of two that are the same, an engine would silently keep one."""
    names: dict[str, Clip] = {}
    for clip in clips:
        if (name := spell(clip.name)) in names:
            raise LipwrightError(
                f"The lines {names[name].name!r} and {clip.name!r} would both be called {name!r} in {path}. Rename one."
            )
        names[name] = clip
    return list(names)
