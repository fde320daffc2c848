import wave
from dataclasses import replace
from itertools import combinations

import av
import consumers
import numpy as np
import pytest
from cartoons import MAMA, drawn, frames, spoken
from PIL import Image, ImageDraw, ImageSequence

import lipwright
from lipwright.media import audio
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Direction, Expression, Word
from lipwright.motion import Style
from lipwright.rigs.drawings import PRESTON_BLAIR
from lipwright.studio import HEAD
from lipwright.video import VideoOptions, cartoon, save_video
from lipwright.video.captions import Captions
from lipwright.video.fonts import Lettering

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
    mouths = cartoon.bare_mouth(PRESTON_BLAIR).costume("neutral").mouths
    assert set(mouths) == set(PRESTON_BLAIR.values())
    pixels = [np.asarray(layer.picture, int) for layer in mouths.values()]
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


def pictures(path):
    """The frames of a video or of a sequence, as RGBA."""
    if isinstance(path, list):
        return [np.asarray(Image.open(file).convert("RGBA"), int) for file in path]
    if path.suffix == ".gif":
        return [np.asarray(frame.convert("RGBA"), int) for frame in ImageSequence.Iterator(Image.open(path))]
    with av.open(path) as video:
        if path.suffix != ".webm":
            return [frame.to_ndarray(format="rgba").astype(int) for frame in video.decode(video=0)]
        decoder = av.CodecContext.create("libvpx-vp9", "r")  # FFmpeg's own leaves out the alpha
        frames = (frame for packet in video.demux(video=0) for frame in decoder.decode(packet))
        return [frame.to_ndarray(format="rgba").astype(int) for frame in frames]


@pytest.fixture
def character(tmp_path):
    """Pixel art: a grey body on a clear ground, with eyes that blink, and other mouths for anger."""
    folder = tmp_path / "character"
    (folder / "angry").mkdir(parents=True)
    body = Image.new("RGBA", (16, 16))
    body.paste("grey", (2, 2, 14, 16))
    body.save(folder / "body.png")
    colours = {"closed": "red", "open": "blue", "angry/open": "lime", "eyes_open": "white", "eyes_closed": "black"}
    for name, colour in colours.items():
        Image.new("RGB", (2, 2), colour).save(folder / f"{name}.png")
    (folder / "character.toml").write_text("mouth = [8, 12]\neyes = [8, 6]\n", "utf-8")
    return folder


def test_a_character_blinks_and_has_mouths_for_an_expression(tmp_path, character):
    timeline = replace(
        spoken("SIL 300, AA 400, SIL 300, AA 400, SIL 300"),
        expressions=(Expression("furious", 1, 0.9, 1.7),),
        directions=(Direction("blink", 0.4, 0.7),),
    )
    clip = lipwright.bake(timeline, rig=character, fps=20)
    assert not clip.rig.notes
    shown = pictures(save_video(clip, tmp_path / "line.png", style=Style(blinks=False)))
    assert [shown[frame][12, 8, :3].tolist() for frame in (1, 10, 24)] == [[255, 0, 0], [0, 0, 255], [0, 255, 0]]
    shut = [frame for frame, picture in enumerate(shown) if picture[6, 8, 0] == 0]
    assert shut and set(shut) <= set(range(8, 14))


def test_pixel_art_stays_crisp_at_any_size(tmp_path, character):
    clip = lipwright.bake(MAMA, rig=character, fps=2)
    options = VideoOptions(size=(301, 170), background="#102030")
    first = pictures(save_video(clip, tmp_path / "line.png", options=options))[0]
    colours, counts = np.unique(first.reshape(-1, 4), axis=0, return_counts=True)
    assert first.shape == (170, 301, 4)
    assert dict(zip(map(tuple, colours[:, :3].tolist()), counts, strict=True))[255, 0, 0] == 20 * 20
    assert len(colours) == 4


@pytest.mark.parametrize("suffix", [".webm", ".mov", ".gif"])
def test_a_video_is_transparent_around_the_character(tmp_path, character, suffix):
    clip = lipwright.bake(MAMA, rig=character, fps=4)
    options = VideoOptions(size=(64, 64), background="none")
    for picture in pictures(save_video(clip, tmp_path / f"line{suffix}", options=options)[0]):
        assert picture[2, 2, 3] < 5 and picture[36, 32, 3] > 250
    with pytest.raises(LipwrightError, match="cannot be transparent"):
        save_video(clip, tmp_path / "line.mp4", options=options)


