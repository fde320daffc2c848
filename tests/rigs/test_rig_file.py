import random
from contextlib import suppress

import heads
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lines import during, line

from lipwright.model.errors import LipwrightError
from lipwright.model.skeleton import pose_joints
from lipwright.motion import Style
from lipwright.rigs import load_rig
from lipwright.rigs.animate import animate
from lipwright.rigs.mapper import Mapper


@pytest.fixture
def rig_file(tmp_path):
    def load(text):
        (tmp_path / "hero.toml").write_text(text, "utf-8")
        return load_rig(tmp_path / "hero.toml")

    return load


def test_shares_add_up_to_the_ceiling_under_their_multipliers(rig_file):
    mapper = Mapper(
        rig_file("""ceiling = 0.8
        [visemes]
        A = { Drop = 0.6, "Wide open" = 0.2 }
        O = { Drop = 0.5, my.round = 0.4 }
        PP = "Shut"
        [multipliers]
        O = 0.5""")
    )
    assert mapper.map({"O": 1}) == pytest.approx({"Drop": 0.25, "Wide open": 0, "my.round": 0.2, "Shut": 0})
    assert mapper.map({"A": 1, "O": 1})["Drop"] == mapper.map({"PP": 1})["Shut"] == pytest.approx(0.8)
    assert 0 < mapper.map({"kk": 1})["Drop"] < 0.3


def test_a_viseme_replaces_what_the_base_did_for_it_and_no_more(rig_file):
    edited, plain = Mapper(rig_file('base = "arkit"\nvisemes.aa = { jawOpen = 0.6, mouthClose = 0.9 }')), Mapper()
    assert edited.map({"aa": 1})["jawOpen"] == edited.map({"aa": 1})["mouthClose"] == pytest.approx(0.6)
    assert edited.map({"aa": 1})["mouthLowerDownLeft"] == 0
    assert edited.map({"U": 1}) == pytest.approx(plain.map({"U": 1}))


def test_a_multiplier_works_on_a_face_of_articulators(rig_file):
    edited, plain = Mapper(rig_file('base = "arkit"\nmultipliers.aa = 2')), Mapper()
    assert edited.map({"aa": 1})["jawOpen"] == 2 * plain.map({"aa": 1})["jawOpen"]
    assert edited.map({"U": 1}) == plain.map({"U": 1})


def test_smoothing_calms_the_mouth_and_keeps_its_closures(rig_file):
    slow, quick = (animate(line(), rig_file(f'base = "oculus"\nsmoothing = {s}')) for s in (0.3, 0))
    assert slow.curves["viseme_aa"].max() < 0.85 * quick.curves["viseme_aa"].max()
    assert min(span.max() for span in during(slow, slow.curves["viseme_PP"], "PP")) == 1


def test_custom_names_are_fitted_and_a_missing_one_is_skipped_with_one_note(rig_file, tmp_path, monkeypatch):
    monkeypatch.setitem(heads.OPENINGS, "Gape", 2)
    heads.write_head(tmp_path / "art" / "hero.glb", ("Gape", "Grin"))
    rig = rig_file("""Base = 'art\\hero.glb'
    Names = { "Jaw Open" = "gape" }
    [Expressions]
    Smirk = { grin = 0.7, Dimple = 1 }
    glee = { Dimple = 1 }""")
    clip = animate(line(), rig, style=Style(expression="smirk", acting=0))
    assert rig.notes == ("hero.toml names Dimple, which the face lacks; those entries are skipped.",)
    assert 9 < 2000 * heads.JAW_DROP * clip.curves["Gape"].max() < 17
    assert clip.curves["Grin"].max() == pytest.approx(0.7)


def test_a_bone_takes_its_closed_and_open_rotations(rig_file):
    rig = rig_file("[bones.Chin]\nclosed = [0, 0, 10]\nopen = [0, 0, 90]")
    closed, opened = pose_joints(rig, np.array([[0.0], [1.0]])).rotations[:, 0]
    assert opened == pytest.approx((0, 0, 0.5**0.5, 0.5**0.5))
    assert closed[2] == pytest.approx(np.sin(np.radians(5)))
    assert animate(line(), rig).curves["Chin"].max() > 0.6


def test_a_preset_in_its_own_units_can_be_extended(rig_file):
    rig, facade = rig_file('base = "facade"\ndrives.spread = { p64 = -0.1 }'), load_rig("facade")
    assert rig.controls == facade.controls
    assert animate(line(), rig).curves["p64"].min() < facade.rest["p64"] - 0.05


def test_drawings_of_one_s_own(rig_file):
    clip = animate(line(), rig_file('[drawings]\nx = "shut"\nd = "wide"'))
    assert {cue.drawing for cue in clip.cues} == {"shut", "wide"}


FULL = """version = 1
base = "arkit"
smoothing = 0.05
ceiling = 0.9
fit = false
upper_face = ["ears"]
[visemes]
aa = { jawOpen = 0.8 }
[multipliers]
O = 1.5
[rest]
ears = 0.2
[bounds]
ears = [-1, 1]
[expressions]
smirk = { mouthSmile = 1, ears = 0.5 }
[limits]
mouthSmile = [1, 0.3, 0]
[influences]
ears = { organic = ["jawOpen"] }
[inbetweens]
jawOpen = { jawHalf = 0.5 }
[correctives]
fix = ["jawOpen", "mouthSmileLeft"]
"""


