"""VRM animation: a glTF file with a humanoid skeleton, a node whose rotation is the gaze, and nodes whose X
translations are the weights of expressions.

UniVRM's importer needs the skeleton even if nothing moves it. It keeps only the scene's first node, and it deletes the
expressions' nodes by index, so they must come last and in the order of their channels.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from lipwright.formats.curves.glb import Channel, add_channels, add_times
from lipwright.formats.curves.turns import WHOLE_LOOK, turns_of
from lipwright.formats.curves.vrm_expressions import PRESETS, expression_of, expression_weights
from lipwright.formats.options import Options
from lipwright.formats.tracks import WIDEST_TURN, key_frames, motion_of
from lipwright.heads import read_transforms
from lipwright.heads.gltf.builder import Builder
from lipwright.heads.gltf.container import Json
from lipwright.heads.transforms import decompose
from lipwright.model.arrays import Floats
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.head import Gaze, Vector
from lipwright.model.rig import Rig
from lipwright.model.rotations import from_vectors, inverse, multiply, to_vectors

EXTENSION = "VRMC_vrm_animation"
STEP_SECONDS = 0.002  # less than any frame, and more than a key's time is rounded by in a clip of four hours
WIDEST_LOOK = 89.0  # degrees; at a pitch of 90, a player cannot tell the yaw

# A plain figure in VRM's T-pose: each bone's parent, and its place from there in metres. The right side is the mirror
# of the left. Players take only the bones' turns from it, so it serves every avatar.
TRUNK: dict[str, tuple[str, Vector]] = {
    "hips": ("root", (0, 0.9, 0)),
    "spine": ("hips", (0, 0.1, 0)),
    "chest": ("spine", (0, 0.15, 0)),
    "neck": ("chest", (0, 0.25, 0)),
    "head": ("neck", (0, 0.1, 0)),
    "jaw": ("head", (0, 0.01, 0.02)),
}
LIMBS = {
    "UpperArm": ("chest", (0.18, 0.2, 0)),
    "LowerArm": ("UpperArm", (0.27, 0, 0)),
    "Hand": ("LowerArm", (0.25, 0, 0)),
    "UpperLeg": ("hips", (0.09, -0.05, 0)),
    "LowerLeg": ("UpperLeg", (0, -0.39, 0)),
    "Foot": ("LowerLeg", (0, -0.39, 0)),
}


def write(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    (clip,) = clips
    _check(clip.rig)
    weights, turns = expression_weights(clip), dict(_turns(clip))
    if not weights and not turns:
        raise LipwrightError(f"The clip {clip.name} moves only what a .vrma cannot hold. Write a .glb instead.")
    builder, channels = Builder(), list[Channel]()
    bones = _add_skeleton(builder)
    extension: Json = {"specVersion": "1.0", "humanoid": {"humanBones": {b: {"node": n} for b, n in bones.items()}}}
    if "gaze" in turns:
        bones["gaze"] = _add_node(builder, 0, {"name": "gaze"})
        extension["lookAt"] = {"node": bones["gaze"], "offsetFromHeadBone": [0, 0.06, 0]}
    for name, rotations in turns.items():
        (frames,) = key_frames(to_vectors(rotations)[:, None] / WIDEST_TURN, clip.contacts & (name == "jaw"), options)
        channels.append((bones[name], "rotation", add_times(builder, clip.times[frames]), rotations[frames]))
    roots, keys = [0], key_frames(np.array([*weights.values()]).T, clip.contacts, options)
    for (name, curve), frames in zip(weights.items(), keys, strict=True):
        roots.append(builder.add("nodes", {"name": f"Expression{len(roots) - 1}"}))
        group = extension.setdefault("expressions", {}).setdefault("preset" if name in PRESETS else "custom", {})
        group[name] = {"node": roots[-1]}
        times, values = clip.times[frames], curve[frames]
        if options.interpolation == "nearest" or np.isin(curve, (0, 1)).all():
            times, values = _stepped(times, values)
        channels.append((roots[-1], "translation", add_times(builder, times), np.outer(values, [1, 0, 0])))
    builder.add("animations", {"name": clip.name, **add_channels(builder, channels, options)})
    builder.document |= {"scene": 0, "scenes": [{"nodes": roots}]}
    builder.document |= {"extensionsUsed": [EXTENSION], "extensions": {EXTENSION: extension}}
    return {path: builder.glb()}


def _stepped(times: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Keys that change all at once. Players draw lines between an expression's keys whatever the file asks for, and
    half way from one binary vowel to the next they would show neither."""
    return np.append(0, times[1:, None] - (STEP_SECONDS, 0)), values.repeat(2)[:-1]


