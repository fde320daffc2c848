import pytest

from lipwright.model.errors import LipwrightError
from lipwright.rigs.drawings import PRESTON_BLAIR, folder_rig, recognise_drawings


@pytest.mark.parametrize(
    ("names", "shut", "wide", "round_"),
    [
        ("A B C D E F", "A", "D", "E"),
        ("lisa-A lisa-B lisa-C lisa-D lisa-E lisa-F lisa-X body", "lisa-A", "lisa-D", "lisa-E"),
        ("mouthA mouthB mouthC mouthD mouthE mouthF", "mouthA", "mouthD", "mouthE"),
        ("A_front B_front C_front D_front E_front F_front", "A_front", "D_front", "E_front"),
        ("口_a 口_b 口_c 口_d 口_e 口_f", "口_a", "口_d", "口_e"),
        (" ".join(PRESTON_BLAIR.values()), "MBP", "AI", "O"),
        ("A I U E O N", "N", "A", "O"),
        ("viseme_sil viseme_PP viseme_FF viseme_aa viseme_E viseme_O viseme_U", "viseme_PP", "viseme_aa", "viseme_O"),
        ("AA AO B D EH F G H L M S UW W rest", "M", "AA", "AO"),
        ("closed half open", None, "open", None),
        ("A E O rest", None, "A", "O"),
    ],
)
def test_a_set_is_known_by_its_names_as_a_whole(names, shut, wide, round_):
    drawings = recognise_drawings(names.split())
    assert (drawings.get("A"), drawings["D"], drawings.get("E")) == (shut, wide, round_)


@pytest.mark.parametrize("names", ["", "rest", "head torso", "A I U E O", "A X"])
def test_a_set_needs_a_shut_mouth_and_an_open_one(names):
    assert recognise_drawings(names.split()) == {}


def test_a_folder_is_a_rig_that_names_what_it_left_out(tmp_path):
    with pytest.raises(LipwrightError, match="no set of mouths"):
        folder_rig(tmp_path)
    for name in ("closed.PNG", "open.jpg", "._open.png", "hat.png", "notes.txt"):
        (tmp_path / name).touch()
    rig = folder_rig(tmp_path)
    assert rig.drawings == {"X": "closed", "D": "open"}
    assert rig.notes[0].endswith(": hat.png.")
