import heads
import numpy as np
import pytest
from click.testing import CliRunner
from lines import line

from lipwright.cli import group
from lipwright.model.errors import LipwrightError
from lipwright.model.skeleton import joint_matrix
from lipwright.motion import Style
from lipwright.rigs import PRESETS, load_rig
from lipwright.rigs.animate import animate


def run(*arguments):
    return CliRunner().invoke(group, list(map(str, arguments)), catch_exceptions=False, env={"COLUMNS": "500"})


def assert_drafts_itself(source, draft):
    assert run("rig", source, "-o", draft).exit_code == 0
    drafted, original = (animate(line(), load_rig(rig), style=Style(expression="smile")) for rig in (draft, source))
    assert drafted.rig.controls == original.rig.controls and drafted.rig.notes == original.rig.notes
    assert np.allclose(drafted.weights, original.weights, atol=2e-3)
    assert np.allclose(joint_matrix(drafted.rig), joint_matrix(original.rig), atol=1e-4)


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
