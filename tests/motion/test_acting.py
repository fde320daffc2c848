"""What the delivery adds, as a viewer would see it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lines import TURNING, at, bake, during, head, line, random_line, spoken

import lipwright
from lipwright.formats.timings import timeline_json
from lipwright.media import audio
from lipwright.model.timeline import Expression, Turn, Word
from lipwright.motion import Style
from lipwright.rigs import load_rig
from lipwright.rigs.animate import animate
from lipwright.rigs.face import gap

DATA = Path(__file__).parents[1] / "data"
HEAD = load_rig(Path(lipwright.__file__).parent / "data" / "head.glb")
PHRASE = "D AA:.16 D AX D AX D EH:.14 D AX "
TALK = "SIL:.6 " + (3 * PHRASE + "SIL:.7 ") * 20


@pytest.fixture(scope="module")
def heard():
    return lipwright.align(DATA / "leisure.flac")


def with_effort(timeline, effort):
    return replace(timeline, prosody=replace(timeline.prosody, effort=np.full_like(timeline.prosody.pitch, effort)))


def opening(timeline, **style):
    gaps = gap(HEAD.lips, bake(timeline, HEAD, **style).weights)
    return np.percentile(gaps[gaps > 1], 90)


def speed(clip):
    return np.linalg.norm(np.diff(head(clip), axis=0), axis=1).mean() * clip.fps


@pytest.mark.parametrize(
    ("effort", "low", "high"), [(0.2, 0.5, 0.8), (0.47, 0.95, 1.05), (0.76, 1.5, 1.95), (1, 1.9, 2.4)]
)
def test_the_lips_open_with_effort_unless_acting_is_0(heard, effort, low, high):
    usual, effortful = with_effort(heard, 0.52), with_effort(heard, effort)
    assert low < opening(effortful) / opening(usual) < high
    assert (bake(effortful, acting=0).weights == bake(usual, acting=0).weights).all()


def test_acting_is_a_gain(heard):
    angry = with_effort(heard, 0.65)
    assert np.diff([opening(angry, acting=acting) for acting in (0, 0.5, 1, 2)]).min() > 1
    assert np.diff([speed(bake(angry, acting=acting)) for acting in (0, 0.5, 1, 2)]).min() > 2


def test_effort_reaches_the_lips_brows_lids_and_head(heard):
    usual, shouted = (bake(with_effort(heard, effort)) for effort in (0.5, 0.8))
    for control in ("mouthLowerDownLeft", "browInnerUp", "eyeWideLeft"):
        assert shouted.curves[control].max() > 1.25 * usual.curves[control].max()
    assert speed(shouted) > 1.4 * speed(usual)
    assert not shouted.curves["browDownLeft"].any()  # no emotion is guessed


def test_a_shout_shows_on_visemes_and_on_drawings():
    usual, shouted, whispered = (spoken("SIL:.3 D EH:.2 D AA:.2 SIL:.3", effort=effort) for effort in (0.5, 0.8, 0.1))
    assert at(bake(shouted, "vrm"), "aa", 0.46) > at(bake(usual, "vrm"), "aa", 0.46) + 0.2
    wide = [sum(cue.drawing == "D" for cue in bake(one, "rhubarb").cues) for one in (whispered, usual, shouted)]
    assert wide == [0, 1, 2]
    assert bake(shouted, "rhubarb", acting=0).cues == bake(usual, "rhubarb").cues


@pytest.mark.parametrize("fps", [24, 60])
@pytest.mark.parametrize("expression", ["neutral", "shout", "laugh", "disgust", "pain"])
def test_closures_stay_sealed_in_a_scream(heard, fps, expression):
    clip = bake(with_effort(heard, 1), HEAD, fps, acting=2, expression=expression)
    gaps = gap(HEAD.lips, clip.weights)
    assert max(span.min() for span in during(clip, gaps, "PP")) < 0.25 and gaps.max() > 20


def test_lips_touch_in_a_scream_as_they_do_in_talk():
    talk, scream = (bake(spoken("SIL:.3 AA:.2 F AA:.2 M AA:.2 SIL:.3", effort=effort)) for effort in (0.5, 1))
    assert np.allclose(scream.curves["jawOpen"][talk.contacts], talk.curves["jawOpen"][talk.contacts], atol=1e-3)


def test_the_level_of_a_recording_changes_nothing():
    sound = audio.load(DATA / "leisure.flac")
    loud, quiet = (lipwright.bake(sound.samples * gain, sample_rate=sound.rate) for gain in (1, 0.02))
    assert np.abs(loud.weights - quiet.weights).max() < 0.02 and np.abs(loud.turns - quiet.turns).max() < 0.002


def test_a_saved_timeline_gives_the_same_blinks(heard, tmp_path):
    (saved := tmp_path / "line.timeline.json").write_text(timeline_json.dumps(heard), "utf-8")
    assert np.abs(lipwright.bake(saved).weights - lipwright.bake(heard).weights).max() < 0.05


@pytest.mark.parametrize(("vowel", "least"), [("AA", 1.4), ("IY", 1.7)])
def test_a_stressed_syllable_opens_more_unless_acting_is_0(vowel, least):
    timeline = line(f"SIL:.3 D {vowel}:.2 D {vowel}:.2 SIL:.3", decibels=lambda time: 0 if time < 0.6 else -12)
    acted, even = bake(timeline), bake(timeline, acting=0)
    assert at(acted, "jawOpen", 0.46) > least * at(acted, "jawOpen", 0.74)
    assert at(even, "jawOpen", 0.46) == pytest.approx(at(even, "jawOpen", 0.74), rel=0.05)


LAUGH = "SIL:.4 " + "HH:.1 AA:.1 " * 8 + "SIL:1"


def bursts(time):
    return -2 if 0.4 < time < 2 and time % 0.2 >= 0.1 else -25 if time < 2 else -70


def test_a_laugh_smiles_and_bounces():
    laugh, babble = (bake(line(LAUGH.replace("HH", sound), decibels=bursts)) for sound in ("HH", "D"))
    assert at(laugh, "cheekSquintLeft", 1.5) > 0.5 and at(laugh, "cheekSquintLeft", 2.8) == 0
    assert not babble.curves["cheekSquintLeft"].any()
    bounces = [np.abs(np.diff(head(clip)[100:190, 0], 2)).mean() for clip in (laugh, babble)]
    assert bounces[0] > 3 * bounces[1]


def test_a_scream_and_a_sob_do_not_smile():
    scream = bake(spoken("SIL:.3 VOC:1.5 SIL:.3", effort=0.9))
    assert at(scream, "jawOpen", 1) > 0.6 and not scream.curves["cheekSquintLeft"].any()
    assert bake(line(LAUGH, decibels=bursts), expression="sobbing").curves["cheekSquintLeft"].max() == 0


@pytest.mark.parametrize(("length", "noise", "parted"), [(0.4, -70, True), (0.04, -70, False), (0.4, -30, False)])
def test_a_breath_parts_the_lips_and_a_click_or_noise_does_not(length, noise, parted):
    def decibels(time):
        return 0 if 0.3 < time < 0.8 else -28 if 1.5 < time < 1.5 + length else noise

    jaw = bake(line("SIL:.3 AA:.5 SIL:2.2", decibels=decibels)).curves["jawOpen"]
    assert 0.04 < jaw[120:].max() < 0.12 if parted else not jaw[120:].any()
    assert not jaw[230:].any()


def test_an_emotion_swells_with_emphasis_and_is_uneven():
    timeline = line("SIL:.3 AA:3 SIL:.3", decibels=lambda time: 0 if 2 < time < 2.3 else -12)
    clip = bake(timeline, expression="happy")
    for control in ("cheekSquintLeft", "mouthSmileRight"):
        assert at(clip, control, 2.25) > 1.25 * at(clip, control, 1.3)
    assert 1.1 < at(clip, "cheekSquintLeft", 1.3) / at(clip, "cheekSquintRight", 1.3) < 1.35
    assert (clip.curves["eyeBlinkLeft"] == clip.curves["eyeBlinkRight"]).all()
    assert at(bake(timeline, expression="happy", acting=0), "cheekSquintLeft", 2.25) == pytest.approx(0.45)


def test_an_emotion_changes_the_pace_of_blinks_and_head():
    talk = spoken(TALK * 3)
    sad, plain, angry, afraid = (bake(talk, fps=30, expression=name) for name in ("sad", "neutral", "angry", "afraid"))
    blinks = [np.sum(np.diff(1 * (clip.curves["eyeBlinkLeft"] > 0.9)) > 0) for clip in (angry, plain, afraid)]
    assert 1.3 * blinks[0] < blinks[1] < blinks[2] / 1.3
    assert 1.3 * speed(sad) < speed(plain) < speed(angry) / 1.3
    assert head(sad)[:, 0].mean() > head(plain)[:, 0].mean() + 2


def test_a_tag_sets_the_effort_of_a_flat_voice_and_adds_little_to_a_real_shout(heard):
    def tagged(timeline, name):
        return opening(replace(timeline, expressions=(Expression(name, 1, 0, timeline.duration),))) / opening(timeline)

    flat, shouted = with_effort(heard, 0.5), with_effort(heard, 0.8)
    assert tagged(flat, "whispers") < 0.75 and tagged(flat, "shouting") > 1.5 and tagged(shouted, "shouting") < 1.2
    assert not bake(heard, "oculus", expression="whispers").timeline.notes


def test_the_head_moves_as_far_and_as_fast_as_a_speakers(heard):
    clips = [bake(with_effort(heard, 0.52), fps=30, seed=seed) for seed in range(8)]
    deviations = np.mean([head(clip).std(axis=0) for clip in clips], axis=0)
    assert deviations.min() > 1 and deviations.max() < 3 and all(6 < speed(clip) < 12 for clip in clips)
    assert not any(clip.turns[[0, -1]].any() for clip in clips)
    assert not bake(heard, nods=False).turns[:, :3].any()


def test_the_head_beats_on_the_stressed_syllable():
    timeline = line("SIL:.3 AA:4 SIL:.3", decibels=lambda time: 0 if 2.3 < time < 2.45 else -15)
    pitch = np.mean([head(bake(timeline, seed=seed))[:, 0] for seed in range(60)], axis=0)
    assert 2.3 < pitch.argmax() / 100 < 2.45 and pitch.max() > 1


def test_the_head_moves_without_jerks(heard):
    assert np.abs(np.diff(head(bake(heard, fps=60)), 2, axis=0)).max() * 60**2 < 500  # degrees a second squared


@pytest.mark.parametrize("by", ["text", "pitch"])
def test_a_question_lifts_the_head_and_the_brows(by):
    words = (Word("Is", 0.3, 1), Word("it", 1, 1.4), Word("so", 2.6, 3))
    stated = spoken("SIL:.3 IH:.7 IH:.4 SIL:1.2 OW:.4 SIL:1", words=words, text="Is it. so.")
    pitch = stated.prosody.pitch.copy()
    pitch[110:140] *= 1.45
    asked = (
        replace(stated, text="“Is it?” so.")
        if by == "text"
        else replace(stated, prosody=replace(stated.prosody, pitch=pitch))
    )
    asked, stated = bake(asked), bake(stated)
    lift = head(stated)[:, 0] - head(asked)[:, 0]
    assert lift[150] > 2 and np.abs(lift[:80]).max() < 0.01 and np.abs(lift[290:]).max() < 0.01
    assert at(asked, "browInnerUp", 1.7) > at(stated, "browInnerUp", 1.7) + 0.15


@pytest.mark.parametrize(("gain", "decibels"), [(2.05, -2), (1.45, -25)])
def test_an_octave_error_or_a_faint_creak_is_no_question(gain, decibels):
    stated = spoken("SIL:.3 IH:1.1 SIL:1.2")
    stated.prosody.loudness[120:140] = decibels
    pitch = stated.prosody.pitch * np.where(np.arange(260) >= 120, gain, 1)
    erring = replace(stated, prosody=replace(stated.prosody, pitch=pitch))
    assert at(bake(erring), "browInnerUp", 1.85) == at(bake(stated), "browInnerUp", 1.85) == 0


def test_the_head_drifts_on_in_a_pause():
    timeline = spoken("SIL:.3 AA:.7 SIL:.95 AA:.3 SIL:1")
    acted, waiting = (np.array([head(bake(timeline, seed=seed, acting=a)) for seed in range(8)]) for a in (1, 0))
    before, after = (acted - waiting)[:, 115, 1:], (acted - waiting)[:, 170, 1:]
    assert np.mean(before * after < 0) > 0.25  # on to another side, and not just back to the middle


def gaze(clip):
    """Degrees to the left and upwards, by the left eye's shapes and the head's controls."""
    curves = clip.curves
    left = curves["eyeLookOutLeft"] - curves["eyeLookInLeft"] + curves.get("headYaw", 0)
    return 30 * np.stack([left, curves["eyeLookUpLeft"] - curves["eyeLookDownLeft"] - curves.get("headPitch", 0)], 1)


def test_the_eyes_hold_their_target_while_the_head_moves(heard):
    turning, fixed = bake(heard, TURNING), bake(heard)
    assert np.allclose(30 * turning.curves["headYaw"], head(turning)[:, 1], atol=1e-3) and np.ptp(head(turning)) > 5
    assert np.allclose(gaze(turning), gaze(fixed), atol=0.01)
    pitch, yaw = np.degrees(turning.turns[:, :2] + turning.turns[:, 3:5]).T
    assert np.allclose(gaze(turning), np.stack([yaw, -pitch], 1), atol=0.01)
    assert not any(curve.any() for name, curve in bake(heard, TURNING, saccades=False).curves.items() if "Look" in name)


def test_the_eyes_look_away_as_a_thought_starts_and_are_back_at_its_end():
    talk = spoken(TALK)
    away = np.hypot(*gaze(bake(talk)).T) > 3
    pauses = [phone for phone in talk.phones if phone.phoneme == "SIL"]
    assert np.mean([away[round(100 * pause.end) + 10] for pause in pauses[:-1]]) > 0.6
    assert not any(away[round(100 * pause.start)] for pause in pauses)


def test_the_lids_follow_the_gaze():
    clip = bake(spoken(TALK))
    up, lids = gaze(clip)[:, 1], clip.curves["eyeBlinkLeft"]
    assert np.median(lids[up < -3]) > 0.025 and np.median(lids[up > 0]) == 0
    assert clip.curves["eyeWideLeft"][up > 3].min() > 0.025


def shared(first, second):
    """The part of the first clip's blinks in which the second's eyes are shut too."""
    shut, also = (clip.curves["eyeBlinkLeft"] > 0.9 for clip in (first, second))
    return also[shut].mean()


def test_two_characters_do_not_share_their_blinks(tmp_path):
    stems = [line("SIL:60", decibels=lambda time, start=start: -60 * (abs(time - start) > 1)) for start in (5, 9)]
    assert shared(*map(bake, stems)) < 0.3
    assert shared(*(bake(replace(stems[0], speaker=name)) for name in ("Ada", "Max"))) < 0.3
    for name in ("ada", "max"):
        (tmp_path / f"{name}.toml").write_text('base = "arkit"')
    assert shared(*(lipwright.idle(tmp_path / f"{name}.toml", seconds=60) for name in ("ada", "max"))) < 0.3


def test_a_waiting_character_breathes_and_shifts():
    clip = lipwright.idle(TURNING, seconds=40)
    breaths = np.sum(np.diff(1 * (clip.curves["noseSneerLeft"] > 0.02)) > 0)
    assert 9 <= breaths <= 12 and np.ptp(head(clip), axis=0).min() > 1 and speed(clip) < 2
    assert not clip.weights[[0, -1]].any() and not clip.curves["jawOpen"].any()
    assert np.abs(np.diff(head(clip), axis=0)).max() < 0.25


def test_an_idle_clip_holds_its_posture_through_the_loop():
    clip = lipwright.idle(TURNING, seconds=6, style=Style(expression="sad"))
    assert head(clip)[:, 0].min() > 2 and (clip.weights[0] == clip.weights[-1]).all()


def test_a_face_with_only_a_smile_laughs_with_it():
    clip = bake(line("SIL:2"), "live2d", expression="laughs")
    assert at(clip, "ParamMouthForm", 1) == pytest.approx(0.9) and not clip.timeline.notes


def test_a_listener_nods_at_the_others_pauses():
    waiting = line("SIL:9")
    listening = replace(waiting, turns=(Turn("Ada", 0.5, 3), Turn("Ada", 3.4, 7)))
    nods = (head(bake(listening)) - head(bake(waiting)))[:, 0]
    assert nods[290:340].max() > 1.5 and nods[690:740].max() > 1.5
    assert np.abs(np.r_[nods[:280], nods[370:680], nods[770:]]).max() < 1e-4


@pytest.mark.parametrize("rig", ["arkit", "rhubarb"])
def test_a_line_can_be_listened_to(rig):
    clip = bake(spoken("SIL:.3 M AA:1 SIL:1.5"), rig, listening=True)
    if clip.cues:
        assert {cue.drawing for cue in clip.cues} == {"X"}
    else:
        assert not clip.curves["jawOpen"].any() and head(clip)[130:180, 0].max() > head(clip)[110, 0] + 1


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 99), st.sampled_from([12, 30, 100]), st.floats(0, 1), st.sampled_from([-1.0, 0.0, 0.5]))
def test_any_frames_can_be_made_alone(seed, fps, place, offset):
    timeline, style = random_line(seed, 150), Style(offset=offset, expression="happy")
    whole = animate(timeline, TURNING, fps=fps, style=style)
    first = int(place * (len(whole.weights) - 9))
    part = animate(timeline, TURNING, fps=fps, style=style, frames=range(first, first + 9))
    assert np.allclose(part.weights, whole.weights[first : first + 9], atol=1e-5)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 99), st.floats(0, 1), st.floats(0, 2), st.sampled_from(list(lipwright.motion.EXPRESSIONS)))
def test_any_delivery_stays_in_range_seals_its_closures_and_ends_at_rest(seed, effort, acting, expression):
    timeline = with_effort(random_line(seed), effort)
    before = timeline.prosody.loudness.copy()
    clip = bake(timeline, HEAD, 30, acting=acting, expression=expression)
    assert np.abs(clip.weights).max() <= 1 and np.abs(head(clip)).max() < 40
    assert not clip.weights[[0, -1]].any() and (timeline.prosody.loudness == before).all()
    gaps = gap(HEAD.lips, clip.weights)
    closures = [(phone.start - 0.08, phone.end + 0.05) for phone in timeline.phones if phone.viseme == "PP"]
    assert all(gaps[(clip.times >= start) & (clip.times <= end)].min() < 0.25 for start, end in closures)
