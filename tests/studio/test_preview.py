import base64
import io
import json
import re
import shutil
from dataclasses import replace

import av
import heads
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from playwright.sync_api import expect

import lipwright
from lipwright.cli import group
from lipwright.formats.timings import save_timeline
from lipwright.heads.gltf.builder import Builder
from lipwright.heads.gltf.container import read_gltf
from lipwright.model.timeline import Note, Phone, Timeline, Word
from lipwright.studio import HEAD

expect.set_options(timeout=60_000)
MARKUP = "</script><img src=x onerror=alert(1)><!--$data"
# Shut at frame 10 and wide open at frame 20.
MA = Timeline(
    (Phone("SIL", 0, 0.2), Phone("M", 0.2, 0.5), Phone("AA", 0.5, 0.9, 0.1), Phone("SIL", 0.9, 1.2)),
    (Word("ma", 0.2, 0.9),),
)


def run(*arguments):
    return CliRunner().invoke(group, list(map(str, arguments)), catch_exceptions=False)


def preview(folder, *arguments, timeline=MA, name="ma"):
    save_timeline(timeline, folder / f"{name}.json")
    result = run("preview", folder / f"{name}.json", "-o", folder / "page.html", "--no-life", *arguments)
    assert result.exit_code == 0, result.output
    return folder / "page.html"


def data_of(page):
    return json.loads(re.search(r'id="data"[^>]*>(.*?)</script>', page.read_text("utf-8"))[1])


