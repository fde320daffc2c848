"""VRM animation: a glTF file with a humanoid skeleton, a node whose rotation is the gaze, and nodes whose X
translations are the weights of expressions.

UniVRM's importer needs the skeleton even if nothing moves it. It keeps only the scene's first node, and it deletes the
expressions' nodes by index, so they must come last and in the order of their channels.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from lipwright.formats.curves.glb import Channel, add_channels, add_times
from lipwright.formats.curves.turns import eye_turns, head_turns
from lipwright.formats.options import Options
from lipwright.formats.tracks import WIDEST_TURN, key_frames, motion_of, moving_controls
from lipwright.heads import read_transforms
from lipwright.heads.gltf.builder import Builder
from lipwright.heads.gltf.container import Json
from lipwright.heads.transforms import decompose
from lipwright.model.arrays import Floats
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.head import Gaze, GazeRange
from lipwright.model.rig import Rig
from lipwright.model.rotations import from_vectors, inverse, multiply, to_vectors
from lipwright.rigs.conventions import fill_visemes

EXTENSION = "VRMC_vrm_animation"
VOWELS = {"viseme_aa": "aa", "viseme_I": "ih", "viseme_U": "ou", "viseme_E": "ee", "viseme_O": "oh"}
GAZE = ("lookUp", "lookDown", "lookLeft", "lookRight")  # presets that the format forbids to animate
MOODS = ("happy", "angry", "sad", "relaxed", "surprised", "neutral")
PRESETS = (*VOWELS.values(), *GAZE, *MOODS, "blink", "blinkLeft", "blinkRight")
# Players give the presets of a VRM 0 avatar their VRM 1 names.
VRM0_NAMES = {
    "aa": "A", "ih": "I", "ou": "U", "ee": "E", "oh": "O", "blinkLeft": "Blink_L", "blinkRight": "Blink_R",
    "happy": "Joy", "sad": "Sorrow", "relaxed": "Fun",
}  # fmt: skip
SPELLINGS = {name.lower(): name for name in PRESETS} | {old.lower(): name for name, old in VRM0_NAMES.items()}
ROLES = VOWELS | {"eyeBlink": "blink", "eyeBlinkLeft": "blinkLeft", "eyeBlinkRight": "blinkRight"}

# A plain figure in VRM's T-pose: each bone's parent, and its place from there in metres. The right side is the mirror
# of the left. Players take only the bones' turns from it, so it serves every avatar.
TRUNK = {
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
    weights, turns = _expressions(clip), dict(_turns(clip))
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
        times = add_times(builder, clip.times[frames])
        channels.append((roots[-1], "translation", times, np.outer(curve[frames], [1, 0, 0])))
    builder.add("animations", {"name": clip.name, **add_channels(builder, channels, options)})
    builder.document |= {"scene": 0, "scenes": [{"nodes": roots}]}
    builder.document |= {"extensionsUsed": [EXTENSION], "extensions": {EXTENSION: extension}}
    return {path: builder.glb()}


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


def _expressions(clip: Clip) -> dict[str, Floats]:
    """Each expression's weights. A consonant's shape that no expression reaches is mixed from the vowels."""
    rig, stand_ins = clip.rig, fill_visemes({role.removeprefix("viseme_"): {name: 1} for role, name in VOWELS.items()})
    owned = {name: control for control in rig.controls if (name := _expression(rig, control))}
    may_mix = not (rig.head and any(rig.head.rules[c].binary for c in owned.values() if c in rig.head.rules))
    groups: dict[tuple[str, str], Floats] = {}  # shapes that have one role move together, and count once
    for column in moving_controls(clip):
        control = rig.controls[column]
        role, name = rig.roles.get(control, control), _expression(rig, control)
        for target, share in ({name: 1.0} if name else stand_ins.get(role, {}) if may_mix else {}).items():
            groups[target, role] = np.maximum(groups.get((target, role), 0), share * clip.weights[:, column])
    weights: dict[str, Floats] = {}
    for (name, _), curve in groups.items():
        weights[name] = np.minimum(weights.get(name, 0) + curve, 1)
    return weights


def _expression(rig: Rig, control: str) -> str | None:
    """The expression that plays a control, if a .vrma can reach one."""
    owned = rig.head.expressions if rig.head else {}
    if control in rig.bone_poses:
        return None
    if rig.head and rig.head.vrm_version == 1 and control in owned:
        name = control
    else:
        preset = SPELLINGS.get(control.lower()) or ROLES.get(rig.roles.get(control, ""))
        if not (preset or control in owned or not rig.head):
            return None
        name = preset or control
    return None if name in GAZE else name


def _turns(clip: Clip) -> Iterator[tuple[str, Floats]]:
    """The rotations of the bones that move, and of the gaze, about the axes of a figure that faces +Z."""
    turns, eyes = _humanoid_turns(clip), eye_turns(clip.rig, clip.weights).mean(axis=1)
    if not turns.keys() & {"head", "neck"}:
        turns["head"] = from_vectors(head_turns(clip.rig, clip.weights))
    if (head := clip.rig.head) and head.gaze:
        looks = {SPELLINGS.get(control.lower()): curve for control, curve in clip.curves.items()}
        eyes = _look(head.gaze, turns, looks, eyes)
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


def _look(gaze: Gaze, turns: dict[str, Floats], looks: dict[str | None, Floats], plain: Floats) -> Floats:
    """The pitch and yaw of the look that the avatar's own ranges turn into what the clip does with its eyes."""

    def asked(amounts: Floats | float, limit: GazeRange) -> Floats:
        return np.radians(np.clip(np.divide(amounts, limit.output or np.inf), 0, 1) * limit.degrees)

    if gaze.by == "bone" and "leftEye" in turns:
        pitch, yaw, _ = np.degrees(to_vectors(turns["leftEye"])).T
        up, down, left, right, inner = -pitch, pitch, yaw, -yaw, gaze.inner
    elif gaze.by == "expression" and looks.keys() & set(GAZE):
        up, down, left, right = (looks.get(name, 0 * plain[:, 0]) for name in GAZE)
        inner = gaze.outer
    else:
        return plain
    return np.column_stack([asked(down, gaze.down) - asked(up, gaze.up), asked(left, gaze.outer) - asked(right, inner)])


def _check(rig: Rig) -> None:
    """Any avatar has the vowels. Other expressions, and a jaw, are known to be there only if the rig is that avatar."""
    owned, jaw = (rig.head.expressions, rig.head.humanoid.get("jaw", -1)) if rig.head else ({}, -1)
    by_jaw = any(rig.roles.get(control) == "jawOpen" and control in owned for control in rig.controls)
    by_bone = any(joint.node == jaw for joint in rig.joints.values())
    if not (by_jaw or by_bone or any(_expression(rig, control) == "aa" for control in rig.controls)):
        raise LipwrightError(
            f"A .vrma moves an avatar's expressions, and the rig {rig.name} does not speak through them. "
            "Bake with --rig vrm, or with a .vrm whose mouth expressions are set up."
        )
