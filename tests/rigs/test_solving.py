"""Faces of shapes whose names are missing, wrong or empty."""

import random

import faces
import heads
import numpy as np
import pytest
from clips import edited
from faces import VISEMES, assert_speaks, of_shapes, write
from hypothesis import given, settings
from hypothesis import strategies as st
from lines import during, line

from lipwright.model.errors import LipwrightError
from lipwright.motion import Style
from lipwright.rigs import load_rig
from lipwright.rigs.animate import animate
from lipwright.rigs.solving.measures import Effect
from lipwright.rigs.solving.sounds import solve_visemes

ARKIT = {name: {name: 1} for name in heads.ARKIT}
NUMBERS = {name: f"Key {number}" for number, name in enumerate(heads.ARKIT)}


def numbered(_mesh, shape):
    return NUMBERS[shape]


def spoken_controls(rig):
    return {
        name
        for channel, pose in rig.drives.items()
        if channel.startswith("viseme_") or channel == "jaw"
        for name in pose
    }


@pytest.mark.parametrize(
    "placing",
    [{}, {"turn": (np.pi / 2, 0, 0), "size": 100}, {"turn": (0, 2.4, 0.25), "size": 0.02}],
    ids=["y", "z", "turned"],
)
def test_numbered_shapes_speak_and_blink_however_the_head_stands(tmp_path, placing):
    rig = load_rig(write(tmp_path / "head.glb", of_shapes(rename=numbered), **placing))
    assert_speaks(rig, **placing)
    assert set(rig.drives["blink"]) == {NUMBERS["eyeBlinkLeft"], NUMBERS["eyeBlinkRight"]}
    assert not spoken_controls(rig) & {NUMBERS[name] for name in NUMBERS if name.startswith(("eye", "brow", "tongue"))}
    assert rig.likely["open the mouth"][0] == NUMBERS["jawOpen"]


def test_no_solved_sound_is_lopsided(tmp_path):
    rig = load_rig(write(tmp_path / "head.glb", of_shapes(rename=numbered)))
    sided = [(NUMBERS[name], NUMBERS[name.replace("Left", "Right")]) for name in NUMBERS if name.endswith("Left")]
    poses = [pose for channel, pose in rig.drives.items() if channel.startswith("viseme_")]
    assert any(left in pose for pose in poses for left, _ in sided)
    assert all(pose.get(left) == pose.get(right) for pose in poses for left, right in sided)


@pytest.mark.parametrize("seed", [0, 1])
def test_shuffled_names_are_not_believed(tmp_path, seed):
    wrong = dict(zip(heads.ARKIT, random.Random(seed).sample(heads.ARKIT, len(heads.ARKIT)), strict=True))
    rig = load_rig(write(tmp_path / "head.glb", of_shapes(rename=lambda _, shape: wrong[shape])))
    assert_speaks(rig)
    assert set(rig.drives["blink"]) == {wrong["eyeBlinkLeft"], wrong["eyeBlinkRight"]}
    assert "do not do what their names say" in rig.notes[0]


@pytest.mark.parametrize("swap", [("jawOpen", "browInnerUp"), ("mouthPucker", "mouthStretchLeft")])
def test_two_swapped_names_are_caught(tmp_path, swap):
    assert_speaks(load_rig(write(tmp_path / "head.glb", of_shapes(ARKIT | {a: {b: 1} for a, b in (swap, swap[::-1])}))))


@pytest.mark.parametrize("jaw", [{}, {"jawOpen": 1e-4}], ids=["empty", "nudged"])
def test_an_empty_shape_is_never_chosen(tmp_path, jaw):
    rig = load_rig(write(tmp_path / "head.glb", of_shapes(ARKIT | VISEMES | {"jawOpen": jaw})))
    assert_speaks(rig)
    assert "jawOpen" not in rig.controls and "viseme_aa" in spoken_controls(rig)


def test_a_pucker_that_hardly_works_gives_way_to_one_that_does(tmp_path):
    shapes = ARKIT | {"mouthPucker": {"mouthPucker": 0.2}, "AU18": {"mouthPucker": 1}}
    rig = load_rig(write(tmp_path / "head.glb", of_shapes(shapes)))
    assert_speaks(rig)
    assert rig.convention == "ARKit" and "AU18" in rig.drives["round"]


def test_five_vowels_are_known_behind_any_prefix(tmp_path):
    vowels = {f"kuchi_{name}": VISEMES[f"viseme_{vowel}"] for name, vowel in zip("aiueo", ("aa", *"IUEO"), strict=True)}
    assert load_rig(write(tmp_path / "head.glb", of_shapes(vowels))).convention == "five vowels"


