"""Rigify's face. Its deforming bones follow its controls and ignore their own keys, so a clip must move the controls.

A move is six numbers along the armature's axes: a rotation vector, and then a shift.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Quaternion, Vector

from .characters import turning, turns_of
from .clips import Array, Channel, sampled

JAW = "jaw_master"
JAW_OPEN = math.radians(20)  # ARKit's jawOpen at 1
USUAL_OPENING = 0.35  # of that, in speech
CORNERS = ("lips.{side}", "lip_end.{side}.001")  # in the legacy face and in the upgraded one
INNER_PREFIXES = ("DEF-", "MCH-", "ORG-", "VIS_")
# The bones that turn as a whole. Every other deforming bone of the face starts at a control, which shifts it.
CONTROL_OF_BONE = {"DEF-jaw": JAW, "DEF-jaw_master": JAW, "DEF-spine.006": "head", "DEF-spine.004": "neck"}

# ARKit's shapes as shifts of controls: outwards, forwards and upwards, in widths of the mouth. Tuned.
_CORNER, _UPPER, _LOWER = "corner", "lip.T.{side}.001", "lip.B.{side}.001"
CENTRAL_SHAPES = {
    "mouthPucker": {
        _CORNER: (-0.24, 0.16, 0),
        _UPPER: (-0.1, 0.14, 0),
        _LOWER: (-0.1, 0.14, 0),
        "lip.T": (0, 0.12, 0),
        "lip.B": (0, 0.12, 0),
    },
    "mouthFunnel": {
        _CORNER: (-0.12, 0.08, 0),
        _UPPER: (0, 0.1, 0.05),
        _LOWER: (0, 0.1, -0.05),
        "lip.T": (0, 0.12, 0.07),
        "lip.B": (0, 0.12, -0.07),
    },
    "mouthRollLower": {_LOWER: (0, -0.09, 0.03), "lip.B": (0, -0.12, 0.04)},
    "mouthShrugLower": {_LOWER: (0, 0.02, 0.1), "lip.B": (0, 0.03, 0.13)},
    "browInnerUp": {"brow.T.{side}.003": (0, 0, 0.18), "brow.T.{side}.002": (0, 0, 0.09)},
}
SIDED_SHAPES = {
    "mouthSmile": {
        _CORNER: (0.16, -0.1, 0.16),
        _UPPER: (0.06, -0.03, 0.04),
        _LOWER: (0.06, -0.03, 0.03),
        "cheek.B.{side}.001": (0.05, 0, 0.08),
    },
    "mouthPress": {_LOWER: (0, -0.02, 0.03), _UPPER: (0, -0.02, -0.03)},
    "mouthFrown": {_CORNER: (0.02, 0, -0.14)},
    "mouthStretch": {_CORNER: (0.16, -0.08, -0.05), _LOWER: (0.06, -0.02, -0.02)},
    "mouthUpperUp": {_UPPER: (0, 0, 0.1), "lip.T": (0, 0, 0.045)},
    "mouthLowerDown": {_LOWER: (0, 0, -0.1), "lip.B": (0, 0, -0.045)},
    "browDown": {"brow.T.{side}.003": (-0.04, 0, -0.12), "brow.T.{side}.002": (-0.02, 0, -0.08)},
    "browOuterUp": {"brow.T.{side}.001": (0, 0, 0.16), "brow.T.{side}.002": (0, 0, 0.08)},
}
LID_SHAPES = {"eyeBlink": (0.85, 0.15), "eyeSquint": (0.05, 0.3), "eyeWide": (-0.25, -0.05)}  # shares of the eye's gap
GAZE_SHAPES = {"eyeLookOut": (1, 0, 0), "eyeLookIn": (-1, 0, 0), "eyeLookUp": (0, 0, 1), "eyeLookDown": (0, 0, -1)}
GAZE = math.tan(math.radians(30))  # of ARKit's gaze shapes at 1
PROBE = 0.01  # a move that is small enough for its effect to be linear

Pose = dict[str, Array]  # a move for each of some controls
Track = tuple[str, str, Array, Array]  # the clip's name for it, the control, its frames and its moves


def is_rigify(item: Any) -> bool:
    return item.type == "ARMATURE" and "rig_id" in item.data


def poses(armature: Any) -> dict[str, Pose]:
    """The ARKit shapes that this rig's controls can make. There are none if it has no face."""
    bones = armature.data.bones
    corner = next((name for name in CORNERS if all(name.format(side=side) in bones for side in "LR")), None)
    if not corner or JAW not in bones:
        return {}
    width = (bones[corner.format(side="L")].head_local - bones[corner.format(side="R")].head_local).length
    found: dict[str, Pose] = defaultdict(dict, jawOpen={JAW: np.array([JAW_OPEN, 0, 0, 0, 0, 0])})

    def shift(shape: str, control: str, by: Array) -> None:
        if control in bones:
            found[shape][control] = np.array([0, 0, 0, *by])

    for side, word, outwards in (("L", "Left", 1), ("R", "Right", -1)):
        axes = np.array([outwards, -1, 1])  # a character faces -Y
        for shape, shifts in (CENTRAL_SHAPES | {name + word: s for name, s in SIDED_SHAPES.items()}).items():
            for control, by in shifts.items():
                shift(shape, (corner if control == _CORNER else control).format(side=side), axes * by * width)
        upper, lower, target = f"lid.T.{side}.002", f"lid.B.{side}.002", f"eye.{side}"
        if all(name in bones for name in (upper, lower, target)):
            gap = np.array(bones[lower].head_local - bones[upper].head_local)
            for shape, (down, up) in LID_SHAPES.items():
                shift(shape + word, upper, gap * down)
                shift(shape + word, lower, -gap * up)
            reach = (bones[target].head_local - bones[upper].head_local).length
            for shape, way in GAZE_SHAPES.items():
                shift(shape + word, target, axes * way * reach * GAZE)
    lips = {name.format(side=side) for name in ("lip.T", "lip.B", _UPPER, _LOWER, corner) for side in "LR"}
    return {**found, "mouthClose": _closing(armature, sorted(lips & set(bones.keys())))}


