"""Faces of bones: with no help, from an artist's animations, and from a rig file."""

import zlib

import faces
import numpy as np
import pytest
from faces import assert_speaks, bare, marks, shown, skeleton, with_animations, write
from lines import line

from lipwright.heads.body import read_body
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import VISEMES
from lipwright.rigs import load_rig
from lipwright.rigs.animate import animate
from lipwright.rigs.face import vector, viseme_weights
from lipwright.rigs.sheet import posed

STILL = (0, 0, 0)


def nameless(name):
    return f"Bone.{zlib.crc32(name.encode())}"


def corners(inwards):
    return {"CornerLeft": (STILL, (-inwards, 0, 0)), "CornerRight": (STILL, (inwards, 0, 0))}


POSES = {
    "aa": {"Jaw": ((0.14, 0, 0), STILL), "Head": ((0.3, 0, 0), STILL)},
    "ih": {"Jaw": ((0.05, 0, 0), STILL), **corners(-0.005)},
    "oh": {"Jaw": ((0.09, 0, 0), STILL), **corners(0.004)},
    "ou": {"Jaw": ((0.04, 0, 0), STILL), **corners(0.007)},
    "Walk": {"Neck": ((0.5, 0, 0), STILL)},
}


@pytest.mark.parametrize(
    ("kind", "placing"),
    [({}, {}), ({"rename": nameless}, {}), ({"flat": True}, {}), ({}, {"turn": (np.pi / 2, 0, 0), "size": 100})],
    ids=["named", "nameless", "flat", "z-up"],
)
def test_a_skeleton_closes_rounds_and_spreads_with_no_help(tmp_path, kind, placing):
    rig = load_rig(write(tmp_path / "head.glb", bare(), skeleton=skeleton(**kind), **placing))
    assert_speaks(rig, **placing)
    assert rig.convention == "jaw and lip bones" and not rig.notes


@pytest.mark.parametrize("rename", [str, nameless])
def test_lids_brows_eyes_and_the_head_move(tmp_path, rename):
    rig = load_rig(write(tmp_path / "head.glb", bare(), skeleton=skeleton(rename=rename)))
    rest, blink, brows, yaw = shown(
        rig, [vector(rig, rig.drives.get(name, {})) for name in ("", "blink", "brows", "head_yaw")]
    )
    lid, brow = marks()["lid"], marks()["brow"]
    wanted = 1000 * faces.meshes()["head"].shapes["eyeBlinkLeft"][lid, 1]
    assert (blink - rest)[lid, 1] == pytest.approx(wanted, rel=0.35)
    assert (brows - rest)[brow, 1] > 0.7 and np.abs(brows - rest)[marks()["upper"]].max() < 0.01
    assert (yaw - rest)[marks()["upper"], 0].min() > 30  # to the character's left
    body = read_body(rig.head)
    eyes = slice(*body.starts[1:3])
    looking = posed(body, rig, vector(rig, rig.drives["look_left"]))[eyes] - body.positions[eyes]
    pupils = body.positions[eyes, 2] > body.positions[eyes, 2].max() - 0.001
    assert looking[pupils, 0].min() > 0.0005


@pytest.mark.parametrize("name", ["Jaw", "Chin", "Bone.007"])
def test_a_jaw_is_found_under_any_name(tmp_path, name):
    bones = skeleton(face=False, rename=lambda bone: name if bone == "Jaw" else bone)
    rig = load_rig(write(tmp_path / "head.glb", bare(), skeleton=bones))
    assert assert_speaks(rig, rounds=False).curves[name].max() < 0.6  # which leaves room for a shout


def test_a_jaw_that_rests_open_is_shut_for_speech(tmp_path):
    rig = load_rig(write(tmp_path / "head.glb", bare({"jawOpen": 0.3}), skeleton=skeleton(face=False)))
    assert faces.gaps(shown(rig, np.zeros((1, len(rig.controls)))))[0] > 8
    assert_speaks(rig, rounds=False)


@pytest.mark.parametrize("rig_file", ["", "[bones.Jaw]\nopen = [9, 0, 0]"])
def test_a_jaw_that_moves_no_vertex_is_refused(tmp_path, rig_file):
    bones = skeleton(face=False)
    bones |= {"Head": (*bones["Head"][:2], lambda _: 1), "Jaw": (*bones["Jaw"][:2], lambda _: 0)}
    path = write(tmp_path / "head.glb", bare(), skeleton=bones)
    if rig_file:
        (path := tmp_path / "hero.toml").write_text(f'base = "head.glb"\n{rig_file}')
    with pytest.raises(LipwrightError, match="no jaw bone that moves"):
        load_rig(path)