def test_an_emotion_is_put_together_from_the_shapes_of_its_parts(tmp_path):
    smiles = {"MTH_SMILE1": "mouthSmileLeft", "MTH_SMILE2": "mouthSmileRight", "EYE_SMILE1": "eyeSquintLeft"}
    rig = load_rig(write(tmp_path / "head.glb", of_shapes(VISEMES | {name: {own: 1} for name, own in smiles.items()})))
    assert set(rig.expressions["smile"]) == {"MTH_SMILE1", "EYE_SMILE1"}


def test_names_that_only_open_give_way_to_shapes_that_also_round(tmp_path):
    sizes = {f"say{size}": {"jawOpen": weight} for size, weight in (("Small", 0.1), ("Medium", 0.25), ("Large", 0.5))}
    assert load_rig(write(tmp_path / "plain.glb", of_shapes(sizes))).convention == "three mouth sizes"
    assert_speaks(load_rig(write(tmp_path / "rich.glb", of_shapes(sizes | {"Kuss": {"mouthPucker": 1}}))))


@pytest.mark.parametrize("shapes", [ARKIT, VISEMES], ids=["arkit", "visemes"])
def test_teeth_and_tongue_follow_under_names_of_their_own(tmp_path, shapes):
    parts = of_shapes(
        shapes, rename=lambda mesh, shape: shape if mesh == "head" else f"{mesh} {sorted(shapes).index(shape)}"
    )
    rig = load_rig(write(tmp_path / "head.glb", parts))
    curves = animate(line("SIL:1 AA:1 SIL:1"), rig, style=Style(**faces.MOUTH_ONLY)).curves
    drops = {
        name: -faces.mixed(mesh, {shape: curve[45] for shape, curve in curves.items()})[:, 1].min()
        for name, mesh in parts.items()
    }
    assert 0.5 < drops["teeth"] / drops["head"] < 1.3 and 0.4 < drops["tongue"] / drops["head"] < 1.3
    assert not rig.lips.laggards


@pytest.mark.parametrize("rename", [lambda _, shape: shape, numbered], ids=["named", "numbered"])
def test_a_mouth_that_rests_open_is_shut_by_its_shapes(tmp_path, rename):
    rig = load_rig(write(tmp_path / "head.glb", of_shapes(rename=rename, rest={"jawOpen": 0.2})))
    assert rig.lips.rests_open and not rig.notes
    assert_speaks(rig)


def test_a_mouth_that_is_held_shut_opens_by_letting_go(tmp_path):
    rig = load_rig(write(tmp_path / "head.glb", of_shapes(rest={"jawOpen": 0.2})))
    curves = animate(line("SIL:1 AA:1 SIL:1"), rig, style=Style(**faces.MOUTH_ONLY)).curves
    assert curves["mouthClose"][45] < 0.03 and curves["jawOpen"][45] < 0.2  # or the lips would stretch over a gape


def test_a_vowel_whose_shape_leaves_the_lips_shut_is_opened(tmp_path):
    assert_speaks(load_rig(write(tmp_path / "head.glb", of_shapes(VISEMES | {"viseme_U": {"mouthPucker": 0.9}}))))


def test_shapes_with_no_names_at_all_are_not_paired_by_their_place(tmp_path):
    def strip(builder):
        for mesh in builder.document["meshes"]:
            del mesh["extras"]

    rig = load_rig(write(tmp_path / "head.glb", of_shapes(), change=strip))
    assert_speaks(rig)
    assert not rig.notes and any(name.startswith("mesh_") for name in rig.drives["viseme_aa"])


def test_a_mouth_that_nothing_shuts_says_so(tmp_path):
    vowels = {name: pose for name, pose in VISEMES.items() if name != "viseme_PP"}
    (note,) = load_rig(write(tmp_path / "head.glb", of_shapes(vowels, rest={"jawOpen": 0.3}))).notes[-1:]
    assert "rests open" in note and 8 < float(note.split(" stay ")[1].split()[0]) < 13


@pytest.mark.parametrize(
    "shapes", [{"jawOpen": {}}, {name: ARKIT[name] for name in ARKIT if name.startswith(("eye", "brow"))}]
)
def test_a_head_whose_shapes_open_no_mouth_is_refused(tmp_path, shapes):
    with pytest.raises(LipwrightError, match="nothing to speak with"):
        load_rig(write(tmp_path / "head.glb", of_shapes(shapes)))


