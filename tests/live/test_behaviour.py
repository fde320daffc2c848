"""A live face that behaves, in NumPy and in the compiled runtime alike."""

import runpy
from dataclasses import replace
from functools import cache
from pathlib import Path
from threading import Event, Thread

import numpy as np
import pytest
from native import NativeLive
from streams import (
    DATA,
    DEMO_HEAD,
    GOLDEN,
    STILL,
    ArrayLive,
    assert_alike,
    curve,
    golden_frames,
    head,
    recorded,
    table,
    whole,
)

from lipwright import LipwrightError, Live, align, bake
from lipwright.live import MICROPHONE_GATE

pytestmark = pytest.mark.parametrize("kind", [ArrayLive, Live, NativeLive])
EVEN = replace(STILL, acting=0)
RATE, TICK = 16000, 1 / 60


def decibels(gain):
    return np.float32(10 ** (gain / 20))


def room(seconds, level=-75):
    return np.random.default_rng(0).normal(0, decibels(level), round(seconds * RATE)).astype(np.float32)


def play(live, start, end):
    """The frames that a game draws while this part of the fed sound is heard. Its position moves in steps of 23 ms."""
    return [live.update(TICK, now - now % 0.023) for now in np.arange(start + 0.023, end, TICK)]


@cache
def baked():
    """Two sentences, and their clip on the demo head."""
    names = ("amiable", "leisure")
    samples, text = np.concatenate(list(map(recorded, names))), [(DATA / f"{n}.txt").read_text("utf-8") for n in names]
    timeline = align(samples, sample_rate=RATE, text=" ".join(text))
    return samples, timeline, bake(samples, sample_rate=RATE, text=" ".join(text), rig=head(), fps=60, style=STILL)


@cache
def streamed(kind):
    return whole(kind(head(), style=STILL), baked()[0])


def during(frames, viseme):
    """For each phone of this viseme, which frames may show it. The lips lead the sound."""
    times = np.array([frame.time for frame in frames])
    return [
        (times >= phone.start - 0.06) & (times <= phone.end) for phone in baked()[1].phones if phone.viseme == viseme
    ]


def test_the_lips_of_a_head_meet_on_p_b_and_m_and_part_on_vowels(kind):
    frames = streamed(kind)
    lips = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "lip_gap.py")["read_lips"](DEMO_HEAD)
    gap = lips.gap_mm({control: curve(frames, control) for control in frames[0].weights})
    closures = [gap[chosen].min() for chosen in during(frames, "PP")]
    assert len(closures) >= 12 and np.mean(np.array(closures) <= 0.25) >= 0.8
    assert np.mean([gap[chosen].max() > 3 for chosen in during(frames, "aa")]) >= 0.8


@pytest.mark.parametrize(("viseme", "control"), [("PP", "mouthPressLeft"), ("FF", "mouthRollLower")])
def test_a_contact_is_as_firm_as_when_baked(kind, viseme, control):
    frames = streamed(kind)
    ours, theirs = curve(frames, control), baked()[2].curves[control]
    assert np.median([ours[chosen].max() / theirs[chosen].max() for chosen in during(frames, viseme)]) > 0.95


