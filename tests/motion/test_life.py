import numpy as np
import pytest
from lines import bake, line

from lipwright.api import idle
from lipwright.model.errors import LipwrightError
from lipwright.motion import Style
from lipwright.rigs import load_rig
from lipwright.rigs.animate import animate

PHRASE = 3.1  # seconds, of which the last 0.5 are a pause and one vowel is stressed
TALK = line(("D AA:.18 " * 10 + "SIL:.5 ") * 100, decibels=lambda time: 0 if 1.1 < time % PHRASE < 1.3 else -9)


def curves(**style):
    return animate(TALK, load_rig("arkit"), fps=50, style=Style(**style)).curves


def starts(curve, height):
    return np.flatnonzero(np.diff(curve > height, prepend=False) & (curve > height)) / 50


def test_blinks_come_at_a_conversational_rate_and_favour_pauses():
    blinks = starts(curves()["eyeBlinkLeft"], 0.99)
    assert 22 < 60 * len(blinks) / TALK.duration < 28
    assert np.mean((blinks - 2.7) % PHRASE < 0.55) > 2.2 * 0.55 / PHRASE
    assert np.diff(blinks).std() > 0.4


def test_the_eyes_glance_together_and_stay_near_their_target():
    shown = curves()
    across, up = (
        30 * (shown[f"eyeLook{a}Left"] - shown[f"eyeLook{b}Left"]) for a, b in (("Out", "In"), ("Up", "Down"))
    )
    assert (shown["eyeLookOutLeft"] == shown["eyeLookInRight"]).all()
    assert not (shown["eyeLookOutLeft"] * shown["eyeLookInLeft"]).any()
    assert np.median(np.hypot(across, up)) < 3 < 7 < np.hypot(across, up).max() < 14


def test_brows_rise_on_the_stressed_sound():
    raises = starts(curves()["browInnerUp"], 0.1) % PHRASE
    assert 30 < len(raises) < 80
    assert ((raises > 0.95) & (raises < 1.3)).all()


@pytest.mark.parametrize(("switch", "prefix"), [("blinks", "eyeBlink"), ("saccades", "eyeLook"), ("brows", "brow")])
def test_a_switch_stops_its_own_movement_and_no_other(switch, prefix):
    usual, without = curves(), curves(**{switch: False})
    for name, curve in without.items():
        if name.startswith(prefix):
            assert usual[name].any() == (not name.startswith("browDown")) and not curve.any()
        elif not name.startswith(("eyeBlink", "eyeWide")):  # the lids follow the gaze and the brows
            assert (curve == usual[name]).all()


def test_the_seed_decides():
    first, again, other = (curves(seed=seed)["eyeBlinkLeft"] for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


def test_characters_who_say_one_line_blink_at_different_moments_of_its_pause():
    short = line("SIL:.2 AA:.3 SIL:1.7")
    moments = {bake(short, fps=30, seed=seed).curves["eyeBlinkLeft"].argmax() for seed in range(12)}
    assert len(moments) > 6


def test_no_blink_is_cut_off_by_the_end_of_a_clip():
    for length in np.arange(0.6, 2.3, 0.03):
        lids = bake(line(f"SIL:{length}"), saccades=False).curves["eyeBlinkLeft"]
        assert lids.max() == 0 or lids.max() > 0.75


def test_an_idle_clip_loops_with_its_expression_held():
    clip = idle("arkit", seconds=8, style=Style(expression="smile", intensity=0.5))
    assert clip.loops and clip.times[-1] == 8
    assert (clip.weights[0] == clip.weights[-1]).all()
    assert np.allclose(clip.curves["mouthSmileLeft"], 0.45)
    assert clip.curves["eyeBlinkLeft"].max() == 1 and not clip.curves["jawOpen"].any()


@pytest.mark.parametrize("rig", ["oculus", "rhubarb"])
def test_an_idle_clip_that_moves_nothing_is_refused(rig):
    with pytest.raises(LipwrightError, match="would move nothing"):
        idle(rig)
