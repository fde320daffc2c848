"""GLB and .vrma files pass Khronos's validator, and three.js and three-vrm play them."""

import base64
import json
from copy import deepcopy
from pathlib import Path

import consumers
import numpy as np
import pytest
from clips import MOUTH, ODD_NAMES, assert_follows, assert_posed, clip_of, edited, openness, posed_rig, rig_of
from heads import VRM_VOWELS, write_head

import lipwright
from lipwright.formats.options import Options
from lipwright.formats.writers import save_clips
from lipwright.heads import read_head, read_surfaces
from lipwright.heads.gltf.container import read_gltf
from lipwright.heads.transforms import compose
from lipwright.model.errors import LipwrightError
from lipwright.model.rotations import from_vectors, inverse, multiply

PACKAGES = ["three", "gltf-validator", "@pixiv/three-vrm", "@pixiv/three-vrm-animation"]
SHAPES = (*MOUTH, "mouthSmileRight")
ODD_LINE = 'a "b".c 日本'
BODY = from_vectors([0.3, -0.4, 0.2])  # how a body animation holds the neck
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def jaw_as_matrix(document):
    jaw = document["nodes"][3]
    jaw["matrix"] = compose([0, 0, 0], jaw["rotation"], [1, 1, 1]).T.ravel().tolist()
    del jaw["rotation"]


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder, clips, cases = tmp_path_factory.mktemp("three"), {}, {}

    def case(title, clip, *others, avatar=None, options=Options()):  # noqa: B008
        (file,) = save_clips([*others, clip], folder / f"{title}.{'vrma' if avatar else 'glb'}", options=options)
        times = clip.times + (0.001 if options.interpolation == "nearest" else 0)
        clips[title] = clip
        cases[title] = {"file": str(file), "clip": clip.name, "times": times.tolist()}
        cases[title] |= {"avatar": str(avatar)} if avatar else {}

    rig = rig_of(MOUTH, write_head(folder / "head.glb", SHAPES, jaw="Jaw"), bone="Jaw")
    case("one", clip_of(rig))
    case("nearest", clip_of(rig), options=Options(interpolation="nearest"))
    case("many", clip_of(rig, seed=1, fps=60, name=ODD_LINE), clip_of(rig, name="first"))
    case("posed", clip_of(posed_rig(folder / "head.glb", MOUTH)))
    cases["added"], clips["added"] = cases["posed"] | {"body": BODY.tolist()}, clips["posed"]
    matrix = edited(write_head(folder / "matrix_head.glb", SHAPES, jaw="Jaw"), jaw_as_matrix)
    case("matrix", clip_of(rig_of(MOUTH, matrix, bone="Jaw")))
    smiling = write_head(folder / "smile_head.glb", SHAPES, resting={"mouthSmileLeft": 0.2, "mouthSmileRight": 0.5})
    case("smiling", clip_of(rig_of(MOUTH, smiling)))
    case("odd", clip_of(rig_of(ODD_NAMES, write_head(folder / "odd_head.glb", ODD_NAMES))))
    binds = VRM_VOWELS | {ODD_LINE: "extra"}
    for version, vowels in ((0, "aiueo"), (1, VRM_VOWELS)):
        avatar = write_head(folder / f"avatar{version}.vrm", tuple(binds.values()), vrm=version, binds=binds)
        case(f"vrm{version}", clip_of(rig_of((*vowels, ODD_LINE), avatar)))
        case(f"vrma{version}", clips[f"vrm{version}"], avatar=avatar)
    case("vrma_preset", clip_of(rig_of((*"AIUEO", ODD_LINE))), avatar=avatar)
    case("baked", lipwright.bake(consumers.ROOT / "tests/data/amiable.flac", rig=write_head(folder / "arkit.glb")))

    (folder / "cases.json").write_text(json.dumps(cases), "utf-8")
    script = (Path(__file__).parent / "three_play.mjs").read_text("utf-8")
    report = consumers.report(consumers.node(script, folder / "cases.json", packages=PACKAGES))
    return {title: (clips[title], report[title]["poses"], report[title]) for title in clips}


def test_the_validator_finds_no_error(played):
    assert {title: report["errors"] for title, (_, _, report) in played.items() if report["errors"]} == {}


@pytest.mark.parametrize("title", ["one", "nearest", "many", "matrix"])
def test_shapes_and_bones_follow_the_curves(played, title):
    clip, poses, _ = played[title]
    for shape in MOUTH:
        assert_follows(poses["Head"][shape], clip, shape)
    assert_follows(poses["Teeth"]["jawOpen"], clip, "jawOpen")
    assert_follows(openness(poses["Jaw"]["rotation"]), clip, "Jaw")


def test_poses_turn_and_move_many_bones(played):
    clip, poses, _ = played["posed"]
    for bone in clip.rig.joints:
        assert_posed(clip, bone, poses[bone]["rotation"], poses[bone]["translation"])


def test_an_additive_clip_turns_the_head_on_top_of_the_body(played):
    clip, poses, _ = played["added"]
    assert_posed(clip, "Neck", multiply(inverse(BODY), poses["Neck"]["rotation"]))
    assert_follows(poses["Head"]["jawOpen"], clip, "jawOpen")


def test_a_recording_moves_the_mouth(played):
    clip, poses, _ = played["baked"]
    assert max(poses["Head"]["jawOpen"]) > 0.1
    for shape in ("jawOpen", "mouthClose", "mouthPucker"):
        assert_follows(poses["Head"][shape], clip, shape)