def _closing(armature: Any, lips: list[str]) -> Pose:
    """What takes the lips back to their places while the jaw is open."""
    pose = {name: np.zeros(6) for name in lips}
    for _ in range(3):  # the jaw turns the controls' axes, and some controls carry others
        with posed(armature, pose | {JAW: np.array([USUAL_OPENING * JAW_OPEN, 0, 0, 0, 0, 0])}):
            misses = {name: armature.data.bones[name].head_local - armature.pose.bones[name].head for name in lips}
        pose = {name: move + np.r_[0, 0, 0, misses[name]] for name, move in pose.items()}
    return {name: move / USUAL_OPENING for name, move in pose.items()}


@contextmanager
def posed(armature: Any, pose: Pose) -> Iterator[None]:
    """The rig at rest but for this pose, and afterwards as it was."""
    before = {bone: bone.matrix_basis.copy() for bone in armature.pose.bones if _is_control(bone)}
    try:
        for bone in before:
            (turn,), (shift,) = _in_own_axes(bone, pose.get(bone.name, np.zeros(6))[None])
            bone.matrix_basis = Matrix.LocRotScale(Vector(shift), turn, None)
        bpy.context.view_layer.update()
        yield
    finally:
        for bone, matrix in before.items():
            bone.matrix_basis = matrix


