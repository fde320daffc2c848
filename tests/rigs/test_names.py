import pytest
from lines import during, line

from lipwright.model.errors import LipwrightError
from lipwright.model.phones import PHONES
from lipwright.rigs import load_rig, names, rig_of_shapes
from lipwright.rigs.animate import animate

SPELLINGS = {
    "jawOpen": "JawOpen JAWOPEN jaw_open Jaw_Open A25_Jaw_Open AK_25_JawOpen jawOpen.001 "
    "blendShape1.jawOpen ARKit_jawOpen v_jawOpen",
    "mouthSmileLeft": "mouthSmile_L mouthSmile.L MouthSmileLeft MOUTHSMILELEFT A38_Mouth_Smile_Left L_mouthSmile "
    "Mouth_Smile_L blendShape.mouth-smile-left ARKit_mouthsmilel Left_Mouth_Smile",
    "mouthLeft": "mouthLeft Mouth_Left A31_Mouth_Left mouth_L",
    "eyeBlinkRight": "eyeBlink_R Eye_Blink_R blinkRight Blink_R Fcl_EYE_Close_R",
    "viseme_aa": "viseme_aa VISEME_AA v_aa vis_aa vrc.v_aa AA_VI_10_aa Fcl_MTH_A A aa あ Face.M_F00_000_Fcl_MTH_A",
    "viseme_PP": "viseme_PP AA_VI_01_PP blendShape1.AA_VI_01_PP vrc.v_pp B_M_P MBP",
    "viseme_E": "vrc.v_e vrc.v_ee ee え",
    "viseme_I": "vrc.v_ih Fcl_MTH_I AA_VI_12_I ih い",
    "viseme_RR": "viseme_RR vrc.v_rr R",
    "mouthOpen": "MouthOpen mouth_open Open",
    "V_Open": "V_Open v_open",
    "V_Tight_O": "V_Tight_O V_Tight-O",
    "V_Lip_Open": "V_Lip_Open",
    "p_b_m_21": "p_b_m_21 viseme_21",
    "aa_02": "aa_02 viseme_02 Viseme2",
    None: "Basis Fcl_EYE_Joy Fcl_HA_Fung1 Brow_A eye_open Key_1 hair_L jawOpen_corrective N",
}


@pytest.mark.parametrize(("role", "name"), [(role, name) for role, text in SPELLINGS.items() for name in text.split()])
def test_spellings(role, name):
    assert names.recognise(name) == (role and (role, ""))


def test_every_standard_name_is_itself():
    assert len(set(names.ARKIT)) == 52
    for name in (*names.ARKIT, *names.AZURE, *names.CHARACTER_CREATOR):
        assert names.recognise(name) == (name, "")
    assert sorted(" ".join(names.AZURE.values()).split()) == sorted(PHONES)


@pytest.mark.parametrize(
    ("shapes", "convention", "opens", "shuts"),
    [
        ("jawOpen", "one open-mouth shape", "jawOpen", None),
        ("A I U E O N", "five vowels", "A", None),
        ("viseme_PP viseme_FF viseme_O viseme_E", "15 visemes", "viseme_E", "viseme_PP"),
        ("mouthOpen viseme_PP", "15 visemes", "mouthOpen", "viseme_PP"),
        ("A B C D E F G H X", "15 visemes", "D", "A"),
        (" ".join(names.CHARACTER_CREATOR), "Character Creator", "V_Open", "V_Explosive"),
        (" ".join(names.AZURE), "Azure's 22 visemes", "aa_02", "p_b_m_21"),
        ("mouthOpen mouthPucker", "ARKit", "mouthOpen", None),
        ("small medium large", "three mouth sizes", "large", None),
    ],
)
def test_a_set_of_shapes_speaks(shapes, convention, opens, shuts):
    rig = rig_of_shapes(shapes.split())
    clip = animate(line("SIL:.3 AA:.3 B AA:.3 SIL:.3"), rig)
    assert rig.convention == convention
    assert all(span.max() > 0.25 for span in during(clip, clip.curves[opens], "aa"))
    assert during(clip, clip.curves[opens], "PP")[0].min() < 1e-4
    assert shuts is None or during(clip, clip.curves[shuts], "PP")[0].max() > 0.99


def test_a_partial_set_says_what_it_lacks():
    assert "lacks viseme_I, viseme_E" in rig_of_shapes(["aa", "ou", "oh"]).notes[0]


def test_two_shapes_for_one_thing_on_a_mesh_do_not_add_up():
    assert rig_of_shapes(["A25_Jaw_Open", "Jaw_Open"]).controls == ("A25_Jaw_Open",)
    assert rig_of_shapes(["あ", "い", "vrc.v_aa", "vrc.v_ih"]).controls == ("vrc.v_aa", "vrc.v_ih")
    assert len(rig_of_shapes(["blendShape1.jawOpen", "blendShape2.jawOpen"]).controls) == 2


def test_both_halves_of_a_split_shape_move():
    pose = rig_of_shapes(["jawOpen", "browInnerUp_L", "browInnerUp_R"]).expressions["surprise"]
    assert pose["browInnerUp_L"] == pose["browInnerUp_R"] == 1


@pytest.mark.parametrize(
    "content",
    [
        b"Mouth Open\nmouthPucker\n",
        "\ufeffShapes of my hero\r\n\r\n- Mouth Open \r\n- mouthPucker".encode(),
        "Mouth Open; mouthPucker".encode("utf-16"),
        b"['Basis', 'Mouth Open', 'mouthPucker']",
    ],
)
def test_a_list_of_names_stands_in_for_a_head(tmp_path, content):
    (path := tmp_path / "hero.txt").write_bytes(content)
    assert load_rig(path).controls == ("Mouth Open", "mouthPucker")


@pytest.mark.parametrize(("name", "message"), [("a.txt", "rig file.*2D mouths"), ("a.obj", "names of its shapes")])
def test_a_face_with_nothing_to_move_is_told_the_ways_out(tmp_path, name, message):
    (tmp_path / name).write_text("Basis\nears", "utf-8")
    with pytest.raises(LipwrightError, match=message):
        load_rig(tmp_path / name)