def test_the_mixing_tables_reach_the_clip(rig_file):
    curves = animate(line("SIL:1 AA:1 SIL:1"), rig_file(FULL), style=Style(expression="smirk", acting=0)).curves
    shown = [curves[name][45] for name in ("mouthSmileRight", "jawOpen", "jawHalf", "fix", "ears")]
    assert shown == pytest.approx([0.3, 0.6, 0.4, 0.18, 0.22], abs=1e-3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 3\nnovelty = 1", "up to version 2"),
        ('base = "arkit"\nsmothing = 0.1', "Did you mean smoothing"),
        ('base = "arkit"\nceiling = 80', "ceiling: give a number from 0.01 to 1"),
        ("visemes.aa = { jawOpen = 60 }", "visemes.aa.jawOpen: give a number"),
        ("visemes.zz = { jawOpen = 1 }", "no viseme called 'zz'"),
        ("visemes.aa = { jawOpen = 0,5 }", "decimals with a point"),
        ("visemes.aa = { jawOpen = 0 }", "nothing to speak with"),
        ('shapes = ["a1"]\nvisemes.aa = "a2"', "the face lacks a2"),
        ('base = "gone.glb"', "there is no"),
        ('base = "hero.toml"', "cannot be another rig file"),
        ('names.jawBone = "Chin"', r"\[bones.Chin\]"),
        ("poses.x = { Lip = { turn = [0, 0, 0] } }", "moves nothing"),
        ('base = "arkit"\nanimations = "hero.toml"', "need a head"),
        ("", "nothing to speak with"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(rig_file, text, message):
    with pytest.raises(LipwrightError, match=message):
        rig_file(text)


def test_any_file_gives_a_rig_that_bakes_or_a_clear_error(rig_file, tmp_path):
    heads.write_head(tmp_path / "h.glb", jaw="Jaw")
    rng, rows = random.Random(0), FULL.splitlines()
    values = [
        *("0", "-1", "1", "nan", "1e99", "9" * 400, "true", "[]", "{}", "[[]]", "[0, 0, 0]", "[9, 0, 0]", "2020-01-01"),
        *(
            '""',
            '"."',
            '"h.glb"',
            '"facade"',
            '"vrm"',
            '"rhubarb"',
            '"jawOpen"',
            '"Jaw"',
            '"\\u0000"',
            f'"{"x" * 300}"',
        ),
        *("{ jawOpen = 1 }", "{ a = {} }", '{ aa = "x" }', "{ Jaw = { open = [9, 0, 0] } }", '{ jawBone = "Jaw" }'),
    ]
    keys = ["names", "bones", "shapes", "drawings", "pictures", "drives", "jawOpen", "Jaw", "neutral", "base", "PP"]
    baked = 0
    for _ in range(300):
        changed = [row for row in rows if rng.random() > 0.1 or row.startswith("[")]
        for _ in range(rng.randint(1, 2)):
            index = rng.randrange(len(changed))
            key = changed[index].split(" =")[0] if "=" in changed[index] and rng.random() < 0.6 else rng.choice(keys)
            changed[index] = f"{key} = {rng.choice(values)}"
        with suppress(LipwrightError):
            clip = animate(line(), rig_file("\n".join(changed)), style=Style(expression="smile"))
            assert np.isfinite(clip.weights).all()
            baked += 1
    assert 15 < baked < 285  # refusing all of them, or none, proves nothing


numbers = st.lists(st.sampled_from([0, 0, 0.004, -5, 30, 360]), min_size=3, max_size=3)
bone_names = st.sampled_from(["Jaw", "Jaw", "Neck", "Hips", "Hair"])
bone_tables = st.one_of(
    st.builds("[bones.{}]\nclosed = {}\nopen = {}".format, bone_names, numbers, numbers),
    st.builds(
        "[poses.{}]\n{} = {{ turn = {}, move = {} }}".format,
        st.sampled_from(["aa", "jawOpen", "x"]),
        bone_names,
        numbers,
        numbers,
    ),
    st.builds('[names]\n{} = "{}"'.format, st.sampled_from(["jawBone", "headBone", "aa"]), bone_names),
)


def test_any_bones_give_a_rig_that_bakes_or_a_clear_error(rig_file, tmp_path):
    heads.write_head(tmp_path / "h.glb", (), jaw="Jaw")
    baked = []

    @settings(max_examples=60, derandomize=True, deadline=None)
    @given(st.sampled_from(['base = "h.glb"', 'base = "h.glb"\nfit = false', ""]), st.lists(bone_tables, max_size=3))
    def bakes(base, tables):
        with suppress(LipwrightError):
            clip = animate(line(), rig_file("\n".join([base, *tables])))
            assert np.isfinite(np.concatenate(pose_joints(clip.rig, clip.weights), axis=2)).all()
            baked.append(tables)

    bakes()
    assert sum(map(bool, baked)) > 10
