"""However a line is saved, the mouth moves as it does for the clean file."""

import struct
from pathlib import Path

import av
import numpy as np
import pytest
import soxr

import lipwright
from lipwright import LipwrightError
from lipwright.media import audio

LINE = Path(__file__).parents[1] / "data" / "amiable.flac"
CLEAN = audio.load(LINE).samples


def save(path, samples=CLEAN, *, container="wav", codec="pcm_s16le", rate=16_000, video=False):
    channels = np.atleast_2d(samples).astype(np.float32)
    if rate != 16_000:
        channels = soxr.resample(channels.T, 16_000, rate).T
    layout = {1: "mono", 2: "stereo", 6: "5.1"}[len(channels)]
    with av.open(str(path), "w", format=container) as file:
        pictures = file.add_stream("mpeg4", rate=1, width=16, height=16) if video else None
        stream = file.add_stream(codec, rate=rate, layout=layout, options={"strict": "-2"})
        if pictures:
            file.mux([*pictures.encode(av.VideoFrame(16, 16, "yuv420p")), *pictures.encode(None)])
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(channels), "fltp", layout)
        frame.sample_rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def jaw(source, **options):
    return lipwright.bake(source, text="He might even have been made amiable himself.", **options).curves["jawOpen"]


def assert_moves_like_the_clean_line(curve):
    clean = jaw(LINE)
    assert abs(len(curve) - len(clean)) <= 2
    curve = np.resize(curve, len(clean))
    assert np.corrcoef(curve, clean)[0, 1] > 0.93
    assert curve.max() == pytest.approx(clean.max(), rel=0.2)


@pytest.mark.parametrize(
    ("name", "container", "codec", "rate"),
    [
        ("u8.wav", "wav", "pcm_u8", 22_050),
        ("24.wav", "wav", "pcm_s24le", 96_000),
        ("32.wav", "wav", "pcm_s32le", 48_000),
        ("float.WAV", "wav", "pcm_f32le", 44_100),
        ("double.wav", "wav", "pcm_f64le", 16_000),
        ("mu.wav", "wav", "pcm_mulaw", 8000),
        ("a.wav", "wav", "pcm_alaw", 8000),
        ("adpcm.wav", "wav", "adpcm_ima_wav", 22_050),
        ("line.flac", "flac", "flac", 44_100),
        ("line.aiff", "aiff", "pcm_s16be", 44_100),
        ("line.opus", "ogg", "libopus", 48_000),
        ("line.mp3", "mp3", "libmp3lame", 44_100),
        ("line.m4a", "ipod", "aac", 44_100),
        ("line.webm", "webm", "libopus", 48_000),
        ("really ogg.wav", "ogg", "libopus", 48_000),
        ("really mp3.wav", "mp3", "libmp3lame", 48_000),
        ("台詞 1", "wav", "pcm_s16le", 16_000),
    ],
)
def test_every_encoding(tmp_path, name, container, codec, rate):
    assert_moves_like_the_clean_line(jaw(save(tmp_path / name, container=container, codec=codec, rate=rate)))


def test_ogg_vorbis(tmp_path):
    path = save(tmp_path / "line.ogg", [CLEAN, CLEAN], container="ogg", codec="vorbis", rate=44_100)
    assert_moves_like_the_clean_line(jaw(path))


def test_the_sound_track_of_a_video(tmp_path):
    assert_moves_like_the_clean_line(jaw(save(tmp_path / "take.mp4", container="mp4", codec="aac", video=True)))


HISS = np.random.default_rng(0).normal(0, 1e-4, len(CLEAN))
HARMED = {
    "right only": [HISS, CLEAN],
    "out of phase": [CLEAN, -CLEAN],
    "centre of 5.1": [HISS, -HISS, CLEAN, 0 * HISS, 0 * HISS, 0 * HISS],
    "offset": CLEAN + 0.3,
    "clipped": (CLEAN * 6).clip(-1, 1),
    "40 dB quieter": CLEAN / 100,
}


@pytest.mark.parametrize("harm", HARMED)
def test_careless_recordings(tmp_path, harm):
    assert_moves_like_the_clean_line(jaw(save(tmp_path / "line.wav", HARMED[harm])))