def _add_skeleton(builder: Builder) -> dict[str, int]:
    places = dict(TRUNK)
    for side, sign in (("left", 1), ("right", -1)):
        for limb, (parent, (x, y, z)) in LIMBS.items():
            places[side + limb] = (parent if parent in TRUNK else side + parent, (sign * x, y, z))
    root, nodes = builder.add("nodes", {"name": "root"}), dict[str, int]()
    for name, (parent, place) in places.items():
        nodes[name] = _add_node(builder, nodes.get(parent, root), {"name": name, "translation": place})
    return nodes


def _add_node(builder: Builder, parent: int, node: Json) -> int:
    index = builder.add("nodes", node)
    builder.document["nodes"][parent].setdefault("children", []).append(index)
    return index


def _turns(clip: Clip) -> Iterator[tuple[str, Floats]]:
    """The rotations of the bones that move, and of the gaze, about the axes of a figure that faces +Z."""
    turns, (head, eyes) = _humanoid_turns(clip), turns_of(clip.rig, clip.weights, clip.turns)
    if not turns.keys() & {"head", "neck"}:
        turns["head"] = from_vectors(head)
    eyes = _look(clip.rig.head.gaze, eyes) if clip.rig.head and clip.rig.head.gaze else eyes.mean(axis=1)
    pitch, yaw = (from_vectors(np.outer(eyes[:, axis], np.eye(3)[axis])) for axis in (0, 1))
    for name, rotations in (turns | {"gaze": multiply(yaw, pitch)}).items():
        if name in (*TRUNK, "gaze") and np.abs(rotations[:, :3]).max() > 1e-6:
            yield name, rotations


def _humanoid_turns(clip: Clip) -> dict[str, Floats]:
    if not (head := clip.rig.head) or not head.humanoid or not clip.rig.joints:
        return {}
    roles, world = {node: role for role, node in head.humanoid.items()}, read_transforms(head)
    half_turn = (-1, 1, -1, 1) if head.vrm_version == 0 else (1, 1, 1, 1)  # VRM 0 faces -Z
    turns = {}
    for track in motion_of(clip, may_be_still=True).bones:
        if track.rotations is not None and (node := track.joint.node) is not None and node in roles:
            _, axes, _ = decompose(world[node])
            own = multiply(inverse(track.rest.rotation), track.rotations)
            turns[roles[node]] = multiply(multiply(axes, own), inverse(axes)) * half_turn
    return turns


def _look(gaze: Gaze, eyes: Floats) -> Floats:
    """The pitch and yaw of the look that the avatar's own ranges turn into these angles of the eyes."""
    if gaze.by == "bone":
        outputs, sides = np.degrees(eyes), ((gaze.outer, gaze.inner), (gaze.inner, gaze.outer))
    else:
        outputs, sides = eyes / WHOLE_LOOK, ((gaze.outer, gaze.outer),) * 2
    ranges = np.array([[(gaze.down, gaze.up), side] for side in sides])  # by eye, axis and direction
    degrees, whole = np.moveaxis(np.where((outputs > 0)[..., None], ranges[:, :, 0], ranges[:, :, 1]), -1, 0)
    asked = np.clip(outputs / np.where(whole > 0, whole, np.inf), -1, 1) * np.minimum(degrees, WIDEST_LOOK)
    looks: Floats = np.radians(asked.mean(axis=1))
    return looks


def _check(rig: Rig) -> None:
    """Any avatar has the vowels. Other expressions, and a jaw, are known to be there only if the rig is that avatar."""
    owned, jaw = (rig.head.expressions, rig.head.humanoid.get("jaw", -1)) if rig.head else ({}, -1)
    by_jaw = any(rig.roles.get(control) == "jawOpen" and control in owned for control in rig.controls)
    by_bone = any(joint.node == jaw for joint in rig.joints.values())
    if not (by_jaw or by_bone or any(expression_of(rig, control) == "aa" for control in rig.controls)):
        raise LipwrightError(
            f"A .vrma moves an avatar's expressions, and the rig {rig.name} does not speak through them. "
            "Bake with --rig vrm, or with a .vrm whose mouth expressions are set up."
        )
