from dataclasses import replace

import numpy as np
import pytest
from lines import at, bake, during, line, random_line

from lipwright.model.errors import LipwrightError
from lipwright.motion import Style
from lipwright.rigs import PRESETS, load_rig
from lipwright.rigs.face import vector


@pytest.mark.parametrize("blend", ["dominance", "linear"])
@pytest.mark.parametrize("fps", [12, 24, 29.97, 60, 240])
def test_every_closure_reaches_a_frame_however_short(fps, blend):
    for seed in range(6):
        timeline = line(f"SIL:{0.2 + seed / 70} AA:.2 B:.004 AA:.2 P:.02 AA:.2 M:.12 AA:.2 F:.02 AA:.2 SIL:.2")
        clip = bake(timeline, "oculus", fps, blend=blend)
        for viseme in ("PP", "FF"):
            assert all(span.max() > 0.999 for span in during(clip, clip.curves[f"viseme_{viseme}"], viseme, 0.08, 0.05))
        assert clip.curves["viseme_aa"][clip.contacts].max() < 1e-3
        assert clip.curves["viseme_aa"].max() > 0.6


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_moves_within_its_range_and_ends_at_rest(name):
    rig = load_rig(name)
    low, high = np.array([rig.bounds.get(control, (0, 1)) for control in rig.controls], np.float32).T
    for seed, style in enumerate([{}, {"jaw": 2, "lips": 2}, {"driver": "ladder"}, {"driver": "loudness"}]):
        weights = bake(random_line(seed), name, 30, expression="smile", **style).weights
        assert ((low <= weights) & (weights <= high)).all()
        assert np.ptp(weights, axis=0).max() > 0.1
        assert rig.drawings or (weights[[0, -1]] == vector(rig, rig.rest)).all()


def test_a_line_that_is_cut_off_at_both_ends_still_starts_and_ends_at_rest():
    clip = bake(line("AA:.5"), fps=30)
    assert not clip.weights[[0, -1]].any()
    assert at(clip, "jawOpen", 0.25) > 0.25


def test_mouth_close_never_exceeds_jaw_open():
    for seed in range(10):
        curves = bake(random_line(seed), expression="surprise", jaw=seed / 5).curves
        assert (curves["mouthClose"] <= curves["jawOpen"]).all()


def test_the_lips_lead_the_sound():
    clip = bake(line("SIL:.3 AA:.4 M:.1 AA:.4 SIL:.3"))
    assert 0.015 < 0.75 - clip.times[clip.contacts].mean() < 0.06


def test_rounding_spreads_into_the_consonants_before_it():
    stew, steed = (bake(line(f"SIL:.3 AA:.2 S T {vowel}:.2 SIL:.3")) for vowel in ("UW", "IY"))
    assert at(stew, "mouthPucker", 0.58) > 0.25 > 0.01 > at(steed, "mouthPucker", 0.58)


def test_a_diphthong_glides_to_its_second_vowel():
    clip = bake(line("SIL:.3 AW:.3 SIL:.3"))
    assert at(clip, "mouthPucker", 0.35) < 0.1 and at(clip, "mouthPucker", 0.55) > 0.35


@pytest.mark.parametrize(("pause", "parted"), [(1.2, True), (0.6, False)])
def test_the_lips_part_for_breath_after_a_long_pause(pause, parted):
    assert (at(bake(line(f"SIL:.3 M AA:.22 SIL:{pause} AA:.3 SIL:.3")), "jawOpen", 0.42 + pause) > 0.1) == parted


def test_a_p_opens_for_its_puff_of_breath_and_a_b_does_not():
    p, b = (bake(line(f"SIL:.3 AA:.2 {stop}:.15 AA:.2 SIL:.3")).contacts.sum() for stop in "PB")
    assert 5 < p < b - 2


def test_a_closure_wins_over_a_bite():
    clip = bake(line("SIL:.3 AA:.2 M:.05 F:.05 AA:.2 SIL:.3"), "oculus", 30)
    assert (clip.curves["viseme_PP"] + clip.curves["viseme_FF"]).max() < 1.001


def test_the_jaw_stays_low_behind_a_closure_between_open_vowels():
    clip = bake(line("SIL:.3 AA:.2 M:.06 AA:.2 SIL:.3"))
    jaw, close = (clip.curves[name][clip.contacts] for name in ("jawOpen", "mouthClose"))
    assert jaw.min() > 0.08 and np.allclose(jaw, close, atol=1e-3)


def test_a_closure_on_the_second_frame_is_whole():
    assert bake(line("M:.08 AA:.3"), "oculus", 30).curves["viseme_PP"][:2].tolist() == [0, 1]


def test_a_rigs_smoothing_softens_the_jaw():
    timeline, rig = line("SIL:.3 " + "AA:.1 S:.1 " * 5 + "SIL:.3"), load_rig("arkit")
    sharp, soft = (bake(timeline, face).curves["jawOpen"][50:110] for face in (rig, replace(rig, smoothing=0.15)))
    assert np.ptp(soft) < 0.6 * np.ptp(sharp)


