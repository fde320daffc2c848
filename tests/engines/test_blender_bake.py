"""The add-on's Bake button in real Blender, on a character of shape keys and on both of Rigify's faces."""

import json
from pathlib import Path

import consumers
import numpy as np
import pytest

import lipwright
from lipwright.embed.blender import save_add_on

DATA = Path(lipwright.__file__).parent / "data"
TEXT = (DATA / "demo.txt").read_text("utf-8").strip()
JAW_DEGREES, LIP_SHIFT = 10, 0.004


def deforming_clip():
    """A clip as it is baked on a Rigify character's export, whose only bones are the deforming ones."""
    still, half = [0, 0, 0, 1], np.radians(JAW_DEGREES / 2)
    turned = {"role": None, "frames": [0, 10], "rotations": [still, [np.sin(half), 0, 0, np.cos(half)]]}
    shifted = turned | {"rotations": [still, still], "translations": [[0, 0, 0], [0, LIP_SHIFT, 0]]}
    bones = {"DEF-jaw": turned, "DEF-lip.B.L": shifted, "MCH-ROT-head": turned}
    stored = json.loads((consumers.ROOT / "tests/stored/version1/faces/voice/amiable.json").read_bytes())
    return stored | {"fps": 30, "audio": None, "contacts": [], "shapes": {}, "bones": bones}


@pytest.fixture(scope="module")
def baked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blender")
    save_add_on(folder / "add_on.zip")
    (folder / "clip.json").write_text(json.dumps(deforming_clip()), "utf-8")
    arguments = folder / "add_on.zip", DATA / "head.glb", DATA / "demo.flac", TEXT, folder / "clip.json"
    return consumers.report(consumers.blender(Path(__file__).parent / "blender_bake.py", *arguments, home=folder))


@pytest.fixture(scope="module")
def line():
    return lipwright.bake(DATA / "demo.flac", rig=DATA / "head.glb", text=TEXT)


def test_a_sound_strip_is_spoken_where_it_lies(baked, line):
    jaw = line.curves["jawOpen"]
    assert jaw.max() > 0.2
    assert np.allclose(baked["shapes"]["jaw"][19:][: len(jaw)], jaw, atol=0.03)
    assert not baked["shapes"]["leftovers"]


def test_with_no_sound_it_says_what_to_choose(baked):
    assert "Choose a sound file" in baked["shapes"]["no_sound"]


def test_the_animators_keys_and_unkeyed_values_stay(baked):
    shapes = baked["shapes"]
    assert shapes["their_keys"] == [[1, 0.5], [5, 0], [50, 0]] and shapes["jaw"][0] == 0.5
    assert [shapes["pucker"][0], shapes["pucker"][-1]] == pytest.approx([0.3, 0.3])


def test_a_moved_and_trimmed_strip_is_baked_anew_with_its_words(baked, line):
    shapes = baked["shapes"]
    assert shapes["moved"] == [[30, 70, False]]
    assert np.allclose(shapes["moved_jaw"][29:69], line.curves["jawOpen"][:40], atol=0.03)
    assert not any(shapes["moved_jaw"][70:])
    words = [[round(30 + 30 * word.start), word.text] for word in line.timeline.words if 30 * word.start < 39.5]
    assert shapes["markers"] == shapes["strip_markers"] == words and len(words) > 2


def test_a_strip_that_the_animator_changed_is_muted_and_kept(baked):
    assert baked["shapes"]["after_edit"] == [False, True]


@pytest.mark.parametrize("face", ["legacy", "upgraded"])
def test_rigify_speaks_through_its_controls(baked, line, face):
    found = baked[face]
    gap = np.array(found["gap"]) - found["gap"][0]
    closures = [round(15 * (phone.start + phone.end)) for phone in line.timeline.phones if phone.viseme == "PP"]
    assert len(closures) >= 5 and gap[closures].max() < 1 and gap.max() > 8 and gap[-1] == 0
    assert np.ptp(found["width"]) > 4
    assert {"jaw_master", "head"} <= set(found["keyed"])
    assert not [name for name in found["keyed"] if name[3:4] == "-"]
    assert not found["leftovers"]


@pytest.mark.parametrize("face", ["legacy", "upgraded"])
def test_a_clip_of_deforming_bones_moves_their_controls(baked, face):
    followed = baked[face]["followed"]
    assert followed["keyed"] == ["jaw_master", "lip.B"]
    assert followed["jaw"] == pytest.approx(JAW_DEGREES, abs=0.1)
    assert np.linalg.norm(followed["lip"]) == pytest.approx(1000 * LIP_SHIFT, abs=1)
