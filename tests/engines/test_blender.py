"""Real Blender installs the add-on, imports the heads and our clips, and reports what it shows."""

import json
from pathlib import Path

import consumers
import numpy as np
import pytest
from clips import JAW, MOUTH, ODD_NAMES, assert_follows, clip_of, edited, rig_of, write_voice
from heads import MOUTH_HEIGHT, VRM_VOWELS, write_head

from lipwright.embed.blender import save_add_on
from lipwright.heads.gltf import read_surfaces
from lipwright.heads.transforms import slerp
from lipwright.model.rotations import to_matrices as rotation_matrix

ODD = ODD_NAMES[:-1]


def add_neighbour(document):
    """The teeth lie inside the head, and another character's head stands beside it."""
    document["nodes"][2] |= {"scale": [0.5] * 3, "translation": [0, MOUTH_HEIGHT / 2, 0.06]}
    document["meshes"].append(document["meshes"][0] | {"name": "OtherMesh"})
    document["nodes"][3] = {"name": "Other", "mesh": 3, "translation": [1, 0, 0]}


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder, clips, cases = tmp_path_factory.mktemp("blender"), {}, {}

    def case(title, head, clip, fps=30, earlier=(), **more):
        (file,) = clip.save(folder / f"clips/{title}.json")
        clips[title] = clip
        frames = (1 + clip.times * fps).tolist()
        cases[title] = {"head": str(head), "fps": fps, "clips": [*earlier, (1, str(file))], "frames": frames} | more
        return str(file)

    head = write_head(folder / "head.glb", MOUTH, jaw="Jaw")
    voiced = clip_of(rig_of(MOUTH, head), audio=write_voice(folder / "声 1.wav"))
    file = case("same_rate", head, voiced)
    case("faster", head, voiced, fps=60)
    case("slower", head, voiced, fps=24, frames=list(range(1, 38)))
    case("preset", head, clip_of(rig_of([name.upper() for name in MOUTH])))
    case("again", head, clip_of(voiced.rig, seed=1, audio=voiced.audio), earlier=[(1, file), (301, file)])
    cases["again"]["frames"] += [300 + frame for frame in cases["again"]["frames"]]
    case("fbx", head, voiced, fbx=str(folder / "line.fbx"))
    jaw = clip_of(rig_of((), head, bone="Jaw"))
    case("jaw", head, jaw)
    case("euler", head, jaw, rotation_mode="XYZ")
    nodding = clip_of(rig_of(["mouthPucker"], head, bone="Jaw", roles={"Jaw": "headBone"}))
    case("nod", head, nodding)
    case("nod_on_keys", head, nodding, keyed=True)
    case("glb", voiced.save(folder / "line.glb")[0], voiced, frames=(voiced.times * 30).tolist())
    cases["glb"]["clips"] = []
    unnamed = edited(write_head(folder / "unnamed.glb", MOUTH), lambda document: document["meshes"][0].pop("extras"))
    case("unnamed", unnamed, clip_of(rig_of(["morph_2"], unnamed)))
    odd = write_head(folder / "odd.glb", ODD)
    case("odd", odd, clip_of(rig_of(ODD, odd)))
    avatar = write_head(folder / "avatar.glb", tuple(VRM_VOWELS.values()), vrm=1)
    case("vrm", avatar, clip_of(rig_of(VRM_VOWELS, avatar)))
    plain = edited(write_head(folder / "plain.glb", MOUTH, skinned=False), add_neighbour)
    case("plain", plain, clip_of(rig_of()))
    case("stranger", odd, voiced)
    newer = Path(case("newer", head, voiced))
    newer.write_text(newer.read_text("utf-8").replace('"version": 1', '"version": 2'), "utf-8")

    (folder / "cases.json").write_text(json.dumps(cases), "utf-8")
    save_add_on(add_on := folder / "add_on.zip")
    output = consumers.blender(Path(__file__).parent / "blender_play.py", folder / "cases.json", add_on, home=folder)
    report = consumers.report(output)
    return {title: (clips[title], report[title].get("poses"), report[title]) for title in clips}


@pytest.mark.parametrize("title", ["same_rate", "faster", "preset", "plain", "fbx", "glb"])
def test_every_mesh_follows_the_curves(played, title):
    clip, poses, _ = played[title]
    for shape, control in zip(MOUTH, clip.rig.controls, strict=True):
        assert_follows(poses["Head"][shape], clip, control)
    assert_follows(poses["Teeth"]["jawOpen"], clip, clip.rig.controls[0])


def test_another_character_stays_still(played):
    assert not any(played["plain"][1]["Other"]["jawOpen"])


def test_a_slower_scene_shows_every_closure_on_a_whole_frame(played):
    clip, poses, report = played["slower"]
    shown, nearest = np.array(poses["Head"]["jawOpen"]), np.rint(clip.times[clip.contacts] * 24).astype(int)
    assert np.allclose(shown[nearest], clip.curves["jawOpen"][clip.contacts], atol=1e-3)
    miss = np.abs(shown - np.interp(np.arange(37) / 24, clip.times, clip.curves["jawOpen"]))
    assert np.delete(miss, nearest).max() < 0.021
    assert report["sounds"] == [["声 1.wav", 1, 36]]


def test_a_line_replaces_only_its_own_span(played):
    clip, poses, report = played["again"]
    first, second = np.split(np.array(poses["Head"]["jawOpen"]), 2)
    assert_follows(first, clip, "jawOpen")
    assert_follows(second, played["same_rate"][0], "jawOpen")
    assert [start for _, start, _ in report["sounds"]] == [1, 301]
    assert report["end"] >= 346


@pytest.mark.parametrize("title", ["jaw", "euler", "nod"])
def test_the_jaw_bone_carries_the_chin_where_gltf_would(played, title):
    clip, poses, _ = played[title]
    pivot = np.array([0, MOUTH_HEIGHT, 0])
    chin = rotation_matrix(JAW.closed).T @ (read_surfaces(clip.rig.head)[0].positions[0] - pivot)
    expected = [pivot + rotation_matrix(turn) @ chin for turn in slerp(JAW.closed, JAW.open, clip.curves["Jaw"])]
    assert np.ptp(expected, axis=0).max() > 0.02
    assert np.allclose(poses["Head"]["chin"], expected, atol=0.0015)


def test_a_nod_adds_to_the_animators_keys(played):
    added = np.subtract(played["nod_on_keys"][1]["Head"]["chin"], played["nod"][1]["Head"]["chin"])
    assert np.allclose(np.linalg.norm(added, axis=1), 0.01, atol=1e-4)


def test_odd_names_and_vrm_expressions_find_their_shapes(played):
    for title, shapes in (("odd", ODD), ("vrm", VRM_VOWELS.values())):
        clip, poses, _ = played[title]
        for shape, control in zip(shapes, clip.rig.controls, strict=True):
            assert_follows(poses["Head"][shape], clip, control)


def test_what_cannot_play_is_refused(played):
    assert "Nothing selected has the clip's shape keys" in played["stranger"][2]["error"]
    assert "newer Lipwright" in played["newer"][2]["error"]


def test_a_shape_with_no_name_goes_by_blenders_number(played):
    clip, poses, _ = played["unnamed"]
    assert_follows(poses["Head"]["target_2"], clip, "morph_2")