def test_a_closure_is_not_smoothed_away_however_short(kind):
    """Spoken twice as fast, a closure lasts for one or two frames."""
    samples = baked()[0]
    hurried = samples[: len(samples) // 320 * 320].reshape(-1, 320)[:, :160].ravel()
    frames = whole(kind("arkit", style=EVEN), hurried)
    press, shut = curve(frames, "mouthPressLeft"), np.flatnonzero([frame.viseme == "PP" for frame in frames])
    firmest = bake(samples[: 3 * RATE], sample_rate=RATE, style=EVEN).curves["mouthPressLeft"].max()
    peaks = [press[run[0] - 3 : run[-1] + 1].max() for run in np.split(shut, np.flatnonzero(np.diff(shut) > 1) + 1)]
    assert len(peaks) >= 4 and np.median(peaks) > 0.995 * firmest


@pytest.mark.parametrize(("control", "most"), [("mouthPucker", 1.8), ("jawOpen", 1.6)])
def test_the_lips_do_not_jitter(kind, control, most):
    ours, theirs = curve(streamed(kind), control), baked()[2].curves[control]
    assert np.diff(ours, 2).std() < most * np.diff(theirs, 2).std()
    assert np.corrcoef(ours, theirs)[0, 1] > 0.6


def test_a_far_talker_leaves_the_mouth_shut_until_the_near_one_speaks_again(kind):
    near, far = recorded("amiable"), recorded("young_man") * decibels(-38)
    sound = np.concatenate([near, 0 * far[:RATE], far, near[:RATE]])
    jaw = curve(whole(kind(style=STILL), sound + room(len(sound) / RATE, -85)))
    start, end = ((len(near) + length) * 60 // RATE for length in (RATE, RATE + len(far)))
    assert jaw[start : end - 6].max() < 0.02 and jaw[end:].max() > 0.15


def test_a_quiet_voice_is_followed_after_digital_silence(kind):
    sound = np.concatenate([recorded("amiable"), np.zeros(RATE, np.float32), recorded("young_man") * decibels(-38)])
    assert curve(whole(kind(style=STILL), sound))[-150:].max() > 0.08


def test_the_gate_of_a_microphone_keeps_out_a_far_talker_who_is_alone(kind):
    near, far = recorded("young_man"), recorded("young_man") * decibels(-38)
    assert curve(whole(kind(style=STILL), far)).max() > 0.15
    assert curve(whole(kind(style=STILL, gate=MICROPHONE_GATE), far)).max() == 0
    assert curve(whole(kind(style=STILL, gate=MICROPHONE_GATE), near)).max() > 0.15


def test_music_leaves_the_mouth_still(kind):
    random, time = np.random.default_rng(1), np.arange(RATE // 4) / RATE
    chords = 110 * 2 ** (random.choice([0, 3, 5, 7, 10, 12, 15, 19], (32, 3, 1, 1)) / 12)
    overtones = np.arange(1, 9)[:, None]
    notes = (np.sin(2 * np.pi * chords * overtones * time) / overtones).sum(axis=(1, 2)) * np.exp(-3 * time)
    frames = whole(kind(style=EVEN), (0.02 * notes.ravel()).astype(np.float32) + room(8, -60))
    assert table(frames)[30:].max() < 0.03


def test_a_thump_does_not_damp_the_voice_after_it(kind):
    sound = np.concatenate([room(0.5, -80), recorded("amiable") * decibels(-22)])
    time = np.arange(RATE // 10) / RATE
    thumped = sound.copy()
    thumped[1600 : 1600 + len(time)] += np.sin(2 * np.pi * 90 * time) * np.exp(-40 * time)
    plain, after = (curve(whole(kind(style=STILL), each))[30:].mean() for each in (sound, thumped))
    assert after > 0.92 * plain > 0.05


def test_a_face_with_no_sound_stays_alive_on_the_hosts_clock(kind):
    live = kind()
    frames = [live.update(1 / 30) for _ in range(180)]
    assert curve(frames, "eyeBlinkLeft").max() > 0.9 and curve(frames).max() == 0
    assert frames[-1].time == pytest.approx(6, abs=0.05)


def test_on_a_clock_the_face_is_in_step_with_what_is_heard_from_the_first_word(kind):
    sound = recorded("amiable")[RATE // 5 :]
    expected, live = curve(whole(kind(style=STILL), sound)), kind(style=STILL)
    for _ in range(100):
        live.update(TICK, 0)
    live.feed(sound)
    live.flush()
    jaw = curve(play(live, 0, 2.5))
    fits = [np.corrcoef(jaw[3:-3], expected[3 + shift :][: len(jaw) - 6])[0, 1] for shift in range(-3, 4)]
    assert max(fits) > 0.95 and abs(np.argmax(fits) - 3) <= 1
    assert jaw[:20].max() > 0.8 * expected[:21].max() > 0.05


@pytest.mark.parametrize("runs_dry", [True, False])
def test_the_mouth_comes_to_rest_when_the_sound_stalls_in_mid_word_and_then_goes_on(kind, runs_dry):
    sound, live = recorded("amiable"), kind(style=EVEN)
    stall = curve(whole(kind(style=EVEN), sound))[30:100].argmax() / 60 + 0.5
    cut = round(stall * RATE) if runs_dry else len(sound)
    live.feed(sound[:cut])
    assert curve(play(live, 0, stall))[-6:].max() > 0.1
    waiting = curve([live.update(TICK, stall) for _ in range(60)])
    assert waiting[36:].max() == 0 and np.abs(np.diff(waiting)).max() < 0.15
    live.feed(sound[cut:])
    assert curve(play(live, stall, stall + 0.6)).max() > 0.1


def test_between_two_frames_a_clock_shows_a_mix_but_never_half_a_closure_or_two_drawings(kind):
    sound = recorded("amiable")[: 2 * RATE]
    made, live, drawn = whole(kind(fps=20, style=EVEN), sound), kind(fps=20, style=EVEN), kind("rhubarb", fps=20)
    for each in (live, drawn):
        each.feed(sound)
    shown = play(live, 0, 1.8)
    assert len(set(curve(shown))) > 1.3 * len(set(curve(made)))
    presses = [frame.weights["mouthPressLeft"] for frame in shown if frame.viseme == "PP"]
    assert 2 <= len(set(presses)) <= len(presses) / 2
    assert set(table(play(drawn, 0, 1)).ravel()) == {0, 1}


def test_a_face_that_has_fallen_behind_skips_to_what_is_heard(kind):
    live = kind(style=EVEN)
    live.feed(np.r_[np.tile(recorded("leisure"), 4), recorded("amiable")])
    frames = play(live, (start := 4 * len(recorded("leisure")) / RATE), start + 1)
    assert frames[-1].time < 2 and curve(frames)[20:].max() > 0.15


def test_a_reset_on_a_clock_shuts_the_mouth_at_once(kind):
    live = kind(style=EVEN)
    live.feed(recorded("amiable"))
    assert curve(play(live, 0, 0.62))[-10:].max() > 0.1
    live.reset()
    assert curve([live.update(TICK, 0) for _ in range(10)]).max() == 0


def test_a_reset_from_another_thread_is_never_lost(kind):
    live, sound, begun = kind(), recorded("leisure"), Event()
    expected = live.push(sound[:3200])

    def speak():
        live.feed(sound)
        begun.set()
        live.push(sound[:0])

    for delay in np.linspace(0, 0.004, 20):
        begun.clear()
        (speaker := Thread(target=speak)).start()
        begun.wait()
        Event().wait(delay)
        live.reset()
        speaker.join()
        assert live.push(sound[:3200]) == expected


def test_bytes_are_taken_as_16_bit_samples(kind):
    samples = (recorded("amiable")[:RATE] * 32767).astype("<i2")
    assert whole(kind(), samples.tobytes()) == whole(kind(), samples / np.float32(32768))


def test_an_expression_begins_at_its_time_in_the_sound_even_if_the_sound_is_late(kind):
    live = kind(style=EVEN)
    live.express("scowl", 0.8, at=1)
    live.express("neutral", at=1.5)
    live.feed(recorded("amiable"))
    frames = play(live, 0, 0.5)
    assert curve([live.update(TICK, 0.5) for _ in range(90)], "browDownLeft").max() == 0
    brows = curve(frames + play(live, 0.5, 2), "browDownLeft")
    assert brows[:54].max() == 0 and brows[82] == pytest.approx(0.8) and brows[-1] == 0


def test_expressions_that_wait_are_limited_and_a_reset_drops_them(kind):
    live = kind(style=EVEN)
    with pytest.raises(LipwrightError, match="waiting"):
        for number in range(100):
            live.express("Angry", at=0.1 + number / 100)
    assert number >= 30
    live.reset()
    assert curve(live.push(recorded("amiable")[:RATE]), "browDownLeft").max() == 0


def test_long_digital_silence_changes_nothing_but_the_work(kind):
    """After about a second of it, the listener sleeps. A whisper of noise keeps it awake."""
    speech, silence = recorded("amiable")[:RATE], np.zeros(2 * RATE, np.float32)
    asleep, awake = (whole(kind(), np.r_[speech, silence + hum, speech]) for hum in (0, np.float32(1e-30)))
    assert_alike(table(asleep), table(awake))


def test_the_frames_are_the_golden_ones(kind):
    """If the motion or the listener was meant to change, record them again: `python tests/streams.py`."""
    (_, *controls), *rows = (line.split(",") for line in GOLDEN.read_text("utf-8").splitlines())
    frames = golden_frames(kind)
    assert list(frames[0].weights) == controls
    assert_alike(table(frames), np.array([row[1:] for row in rows], float))
    assert np.mean([frame.viseme == row[0] for frame, row in zip(frames, rows, strict=True)]) > 0.97
