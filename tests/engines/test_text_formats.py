"""CSV, JSON, Unity and Unreal files, read back by parsers that share no code with the writers."""

import csv
import json
import re
import zlib
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from clips import JAW, MOUTH, ODD_NAMES, assert_follows, clip_of, drawn_clip, edited, openness, posed_rig, rig_of
from consumers import ROOT
from heads import ARKIT, write_head
from unityparser import UnityDocument

from lipwright.cli.formats import command
from lipwright.formats.options import Options
from lipwright.formats.writers import WRITERS, choose_writer, save_clips
from lipwright.model.errors import LipwrightError
from lipwright.model.rotations import multiply, to_matrices
from lipwright.model.skeleton import pose_joints
from lipwright.model.timeline import Word
from lipwright.rigs import load_rig


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("clip", [clip_of(rig_of(ODD_NAMES), seconds=11, fps=23.976), drawn_clip()])
def test_csv_and_json_hold_every_frame(tmp_path, clip):
    header, *rows = read_csv(*clip.save(tmp_path / "line.csv"))
    assert header == ["time", *clip.rig.controls]
    assert np.allclose(np.array(rows, float), np.column_stack([clip.times, clip.weights]), rtol=0, atol=5.1e-5)
    (file,) = replace(clip, audio=tmp_path / "voice/声.wav").save(tmp_path / "clips/line.json")
    stored = json.loads(file.read_bytes())
    assert (stored["version"], stored["fps"], stored["audio"]) == (1, clip.fps, "../voice/声.wav")
    assert list(stored["curves"]) == header[1:]
    assert np.allclose(list(stored["curves"].values()), clip.weights.T, rtol=0, atol=5.1e-5)
    assert [cue["drawing"] for cue in stored["cues"]] == [cue.drawing for cue in clip.cues]


def test_the_json_clip_holds_words_and_the_moves_of_bones(tmp_path):
    clip = clip_of(posed_rig(write_head(tmp_path / "head.glb", MOUTH, jaw="Jaw")))
    (file,) = replace(clip, timeline=replace(clip.timeline, words=(Word("Hi", 0.1, 0.4),))).save(tmp_path / "line.json")
    stored = json.loads(file.read_bytes())
    assert stored["words"] == [{"text": "Hi", "start": 0.1, "end": 0.4}]
    jaw, rest = stored["bones"]["Jaw"], clip.rig.head.nodes[clip.rig.joints["Jaw"].node].rest
    assert (jaw["parent"], stored["bones"]["Neck"]["role"]) == ("Neck", "headBone")
    turns, places = (rows[jaw["frames"], 0] for rows in pose_joints(clip.rig, clip.weights))
    assert np.allclose(multiply(rest.rotation, jaw["rotations"]), turns, atol=1e-6)
    assert np.allclose(rest.translation + jaw["translations"] @ to_matrices(rest.rotation).T, places, atol=1e-6)


def test_a_name_never_becomes_a_formula(tmp_path):
    with pytest.raises(LipwrightError, match="formula"):
        clip_of(rig_of(["=1+1"])).save(tmp_path / "line.csv")
    assert read_csv(*clip_of(rig_of(["@"])).save(tmp_path / "line.csv"))[0] == ["time", "@"]


def hermite(keys, times, part=lambda value: value):
    """A curve as Unity evaluates it: a cubic between keys, or a step where a slope is infinite."""
    at = np.array([float(key["time"]) for key in keys])
    value, arriving, leaving = (
        np.array([float(part(key[name])) for key in keys]) for name in ("value", "inSlope", "outSlope")
    )
    index = np.clip(np.searchsorted(at, times + 1e-6) - 1, 0, len(at) - 1)
    if np.isinf(leaving).all():
        return value[index]
    index = np.minimum(index, len(at) - 2)
    span = at[index + 1] - at[index]
    t = (times - at[index]) / span
    start = (2 * t**3 - 3 * t**2 + 1) * value[index] + (t**3 - 2 * t**2 + t) * span * leaving[index]
    return start + (3 * t**2 - 2 * t**3) * value[index + 1] + (t**3 - t**2) * span * arriving[index + 1]


@pytest.mark.parametrize("options", [Options(), Options(interpolation="nearest"), Options(full_weight=100)])
def test_unity_curves_and_bindings(tmp_path, options):
    shapes, mesh = (*MOUTH, *ODD_NAMES), 'He"ad: 顔'
    clip = clip_of(rig_of(shapes, write_head(tmp_path / "head.glb", shapes, jaw="Jaw", mesh=mesh), bone="Jaw"))
    (file,) = clip.save(tmp_path / "yes# 声.anim", options=replace(options, node="Model"))
    stored = UnityDocument.load_yaml(file).entry
    assert (stored.m_Name, stored.anchor) == ("yes# 声", "7400000")
    assert float(stored.m_AnimationClipSettings["m_StopTime"]) == clip.duration
    curves = {(curve["path"], curve["attribute"]): curve["curve"]["m_Curve"] for curve in stored.m_FloatCurves}
    places = [(f"Model/{mesh}", shape) for shape in shapes] + [("Model/Teeth", "jawOpen")]
    assert len(curves) == len(places)
    for path, shape in places:
        assert_follows(
            hermite(curves[path, f"blendShape.{shape}"], clip.times) / (options.full_weight or 1), clip, shape
        )
    (jaw,) = stored.m_RotationCurves
    assert jaw["path"] == "Model/Hips/Neck/Jaw"
    turns = np.column_stack([hermite(jaw["curve"]["m_Curve"], clip.times, lambda value, a=a: value[a]) for a in "xyzw"])
    assert_follows(openness(turns * [1, -1, -1, 1] / np.linalg.norm(turns, axis=1, keepdims=True), JAW), clip, "Jaw")
    bound = {(int(each["path"]), int(each["attribute"])) for each in stored.m_ClipBindingConstant["genericBindings"]}
    hashes = {(zlib.crc32(path.encode()), zlib.crc32(shape.encode())) for path, shape in places}
    assert bound == hashes | {(zlib.crc32(jaw["path"].encode()), 2)}


