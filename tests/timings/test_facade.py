import shutil
import wave
from pathlib import Path

import numpy as np
import pytest

import lipwright
from lipwright.model.errors import LipwrightError
from lipwright.motion import Style

LINE = Path(__file__).parents[1] / "data" / "young_man.flac"
ORDER = ["p4", "p14", "p15", "p16", "p17", "p63", "p64", "p65", "l66", "r66", "p67", "p68"]
ORDER += [f"p{number}" for number in range(70, 79)]


def frames_of(clip, path):
    clip.save(path)
    before, *frames = path.read_text("ascii").split("k\n")
    frames = [dict(line.split(" ") for line in frame.splitlines()) for frame in frames]
    assert not before
    assert all(list(frame) == ORDER for frame in frames)
    return {name: np.array([float(frame[name]) for frame in frames]) for name in ORDER}


@pytest.mark.parametrize("blend", ["dominance", "linear"])
def test_both_bs_of_baby_close(hasta, tmp_path, blend):
    jaw = frames_of(lipwright.bake(hasta, rig="facade", style=Style(blend=blend)), tmp_path / "hasta.lips")["p4"]
    assert len(jaw) == 77
    assert jaw[0] == jaw[-1] == -0.5
    assert jaw[47:50].min() == jaw[54:58].min() == -0.5
    assert jaw[50:54].max() > 3
    assert not (tmp_path / "hasta.lips.wav").exists()


@pytest.mark.parametrize("blend", ["dominance", "linear"])
@pytest.mark.parametrize("start", range(300, 334, 7))
def test_a_20_ms_b_closes_between_open_vowels(read, tmp_path, blend, start):
    rows = f"100 {start} A\n{start} {start + 10} bc\n{start + 10} {start + 20} b\n{start + 20} 600 A\n600 900 .pau"
    clip = lipwright.bake(
        read(f"MillisecondsPerFrame: 1.0\nEND OF HEADER\n{rows}"), rig="facade", style=Style(blend=blend)
    )
    jaw = frames_of(clip, tmp_path / "aba.lips")["p4"]
    assert jaw[7:12].min() == -0.5
    assert min(jaw[4:8].max(), jaw[12:17].max()) > 7


def test_rounding_moves_the_lips_and_unknown_parameters_rest(read, tmp_path):
    curves = frames_of(lipwright.bake(read("0.2 0.8 uw\n0.8 1.2 sil"), rig="facade"), tmp_path / "oo.lips")
    assert [name for name in ORDER if np.ptp(curves[name])] == ["p4", "p15", "p72", "p73"]
    assert 0.1 < curves["p72"].max() <= 0.2


def test_the_sound_is_written_beside_it(tmp_path):
    clip = lipwright.bake(LINE, rig="facade")
    frames = len(frames_of(clip, tmp_path / "line.lips")["p4"])
    with wave.open(str(tmp_path / "line.lips.wav")) as sound:
        assert (sound.getnchannels(), sound.getsampwidth()) == (1, 2)
        assert 0 <= frames - 30 * sound.getnframes() / sound.getframerate() <= 2
        assert np.frombuffer(sound.readframes(-1), "<i2").max() > 1000


def test_a_line_can_be_baked_again_from_its_own_sound(tmp_path):
    sound = Path(shutil.copy(LINE, tmp_path / "line.lips.wav"))
    assert frames_of(lipwright.bake(sound, rig="facade"), tmp_path / "line.lips")["p4"].max() > 3
    assert sound.read_bytes() == LINE.read_bytes()


@pytest.mark.parametrize(("options", "remedy"), [({"rig": "facade", "fps": 24}, "--fps 30"), ({}, "--rig facade")])
def test_what_facade_would_misplay_is_refused(hasta, tmp_path, options, remedy):
    with pytest.raises(LipwrightError, match=remedy):
        lipwright.bake(hasta, **options).save(tmp_path / "hasta.lips")


def test_a_rig_file_maps_an_unknown_parameter(read, tmp_path):
    (tmp_path / "mine.toml").write_text('base = "facade"\n[drives.spread]\nl66 = 0.05\np64 = -0.1\n', "utf-8")
    curves = frames_of(
        lipwright.bake(read("0.2 0.8 iy\n0.8 1.2 sil"), rig=tmp_path / "mine.toml"), tmp_path / "ee.lips"
    )
    assert curves["l66"].max() == pytest.approx(0.05, abs=0.005)
    assert (curves["p64"][0], curves["p64"].min()) == pytest.approx((0.029, -0.071), abs=0.005)
    assert curves["p4"].max() > 1
