"""What three-vrm shows of a .vrma on avatars that have rules of their own, and what UniVRM's importer asks of it."""

import json
from dataclasses import replace
from pathlib import Path

import consumers
import numpy as np
import pytest
from clips import clip_of, edited, rig_of
from heads import VRM_BONES, VRM_VOWELS, write_head

from lipwright.formats.curves.turns import WHOLE_LOOK
from lipwright.heads.gltf.container import read_gltf
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import BoneMove, Joint
from lipwright.model.rotations import from_vectors, inverse, multiply, to_vectors

PACKAGES = ["three", "gltf-validator", "@pixiv/three-vrm", "@pixiv/three-vrm-animation"]
BINDS = VRM_VOWELS | {"happy": "joy"}
SPOKEN = slice(30, 60)  # frames, of 91


def avatar_of(path, change, version=1):
    head = write_head(path, (*BINDS.values(), "left", "down"), vrm=version, binds=BINDS)
    return edited(head, lambda document: change(document, *document["extensions"].values()))


def ruled(names, **rules):
    return lambda _, vrm: [vrm["expressions"]["preset"][name].update(rules) for name in names]


def textured(document, vrm):
    document |= {"images": [{"uri": "data:image/png;base64,"}], "textures": [{"source": 0}]}
    document["materials"] = [{"name": "screen", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]
    document["meshes"][0]["primitives"][0]["material"] = 0
    for number, name in enumerate(VRM_VOWELS, 1):
        bind = {"material": 0, "offset": [number / 8, 0]}
        vrm["expressions"]["preset"][name] = {"isBinary": True, "textureTransformBinds": [bind]}


def with_eyes(document, vrm):
    """Eye bones in a head whose own axes are not the scene's."""
    nodes, bones = document["nodes"], vrm["humanoid"]["humanBones"]
    head = next(node for node in nodes if node["name"] == "J_head")
    head["rotation"] = from_vectors([0, 0, 0.5 * isinstance(bones, dict)]).tolist()  # VRM 0 allows no such thing
    for name in ("leftEye", "rightEye"):
        head.setdefault("children", []).append(len(nodes))
        if isinstance(bones, dict):
            bones[name] = {"node": len(nodes)}
        else:
            bones.append({"bone": name, "node": len(nodes)})
        nodes.append({"name": name})
    ways = ("HorizontalInner", "HorizontalOuter", "VerticalDown", "VerticalUp")
    if isinstance(bones, dict):
        vrm["lookAt"] = {"type": "bone"} | {f"rangeMap{way}": {"inputMaxValue": 60, "outputScale": 12} for way in ways}
    else:
        vrm["firstPerson"] = {"lookAtTypeName": "Bone"} | {f"lookAt{way}": {"xRange": 60, "yRange": 12} for way in ways}


def with_looks(document, vrm):
    node, count = vrm["expressions"]["preset"]["aa"]["morphTargetBinds"][0]["node"], len(BINDS)
    for index, name in enumerate(("lookLeft", "lookDown"), count):
        vrm["expressions"]["preset"][name] = {"morphTargetBinds": [{"node": node, "index": index, "weight": 1}]}
    ways = ("HorizontalInner", "HorizontalOuter", "VerticalDown", "VerticalUp")
    vrm["lookAt"] = {"type": "expression"} | {f"rangeMap{w}": {"inputMaxValue": 80, "outputScale": 1} for w in ways}


def line_on(avatar, controls=(*VRM_VOWELS, "happy")):
    """A second of weak vowels in the middle of three seconds of smile, with a head and eyes that wander."""
    clip = clip_of(rig_of(controls, avatar), seconds=3)
    weights = np.zeros_like(clip.weights)
    weights[SPOKEN, :5], weights[1:-1, 5:] = 0.5 * clip.weights[SPOKEN, :5], 0.8
    weights[clip.contacts, :5] = 0
    turns = 0.1 * np.sin(np.outer(clip.times, [2, 3, 4, 5, 6, 5, 6]))
    return replace(clip, weights=weights, turns=turns)


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder, clips, cases = tmp_path_factory.mktemp("vrma"), {}, {}

    def case(title, change, version=1, make=line_on):
        avatar = avatar_of(folder / f"{title}.vrm", change, version)
        clips[title] = clip = make(avatar)
        (file,) = clip.save(folder / f"{title}.vrma")
        cases[title] = {"file": str(file), "avatar": str(avatar), "times": (np.arange(181) / 60).tolist()}

    def nodding(avatar):
        clip = line_on(avatar, (*VRM_VOWELS, "nod"))
        head = clip.rig.head
        joint = Joint(node := head.humanoid["head"], head.nodes[node].rotation, additive=True)
        poses = {"nod": {"J_head": BoneMove((0.2, 0, 0))}}
        return replace(clip, rig=replace(clip.rig, joints={"J_head": joint}, bone_poses=poses))

    case("binary", ruled(VRM_VOWELS, isBinary=True))
    case("block", ruled(["happy"], overrideMouth="block"))
    case("blend", ruled(["happy"], overrideMouth="blend"))
    case("binary blend", ruled(["happy"], overrideMouth="blend", isBinary=True))
    case("texture", textured)
    case("eyes 1", with_eyes)
    case("eyes 0", with_eyes, 0, lambda avatar: line_on(avatar, (*"aiueo", "joy")))
    case("looks", with_looks)
    case("nod", with_eyes, 1, nodding)
    (folder / "cases.json").write_text(json.dumps(cases), "utf-8")
    script = (Path(__file__).parent / "vrm_play.mjs").read_text("utf-8")
    report = consumers.report(consumers.node(script, folder / "cases.json", packages=PACKAGES))
    assert not any(seen.pop("errors") for seen in report.values())
    return {title: (clips[title], {k: np.array(v) for k, v in report[title].items()}) for title in clips}


def vowels_of(seen):
    return np.column_stack([seen[shape] for shape in VRM_VOWELS.values()])


def test_one_binary_vowel_shows_on_every_open_frame_and_between_them(played):
    clip, seen = played["binary"]
    wanted, shown = clip.weights[:, :5], vowels_of(seen)
    is_open = wanted.sum(axis=1) > 0.15
    assert wanted.max() < 0.5 and is_open.sum() > 20
    assert shown[::2].sum(axis=1).tolist() == is_open.tolist()
    assert shown[1::2].tolist() == shown[:-1:2].tolist()
    assert (shown[::2].argmax(axis=1) == wanted.argmax(axis=1))[is_open].all()


def test_a_mouth_of_pictures_changes_its_picture(played):
    clip, seen = played["texture"]
    wanted = clip.weights[:, :5]
    pictures = (wanted.argmax(axis=1) + 1) * (wanted.sum(axis=1) > 0.15)
    assert np.allclose(seen["offset of screen"][::2, 0] * 8, pictures)
    with pytest.raises(LipwrightError, match=r"Write a \.vrma"):
        replace(clip, rig=replace(clip.rig, drives={"viseme_aa": {"aa": 1}})).save(
            clip.rig.head.path.with_suffix(".glb")
        )


@pytest.mark.parametrize(("title", "kept"), [("block", 0), ("blend", 0.5), ("binary blend", 0)])
def test_a_smile_never_mutes_the_mouth(played, title, kept):
    clip, seen = played[title]
    assert np.abs(vowels_of(seen)[::2] - clip.weights[:, :5]).max() < 0.03
    assert seen["joy"][::2][SPOKEN] == pytest.approx(kept, abs=0.02)
    assert seen["joy"][[10, -10]].min() >= 0.78


@pytest.mark.parametrize(("title", "half_turn"), [("eyes 1", 1), ("eyes 0", (-1, 1, -1))])
def test_the_head_and_the_eye_bones_turn_by_the_clips_angles(played, title, half_turn):
    clip, seen = played[title]
    assert np.allclose(to_vectors(seen["head"][::2]) * half_turn, clip.turns[:, :3], atol=0.004)
    for eye in ("leftEye", "rightEye"):
        in_head = to_vectors(multiply(inverse(seen["head"]), seen[eye]))[::2] * half_turn
        assert np.allclose(in_head[:, :2], clip.turns[:, 3:5], atol=0.004)


def test_look_expressions_follow_the_eyes(played):
    clip, seen = played["looks"]
    wanted = np.maximum(clip.turns[:, 3:5] / WHOLE_LOOK, 0)
    assert np.allclose(np.column_stack([seen["down"], seen["left"]])[::2], wanted, atol=0.01) and wanted.max() > 0.15


def test_a_bone_turns_about_its_own_axes(played):
    clip, seen = played["nod"]
    axis = np.array([np.cos(0.5), np.sin(0.5), 0])
    assert np.allclose(to_vectors(seen["head"][::2]), np.outer(0.2 * clip.weights[:, 5], axis), atol=0.004)


def test_univrm_can_take_the_expressions_out_and_build_a_humanoid(tmp_path):
    """Its importer removes each expression's channel and node by index, from the last channel back, and then keeps
    only the scene's first node."""
    (file,) = line_on(None, (*"AIUEO", "wink", "Joy")).save(tmp_path / "line.vrma")
    document = read_gltf(file).document
    (extension,), (animation,) = document["extensions"].values(), document["animations"]
    nodes, targets = list(document["nodes"]), [channel["target"]["node"] for channel in animation["channels"]]
    expressions = [one["node"] for group in extension["expressions"].values() for one in group.values()]
    assert len(expressions) == 7 and len({node["name"] for node in nodes}) == len(nodes)
    for channel in sorted(map(targets.index, expressions), reverse=True):
        node = targets.pop(channel)
        assert nodes.pop(node) is document["nodes"][node] and node == len(nodes)
    reached = document["scenes"][0]["nodes"][:1]
    for node in reached:
        reached += nodes[node].get("children", ())
    bones = {name: bone["node"] for name, bone in extension["humanoid"]["humanBones"].items()}
    assert bones.keys() >= set(VRM_BONES)
    assert sorted(reached) == list(range(len(nodes))) and set(reached) >= {*bones.values(), *targets}
    assert set(targets) == {bones["head"], extension["lookAt"]["node"]}