def test_our_mouth_lies_where_it_is_put_on_a_background(tmp_path):
    Image.new("RGB", (300, 200), "navy").save(tmp_path / "still.jpg")
    options = VideoOptions(background=tmp_path / "still.jpg", mouth_at=(220, 60))
    first = pictures(save_video(drawn(fps=2), tmp_path / "line.mp4", options=options)[0])[0]
    assert first.shape == (200, 300, 4)
    assert np.argwhere(first[..., 0] > 150).mean(axis=0) == pytest.approx((60, 220), abs=4)


def test_our_cartoon_shows_the_expression(tmp_path):
    options = VideoOptions(size=(160, 150))
    plain, sad = (
        pictures(save_video(drawn(fps=1), tmp_path / f"{name}.png", style=Style(expression=name), options=options))[0]
        for name in ("neutral", "sad")
    )
    assert (np.abs(plain - sad).max(axis=2) > 60).mean() > 0.005


@pytest.mark.parametrize("text", ["¿Señor’s ok?", "猫 です。", "Привет, мир", "नमस्ते दुनिया", "مرحبا بالعالم"])
def test_captions_show_only_when_asked_for_in_any_script(tmp_path, text):
    first, second = text.split()
    clip = drawn(replace(MAMA, text=text, words=(Word(first, 0.3, 0.7), Word(second, 0.7, 1.1))), fps=2)
    try:
        plain, captioned = (
            pictures(save_video(clip, tmp_path / "a.png", options=VideoOptions(size=(320, 300), captions=asked)))[1]
            for asked in (False, True)
        )
    except LipwrightError as error:
        consumers.missing(f"What captions need ({error})")
    rows = np.flatnonzero((plain != captioned).any(axis=(1, 2)))
    assert len(rows) > 8 and rows.min() > 250
    assert Captions([clip.timeline], (320, 300), None).all[0].lines == (text,)


@pytest.mark.parametrize("letters", ["مر", "नम", "猫犬", "אב"])
def test_two_letters_are_not_both_a_box(letters):
    lettering, drawn = Lettering(letters, 20, None), [Image.new("RGB", (40, 40)) for _ in letters]
    for letter, picture in zip(letters, drawn, strict=True):
        lettering.draw(ImageDraw.Draw(picture), letter, 20, 30, 0)
    assert drawn[0].tobytes() != drawn[1].tobytes()


def test_a_letter_that_no_font_has_is_refused(tmp_path):
    clip = drawn(replace(MAMA, text="\U00018b00", words=(Word("\U00018b00", 0.3, 0.7),)))
    with pytest.raises(LipwrightError, match="No font"):
        save_video(clip, tmp_path / "a.mp4", options=VideoOptions(captions=True))


def test_a_head_with_no_browser_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("LIPWRIGHT_BROWSER", str(tmp_path / "chromium"))
    with pytest.raises(LipwrightError, match="not a program"):
        save_video(lipwright.bake(MAMA, rig=HEAD), tmp_path / "line.mp4")
    assert not list(tmp_path.iterdir())


def test_a_sequence_has_alpha_and_no_tail_from_a_longer_render(tmp_path):
    save_video(drawn(fps=24), tmp_path / "line.png")
    clip = drawn(fps=12)
    paths = save_video(clip, tmp_path / "line.png")
    assert sorted(tmp_path.iterdir()) == paths and paths[0].name == "line_0001.png"
    mouths = cartoon.bare_mouth(clip.rig.drawings).costume("neutral").mouths
    for picture, drawing in zip(pictures(paths), frames(clip.cues, 12), strict=True):
        assert (picture[..., 3] == np.asarray(mouths[drawing].picture)[..., 3]).all()
    theirs = tmp_path / f"line_{len(paths) + 1:04}.png"
    Image.new("RGB", (1, 1)).save(theirs)
    save_video(clip, tmp_path / "line.png")
    assert theirs.exists()


def test_bad_pictures_and_outputs_are_refused(tmp_path, mouths):
    (tmp_path / "take.mp4").write_bytes(b"the take")
    with pytest.raises(LipwrightError, match="is an input"):
        save_video(drawn(audio=tmp_path / "take.mp4"), tmp_path / "take.mp4")
    with pytest.raises(LipwrightError, match="End its name"):
        save_video(drawn(), tmp_path / "line.avi")
    for size, cause in (((5, 5), "same canvas"), ((5000, 1), "Scale it down")):
        Image.new("RGB", size).save(mouths / "lisa-D.png")
        with pytest.raises(LipwrightError, match=cause):
            save_video(drawn(), tmp_path / "line.gif", mouths=mouths)
    (mouths / "lisa-D.png").write_bytes((mouths / "lisa-A.png").read_bytes()[:60])
    with pytest.raises(LipwrightError, match=r"lisa-D\.png is not a readable picture"):
        save_video(drawn(), tmp_path / "line.gif", mouths=mouths)
    assert {path.name for path in tmp_path.iterdir()} == {"take.mp4", "mouths"}
