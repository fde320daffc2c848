import faces
import heads
import numpy as np
import pytest
from click.testing import CliRunner
from lines import line
from PIL import Image

from lipwright.cli import group
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import VISEMES
from lipwright.model.skeleton import pose_joints
from lipwright.motion import Style
from lipwright.rigs import PRESETS, load_rig, sheet
from lipwright.rigs.animate import animate


def run(*arguments):
    return CliRunner().invoke(group, list(map(str, arguments)), catch_exceptions=False, env={"COLUMNS": "500"})


def assert_drafts_itself(source, draft):
    assert run("rig", source, "-o", draft).exit_code == 0
    drafted, original = (
        animate(line(), load_rig(rig), style=Style(expression="smile", blinks=False)) for rig in (draft, source)
    )
    assert drafted.curves.keys() == original.curves.keys() and drafted.rig.notes == original.rig.notes
    for name, curve in original.curves.items():
        assert np.allclose(drafted.curves[name], curve, atol=2e-3), name
    for ours, theirs in zip(*(pose_joints(clip.rig, clip.weights) for clip in (drafted, original)), strict=True):
        assert np.allclose(ours, theirs, atol=1e-3)


def test_the_report_of_a_partial_head(tmp_path):
    text = run("rig", heads.write_head(tmp_path / "h.glb", ("viseme_aa", "viseme_PP", "viseme_O", "ears"))).stdout
    report = {key: value.strip() for key, value in (row.split(":", 1) for row in text.splitlines())}
    assert report["Convention"] == "15 visemes" and report["Not used"] == "ears"
    assert report["Present"].startswith("viseme_aa, viseme_PP, viseme_O, ")
    assert report["Missing"].startswith("viseme_FF, ")
    assert report["Triangles"] == "432"
    assert report["Lip gap"] == "0.0 mm at rest, 0.0 mm closed (p, b, m), 12.6 mm open (ah)"


@pytest.mark.parametrize("preset", PRESETS)
def test_the_draft_of_a_preset_is_that_preset(tmp_path, preset):
    assert_drafts_itself(preset, tmp_path / "hero.toml")


@pytest.mark.parametrize("kind", [{}, {"shapes": heads.VISEMES}, {"shapes": (), "jaw": 'my "jaw".001'}])
def test_the_draft_of_a_head_is_that_head(tmp_path, kind):
    assert_drafts_itself(heads.write_head(tmp_path / "art" / "héro.glb", **kind), tmp_path / "rigs" / "hero.toml")


def test_the_draft_of_a_face_of_bones_or_of_numbered_shapes_is_that_face(tmp_path):
    bones = faces.write(tmp_path / "bones.glb", faces.bare({"jawOpen": 0.2}), skeleton=faces.skeleton(flat=True))
    assert_drafts_itself(bones, tmp_path / "bones.toml")
    numbered = faces.write(tmp_path / "keys.glb", faces.of_shapes(rename=lambda _, name: str(heads.ARKIT.index(name))))
    assert_drafts_itself(numbered, tmp_path / "keys.toml")
    likely = f"to open the mouth: {heads.ARKIT.index('jawOpen')}"
    assert likely in run("rig", numbered).stdout and likely in (tmp_path / "keys.toml").read_text().replace('"', "")


def test_the_sheet_shows_each_sound_and_replaces_only_a_sheet(tmp_path, monkeypatch):
    monkeypatch.setattr(sheet, "PIXELS", 80)
    head, picture = faces.write(tmp_path / "head.glb", faces.of_shapes(faces.VISEMES)), tmp_path / "sheet.png"
    Image.new("RGB", (4, 4)).save(picture)
    with pytest.raises(LipwrightError, match="so it is kept"):
        run("rig", head, "-o", picture)
    run("rig", head, "-o", picture, "--overwrite")
    cells = np.asarray(Image.open(picture).convert("L"), float).reshape(4, 80, 4, 80).swapaxes(1, 2).reshape(16, 80, 80)
    changes = np.abs(cells - cells[0])[:, :54].mean(axis=(1, 2))  # above the labels
    assert cells[0].std() > 10 and changes[VISEMES.index("aa")] > 1.3 * changes[VISEMES.index("PP")] > 0
    assert run("rig", heads.write_head(tmp_path / "other.glb"), "-o", picture).exit_code == 0
    with pytest.raises(LipwrightError, match="no mesh to draw"):
        run("rig", "arkit", "-o", picture)


def test_a_folder_of_mouths_that_is_named_like_a_preset_is_not_ignored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "vrm").mkdir()
    assert load_rig("vrm").convention == "five vowels" and not load_rig("vrm").notes
    for name in ("closed", "open"):
        Image.new("RGBA", (4, 4)).save(tmp_path / "vrm" / f"{name}.png")
    assert "D: open" in run("rig", "vrm").stdout
    (tmp_path / "ah.lab").write_text("0.1 0.6 aa\n0.6 0.9 sil\n")
    assert run("bake", "ah.lab", "--rig", "vrm", "-o", "ah.csv").exit_code == 0
    assert "open" in (tmp_path / "ah.csv").read_text().splitlines()[0]
    assert "./vrm" in load_rig("vrm").notes[0]


def test_a_head_of_unknown_shapes_is_refused_but_can_be_drafted_once(tmp_path):
    head, draft = heads.write_head(tmp_path / "h.glb", ("Key 1",)), tmp_path / "hero.toml"
    with pytest.raises(LipwrightError, match="nothing to speak with"):
        run("rig", head)
    run("rig", head, "-o", draft)
    draft.write_text(draft.read_text("utf-8").replace("# [names]", '[names]\naa = "Key 1"'), "utf-8")
    with pytest.raises(LipwrightError, match="your edits"):
        run("rig", head, "-o", draft)
    assert load_rig(draft).controls == ("Key 1",)


def test_idle_takes_the_style_s_options(tmp_path):
    assert (
        run(
            "idle", "-o", tmp_path / "a.csv", "--seconds", 6, "--no-life", "--blinks", "--expression", "Smile:.5"
        ).exit_code
        == 0
    )
    table = np.genfromtxt(tmp_path / "a.csv", delimiter=",", names=True)
    assert table["time"][-1] == 6 and table["eyeBlinkLeft"].max() == 1 and table["mouthSmileLeft"].min() == 0.45
    assert not table["eyeLookInLeft"].any() and not table["eyeLookOutLeft"].any()
    assert run("idle", "-o", tmp_path / "b.csv", "--expression", "smile:50").exit_code == 2
