from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lines import at, bake, head, spoken

from lipwright.model.timeline import Direction

TALK = spoken("SIL:.3 " + "M AA:.2 D UW:.2 " * 12 + "SIL:.3", effort=0.7)
PLAIN = bake(TALK)


def directed(*directions, **options):
    return bake(replace(TALK, directions=directions), **options)


@pytest.mark.parametrize("kind", ["jaw", "lips", "acting"])
def test_a_strength_acts_as_the_styles_does_inside_its_span_alone(kind):
    clip, styled = directed(Direction(kind, 2, 4, 0.8), **{kind: 0.5}), bake(TALK, **{kind: 0.5})
    assert np.allclose(clip.weights[200:400], bake(TALK, **{kind: 0.4}).weights[200:400], atol=1e-5)
    assert np.abs(clip.weights - styled.weights).max() > 0.02
    assert np.allclose(clip.weights[:190], styled.weights[:190]) and np.allclose(
        clip.weights[411:], styled.weights[411:]
    )
    assert (clip.contacts == PLAIN.contacts).all()


def test_the_later_of_two_directions_counts():
    clip = directed(Direction("jaw", 1, 5, 0.2), Direction("jaw", 2, 3, 1))
    assert np.allclose(clip.weights[200:300], PLAIN.weights[200:300], atol=1e-5)
    assert clip.curves["jawOpen"][320:480].max() < 0.3 * PLAIN.curves["jawOpen"].max()


def test_a_jaw_direction_reaches_drawings():
    shown = {cue.drawing for cue in directed(Direction("jaw", 0, 8, 0.3), rig="rhubarb").cues}
    assert "D" not in shown and "A" in shown


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.floats(0.5, 5), st.floats(0.01, 1), st.sampled_from([12, 24, 30, 60]))
def test_a_blink_shuts_the_eyes_on_a_frame_even_with_blinks_off(start, length, fps):
    clip = directed(Direction("blink", start, start + length), fps=fps, blinks=False)
    lids = clip.curves["eyeBlinkLeft"]
    assert lids.max() > 0.999
    assert not lids[(clip.times < start - 1e-6) | (clip.times > start + length + 0.15 + 1 / fps)].any()


def test_a_strength_of_0_holds_back_blinks_and_nods():
    clip = directed(Direction("blink", 0, 8, 0), Direction("nod", 0, 8, 0))
    assert PLAIN.curves["eyeBlinkLeft"].max() == 1 and clip.curves["eyeBlinkLeft"].max() < 0.1
    beats = (head(PLAIN) - head(clip))[:, 0]
    assert beats.min() > -1e-4 and beats.max() > 2


@pytest.mark.parametrize(("left", "up", "turned"), [(8, -5, 0), (-40, 0, -15)])
def test_a_glance_is_held_and_the_head_helps_with_a_far_one(left, up, turned):
    clip = directed(Direction("glance", 2, 3, left=left, up=up))
    assert np.allclose(np.degrees(clip.turns[200:300, :2] + clip.turns[200:300, 3:5]), (-up, left), atol=0.01)
    assert (head(clip) - head(PLAIN))[250, 1] == pytest.approx(turned, abs=0.01)
    assert at(clip, "eyeLookOutLeft" if left > 0 else "eyeLookInLeft", 2.5) == pytest.approx(min(abs(left) / 30, 1))
    assert (clip.weights[:160] == PLAIN.weights[:160]).all()


def test_a_nod_dips_the_head_once_within_its_span():
    pitch = head(directed(Direction("nod", 2, 2.6, 1.5), nods=False))[:, 0]
    assert pitch.max() == pytest.approx(9, abs=0.1) and not pitch[:200].any() and not pitch[261:].any()