def test_a_resting_expression_survives(played):
    clip, poses, _ = played["smiling"]
    assert np.allclose(poses["Head"]["mouthSmileRight"], 0.5)
    assert_follows(np.subtract(poses["Head"]["mouthSmileLeft"], 0.2), clip, "mouthSmileLeft")


def test_odd_names_stay_names(played):
    clip, poses, _ = played["odd"]
    for shape in ODD_NAMES:
        assert_follows(poses["Head"][shape], clip, shape)
    assert played["many"][2]["names"] == ["first", ODD_LINE]


@pytest.mark.parametrize("title", ["vrm0", "vrm1", "vrma0", "vrma1", "vrma_preset"])
def test_expressions_move_their_shapes(played, title):
    clip, poses, _ = played[title]
    for control, shape in zip(clip.rig.controls, [*VRM_VOWELS.values(), "extra"], strict=True):
        assert_follows(poses["Head"][shape], clip, control)
    assert_follows(poses["Teeth"]["Fcl_MTH_A"], clip, clip.rig.controls[0])


def compressed(document):
    """What a meshopt file looks like to a reader that does not decode it."""
    for view in document["bufferViews"]:
        view["extensions"] = {"EXT_meshopt_compression": dict(view)}
        view["buffer"] = 1
    document["buffers"].append({"byteLength": 1 << 20, "extensions": {"EXT_meshopt_compression": {"fallback": True}}})
    document["animations"] = [{"name": "walk", "channels": [], "samplers": []}]
    document["extras"] = {"author": "日本", "scale": 0.1}


def test_all_else_in_the_head_is_untouched(tmp_path):
    source = read_gltf(head := edited(write_head(tmp_path / "head.glb", SHAPES), compressed))
    before = deepcopy(source.document)
    (file,) = clip_of(rig_of(MOUTH, head)).save(tmp_path / "line.glb")
    after = read_gltf(file)
    assert source.document == before
    assert after.binary[: len(source.binary)] == source.binary
    assert after.document["buffers"][1:] == before.pop("buffers")[1:]
    for key, value in before.items():
        assert (after.document[key][: len(value)] if isinstance(value, list) else after.document[key]) == value


def split_up(folder, image="skin tone.png"):
    """A .gltf with two buffers, one in a file and one in a URI, and a picture."""
    source = read_gltf(write_head(folder / "whole.glb", SHAPES))
    document = deepcopy(source.document)
    last = document["bufferViews"][-1]
    tail = bytes(source.binary[last["byteOffset"] :])
    (folder / "the data.bin").write_bytes(source.binary[: last["byteOffset"]])
    (folder / "skin tone.png").write_bytes(base64.b64decode(PIXEL))
    document["buffers"] = [
        {"uri": "the%20data.bin", "byteLength": last["byteOffset"]},
        {"uri": "data:application/octet-stream;base64," + base64.b64encode(tail).decode(), "byteLength": len(tail)},
    ]
    last |= {"buffer": 1, "byteOffset": 0}
    (folder / "head.gltf").write_text(json.dumps(document | {"images": [{"uri": image}]}), "utf-8-sig")
    return source, folder / "head.gltf"


def test_a_gltf_and_its_files_become_one_glb(tmp_path):
    source, head = split_up(tmp_path)
    (file,) = clip_of(rig_of(MOUTH, head)).save(tmp_path / "elsewhere/line.glb")
    after = read_gltf(file)
    assert all(after.view(index) == source.view(index) for index in range(len(source.document["bufferViews"])))
    assert after.view(after.document["images"][0]["bufferView"]) == base64.b64decode(PIXEL)
    assert consumers.gltf_errors(file) == []


@pytest.mark.parametrize("size", [0, 100])
def test_a_gltf_whose_data_is_cut_short_is_refused(tmp_path, size):
    _, head = split_up(tmp_path)
    (tmp_path / "the data.bin").write_bytes(bytes(size))
    with pytest.raises(LipwrightError, match=f"data.bin, which has {size}"):
        read_surfaces(read_head(head))


def test_a_gltf_cannot_smuggle_other_files_into_the_output(tmp_path):
    (tmp_path / "private.txt").write_text("private", "utf-8")
    for uri in ("../private.txt", (tmp_path / "private.txt").as_posix()):
        _, head = split_up(tmp_path / str(len(uri)), uri)
        with pytest.raises(LipwrightError, match=r"private\.txt"):
            clip_of(rig_of(MOUTH, head)).save(tmp_path / "line.glb")


def test_baking_again_replaces_our_animation_but_not_the_users(tmp_path):
    head = edited(write_head(tmp_path / "head.glb", SHAPES), compressed)
    (first,) = clip_of(rig_of(MOUTH, head)).save(tmp_path / "first.glb")
    (second,) = clip_of(rig_of(MOUTH, first), seed=1).save(tmp_path / "second.glb")
    assert [animation["name"] for animation in read_gltf(second).document["animations"]] == ["walk", "line"]
    with pytest.raises(LipwrightError, match="of its own called 'walk'"):
        clip_of(rig_of(MOUTH, head), name="walk").save(tmp_path / "walk.glb")


def test_what_would_move_nothing_or_lose_a_file_is_refused(tmp_path):
    head = write_head(tmp_path / "head.glb", SHAPES)
    for rig, name, cause in (
        (rig_of(), "line.glb", r"--rig head\.glb"),
        (rig_of(["viseme_aa"], head), "line.glb", "would move nothing"),
        (rig_of(MOUTH, head), "head.glb", "is an input"),
        (rig_of(), "line.vrma", "--rig vrm"),
    ):
        with pytest.raises(LipwrightError, match=cause):
            clip_of(rig).save(tmp_path / name)
    assert list(tmp_path.iterdir()) == [head]
