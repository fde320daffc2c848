"""What release 79850b9 stored opens whole. The expected numbers are the ones that it gave."""

import json
import re
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

import lipwright
from lipwright import batch

HERE = Path(__file__).parent
EDITS = Path("voice/amiable.timeline.json")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    shutil.copytree(HERE / "version1", tmp_path, dirs_exist_ok=True)
    shutil.copy(Path(lipwright.__file__).parent / "data" / "head.glb", tmp_path)
    for name in ("amiable.flac", "young_man.flac"):
        shutil.copy(HERE.parent / "data" / name, tmp_path / "voice")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("source", [EDITS, "voice/amiable.flac"])
def test_a_timeline_keeps_every_entry_alone_and_beside_its_recording(source):
    stored, timeline = json.loads(EDITS.read_bytes()), lipwright.align(source)
    for field in ("phones", "words", "expressions"):
        assert len(stored[field]) > 1
        for entry, read in zip(stored[field], getattr(timeline, field), strict=True):
            spans = {"start_time": read.start, "duration": pytest.approx(read.end - read.start)}
            assert entry == {key: spans[key] if key in spans else getattr(read, key) for key in entry}
    assert timeline.text == stored["text"] and not timeline.notes
    for curve in ("loudness", "band_loudness", "pitch"):
        assert np.allclose(getattr(timeline.prosody, curve), stored[curve], atol=0.1)


@pytest.mark.parametrize(
    ("visemes", "expression", "weights"),
    [
        ({}, "neutral", {}),
        ({"aa": 1}, "neutral", {"Gape": 0.2, "GapeHalf": 0.8}),
        ({"O": 1}, "neutral", {"Kiss": 0.6, "GapeHalf": 0.84}),
        ({"PP": 1}, "neutral", {"Pressed": 0.9}),
        ({}, "smirk", {"Grin": 0.8, "Ears": 0.5, "Puff": 0.6}),
        ({"aa": 1}, "smirk", {"Gape": 0.2, "GapeHalf": 0.8, "Grin": 0.5, "Ears": 0.5, "Puff": 0.096, "GrinFix": 0.1}),
    ],
)
def test_every_key_of_a_rig_file_does_what_it_did(visemes, expression, weights):
    mapper = lipwright.Mapper("every_key.toml")
    moved = {name: weight for name, weight in mapper.map(visemes, expression=expression).items() if abs(weight) > 1e-4}
    assert moved == pytest.approx(weights | {"Tilt": -0.5}, abs=1e-3)
    assert mapper.rig.smoothing == 0.05 and not mapper.rig.notes


def test_a_drafted_rig_file_keeps_its_shares():
    stored, rig = tomllib.loads(Path("drafted.toml").read_text("utf-8")), lipwright.load_rig("drafted.toml")
    for table in ("drives", "expressions"):
        for name, pose in stored[table].items():
            assert getattr(rig, table)[name] == pytest.approx(pose)
    assert not rig.notes


def test_a_bone_of_a_rig_file_turns_by_its_degrees():
    clip = lipwright.bake(EDITS, rig="bone.toml")
    (file,) = clip.save("line.json")
    x, y, z, w = np.array(json.loads(file.read_bytes())["bones"]["Chin"]["rotations"]).T
    assert clip.curves["Chin"].max() > 0.5 and np.abs([y, z]).max() < 1e-6
    assert np.degrees(2 * np.arctan2(x, w)).max() == pytest.approx(12 * clip.curves["Chin"].max(), abs=0.3)


def test_a_rig_file_of_drawings_names_them():
    shown = {cue.drawing for cue in lipwright.bake(EDITS, rig="drawings.toml").cues}
    assert {"shut", "teeth", "half"} <= shown <= {"shut", "teeth", "half", "wide", "round", "tight"}


def test_a_project_file_keeps_its_settings():
    settings = batch.read_project("game.toml")
    assert (settings.formats, settings.fps, settings.languages) == (("godot-library", "json"), 12, ("en", "fr"))
    assert (Path(settings.rig).name, Path(settings.pronunciations).name) == ("drafted.toml", "names.txt")
    assert settings.options.tolerance == 0.05
    mira = settings.changed(**settings.speakers["Mira"]).style
    assert (mira.expression, mira.intensity, mira.jaw, mira.blinks) == ("smile", 0.3, 1.3, False)


def bake_sheet():
    return batch.run(batch.plan_bake("lines.csv", "faces", batch.read_project("game.toml").changed(lips=1.2)))


def clips_in_library():
    return re.findall(r'resource_name = "(\w+)"', Path("faces/Mira.tres").read_text("utf-8"))


def test_batch_state_tells_our_outputs_from_edited_ones():
    ours, edited = Path("faces/voice/amiable.json"), Path("faces/voice/young_man.json")
    before, changed = ours.read_bytes(), edited.read_bytes().replace(b'"fps": 12', b'"fps": 13')
    edited.write_bytes(changed)
    (failure,) = bake_sheet().failures
    assert "young_man" in failure.message
    assert ours.read_bytes() != before and edited.read_bytes() == changed


def test_a_library_keeps_its_clips_through_a_run_of_one_line():
    before, names = Path("faces/Mira.tres").read_bytes(), clips_in_library()
    Path("lines.csv").write_text("audio,speaker,text\nvoice/amiable.flac,Mira,\n", "utf-8")
    assert not bake_sheet().failures
    assert Path("faces/Mira.tres").read_bytes() != before
    assert clips_in_library() == names and len(names) == 2