def test_unity_refuses_a_path_that_it_cannot_spell(tmp_path):
    head = edited(write_head(tmp_path / "head.glb", MOUTH), lambda document: document["nodes"][3].update(name="a/b"))
    with pytest.raises(LipwrightError, match="no slash"):
        clip_of(rig_of(MOUTH, head)).save(tmp_path / "line.anim")


def import_take(path):
    """Times and curves by the rules of Unreal's importer, which guesses the rate from the timecodes."""
    header, *rows = read_csv(path)
    assert {len(list(filter(None, row))) for row in rows} == {len(header)}
    hours, minutes, seconds, frames = np.array([row[0].split(":") for row in rows], float).T
    times = hours * 3600 + minutes * 60 + seconds + frames / (60 if frames.max() > 30 else 30)
    return times, dict(zip(header[2:], np.array([row[2:] for row in rows], float).T, strict=True))


@pytest.mark.parametrize(("fps", "seconds"), [(30, 61), (24, 2), (100, 2), (30, 0.3)])
def test_unreal_plays_at_the_right_speed_and_keeps_closures(tmp_path, fps, seconds):
    clip = clip_of(
        rig_of([f"AK_{name}" for name in ARKIT], roles={f"AK_{name}": name for name in ARKIT}), fps=fps, seconds=seconds
    )
    times, curves = import_take(*clip.save(tmp_path / "take.csv", "unreal"))
    assert len(curves) == 61
    assert np.allclose(times, np.arange(len(times)) / 60)
    closures = np.rint(clip.times[clip.contacts] * 60).astype(int)
    for name, curve in zip(ARKIT, clip.weights.T, strict=True):
        shown = curves[name[0].upper() + name[1:]]
        assert np.allclose(shown[closures], curve[clip.contacts], atol=1e-4)
        assert np.abs(np.delete(shown - np.interp(times, clip.times, curve), closures)).max() < 1e-4


def test_unreal_gets_the_turns_of_the_head_and_the_eyes(tmp_path):
    """The head looks down, to the character's left and tips to its right. The eyes look down and to its left."""
    clip = clip_of(load_rig("arkit"))
    turns = np.tile([0.1, 0.2, 0.05, 0.278, 0.121, 0.278, 0.121], (len(clip.weights), 1))
    _, curves = import_take(*replace(clip, turns=turns).save(tmp_path / "take.csv", "unreal"))
    expected = {"HeadPitch": -0.1, "HeadYaw": -0.2, "HeadRoll": 0.05, "LeftEyePitch": 0.278, "RightEyeYaw": -0.121}
    expected |= {"EyeLookDownLeft": 0.5, "EyeLookOutLeft": 0.2, "EyeLookInRight": 0.2, "EyeLookInLeft": 0}
    assert {name: curves[name][9] for name in expected} == pytest.approx(expected)


def subject_of(stem):
    parts = stem.split("_")
    number = next((place for place, part in enumerate(parts) if place and part.isdigit()), len(parts))
    return (len(parts) > 3 and "_".join(parts[number + 1 :])) or stem


def test_the_manuals_file_names_give_the_subjects_that_it_says():
    page = (ROOT / "docs/unreal.md").read_text("utf-8")
    example = (*re.findall(r"-o (\w+)\.csv", page), *re.findall(r"subject to `(\w+)`", page))
    rows = re.findall(r"\| `(\w+)\.csv` \| `(\w+)` \|", page)
    assert len(rows) == 3 and all(subject_of(stem) == subject for stem, subject in [example, *rows])


@pytest.mark.parametrize("preset", ["oculus", "character-creator"])
def test_unreal_refuses_a_rig_that_speaks_through_other_shapes(tmp_path, preset):
    with pytest.raises(LipwrightError, match="--rig arkit"):
        clip_of(load_rig(preset)).save(tmp_path / "take.csv", "unreal")


def test_a_suffix_chooses_the_format():
    chosen = {"a.CSV": "csv", "a.json": "json", "a.tsv": "rhubarb-tsv", "a.motion3.json": "live2d", "a.b.glb": "glb"}
    assert {name: choose_writer(name).name for name in chosen} == chosen
    assert choose_writer("a.tres", many=True).name == "godot-library"
    for path, name, cause in (("a.usd", None, "which format"), ("a.csv", "usd", "no format 'usd'")):
        with pytest.raises(LipwrightError, match=cause):
            choose_writer(path, name)


def test_a_format_refuses_what_it_cannot_hold(tmp_path):
    curves = clip_of(rig_of())
    for clips, name, cause in (
        ([curves, curves], "a.csv", "holds one clip"),
        ([], "a.csv", "no clips"),
        ([curves], "a.dat", "--rig preston-blair"),
        ([drawn_clip()], "a.anim", "--rig arkit"),
    ):
        with pytest.raises(LipwrightError, match=cause):
            save_clips(clips, tmp_path / name)


def test_the_command_and_the_manual_list_every_format():
    listing, manual = CliRunner().invoke(command).output, (ROOT / "docs/formats.md").read_text("utf-8")
    for writer in WRITERS.values():
        assert callable(writer.load())
        assert f"  {writer.name} " in listing
        assert f"| `{writer.name}` | `{writer.suffix}` |" in manual