def channels(armature: Any, shapes: Mapping[str, Any], bones: Mapping[str, Any]) -> tuple[list[Channel], set[str]]:
    """The keys of the controls that do what these tracks of a clip ask, and the names of the tracks that they serve."""
    made = {name.lower(): pose for name, pose in poses(armature).items()}
    tracks = [
        (name, control, keys["frames"], np.outer(keys["values"], move))
        for name, keys in shapes.items()
        for control, move in made.get(name.lower(), {}).items()
    ]
    tracks += _following(armature, bones)
    found = []
    for control in dict.fromkeys(control for _, control, _, _ in tracks):
        its = [(frames, moves) for _, name, frames, moves in tracks if name == control]
        frames = np.unique(np.concatenate([frames for frames, _ in its]))
        moves = np.sum([sampled(frames, *track) for track in its], axis=0)
        bone = armature.pose.bones[control]
        turns, shifts = _in_own_axes(bone, moves)
        found += [turning(bone, frames, turns)] if moves[:, :3].any() else []
        found += [Channel(bone, "location", frames, shifts)] if moves[:, 3:].any() else []
    return found, {name for name, *_ in tracks}


def _following(armature: Any, bones: Mapping[str, Any]) -> list[Track]:
    """The moves of the controls that put the deforming bones where the clip has them."""
    rest, tracks, shifted = armature.data.bones, [], {}
    controls = [bone for bone in rest if _is_control(bone)]
    for name, keys in bones.items():
        if not name.startswith("DEF-") or name not in rest:
            continue
        axes = np.array(rest[name].matrix_local.to_3x3())
        if CONTROL_OF_BONE.get(name, "") in rest:
            turns = np.array([turn.to_exponential_map() for turn in turns_of(keys)]) @ axes.T
            tracks.append((name, CONTROL_OF_BONE[name], keys["frames"], np.pad(turns, ((0, 0), (0, 3)))))
        elif "translations" in keys:
            control = min(controls, key=lambda bone: (bone.head_local - rest[name].head_local).length)
            if (control.head_local - rest[name].head_local).length < 0.1 * rest[name].length:
                shifts = np.array(keys["translations"]) @ axes.T / armature.matrix_world.median_scale
                shifted[control.name] = (name, control.name, keys["frames"], np.pad(shifts, ((0, 0), (3, 0))))
    return tracks + _less_what_is_carried(armature, [track for track in tracks if track[1] == JAW], [*shifted.values()])


def _less_what_is_carried(armature: Any, jaw: list[Track], wanted: list[Track]) -> list[Track]:
    """The clip's shifts are whole, but the jaw carries the lips along, and some controls carry others."""
    if not wanted:
        return []
    frames = np.unique(np.concatenate([frames for _, _, frames, _ in jaw + wanted]))
    names = [control for _, control, _, _ in wanted]

    def places(pose: Pose) -> Array:
        with posed(armature, pose):
            return np.ravel([armature.pose.bones[name].head for name in names])

    def effects(control: str, numbers: range) -> list[Array]:
        return [(places({control: np.eye(6)[number] * PROBE}) - at_rest) / PROBE for number in numbers]

    at_rest = places({})
    shifts = np.hstack([sampled(frames, its_frames, moves[:, 3:]) for _, _, its_frames, moves in wanted])
    for _, _, its_frames, moves in jaw:
        shifts = shifts - sampled(frames, its_frames, moves[:, :3]) @ effects(JAW, range(3))
    own = shifts @ np.linalg.pinv(np.vstack([effects(name, range(3, 6)) for name in names]), 0.05)
    return [
        (name, control, frames, np.pad(its, ((0, 0), (3, 0))))
        for (name, control, _, _), its in zip(wanted, np.hsplit(own, len(wanted)), strict=True)
    ]


def _is_control(bone: Any) -> bool:
    return not bone.name.startswith(INNER_PREFIXES)


def _in_own_axes(bone: Any, moves: Array) -> tuple[list[Quaternion], Array]:
    axes = np.array(bone.bone.matrix_local.to_3x3())
    return [Quaternion(Vector(turn)) for turn in moves[:, :3] @ axes], moves[:, 3:] @ axes
