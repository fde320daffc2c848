"""Clips with known curves, for testing writers apart from the listener and the motion model."""

import wave
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from lipwright.api import BakedClip
from lipwright.heads import read_head, read_transforms
from lipwright.heads.gltf.builder import Builder
from lipwright.heads.gltf.container import read_gltf
from lipwright.model.clip import Cue
from lipwright.model.phones import SILENCE
from lipwright.model.rig import BoneMove, Joint, Rig
from lipwright.model.rotations import from_vectors, inverse, multiply, to_vectors
from lipwright.model.skeleton import pose_joints
from lipwright.model.timeline import Phone, Timeline

MOUTH = ("jawOpen", "mouthClose", "mouthPucker", "mouthSmileLeft")
ODD_NAMES = ('say "ah"', "vrc.v_aa", "あ 口", "a:b/c\\d", "it's, #1 [x] 𠮷", '")\n[ext_resource path="x.gd"]')


class Arc(NamedTuple):
    closed: tuple
    open: tuple


# As in tests/heads.py, the jaw rests 0.4 radians about X.
JAW = Arc((np.sin(0.2), 0, 0, np.cos(0.2)), (np.sin(0.35) * 0.8, np.sin(0.35) * 0.6, 0, np.cos(0.35)))


def rig_of(controls=MOUTH, head=None, *, bone=None, roles=None):
    """`bone` names a control that turns the bone of that name along JAW."""
    head, joints, poses = head and read_head(head), {}, {}
    if bone:
        named = [index for index, node in enumerate(head.nodes if head else ()) if node.name == bone]
        node = max(named, key=lambda index: head.nodes[index].is_joint, default=None)
        joints[bone] = Joint(node, JAW.closed, (0, 0, 0) if node is None else head.nodes[node].translation)
        poses[bone] = {bone: BoneMove(tuple(to_vectors(multiply(inverse(JAW.closed), JAW.open))))}
    return Rig("test", (*controls, *poses), joints=joints, bone_poses=poses, roles=roles or {}, head=head)


def posed_rig(head, shapes=(), jaw="Jaw", neck="Neck"):
    """Three controls that turn and shift two bones together. The jaw rests elsewhere than its file has it."""
    head = read_head(head)
    index = {node.name: index for index, node in sorted(enumerate(head.nodes), key=lambda pair: pair[1].is_joint)}
    (at, turn, _), (neck_at, neck_turn, _) = (head.nodes[index[name]].rest for name in (jaw, neck))
    millimetre = 0.001 / np.linalg.norm(read_transforms(head)[index[neck], :3, 0])
    joints = {
        jaw: Joint(index[jaw], tuple(multiply(turn, from_vectors([-0.05, 0, 0]))), at),
        neck: Joint(index[neck], neck_turn, neck_at, additive=True),
    }
    poses = {
        "open": {jaw: BoneMove((0.3, 0, 0.02), (0, -4 * millimetre, millimetre))},
        "skew": {jaw: BoneMove((0, 0.1, -0.05), (3 * millimetre, 0, 0)), neck: BoneMove((0, 0, 0.05))},
        "nod": {neck: BoneMove((0.2, 0.05, 0))},
    }
    return Rig("posed", (*shapes, *poses), joints=joints, bone_poses=poses, head=head)


def assert_posed(clip, bone, rotations, translations=None):
    """A consumer's local transforms are the rig's: closely on every frame, and exactly for a jaw on closures."""
    turns, places = (rows[:, list(clip.rig.joints).index(bone)] for rows in pose_joints(clip.rig, clip.weights))
    angles = np.linalg.norm(to_vectors(multiply(inverse(turns), rotations)), axis=1)
    assert angles.max() < 0.005, bone
    assert clip.rig.joints[bone].additive or angles[clip.contacts].max() < 5e-4
    if translations is not None:
        assert np.abs(places - translations).max() <= 0.04 * np.ptp(places, axis=0).max() + 1e-6, bone


def clip_of(rig, *, seconds=1.5, fps=30, seed=0, name="line", audio=None):
    """Smooth, unlike curves that start and end at rest, with a one-frame closure every 11 frames."""
    count, random = round(seconds * fps) + 1, np.random.default_rng(seed)
    times = np.arange(count)[:, None] / fps
    speeds, phases = random.uniform(4, 14, len(rig.controls)), random.uniform(0, 6, len(rig.controls))
    weights = np.clip(0.3 + 0.45 * np.sin(speeds * times + phases), 0, 1).astype(np.float32)
    contacts = np.arange(count) % 11 == 7
    weights[contacts] *= 0.1
    weights[[0, -1]] = 0
    return BakedClip(rig, fps, weights, contacts, (), Timeline((Phone(SILENCE, 0, seconds),)), name, audio)


def drawn_clip(shown="XADBX", seconds=0.3, names="ABCDEFGHX"):
    rig = Rig("drawn", tuple(names), drawings=dict(zip("ABCDEFGHX", names, strict=True)))
    cues = tuple(Cue(rig.drawings[shape], n * seconds, (n + 1) * seconds) for n, shape in enumerate(shown))
    frames = [*np.repeat([cue.drawing for cue in cues], round(seconds * 30)), cues[-1].drawing]
    weights = np.equal.outer(frames, rig.controls).astype(np.float32)
    return BakedClip(rig, 30, weights, np.zeros(len(frames), bool), cues, Timeline((Phone(SILENCE, 0, cues[-1].end),)))


def assert_follows(played, clip, control, tolerance=0.02):
    """What a consumer showed on each frame is the curve: within the tolerance, and exactly on closures."""
    miss = np.abs(np.asarray(played) - clip.curves[control])
    assert miss.max() <= tolerance + 2e-3, control
    assert miss[clip.contacts].max() <= 2e-3, control


def openness(rotations, bone=JAW):
    """The weight that each (x, y, z, w) stands for, given that it lies on the bone's arc."""

    def angle(one, other):
        return 2 * np.arcsin(
            np.minimum(*(np.linalg.norm(np.add(one, np.multiply(other, s)), axis=-1) for s in (1, -1))) / 2
        )

    whole = angle(bone.closed, bone.open)
    assert np.allclose(angle(rotations, bone.closed) + angle(rotations, bone.open), whole, atol=1e-3)
    return angle(rotations, bone.closed) / whole


def edited(path, change):
    """Rewrite a GLB after `change` has edited its document."""
    builder = Builder(read_gltf(path))
    builder.document = deepcopy(builder.document)
    change(builder.document)
    path.write_bytes(builder.glb())
    return path


def write_voice(path, seconds=1.5):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(bytes(2 * round(16000 * seconds)))
    return path