def test_a_drawn_mouth_is_measured_as_one_and_an_open_p_is_not_used(tmp_path):
    x, y = np.array([[-1, 1, 1, -1], [-1, -1, 1, 1]], float)
    quad, zero = np.array([[0, 1, 2], [0, 2, 3]]), 0 * x
    sizes = {"aa": (0, 0.02), "ih": (0.01, 0.005), "ou": (-0.012, 0.008), "PP": (-0.012, 0.008)}
    shapes = {f"vrc.v_{name}": np.c_[x * wide, (y - 1) * tall / 2, zero] for name, (wide, tall) in sizes.items()}
    parts = {
        "screen": faces.Mesh(np.c_[x * 0.1, y * 0.1, zero], quad, {}),
        "mouth": faces.Mesh(np.c_[x * 0.02, y * 0.001 - 0.04, zero + 0.001], quad, shapes),
    }
    rig = load_rig(write(tmp_path / "robot.glb", parts))
    clip = animate(line(), rig)
    assert rig.lips.drawn and np.allclose(rig.frame.mouth, (0, -0.04, 0), atol=0.003)
    assert clip.curves["vrc.v_aa"].max() > 0.6
    assert max(span.min() for span in during(clip, clip.weights.sum(axis=1), "PP")) < 0.02


def vrm(tmp_path, shapes=(), **rules):
    def change(document):
        document["materials"] = [{}]
        for expression in document["extensions"]["VRMC_vrm"]["expressions"]["preset"].values():
            expression |= rules

    return load_rig(
        edited(heads.write_head(tmp_path / "head.vrm", (*heads.VRM_VOWELS.values(), *shapes), vrm=1), change)
    )


@pytest.mark.parametrize(
    "rules",
    [{"isBinary": True}, {"morphTargetBinds": [], "textureTransformBinds": [{"material": 0, "offset": [0.25, 0]}]}],
    ids=["binary", "texture"],
)
def test_vowels_that_cannot_blend_show_whole_and_one_at_a_time(tmp_path, rules):
    clip = animate(line(), vrm(tmp_path, **rules))
    vowels = np.array([clip.curves[name] for name in heads.VRM_VOWELS])
    assert set(np.unique(vowels)) == {0, 1} and vowels.sum(axis=0).max() == 1
    assert all(span.max() == 1 for span in during(clip, clip.curves["aa"], "aa", lead=0))
    assert all(span.min() == 0 for span in during(clip, vowels.sum(axis=0), "PP"))


def test_a_rig_file_keeps_binary_vowels_whole(tmp_path):
    vrm(tmp_path, isBinary=True)
    (tmp_path / "hero.toml").write_text('base = "head.vrm"')
    assert set(animate(line(), load_rig(tmp_path / "hero.toml")).curves["aa"]) == {0, 1}


def test_a_vrm_s_eyes_stay_within_its_own_range(tmp_path):
    def add_eyes(document):
        vrm, nodes = document["extensions"]["VRMC_vrm"], document["nodes"]
        ranges = {"HorizontalInner": 3, "HorizontalOuter": 6, "VerticalDown": 9, "VerticalUp": 12}
        vrm["lookAt"] = {"type": "bone", **{f"rangeMap{way}": {"outputScale": most} for way, most in ranges.items()}}
        for eye in ("leftEye", "rightEye"):
            vrm["humanoid"]["humanBones"][eye] = {"node": len(nodes)}
            nodes[0]["children"].append(len(nodes))
            nodes.append({"name": eye})

    rig = load_rig(edited(heads.write_head(tmp_path / "head.vrm", tuple(heads.VRM_VOWELS.values()), vrm=1), add_eyes))
    degrees = 30 * np.array([rig.bounds[name] for name in ("leftEyeYaw", "rightEyeYaw", "leftEyePitch")])
    assert np.allclose(degrees, [(-3, 6), (-6, 3), (-12, 9)])


def test_a_vrm_takes_its_consonants_from_shapes_that_no_expression_reaches(tmp_path):
    spoken = spoken_controls(vrm(tmp_path, heads.VISEMES))
    assert {"aa", "ou", "viseme_SS", "viseme_TH"} <= spoken and "viseme_aa" not in spoken


effects = st.builds(Effect, *[st.floats(-15, 15)] * 14, *[st.floats(0, 10)] * 3, st.floats(1, 30))


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(effects, max_size=8), st.floats(-2, 1))
def test_among_any_shapes_a_true_jaw_opens_ah(others, rest):
    known = {"jaw": Effect(gap=35, side_gap=30, tuck=9, chin=28, jaw=28, size=38)} | {
        str(n): e for n, e in enumerate(others)
    }
    poses = solve_visemes(known, rest, {})
    assert all(0 < weight <= 1 + 1e-9 for pose in poses.values() for weight in pose.values())
    assert 10 < rest + sum(known[name].gap * weight for name, weight in poses["aa"].items()) < 14
