"""Sound keeps its place on a file's clock, a part of a file is refused, and a whole one that looks odd is read."""

import io
import os
import tracemalloc
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
import soxr

import lipwright
from lipwright import LipwrightError
from lipwright.media import audio

DATA = Path(__file__).parents[1] / "data"
LINE, OTHER = (audio.load(DATA / f"{name}.flac").samples for name in ("amiable", "young_man"))
SECONDS = len(LINE) / 16_000


class Pipe(io.BytesIO):
    """What a recorder writes to when it cannot go back to fill in the header."""

    def seekable(self):
        return False


def encoded(container, codec, *tracks, rate=48_000, layout="mono", video=0, default=None, pipe=False, **options):
    """Each track is a list of starts and samples."""
    content = Pipe() if pipe else io.BytesIO()
    with av.open(content, "w", format=container, options=options) as file:
        pictures = file.add_stream("mpeg4", rate=1, width=16, height=16) if video else None
        tracks = tracks or [[(0, LINE)]]
        streams = [file.add_stream(codec, rate=rate, layout=layout, options={"strict": "-2"}) for _ in tracks]
        if default is not None:
            streams[default].disposition = av.stream.Disposition.default
        for second in range(video):
            picture = av.VideoFrame(16, 16, "yuv420p")
            picture.pts = second
            file.mux(pictures.encode(picture))
        for stream, parts in zip(streams, tracks, strict=True):
            for start, samples in parts:
                channels = np.ascontiguousarray(soxr.resample(np.atleast_2d(samples).T, 16_000, rate).T, np.float32)
                frame = av.AudioFrame.from_ndarray(channels, "fltp", layout)
                frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), round(start * rate)
                file.mux(stream.encode(frame))
            file.mux(stream.encode(None))
    return content.getvalue()


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        (tmp_path / "take").write_bytes(content)
        return audio.load(tmp_path / "take", **options).samples

    return load


def found_at(samples, part):
    """The time at which `part` is heard in `samples`."""
    size = 1 << (len(samples) + len(part)).bit_length()
    at = int(np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(part, size).conj()).argmax())
    heard = samples[at : at + len(part)]
    assert np.corrcoef(heard, part[: len(heard)])[0, 1] > 0.9
    return at / 16_000


@pytest.mark.parametrize(("container", "codec"), [("mp4", "aac"), ("mov", "pcm_s16le"), ("matroska", "libopus")])
def test_sound_that_starts_late_in_a_video_stays_late(load, container, codec):
    assert found_at(load(encoded(container, codec, [(1, LINE)], video=6)), LINE) == pytest.approx(1, abs=0.01)


def test_a_video_trimmed_by_an_edit_list_starts_at_the_trim(load):
    samples = load(encoded("mp4", "aac", [(-1, LINE)], video=3))
    assert found_at(samples, LINE[24_000:40_000]) == pytest.approx(0.5, abs=0.01)


def test_a_gap_in_a_video_is_kept(load):
    samples = load(encoded("matroska", "pcm_s16le", [(0, LINE[:24_000]), (2.3, LINE[24_000:])], video=6))
    assert found_at(samples, LINE[24_000:]) == pytest.approx(2.3, abs=0.01)
    assert not samples[24_500:36_500].any()


@pytest.mark.parametrize("container", ["mp4", "matroska"])
def test_the_default_track_is_read(load, container):
    samples = load(encoded(container, "aac", [(0, OTHER)], [(0, LINE)], video=4, default=1))
    assert found_at(samples, LINE) < 0.03


