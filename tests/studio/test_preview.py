import base64
import shutil
from dataclasses import replace

import av
import heads
import numpy as np
import pytest
from pages import Viewer, data_of, run
from PIL import Image
from playwright.sync_api import expect

import lipwright
from lipwright.formats.timings import save_timeline
from lipwright.heads.gltf.builder import Builder
from lipwright.heads.gltf.container import read_gltf
from lipwright.model.timeline import Note, Phone, Timeline, Word, fill_gaps
from lipwright.studio import HEAD

MARKUP = "</script><img src=x onerror=alert(1)><!--$data"
# Shut at frame 10 and wide open at frame 20.
MA = Timeline(
    (Phone("SIL", 0, 0.2), Phone("M", 0.2, 0.5), Phone("AA", 0.5, 0.9, 0.1), Phone("SIL", 0.9, 1.2)),
    (Word("ma", 0.2, 0.9),),
)


def preview(folder, *arguments, timeline=MA, name="ma"):
    save_timeline(timeline, folder / f"{name}.json")
    result = run("preview", folder / f"{name}.json", "-o", folder / "page.html", "--no-life", *arguments)
    assert result.exit_code == 0, result.output
    return folder / "page.html"


@pytest.fixture
def watch(tmp_path, visit):
    return lambda *arguments, **line: Viewer(visit(preview(tmp_path, *arguments, **line).as_uri()))


def face_of(page):
    (face,) = data_of(page)["faces"].values()
    return face