def picture(page, frame):
    page.keyboard.press("Home")
    for _ in range(frame // 10):
        page.keyboard.press("Shift+ArrowRight")
    expect(page.locator("#clock")).to_contain_text(re.compile(f"frame {frame}$"))
    shot = page.screenshot(clip=page.locator("#stage").bounding_box(), style="#sound, #views { visibility: hidden }")
    return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"), int)


def changed(page):
    """The share of the stage that differs between the closure and the vowel, and where, from 0 to 1 down and across."""
    differs = np.abs(picture(page, 10) - picture(page, 20)).max(axis=2) > 30
    assert differs.any()
    return differs.mean(), *(np.argwhere(differs).mean(axis=0) / differs.shape)


def test_the_face_differs_between_a_closure_and_an_open_vowel(tmp_path, visit):
    page = visit(preview(tmp_path).as_uri())
    share, down, across = changed(page)
    assert 0.002 < share < 0.05
    assert 0.6 < down < 0.85
    assert 0.45 < across < 0.58
    red, _, blue = picture(page, 0).reshape(-1, 3).T
    assert (red > blue + 40).mean() > 0.1, "the skin's texture is missing"
    page.keyboard.press("v")
    expect(page.locator("#mouth")).to_be_visible()
    assert changed(page)[0] > 0.02


def test_a_jaw_bone_turns(tmp_path, visit):
    head = heads.write_head(tmp_path / "head.glb", shapes=(), jaw="jaw")
    page = preview(tmp_path, "--rig", head)
    assert data_of(page)["scene"]["bones"]
    assert changed(visit(page.as_uri()))[0] > 0.002


def test_a_face_is_framed_alike_wherever_it_stands_and_whichever_way_it_looks(tmp_path):
    builder = Builder(read_gltf(HEAD))
    place = {"translation": [40, 160, -7], "rotation": [0, 1, 0, 0], "scale": [100, 100, 100]}
    builder.document["nodes"][-1] = builder.document["nodes"][-1] | place
    (tmp_path / "giant.glb").write_bytes(builder.glb())
    plain, giant = (data_of(preview(tmp_path, "--rig", head))["scene"] for head in (HEAD, tmp_path / "giant.glb"))
    first, second = (np.frombuffer(base64.b64decode(s["surfaces"][0]["positions"]), "<f4") for s in (plain, giant))
    assert np.abs(first - second).max() < 0.1


def test_playing_stepping_and_looping(tmp_path, visit):
    page = visit(preview(tmp_path, "--rig", "rhubarb").as_uri())
    clock = page.locator("#clock")
    page.keyboard.press("ArrowRight")
    expect(clock).to_have_text("0:00.03 / 0:01.20 · frame 1")
    expect(page.locator("#words .now")).to_have_count(0)
    expect(page.locator("#doubt")).to_have_text("1 doubtful")
    page.keyboard.press("n")
    expect(clock).to_contain_text("0:00.70")
    expect(page.locator("#words .now")).to_have_text("ma")
    page.keyboard.press(" ")
    expect(clock).to_contain_text("0:01.20 /")
    expect(page.locator("#play")).to_have_text("Play")
    for key in ("Home", "Shift+ArrowRight", "]", "l", "2", " "):
        page.keyboard.press(key)
    # Time goes backwards only when the loop comes round.
    page.evaluate("""async () => {
        for (let before = 0, now = 0; now >= before; await new Promise(requestAnimationFrame))
            [before, now] = [now, Number(clock.textContent.split(" ").at(-1)) % 10];
    }""")
    expect(page.locator("#play")).to_have_text("Pause")
    expect(page.locator("#speeds [aria-pressed=true]")).to_have_text("½")


def test_markup_shows_as_text(tmp_path, visit):
    timeline = replace(MA, words=(Word(MARKUP, 0.2, 0.9),), text=MARKUP, notes=(Note("timing", 0, 1, MARKUP),))
    page = visit(preview(tmp_path, "--rig", "rhubarb", timeline=timeline, name="<img src=x>&amp;").as_uri())
    expect(page.locator("#words")).to_have_text(MARKUP)
    expect(page.locator("#notes")).to_have_text(MARKUP)
    expect(page.locator("h1")).to_have_text("<img src=x>&amp;")
    expect(page.locator("img")).to_have_count(1)


def test_the_users_own_mouths_are_shown(tmp_path):
    for name, colour in {"closed": "red", "open": "blue"}.items():
        Image.new("RGB", (8, 8), colour).save(tmp_path / f"{name}.png")
    data = data_of(preview(tmp_path, "--rig", tmp_path))
    assert data["scene"] is None
    assert Image.open(io.BytesIO(base64.b64decode(data["mouths"]["open"]))).getpixel((0, 0)) == (0, 0, 255, 255)
    assert {cue[0] for cue in data["line"]["animation"]["cues"]} == {"closed", "open"}


def test_a_rig_with_no_head_keeps_its_curves_and_says_what_stands_in(tmp_path):
    data = data_of(preview(tmp_path, "--rig", "oculus"))
    assert data["line"]["animation"]["curves"]["names"][:2] == ["viseme_aa", "viseme_PP"]
    assert "bundled head stands in" in data["notes"][-1]


def test_video_has_sound_and_frames_have_alpha(lines):
    assert run("preview", lines / "amiable.flac", "-o", lines / "a.mp4", "--fps", 5).exit_code == 0
    with av.open(lines / "a.mp4") as video:
        assert [stream.type for stream in video.streams] == ["video", "audio"]
    assert "a_0001.png to a_00" in run("preview", lines / "amiable.flac", "-o", lines / "a.png", "--fps", 5).output
    assert Image.open(lines / "a_0001.png").getpixel((0, 0))[3] == 0


def test_wrong_calls_and_inputs_write_nothing(lines):
    assert run("preview", lines / "amiable.flac", "-o", lines / "a.avi").exit_code == 2
    disguised = shutil.copy(lines / "amiable.flac", lines / "voice.html")
    with pytest.raises(lipwright.LipwrightError, match="would be overwritten"):
        run("preview", disguised, "-o", disguised, "--rig", "rhubarb")
    with pytest.raises(lipwright.LipwrightError, match="60 minutes"):
        preview(lines, "--rig", "rhubarb", timeline=Timeline((*MA.phones, Phone("SIL", 1.2, 3700))))
    assert not (lines / "page.html").exists()


def test_the_demo_writes_a_head_and_a_page_and_opens_nothing_from_a_script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("webbrowser.open", pytest.fail)
    result = run("demo")
    folder = tmp_path / "lipwright-demo"
    assert "demo.glb" in result.stderr
    assert "demo.html" in result.stderr
    assert read_gltf(folder / "demo.glb").document["animations"]
    assert data_of(folder / "demo.html")["line"]["timeline"]["words"][-1]["text"] == "himself"
