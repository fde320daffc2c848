import io
import wave
from dataclasses import replace
from itertools import combinations

import av
import numpy as np
import pytest
from cartoons import MAMA, drawn, frames
from PIL import Image, ImageSequence

import lipwright
from lipwright.media import audio
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Word
from lipwright.rigs.drawings import PRESTON_BLAIR
from lipwright.video import mouth_pictures, save_video

COLOURS = {"A": (255, 0, 0), "B": (0, 0, 0), "C": (0, 255, 0), "D": (0, 0, 255), "F": (255, 255, 0), "X": (0, 255, 255)}


@pytest.fixture
def mouths(tmp_path):
    """A set whose drawings are plain colours, of an odd size."""
    folder = tmp_path / "mouths"
    folder.mkdir()
    for shape, colour in COLOURS.items():
        Image.new("RGB", (701, 51), colour).save(folder / f"lisa-{shape}.png")
    return folder


def shape_in(picture):
    seen = np.asarray(picture.convert("RGB"), int)[25, 350]
    (shape,) = (shape for shape, colour in COLOURS.items() if np.abs(seen - colour).max() < 8)
    return shape


def test_our_mouths_are_all_unlike_and_have_clear_edges():
    pictures = mouth_pictures(drawn(MAMA, PRESTON_BLAIR).rig)
    assert set(pictures) == set(PRESTON_BLAIR.values())
    pixels = [np.asarray(Image.open(io.BytesIO(png)), int) for png in pictures.values()]
    assert not any(picture[[0, -1], :, 3].any() or picture[:, [0, -1], 3].any() for picture in pixels)
    assert min((np.abs(one - other).max(axis=2) > 60).mean() for one, other in combinations(pixels, 2)) > 0.02


@pytest.mark.parametrize("fps", [12, 29.97])
def test_an_mp4_shows_each_frame_in_time_with_the_sound(tmp_path, mouths, fps):
    samples = np.zeros(12_000, "<i2")
    samples[4000:4080] = 20_000 * np.sin(np.arange(80))
    with wave.open(str(tmp_path / "beep.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(samples.tobytes())
    clip = drawn(fps=fps, audio=tmp_path / "beep.wav")
    (path,) = save_video(clip, tmp_path / "line.mp4", mouths=mouths)
    with av.open(str(path)) as video:
        shown = [(frame.time, shape_in(frame.to_image())) for frame in video.decode(video=0)]
    assert shown == [(pytest.approx(index / fps), shape) for index, shape in enumerate(frames(clip.cues, fps))]
    heard = audio.load(path)
    assert np.argmax(np.abs(heard.samples) > 0.3) / heard.rate == pytest.approx(0.5, abs=0.003)


def test_a_gif_loops_and_keeps_time(tmp_path, mouths):
    clip = drawn(fps=25)
    with Image.open(save_video(clip, tmp_path / "line.GIF", mouths=mouths)[0]) as gif:
        assert gif.info["loop"] == 0
        ticks = [shape_in(frame) for frame in ImageSequence.Iterator(gif) for _ in range(frame.info["duration"] // 20)]
    assert ticks == [shape for shape in frames(clip.cues, 25) for _ in range(2)]


def test_our_face_speaks_with_its_words_beneath_if_the_font_has_them(tmp_path):
    heights = []
    for word in ("¿Señor’s", "猫"):
        clip = lipwright.bake(replace(MAMA, words=(Word(word, 0.3, 1.1),)), rig="arkit")
        with Image.open(save_video(clip, tmp_path / "line.gif")[0]) as gif:
            throats = [
                (np.asarray(frame.convert("L"))[380:480, 280:360] < 60).mean() for frame in ImageSequence.Iterator(gif)
            ]
            heights.append(gif.height)
        assert max(throats) > 2 * throats[0]
    assert heights[0] > heights[1]


def test_a_sequence_has_alpha_and_no_tail_from_a_longer_render(tmp_path):
    save_video(drawn(fps=24), tmp_path / "line.png")
    clip = drawn(fps=12)
    paths = save_video(clip, tmp_path / "line.png")
    assert sorted(tmp_path.iterdir()) == paths and paths[0].name == "line_0001.png"
    assert [path.read_bytes() for path in paths] == list(map(mouth_pictures(clip.rig).get, frames(clip.cues, 12)))
    theirs = tmp_path / f"line_{len(paths) + 1:04}.png"
    Image.new("RGB", (1, 1)).save(theirs)
    save_video(clip, tmp_path / "line.png")
    assert theirs.exists()


def test_a_folder_is_a_rig_that_brings_its_pictures(mouths):
    pictures = mouth_pictures(lipwright.load_rig(mouths))
    assert {name: shape_in(Image.open(io.BytesIO(png))) for name, png in pictures.items()} == {
        f"lisa-{shape}": shape for shape in COLOURS
    }


def test_bad_pictures_and_outputs_are_refused(tmp_path, mouths):
    (tmp_path / "take.mp4").write_bytes(b"the take")
    with pytest.raises(LipwrightError, match="is an input"):
        save_video(drawn(audio=tmp_path / "take.mp4"), tmp_path / "take.mp4")
    with pytest.raises(LipwrightError, match="End its name"):
        save_video(drawn(), tmp_path / "line.avi")
    for size, cause in (((5, 5), "same canvas"), ((5000, 1), "Scale the mouths down")):
        Image.new("RGB", size).save(mouths / "lisa-D.png")
        with pytest.raises(LipwrightError, match=cause):
            save_video(drawn(), tmp_path / "line.gif", mouths=mouths)
    (mouths / "lisa-D.png").write_bytes((mouths / "lisa-A.png").read_bytes()[:60])
    with pytest.raises(LipwrightError, match=r"lisa-D\.png is not a readable picture"):
        save_video(drawn(), tmp_path / "line.gif", mouths=mouths)
    assert {path.name for path in tmp_path.iterdir()} == {"take.mp4", "mouths"}
