"""The add-on of `lipwright embed godot`, in real Godot with no Python on the PATH."""

import shutil
from pathlib import Path

import consumers
import numpy as np
import pytest

from lipwright import Style, load_rig
from lipwright.embed.folder import embed

HERE = Path(__file__).parent
PROJECT = """config_version=5
[display]
window/size/viewport_width=64
window/size/viewport_height=64
[rendering]
renderer/rendering_method="gl_compatibility"
"""
PRESET = """[preset.0]
name="Linux"
platform="Linux"
runnable=true
export_filter="all_resources"
include_filter=""
exclude_filter=""
[preset.0.options]
binary_format/architecture="{}"
custom_template/release="{}"
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory, hero, hidden, wav):
    folder = tmp_path_factory.mktemp("game")
    (folder / "project.godot").write_text(PROJECT, "utf-8")
    for rig in (hero, hidden, load_rig("rhubarb")):
        embed("godot", folder, rig, Style())
    for path in (hero.path, hidden.path, *HERE.glob("*.gd")):
        shutil.copy(path, folder)
    (folder / "speech.wav").write_bytes(wav)
    consumers.godot(folder, "--import")
    return folder


@pytest.fixture(scope="module")
def report(project):
    """Movie Maker mixes the sound in step with the frames, so a busy machine gives the same result."""
    film = ("--write-movie", project / ".godot/film.avi", "--fixed-fps", 30)
    return consumers.report(consumers.godot(project, *film, "-s", "live_face.gd", screen=True))


@pytest.mark.parametrize("line", ["first", "second"])
def test_the_jaw_and_its_bone_follow_the_delayed_voice_from_its_first_word(report, lateness, line):
    jaw, turn, drop, _ = np.array(report[line]).T
    assert lateness(np.arange(len(jaw)) / 30, jaw) == pytest.approx(0.1, abs=0.035)
    assert jaw[:20].max() > 0.05
    assert np.corrcoef(turn, jaw)[0, 1] > 0.95 and np.allclose(drop / -0.008, (turn - 0.4) / 0.3, atol=2e-3)


def test_a_waiting_face_blinks_with_its_mouth_shut(report):
    jaw, _, _, blink = np.array(report["waiting"]).T
    assert jaw.max() < 0.02 and blink.max() > 0.5 and np.median(blink) < 0.2


def test_an_interruption_shuts_the_mouth_and_leaving_restores_all(report):
    assert np.array(report["interrupted"])[:, 0].max() < 0.05
    assert report["own"] == pytest.approx(0.25, abs=0.05) and report["back"] > 0.5
    pose, *rest = report["left"]
    assert pose == pytest.approx([0, 0.4, 0, 0], abs=1e-5) and rest == [0, "Master", 1]


def test_shapes_whose_names_godot_does_not_read_are_found_by_their_numbers(report):
    assert report["hidden"] > 0.2


def test_a_sprite_shows_drawings(report):
    assert {0, 8} < set(report["drawings"]) and report["drawings"][-1] == 8


def test_an_exported_game_has_its_faces_and_its_crowd_blinks_apart(project, tmp_path, native):
    template = consumers.program("true")  # Debian has no export templates, so the editor's program runs the pack
    (project / "export_presets.cfg").write_text(PRESET.format(native.partition("-")[2], template), "utf-8")
    consumers.godot(project, "--export-release", "Linux", tmp_path / "game")
    (library,) = tmp_path.glob("*.so")
    assert library.stat().st_size + (project / "addons/lipwright/hero.lipface").stat().st_size < 2e6
    # Godot seeks the library beside its own program, and then at its place in the project.
    (place := tmp_path / "addons/lipwright/bin" / native).mkdir(parents=True)
    library.rename(place / library.name)
    output = consumers.godot(
        tmp_path, "--main-pack", tmp_path / "game.pck", "--fixed-fps", 60, "-s", "exported_face.gd"
    )
    blinks, smiles = (np.array(rows).T for rows in consumers.report(output).values())
    assert (blinks.max(axis=1) > 0.5).all() and np.triu(np.corrcoef(blinks), 1).max() < 0.9
    assert np.mean(np.diff(blinks) != 0, axis=1).max() < 0.4  # they take turns
    assert smiles[60:].min() > 0.25  # and the expression is added to the script's smile on the frames between