def test_a_gaping_beak_is_shut_from_the_side(tmp_path):
    # An outline of (forward, up, the jaw's hold), from the back of the head over the beak to the throat.
    outline = np.array([
        (-6, 6, 0), (0, 6, 0), (9, 2, 0), (11, -1, 0), (5, 0, 0), (0.5, 0.5, 0.3), (3, -3, 1), (6, -7, 1), (2, -4, 1),
        (-1, -2, 0.4), (-6, -3, 0),
    ])  # fmt: skip
    forward, up, hold = np.tile(outline, (3, 1)).T
    positions = np.c_[np.repeat([-1, 0, 1], 11) * (3 - forward.clip(0) / 4), up, forward] / 100
    triangles = np.array([(a, a + 1, a + 12, a, a + 12, a + 11) for a in range(21) if a != 10]).reshape(-1, 3)
    bones = {"head": (None, (0, 0, -0.05), lambda _: 1 - hold), "mouth_lower": ("head", STILL, lambda _: hold)}
    rig = load_rig(write(tmp_path / "bird.glb", {"bird": faces.Mesh(positions, triangles, {})}, skeleton=bones))
    _, up, forward = np.array([posed(read_body(rig.head), rig, row)[18] for row in viseme_weights(rig)]).T
    rest, shut, ah = np.degrees(np.arctan2(up, forward))[[0, VISEMES.index("PP"), VISEMES.index("aa")]]
    assert rest < -45 and -7 < shut < 0 and -30 < ah < -12


def test_a_head_does_not_turn_if_it_would_leave_its_jaw_behind(tmp_path):
    bones = skeleton(face=False)
    bones["Jaw"] = (None, *bones["Jaw"][1:])
    rig = load_rig(write(tmp_path / "head.glb", bare(), skeleton=bones))
    assert list(rig.joints) == ["Jaw"]


@pytest.mark.parametrize(("file", "keys"), [("head.glb", 2), ("head.glb", 1), ("lipsync.glb", 2), ("takes.glb", 2)])
def test_an_artist_s_poses_are_taken_from_named_animations(tmp_path, file, keys):
    path = write(tmp_path / "head.glb", bare(), skeleton=skeleton())
    write(tmp_path / file, bare(), skeleton=skeleton(), change=with_animations(POSES, keys=keys))
    if file == "takes.glb":
        assert load_rig(path).convention == "jaw and lip bones"
        (path := tmp_path / "hero.toml").write_text('base = "head.glb"\nanimations = "takes.glb"')
    rig = load_rig(path)
    assert assert_speaks(rig).curves["ou"].max() > 0.5
    assert list(rig.bone_poses["aa"]) == ["Jaw"] and "Walk" not in rig.controls
    assert tmp_path / file in rig.files


def test_the_jaw_makes_up_for_poses_that_open_too_little(tmp_path):
    timid = {name: pose | {"Jaw": ((0.03, 0, 0), STILL)} for name, pose in POSES.items()}
    assert_speaks(load_rig(write(tmp_path / "head.glb", bare(), skeleton=skeleton(), change=with_animations(timid))))


def test_the_neck_takes_the_smaller_share_of_a_turn(tmp_path):
    bones, low = skeleton(face=False), {name: mesh.positions[:, 1] for name, mesh in faces.meshes().items()}
    bones["Neck"] = (*bones["Neck"][:2], lambda name: 9.0 * (low[name] < bones["Head"][1][1] - 0.07))
    pose = load_rig(write(tmp_path / "head.glb", bare(), skeleton=bones)).bone_poses["headYaw"]
    head, neck = (np.degrees(np.linalg.norm(pose[name].turn)) for name in ("Head", "Neck"))
    assert head + neck == pytest.approx(30) and 5 < neck < head


def test_a_bone_rests_where_a_rig_file_shuts_it(tmp_path):
    path = write(tmp_path / "head.glb", bare({"jawOpen": 0.3}), skeleton=skeleton(face=False))
    shut = np.degrees(load_rig(path).bone_poses["jawClose"]["Jaw"].turn)
    text = f'base = "head.glb"\n[bones.Jaw]\nclosed = {shut.tolist()}\nopen = {(-0.3 * shut).tolist()}'
    (tmp_path / "hero.toml").write_text(text)
    rig = load_rig(tmp_path / "hero.toml")
    assert "jawClose" not in rig.controls
    assert_speaks(rig, rounds=False)


def test_a_damaged_file_beside_the_head_does_not_stop_it(tmp_path):
    (tmp_path / "lipsync.glb").write_bytes(b"not a model")
    assert load_rig(write(tmp_path / "head.glb", bare(), skeleton=skeleton())).convention == "jaw and lip bones"


def test_a_rig_file_poses_many_bones(tmp_path):
    write(tmp_path / "head.glb", bare(), skeleton=skeleton(rename=lambda name: name.replace("Corner", "lip.")))
    (tmp_path / "hero.toml").write_text("""base = "head.glb"
        [poses.Kiss]
        lip.Left = { move = [0.001, 0.002, 0], turn = [0, 0, 10] }
        "lip.Right" = { move = [0, 0, 0.003] }
        [drives]
        round = { Kiss = 0.9 }""")
    rig = load_rig(tmp_path / "hero.toml")
    left, right = (rig.bone_poses["Kiss"][name] for name in ("lip.Left", "lip.Right"))
    assert np.allclose([*left, *right], [(0, 0, np.radians(10)), (0.001, 0.002, 0), STILL, (0, 0, 0.003)])
    assert animate(line(), rig).curves["Kiss"].max() > 0.6
