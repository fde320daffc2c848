"""The editor opens what the batch bakes, and each export has a command that gives the same file."""

import shutil
from pathlib import Path

import av
import heads
import numpy as np
import pytest
from pages import Viewer, result_of, run, sounds
from playwright.sync_api import expect

from lipwright.formats.timings import read_timing
from lipwright.media import audio
from lipwright.media.wav import wav_bytes
from lipwright.studio import HEAD

DATA = Path(__file__).parent.parent / "data"


@pytest.fixture
def project(tmp_path):
    heads.write_head(tmp_path / "ada.glb")
    path = tmp_path / "game.toml"
    path.write_text(
        'fps = 24\n[speakers.ADA]\nrig = "ada.glb"\njaw = 1.2\n[speakers.BEN]\nrig = "preston-blair"\n', "utf-8"
    )
    return path


@pytest.fixture
def scene(tmp_path):
    takes = [audio.load(DATA / f"{name}.flac").samples for name in ("amiable", "young_man")]
    (tmp_path / "talk.wav").write_bytes(wav_bytes(audio.Audio(np.concatenate(takes), audio.ANALYSIS_RATE)))
    first, second = ((DATA / f"{name}.txt").read_text("utf-8").strip() for name in ("amiable", "young_man"))
    (tmp_path / "talk.txt").write_text(f"ADA: {first}\nBEN: {second}\n", "utf-8")
    return tmp_path / "talk.wav"


def test_the_command_has_the_sliders_and_waits_for_a_save(lines, edit):
    editor = edit(lines, None)
    editor("#acting").fill("1.5")
    editor("#clear").click()
    editor("#export").click()
    expect(editor("#export-note")).to_contain_text("once you have saved")
    editor.press("Escape", "Control+z")
    _, content, command = editor.export("csv")
    assert command == f"lipwright bake {lines} --line amiable --acting 1.5 -f csv -o amiable.csv"
    assert result_of(command, lines) == content


@pytest.mark.parametrize(("head", "format"), [("head.glb", "vrma"), ("head.vrm", "unreal")])
def test_a_format_that_cannot_hold_the_head_takes_its_own_rig(lines, edit, tmp_path, head, format):
    vowels = [f"Fcl_MTH_{vowel}" for vowel in "AIUEO"]
    rig = heads.write_head(tmp_path / head, vowels, vrm=1) if head.endswith("vrm") else HEAD
    _, content, command = edit(lines, rig).export(format)
    assert result_of(command, tmp_path) == content


def test_arrow_keys_in_the_export_dialog_download_nothing(edit):
    editor, downloads = edit(), []
    editor.page.on("download", lambda download: downloads.append(download))
    editor("#export").focus()
    editor.press("ArrowDown", "Enter")
    expect(editor("#command")).to_contain_text("-f csv")
    editor.press("ArrowDown")
    expect(editor("#command")).to_contain_text("-f json")
    assert not downloads


def test_a_godot_clip_names_its_voice_from_the_projects_root(lines, edit):
    (lines.parent / "project.godot").touch()
    assert b'"res://lines/amiable.flac"' in edit(node="Mouth").export("godot")[1]


def test_a_sheet_opens_with_each_speakers_face_language_and_cut(lines, project, edit, tmp_path):
    shutil.copy(DATA / "leisure.flac", lines)
    sheet = tmp_path / "lines.csv"
    sheet.write_text(
        "id,file,speaker,text,language,start,end\n"
        "hello,lines/amiable.flac,ADA,He might even,,0,0.95\n"
        "other,lines/leisure.flac,BEN,Bonjour à tous,fr,,\n",
        "utf-8",
    )
    editor = edit(sheet, None, project=project)
    expect(editor("h1")).to_have_text("fr/other")
    expect(editor("#text")).to_have_value("Bonjour à tous")
    expect(editor(".drawing")).to_be_visible()
    _, content, command = editor.export("timeline-json")
    assert result_of(command, tmp_path) == content

    editor.press("PageDown")
    expect(editor("#length")).to_have_text(" / 0:00.95")
    expect(editor(".head")).to_be_visible()
    expect(editor("#jaw")).to_have_value("1.2")
    editor.settled()
    editor.click(0.5)
    editor("#palette [value=UW]").click()
    editor("#save").click()
    expect(editor("#status")).to_have_text("Saved")
    for slider, has_project in (("#lips", True), ("#jaw", False)):  # no option overrides the speaker's own jaw
        editor(slider).fill("0.7")
        _, content, command = editor.export("glb")
        assert (result_of(command, tmp_path), "--project" in command) == (content, has_project)
    run("align", sheet, "-o", tmp_path / "timelines")
    assert "UW" in sounds(read_timing(tmp_path / "timelines" / "hello.json"))


def test_a_scene_shows_all_its_speakers_and_edits_each_alone(scene, project, edit, tmp_path):
    editor = edit(scene, None, project=project)
    expect(editor(".speaker")).to_have_text(["ADA", "BEN"])
    editor(".speaker").first.click()
    expect(editor("#words")).to_contain_text("amiable")
    editor.settled()
    editor.click(4.5, "Sound")
    time = editor("#time").inner_text()
    editor(".speaker").last.click()
    expect(editor("#words")).to_contain_text("young man")
    expect(editor("#time")).to_have_text(time)
    editor.settled()
    editor("#clear").click()
    editor("#save").click()
    expect(editor("#status")).to_have_text("Saved")
    run("align", scene, "-o", tmp_path / "timelines")
    ada, ben = (read_timing(tmp_path / "timelines" / f"talk.{name}.json") for name in ("ADA", "BEN"))
    assert (len(ada.words), sounds(ben)) == (8, "SIL")
    _, content, command = editor.export("html")
    assert result_of(command, tmp_path) == content


def test_in_a_scenes_preview_each_speaks_in_turn(scene, visit, tmp_path):
    assert run("preview", scene, "-o", tmp_path / "talk.html", "--rig", "rhubarb", "--no-life").exit_code == 0
    viewer = Viewer(visit((tmp_path / "talk.html").as_uri()))
    rest = viewer.picture()
    for time, moving in ((0.5, [True, False]), (4.3, [False, True])):
        viewer.click(time, "Sound")
        assert [half.any() for half in np.array_split(viewer.picture() != rest, 2, axis=1)] == moving


def test_a_video_from_the_editor_shows_the_head_as_the_page_does(lines, edit, tmp_path):
    editor = edit(lines, HEAD, fps=2)
    box = editor("#stage").bounding_box()
    editor.page.mouse.move(box["x"] + 100, box["y"] + 100)
    editor.page.mouse.down()
    editor.page.mouse.move(box["x"] + 200, box["y"] + 100)
    editor.page.mouse.up()
    editor("#jaw").fill("2")
    editor.press("Tab", "Tab", "Escape")
    editor("#forward").click()
    editor.settled()
    shown = editor.picture()
    height, width = (side // 2 * 2 for side in shown.shape[:2])
    editor("#export").click()
    editor("#format").select_option("webm")
    editor("#size").fill(f"{width}x{height}")
    editor("#background").fill("lime")
    editor.press("Escape")
    _, content, command = editor.export("webm")
    assert "--turn 43" in command and "--jaw 2" in command
    (tmp_path / "a.webm").write_bytes(content)
    with av.open(tmp_path / "a.webm") as video:
        frame = [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode(video=0)][1]
    head = frame[..., 1] - frame[..., 0] < 100
    assert 0.1 < head.mean() < 0.9
    assert np.abs(frame - shown[:height, :width])[head].mean() < 8