def picture(viewer, frame):
    viewer.press("Home", *["Shift+ArrowRight"] * (frame // 10))
    viewer.shows_frame(frame + 1)
    return viewer.picture()


def changed(viewer):
    """The share of the stage that differs between the closure and the vowel, and where, from 0 to 1 down and across."""
    differs = np.abs(picture(viewer, 10) - picture(viewer, 20)).max(axis=2) > 30
    assert differs.any()
    return differs.mean(), *(np.argwhere(differs).mean(axis=0) / differs.shape)


def test_the_face_differs_between_a_closure_and_an_open_vowel(watch):
    viewer = watch()
    share, down, across = changed(viewer)
    assert 0.001 < share < 0.05
    assert 0.55 < down < 0.85
    assert 0.45 < across < 0.58
    red, _, blue = picture(viewer, 0).reshape(-1, 3).T
    assert (red > blue + 40).mean() > 0.04, "the skin's texture is missing"
    viewer.press("v")
    expect(viewer(".drawing")).to_be_visible()
    assert changed(viewer)[0] > 0.002


def test_a_jaw_bone_turns(tmp_path, watch):
    head = heads.write_head(tmp_path / "head.glb", shapes=(), jaw="jaw")
    assert changed(watch("--rig", head))[0] > 0.002


def test_a_face_is_framed_alike_wherever_it_stands_and_whichever_way_it_looks(tmp_path):
    builder = Builder(read_gltf(HEAD))
    place = {"translation": [40, 160, -7], "rotation": [0, 1, 0, 0], "scale": [100, 100, 100]}
    builder.document["nodes"][-1] = builder.document["nodes"][-1] | place
    (tmp_path / "giant.glb").write_bytes(builder.glb())
    plain, giant = (face_of(preview(tmp_path, "--rig", head))["model"] for head in (HEAD, tmp_path / "giant.glb"))
    first, second = (np.frombuffer(base64.b64decode(s["surfaces"][0]["positions"]), "<f4") for s in (plain, giant))
    assert np.abs(first - second).max() < 0.1


def test_playing_stepping_and_looping(watch):
    viewer = watch("--rig", "rhubarb")
    clock = viewer("#clock")
    viewer.press("ArrowRight")
    expect(clock).to_have_text("0:00.03 / 0:01.20 · frame 2")
    expect(viewer("#words .now")).to_have_count(0)
    expect(viewer("#doubt")).to_have_text("1 doubtful")
    viewer.press("n")
    expect(clock).to_contain_text("0:00.70")
    expect(viewer("#words .now")).to_have_text("ma")
    viewer.press(" ")
    expect(clock).to_contain_text("0:01.20 /")
    expect(viewer("#play")).to_have_text("Play")
    viewer.press("Home", "Shift+ArrowRight", "]", "l", "2", " ")
    # Time goes backwards only when the loop comes round.
    viewer.page.evaluate("""async () => {
        for (let before = 0, now = 0; now >= before; await new Promise(requestAnimationFrame))
            [before, now] = [now, Number(time.textContent.slice(2))];
    }""")
    expect(viewer("#play")).to_have_text("Pause")
    expect(viewer("#speeds [aria-pressed=true]")).to_have_text("½")


def test_a_step_from_between_frames_goes_to_the_next_or_the_last(watch):
    viewer = watch("--rig", "rhubarb", timeline=replace(MA, words=(Word("ma", 0.225, 0.9),)))
    for key, frame in (("ArrowRight", 8), ("ArrowLeft", 6)):
        viewer("#words span").click()
        viewer.shows_frame(7)
        viewer.press(key)
        viewer.shows_frame(frame)


@pytest.mark.parametrize("held", ["", "Alt+", "Control+Alt+"])
def test_a_later_range_is_marked_after_an_earlier_one_on_any_keyboard(watch, held):
    viewer = watch("--rig", "rhubarb")
    ten, start, end = "Shift+ArrowRight", f"{held}[", f"{held}]"
    viewer.press(start, ten, end, ten, start, ten, end, "Home", " ", " ")
    viewer.drawn()
    assert 0.66 <= float(viewer("#time").inner_text()[2:]) <= 1
    viewer.press(" ")
    expect(viewer("#clock")).to_contain_text("0:01.00 /")
    expect(viewer("#play")).to_have_text("Play")


def test_space_plays_after_the_help_is_closed(watch):
    viewer = watch("--rig", "rhubarb")
    viewer.press("l")
    for close, then in ((lambda: viewer.press("Escape"), "Pause"), (viewer("#keys button").click, "Play")):
        viewer("#help").click()
        close()
        viewer.drawn()
        viewer.press(" ")
        expect(viewer("#play")).to_have_text(then)
        expect(viewer("#keys")).to_be_hidden()


def spoken(text, words, pace=0.5):
    timed = tuple(Word(word, index * pace, index * pace + 0.3) for index, word in enumerate(words))
    phones = fill_gaps((Phone("AA", word.start, word.end) for word in timed), len(words) * pace)
    return Timeline(phones, timed, text=text)


def test_the_words_are_the_users_own_text(watch):
    text = '"Well, don’t—ever!" 😀\n今日は、晴れ。'
    viewer = watch("--rig", "rhubarb", timeline=spoken(text, ["well", "don't", "ever", "今日", "は", "晴れ"]))
    assert viewer("#words").inner_text() == text
    expect(viewer("#words span")).to_have_text(["Well", "don’t", "ever", "今日", "は", "晴れ"])


def test_the_words_follow_a_jump_into_a_pause_and_play_on_a_double_click(watch):
    words = [f"word{number}" for number in range(200)]
    viewer = watch("--rig", "rhubarb", "--fps", 5, timeline=spoken(" ".join(words), words))
    viewer.press("End")
    expect(viewer("#words span").last).to_be_in_viewport()
    viewer("#words span").nth(197).dblclick()
    expect(viewer("#time")).to_have_text("1:38.80")


def test_markup_shows_as_text(watch):
    timeline = replace(MA, words=(Word(MARKUP, 0.2, 0.9),), text="", notes=(Note("timing", 0, 1, MARKUP),))
    viewer = watch("--rig", "rhubarb", timeline=timeline, name="<img src=x>&amp;")
    expect(viewer("#words")).to_have_text(MARKUP)
    expect(viewer("#notes")).to_have_text(MARKUP)
    expect(viewer("h1")).to_have_text("<img src=x>&amp;")
    expect(viewer("img")).to_have_count(0)


def test_the_users_own_drawings_are_shown(tmp_path, watch):
    for name, colour in {"closed": "red", "open": "blue"}.items():
        Image.new("RGB", (8, 8), colour).save(tmp_path / f"{name}.png")
    Image.new("RGB", (24, 24), "lime").save(tmp_path / "body.png")
    (tmp_path / "character.toml").write_text("mouth = [12, 12]", "utf-8")
    viewer = watch("--rig", tmp_path)
    expect(viewer("#notes")).to_be_empty()
    for frame, colour in ((10, [255, 0, 0]), (20, [0, 0, 255])):
        shown = picture(viewer, frame)
        column = shown[:, shown.shape[1] // 2]
        assert (column[len(column) // 2].tolist(), column[5].tolist()) == (colour, [0, 255, 0])


def test_a_rig_with_no_head_keeps_its_curves_and_says_what_stands_in(tmp_path):
    face = face_of(preview(tmp_path, "--rig", "oculus"))
    assert face["curves"][:2] == ["viseme_aa", "viseme_PP"]
    assert "bundled head stands in" in face["notes"][-1]


def test_only_an_earlier_page_or_video_is_replaced(tmp_path):
    source = preview(tmp_path, "--rig", "rhubarb").with_name("ma.json")
    for name in ("page.html", "a.mp4", "a.webm", "a.mov", "a.gif", "a.png"):
        call = ("preview", source, "-o", tmp_path / name, "--rig", "rhubarb", "--fps", 2)
        assert [run(*call).exit_code for _ in range(2)] == [0, 0]
        (theirs := tmp_path / name.replace(".png", "_0002.png")).write_bytes(b"their work")
        with pytest.raises(lipwright.LipwrightError, match="--overwrite"):
            run(*call)
        assert theirs.read_bytes() == b"their work"
        assert run(*call, "--overwrite").exit_code == 0
        assert theirs.read_bytes() != b"their work"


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
    assert data_of(folder / "demo.html")["cast"][0]["timeline"]["words"][-1]["text"] == "himself"
