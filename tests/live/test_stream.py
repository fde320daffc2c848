"""`Live`: what a viewer sees of a stream."""

import gc
import subprocess
import sys
import tracemalloc
from itertools import groupby, pairwise

import numpy as np
import pytest
import soxr

from lipwright import LipwrightError, Style, bake
from lipwright.live import Live, step_together, stream
from lipwright.live.hearing import hear_block, no_hearing
from lipwright.live.samples import Intake, Resampler
from lipwright.live.visemes import decide, tune_visemes, viseme_at
from lipwright.model.phones import PHONE_INDEX, PHONES, VISEMES
from lipwright.motion.performer import tune
from lipwright.motion.style import dials_of
from lipwright.speech import features, listener

STILL = Style(blinks=False, saccades=False, brows=False, nods=False)
DIALS = {"fps": 60, "smoothing": 0, "gate": -120}


@pytest.fixture(scope="module", autouse=True, params=["as installed", "in NumPy"])
def voice(request):
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "in NumPy":
            patch.setattr(stream, "library", lambda: None)
        yield


def follow(samples, *arguments, **settings):
    live = Live(*arguments, **settings)
    return live.push(samples) + live.flush()


def curve(frames, control="jawOpen"):
    return np.array([frame.weights[control] for frame in frames])


def agreement(ours, theirs):
    return np.mean([a.viseme == b.viseme for a, b in zip(ours, theirs, strict=False)])


@pytest.fixture(scope="module")
def frames(speech, voice):
    return follow(speech, fps=100)


def test_the_mouth_does_what_the_baked_one_does(frames, speech, text):
    clip = bake(speech, sample_rate=16000, text=text, fps=100)
    assert [frame.time for frame in frames] == clip.times.tolist()
    assert np.corrcoef(curve(frames), clip.curves["jawOpen"])[0, 1] > 0.7
    shut = [frame.time for frame in frames if frame.viseme == "PP"]
    closures = [phone for phone in clip.timeline.phones if phone.viseme == "PP"]
    found = [any(phone.start - 0.03 < time < phone.end + 0.03 for time in shut) for phone in closures]
    assert sum(found) >= len(closures) - 1 >= 4
    assert np.abs(np.diff(curve(frames, "mouthPucker"), 2)).mean() < 0.02  # it does not tremble
    assert not any(frames[0].weights.values()) and not any(frames[-1].weights.values())


@pytest.mark.parametrize(("rate", "fps"), [(8000, 24), (11025, 29.97), (16000, 60), (44100, 240)])
def test_frames_are_the_same_however_the_sound_is_cut(speech, rate, fps):
    samples = soxr.resample(speech[:24000], 16000, rate)
    cuts = np.sort(np.r_[np.random.default_rng(rate).integers(len(samples), size=80), 0, 0, 1, 2])
    live = Live("arkit", rate, fps)
    cut = [frame for chunk in np.split(samples, cuts) for frame in live.push(chunk)] + live.flush()
    assert cut == follow(samples, "arkit", rate, fps)


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 24000, 44100, 48000])
def test_a_frame_is_at_most_70_ms_behind_chunks_of_20_ms(speech, frames, rate):
    samples, size = soxr.resample(speech[:24000], 16000, rate), rate // 50
    live, heard = Live("arkit", rate, 100), []
    for at in range(0, len(samples), size):
        made = live.push(samples[at : at + size])
        assert all((at + size) / rate - frame.time < 0.0701 for frame in made)
        heard += made
    assert len(heard) > 140 and agreement(heard, frames) > (0.9 if rate > 8000 else 0.6)