def test_clipping_is_noted_only_where_there_is_some(tmp_path):
    assert [note.kind for note in lipwright.align(save(tmp_path / "a.wav", HARMED["clipped"])).notes] == ["clipping"]
    assert not lipwright.align(save(tmp_path / "b.wav", CLEAN / np.abs(CLEAN).max())).notes


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF, 0x7FFFF000])
def test_a_streamed_header(tmp_path, size):
    raw = bytearray(save(tmp_path / "line.wav").read_bytes())
    for at in (4, raw.index(b"data") + 4):
        struct.pack_into("<I", raw, at, size)
    (tmp_path / "line.wav").write_bytes(raw)
    assert_moves_like_the_clean_line(jaw(tmp_path / "line.wav"))


@pytest.mark.parametrize(
    "samples",
    [
        (CLEAN * 32767).astype(np.int16),
        (CLEAN * 127 + 128).astype(np.uint8),
        CLEAN.astype(float) * 32767,
        np.c_[CLEAN, CLEAN],
        [CLEAN, -CLEAN],
    ],
)
def test_samples_of_any_type_and_layout(samples):
    assert_moves_like_the_clean_line(jaw(samples, sample_rate=16_000))


@pytest.mark.parametrize(
    ("container", "codec"), [("wav", "pcm_s16le"), ("flac", "flac"), ("mp3", "libmp3lame"), ("ipod", "aac")]
)
def test_half_a_file_is_refused(tmp_path, container, codec):
    path = save(tmp_path / "half.wav", container=container, codec=codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(LipwrightError, match=r"half\.wav.*cut short"):
        lipwright.align(path)


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "is empty"), (b"RIFF and no more", "damaged"), (None, "No such file")]
)
def test_what_is_not_audio_is_refused_by_name(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.wav").write_bytes(content)
    with pytest.raises(LipwrightError, match=rf"bad\.wav.*{cause}"):
        lipwright.align(tmp_path / "bad.wav")


def test_a_playlist_opens_no_other_file(tmp_path):
    save(tmp_path / "other.wav")
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile other.wav\n", "utf-8")
    with pytest.raises(LipwrightError, match="not audio"):
        audio.load(tmp_path / "list.wav")


def test_nan_is_refused(tmp_path):
    with pytest.raises(LipwrightError, match=r"nan\.wav.*NaN"):
        lipwright.align(save(tmp_path / "nan.wav", np.r_[CLEAN, np.nan], codec="pcm_f32le"))


@pytest.mark.parametrize(
    ("samples", "rate", "cause"), [(CLEAN, None, "sample_rate"), (CLEAN, 16, "16 Hz"), ([], 16_000, "no sound")]
)
def test_unusable_samples(samples, rate, cause):
    with pytest.raises(LipwrightError, match=cause):
        lipwright.align(samples, sample_rate=rate)


@pytest.mark.parametrize("count", [1, 159, 161, 321, 800])
def test_the_shortest_sounds(count):
    timeline = lipwright.align(CLEAN[8000 : 8000 + count], sample_rate=16_000, text="He might")
    assert timeline.duration == pytest.approx(count / 16_000)


def test_damaged_files_give_a_result_or_our_error(tmp_path):
    rng, outcomes = np.random.default_rng(0), set()
    for container, codec in (("wav", "pcm_s16le"), ("flac", "flac"), ("mp3", "libmp3lame"), ("ogg", "libopus")):
        whole = np.fromfile(save(tmp_path / "a.wav", CLEAN[:8000], container=container, codec=codec), np.uint8)
        for _ in range(25):
            broken = whole.copy()
            broken[rng.integers(rng.choice([60, len(whole)]), size=3)] = rng.integers(256, size=3)
            broken.tofile(tmp_path / "b.wav")
            try:
                outcomes.add(type(audio.load(tmp_path / "b.wav")))
            except LipwrightError:
                outcomes.add(LipwrightError)
    assert outcomes == {audio.Audio, LipwrightError}


def test_a_binary_file_of_unknown_suffix_is_not_blamed_for_being_no_text(tmp_path):
    (tmp_path / "line.xwm").write_bytes(bytes(range(256)))
    with pytest.raises(LipwrightError, match=r"line\.xwm.*not audio"):
        lipwright.align(tmp_path / "line.xwm")