def test_a_loud_oo_stays_narrow():
    assert at(bake(line("SIL:.3 UW:.4 SIL:.3", decibels=lambda _: 0)), "jawOpen", 0.5) < 0.125


def test_a_short_gap_holds_and_a_pause_closes():
    clip = bake(line("SIL:.3 AA:.3 SIL:.1 AA:.3 SIL:.5 AA:.3 SIL:.3"))
    assert at(clip, "jawOpen", 0.63) > 0.25
    assert at(clip, "jawOpen", 1.22) == 0


def test_loud_speech_opens_wider_than_quiet():
    clip = bake(line("SIL:.3 AA:1 SIL:.3", decibels=lambda time: 0 if time < 0.8 else -20))
    assert at(clip, "jawOpen", 0.55) > 1.3 * at(clip, "jawOpen", 1.05) > 0.2


def test_strengths_scale_their_own_part_and_leave_closures():
    usual, weak = bake(line(), "arkit"), bake(line(), "arkit", jaw=0.5, lips=1.1)
    assert np.allclose(weak.curves["jawOpen"], usual.curves["jawOpen"] / 2, atol=1e-5)
    assert np.allclose(weak.curves["mouthPucker"], usual.curves["mouthPucker"] * 1.1, atol=1e-5)
    assert bake(line(), "oculus", jaw=0.1, lips=0.1).curves["viseme_PP"].max() == 1


@pytest.mark.parametrize("rig", ["oculus", "rhubarb"])
def test_a_positive_offset_delays_the_face(rig):
    prompt, late = bake(line(), rig, 10).weights, bake(line(), rig, 10, offset=0.2).weights
    assert np.allclose(late[2:], prompt, atol=1e-5)


def test_a_linear_blend_runs_straight_between_mid_phones_and_closes_at_the_onset():
    clip = bake(line("SIL:.4 AA:.2 UW:.2 B:.2 AA:.2 SIL:.4"), "oculus", blend="linear")
    slope = np.diff(clip.curves["viseme_U"][52:70])
    assert np.allclose(slope, slope[0], atol=1e-4) and slope[0] > 0.03
    assert abs(clip.times[clip.curves["viseme_aa"][:80].argmax()] - 0.5) < 0.015
    assert np.abs(clip.times[clip.contacts] - 0.8).max() < 0.015


def burst(time):
    return -3 if 0.5 <= time < 1 else -60


def test_loudness_opens_the_jaw_as_its_settings_say():
    timeline = line("SIL:2", decibels=burst)
    usual, slow = (
        bake(timeline, "open-mouth", driver="loudness"),
        bake(timeline, "open-mouth", driver="loudness", decay=0.5, attack=0.3),
    )
    assert at(usual, "mouthOpen", 0.4) == at(usual, "mouthOpen", 1.15) == 0
    assert at(usual, "mouthOpen", 0.75) > 0.6
    assert min(at(slow, "mouthOpen", 0.4), at(slow, "mouthOpen", 1.15)) > 0.3
    assert 0.2 < bake(timeline, "open-mouth", driver="loudness", gain=5, maximum=0.3).weights.max() <= 0.3
    assert not bake(
        line("SIL:1", decibels=lambda _: -20), "open-mouth", driver="loudness", noise_floor=-15
    ).weights.any()


def test_the_ladder_climbs_through_the_three_sizes():
    clip = bake(line("SIL:3", decibels=lambda time: 12 * time - 34), "sizes", driver="ladder")
    peaks = [clip.curves[name][:280].argmax() for name in ("mouthSmall", "mouthMedium", "mouthLarge")]
    assert peaks == sorted(set(peaks))
    assert clip.weights.sum(axis=1).max() < 1.001


def test_a_laugh_moves_the_jaw_by_loudness_unasked():
    clip = bake(line("SIL:.3 VOC:1.5 SIL:.3", decibels=lambda time: -2 if time % 0.4 < 0.2 else -35))
    assert at(clip, "jawOpen", 0.88) > 0.3 > 0.05 > at(clip, "jawOpen", 1.08)


def test_what_could_not_move_the_mouth_is_refused():
    with pytest.raises(LipwrightError, match="would not move"):
        bake(line(), "open-mouth", jaw=0, lips=0)
    with pytest.raises(LipwrightError, match="needs the recording"):
        bake(line(), driver="ladder")
    assert not bake(line("SIL:1"), "oculus").weights.any()


@pytest.mark.parametrize("fields", [{"jaw": float("nan")}, {"lips": "1"}, {"driver": "rms"}, {"blinks": "no"}])
def test_a_style_checks_its_values(fields):
    with pytest.raises(LipwrightError, match=next(iter(fields))):
        Style(**fields)


@pytest.mark.parametrize(("fps", "offset"), [(60, 0), (1, 0), (24, 2), (24, -2)])
def test_a_performance_is_the_same_however_it_is_cut(monkeypatch, fps, offset):
    timeline = random_line(0, 200)
    whole = bake(timeline, fps=fps, offset=offset).weights
    monkeypatch.setattr("lipwright.motion.line.BLOCK", 2)
    assert np.allclose(bake(timeline, fps=fps, offset=offset).weights, whole, atol=1e-5)