@pytest.mark.parametrize("rate", [8000, 22050, 44101, 96000])
def test_the_resampler_keeps_a_tone_in_time_and_drops_what_would_alias(rate):
    seconds = np.arange(rate // 2) / rate
    tone = np.sin(2 * np.pi * 1000 * seconds) + (rate > 24000) * np.sin(2 * np.pi * 11000 * seconds)
    heard = np.concatenate(list(Resampler(rate, 48).push(tone.astype(np.float32))))
    assert np.abs(heard - np.sin(2 * np.pi * 1000 * (np.arange(len(heard)) - 48) / 16000))[100:].max() < 0.01


def test_channels_wired_against_each_other_still_speak_however_they_are_cut(speech, frames):
    opposed = np.stack([speech, -speech], axis=1)
    heard, live = follow(opposed, fps=100), Live(fps=100)
    cuts = np.sort(np.random.default_rng(0).integers(len(opposed), size=200))
    assert [frame for piece in np.split(opposed, cuts) for frame in live.push(piece)] + live.flush() == heard
    assert agreement(heard, frames) > 0.9


def test_level_sample_type_and_channels_change_nothing_visible(speech, frames):
    stereo = np.stack([speech * 32767, 0 * speech], axis=1).astype(np.int16)
    for samples in (speech / 100, speech.astype(float) * 30, stereo):
        other = follow(samples, fps=100)
        assert agreement(other, frames) > 0.95
        assert np.abs(curve(other) - curve(frames)).mean() < 0.005


def test_streams_that_are_stepped_together_get_the_frames_that_each_would_alone(speech):
    rig = Live().rig
    sounds = [speech[:16000], speech[20000:29000], np.zeros(24000, np.float32), speech[30000:44000]]
    lives, rows = [Live(rig) for _ in sounds], [[] for _ in sounds]
    for part in range(5):
        for live, sound in zip(lives, sounds, strict=True):
            live.feed(np.array_split(sound, 5)[part])
        for own, made in zip(rows, step_together(lives), strict=True):
            own += made.rows()
    for own, sound in zip(rows, sounds, strict=True):
        assert np.abs(np.array(own) - [list(frame.weights.values()) for frame in Live(rig).push(sound)]).mean() < 0.001


def test_time_goes_on_after_a_flush_and_starts_again_after_a_reset(speech, frames):
    live, heard = Live(fps=100), []
    assert live.flush() == []
    for _ in range(3):
        heard += live.push(speech[:13333]) + live.flush()
        assert not any(heard[-1].weights.values()) and heard[-1].viseme == "sil"
        assert curve(heard[-80:]).max() > 0.1
        assert live.flush() == []
    assert [frame.time for frame in heard] == (np.arange(251) / 100).tolist()
    live.push(speech[:9000])
    live.reset()
    assert live.flush() == []
    assert live.push(speech) + live.flush() == frames


def test_an_expression_fades_in_mid_sentence_and_outlasts_a_reset(speech):
    live = Live(style=Style(acting=0))
    heard = live.push(speech[:16000])
    live.express("scowl", 0.8)
    heard += live.push(speech[16000:32000])
    brows = curve(heard, "browDownLeft")
    assert brows[:55].max() == 0 and brows[-1] == 0.8 and np.diff(brows).max() < 0.1
    live.reset()
    assert live.push(speech[:2000])[0].weights["browDownLeft"] == 0.8
    live.express("neutral")
    assert live.push(speech[2000:12000])[-1].weights["browDownLeft"] == 0


@pytest.mark.parametrize("driver", ["phones", "loudness", "ladder"])
def test_a_quiet_room_leaves_the_mouth_shut_and_speech_opens_it(speech, driver):
    room = np.random.default_rng(0).normal(0, 0.001, 24000).astype(np.float32)
    jaw = curve(follow(np.r_[0 * room[:8000], room, speech[:16000]], style=Style(driver=driver)))
    assert jaw[:25].max() == 0 and jaw[70:110].max() < 0.02 and jaw[120:].max() > 0.15


@pytest.mark.parametrize("offset", [0.2, -0.2])
def test_an_offset_moves_the_face_in_time(speech, frames, offset):
    moved = follow(speech, fps=100, style=Style(offset=offset))
    assert agreement(moved[50 + round(offset * 100) :], frames[50:]) > 0.9
    assert not any(moved[-1].weights.values())


def test_a_2d_mouth_shows_one_drawing_at_a_time_and_holds_it(speech):
    shown = [[name for name, weight in frame.weights.items() if weight] for frame in follow(speech, "rhubarb", fps=30)]
    runs = [(drawing, len(list(run))) for (drawing,), run in groupby(shown)]
    assert runs[-1][0] == "X" and len({drawing for drawing, _ in runs}) >= 4
    assert all(count >= 2 or after in "AX" for (_, count), (after, _) in pairwise(runs[1:]))


def test_a_closure_between_two_frames_is_told_and_a_waver_is_not():
    sure = np.eye(len(PHONES), dtype=np.float32)
    rows = sure[[PHONE_INDEX["AA"]] * 60]
    rows[22:25] = sure[PHONE_INDEX["B"]]
    rows[40:44] = 0.52 * sure[PHONE_INDEX["IY"]] + 0.48 * sure[PHONE_INDEX["AA"]]
    tuning, decided = tune_visemes(np.array(0.05)), np.zeros((1, 60), int)
    for end in range(2, 61, 2):
        decided = decide(tuning, decided, rows[None, np.arange(end - 8, end).clip(0)])
    told = [viseme_at(tuning, decided, np.array([time]), 0.1, np.zeros(1))[0] for time in (0.1, 0.2, 0.3, 0.42)]
    assert [VISEMES[viseme] for viseme in told] == ["aa", "aa", "PP", "aa"]


def test_a_stream_is_fed_to_the_network_as_in_training(speech):
    power = features.mel_power(np.r_[np.zeros(features.HOP, np.float32), speech])
    inputs = features.normalise(power, features.peak_so_far(features.decibels(power.sum(1))))[:300]
    network, hearing, tuning = listener.network("live"), no_hearing(), tune(dials_of(Style(), **DIALS))
    rows = {row.name: [np.full((1, row.shape[1]), 128, np.uint8)] * 16 for row in network.get_outputs()[1:-1]}
    errors = []
    for step, block in zip(inputs.reshape(150, 1, -1), Intake(16000).push(speech), strict=False):
        names = [port.name for port in network.get_inputs()[1:]]
        pasts = {name: rows[name.split("-")[0]][-int(name.split("-")[1])] for name in names}
        expected, *made, _ = network.run(None, {"features": step, **pasts})
        for history, row in zip(rows.values(), made, strict=True):
            history.append(row)
        hearing, sounds = hear_block(tuning, hearing, block[None])
        errors.append(np.abs(sounds.shares - expected).sum(2).mean())
    assert np.mean(errors) < 0.05


def test_bad_samples_are_refused_and_do_no_harm(speech, frames):
    live = Live(fps=100)
    heard = live.push(speech[:9000])
    for bad in ([0.0, np.nan], [np.inf], np.zeros((2, 480)), ["a"], None):
        with pytest.raises(LipwrightError, match="samples"):
            live.push(bad)
    assert heard + live.push(speech[9000:]) + live.flush() == frames
    for settings in ({"sample_rate": 44.1}, {"fps": 0}, {"lookahead": 40}, {"style": Style(expression="zorp")}):
        with pytest.raises(LipwrightError):
            Live(**settings)


def test_memory_does_not_grow(speech):
    live, sizes = Live(), []
    live.push(speech)
    tracemalloc.start()
    for turn in range(30):
        live.express("smile", turn % 2)
        live.push(speech[8000:12000])
        gc.collect()  # which empties the lists of free objects
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(sizes[20:]) - max(sizes[:10]) < 20_000


def test_the_live_path_never_loads_pyav():
    script = """
import sys, numpy, lipwright.cli.serve, lipwright.cli.live
from lipwright.live import Live, Speaker
noise = numpy.random.default_rng(0).normal(size=24000)
Live(sample_rate=24000).push(noise)
Speaker().queue(noise, sample_rate=24000, text="Hello.")
assert "av" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