KINDS = {
    "au": ("au", "pcm_s16be", {}),
    "aiff": ("aiff", "pcm_s16be", {}),
    "avi": ("avi", "pcm_s16le", {"video": 4}),
    "caf": ("caf", "pcm_s16be", {}),
    "rf64": ("wav", "pcm_s16le", {"rf64": "always"}),
    "w64": ("w64", "pcm_s16le", {}),
    "wma": ("asf", "pcm_s16le", {}),
    "flac": ("flac", "flac", {}),
    "mp3": ("mp3", "libmp3lame", {}),
    "ogg": ("ogg", "libopus", {}),
    "webm": ("webm", "libopus", {}),
    "mkv": ("matroska", "libopus", {"video": 9}),
    "mp4": ("mp4", "aac", {"movflags": "frag_keyframe+empty_moov"}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_is_read_whole_or_not_at_all(load, kind):
    container, codec, options = KINDS[kind]
    whole = encoded(container, codec, **options)
    assert len(load(whole)) / 16_000 == pytest.approx(SECONDS, abs=0.06)
    size = len(whole)
    for harmed in (whole[: size * 6 // 10], whole[: size * 9 // 10], whole[: size * 4 // 10] + whole[size * 7 // 10 :]):
        with pytest.raises(LipwrightError, match=r"take.*cut short"):
            load(harmed)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in ("avi", "aiff", "rf64", "w64")])
def test_a_recording_whose_header_has_no_length_is_read(load, kind):
    container, codec, options = KINDS[kind]
    assert len(load(encoded(container, codec, pipe=True, **options))) / 16_000 == pytest.approx(SECONDS, abs=0.06)


@pytest.mark.parametrize(("kind", "options"), [("ogg", {}), ("flac", {}), ("mp3", {}), ("mp3", {"write_xing": "0"})])
def test_a_download_with_a_blank_stretch_is_refused(load, kind, options):
    holed = bytearray(encoded(*KINDS[kind][:2], **options))
    start, size = len(holed) * 4 // 10, len(holed) // 5
    holed[start : start + size] = bytes(size)
    with pytest.raises(LipwrightError, match=r"take.*cut short"):
        load(holed)


def test_an_ogg_that_lacks_a_whole_page_is_refused(load):
    pages = encoded("ogg", "libopus").split(b"OggS")
    with pytest.raises(LipwrightError, match="a part of it is damaged"):
        load(b"OggS".join(pages[:4] + pages[5:]))


@pytest.mark.parametrize("tail", [bytes(1000), b"TAG" + bytes(125), b"APETAGEX" + bytes(range(250)) * 9], ids=len)
@pytest.mark.parametrize("kind", ["mp3", "ogg"])
def test_padding_and_tags_are_passed_over(load, kind, tail):
    whole = encoded(*KINDS[kind][:2])
    samples = load(whole + tail)
    assert found_at(samples, LINE) == 0
    assert len(samples) / 16_000 == pytest.approx(SECONDS, abs=0.03)


@pytest.mark.parametrize(
    ("kind", "between", "rate"),
    [("mp3", b"", 48_000), ("mp3", bytes(500), 22_050), ("ogg", b"", 48_000)],
    ids=["mp3", "two rates", "ogg"],
)
def test_files_that_were_joined_are_read_whole(load, kind, between, rate):
    container, codec, _ = KINDS[kind]
    samples = load(encoded(container, codec) + between + encoded(container, codec, [(0, OTHER)], rate=rate))
    assert found_at(samples, LINE) == 0
    assert found_at(samples, OTHER) == pytest.approx(SECONDS + 0.08, abs=0.09)


def test_a_damaged_header_is_an_error_and_a_latin_1_tag_is_none(load):
    whole = encoded("wav", "pcm_s16le", rate=16_000)
    with pytest.raises(LipwrightError, match="damaged"):
        load(whole[:20] + b"\x37\x13" + whole[22:])  # an encoding that does not exist
    assert b"Lavf" in whole
    assert len(load(whole.replace(b"Lavf", "Café".encode("latin-1")))) == len(LINE)


def music(seed):
    times = np.arange(len(LINE)) / 16_000
    return sum(0.1 * np.sin(2 * np.pi * (110 + 7 * seed) * harmonic * times) for harmonic in (1, 2, 3, 5))


@pytest.mark.parametrize(("container", "codec"), [("flac", "flac"), ("wav", "pcm_s16le"), ("mp4", "aac")])
@pytest.mark.parametrize(("layout", "count"), [("5.1", 6), ("7.1", 8)])
def test_a_surround_mix_gives_its_centre(load, container, codec, layout, count):
    channels = [LINE if index == 2 else music(index) for index in range(count)]
    assert found_at(load(encoded(container, codec, [(0, channels)], layout=layout, rate=16_000)), LINE) == 0


def test_surround_samples_move_the_mouth_as_their_centre_does():
    mix = np.array([LINE if index == 2 else music(index) for index in range(6)], np.float32)
    assert lipwright.align(mix, sample_rate=16_000).phones == lipwright.align(LINE, sample_rate=16_000).phones


def test_a_voice_beside_an_unused_centre_is_kept(load):
    channels = [LINE, LINE, *[0 * LINE] * 4]
    assert found_at(load(encoded("flac", "flac", [(0, channels)], layout="5.1")), LINE) == 0


@pytest.mark.parametrize("pipe", [False, True])
def test_a_long_stream_is_refused_before_it_is_decoded(load, pipe):
    content = encoded("flac", "flac", [(0, np.zeros(16_000 * 200))], rate=16_000, pipe=pipe)
    tracemalloc.start()
    try:
        with pytest.raises(audio.TooLong, match="limit of 100 s"):
            load(content, max_seconds=100)
        assert tracemalloc.get_traced_memory()[1] < 1e6  # 100 s of samples take 6.4 MB
    finally:
        tracemalloc.stop()


def test_a_long_gap_counts_towards_the_limit(load):
    with pytest.raises(audio.TooLong):
        load(encoded("matroska", "pcm_s16le", [(0, LINE), (90_000, LINE)], pipe=True), max_seconds=60)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="Windows has no FIFOs")
def test_a_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "line.wav")
    with pytest.raises(LipwrightError, match="a pipe"):
        lipwright.align(tmp_path / "line.wav")
