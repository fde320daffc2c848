import numpy as np
import pytest
from lines import at, line

from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Influence, Limit, Mixing
from lipwright.model.timeline import Expression
from lipwright.motion import Style
from lipwright.motion.style import dials_of
from lipwright.rigs import load_rig
from lipwright.rigs.animate import animate
from lipwright.rigs.mixer import mix as mix_rows
from lipwright.rigs.mixer import mixer_for, refine


def mix(mixing, expression, speech=(0, 0), envelope=1.0, overrides=(0, 0), **style):
    rows = np.array([[expression], [speech], [overrides]], float)
    return mix_rows(mixer_for("ab", mixing), dials_of(Style(**style)), *rows[:2], np.array([[envelope]]), rows[2])[0]


@pytest.mark.parametrize(("jaw", "envelope", "kept"), [(0, 1, 0.8), (1.5, 1, 0.3), (1, 0.5, 0.7), (1, 0, 1)])
def test_a_limit_follows_the_strength_and_the_envelope(jaw, envelope, kept):
    mixing = Mixing(limits={"a": Limit("jaw", (0.8, 0.4, 0.2))})
    assert mix(mixing, (1, 1), envelope=envelope, jaw=jaw) == pytest.approx([kept, 1])


@pytest.mark.parametrize(("curve", "left"), [("linear", 0.5), ("exponential", 0.6), ("organic", 0.2)])
def test_a_control_gives_way_to_its_opponents(curve, left):
    assert mix(Mixing(influences={"a": Influence(curve, ("b",))}), (0.8, 0), (0, 0.5)) == pytest.approx([left, 0.5])


def test_scales_and_overrides_touch_the_expression_and_then_speech_is_added_and_clamped():
    mixing = Mixing(upper_face=frozenset("a"))
    assert mix(mixing, (0.4, 0.4), (0.1, 0.1), upper_face=2, lower_face=0.5) == pytest.approx([0.9, 0.3])
    assert mix(mixing, (0.8, 0.8), (0.1, 0.6), envelope=0.5, overrides=(1, 0)) == pytest.approx([0.5, 1])


def test_inbetweens_split_a_weight_and_correctives_multiply():
    mixing = Mixing(inbetweens={"a": {"half": 0.5}}, correctives={"both": ("half", "b")})
    weights = np.array([[0.25, 0, 0.5, 0], [0.75, 0, 1, 0], [1, 0, 1, 0]])
    weights = refine(mixer_for(("a", "half", "b", "both"), mixing), weights)
    assert weights.tolist() == [[0, 0.5, 0.5, 0.25], [0.5, 0.5, 1, 0.5], [1, 0, 1, 0]]


def test_a_smile_survives_speech():
    clip = animate(line(), load_rig("arkit"), style=Style(expression="smile"))
    smile = clip.curves["mouthSmileLeft"][18:-21]
    assert smile.mean() > 0.75 * 0.9 and smile.min() > 0.3


def test_a_surprised_jaw_drops_in_silence_and_belongs_to_speech_while_it_lasts():
    timeline = line("SIL:1.5 AA:.2 B AA:.2 SIL:1.5")
    surprised, plain = (
        animate(timeline, load_rig("arkit"), style=Style(expression=e, acting=0)) for e in ("surprise", "neutral")
    )
    assert at(surprised, "jawOpen", 0.5) == pytest.approx(0.3)
    assert (surprised.curves["jawOpen"][45:58] == plain.curves["jawOpen"][45:58]).all()
    assert at(surprised, "browInnerUp", 1.7) == 1


def test_tags_take_over_from_the_style_without_a_jump():
    tags = (Expression("Scowl", 0.5, 1, 2), Expression("neutral", 1, 2, 3))
    clip = animate(line("AA:4", expressions=tags), load_rig("arkit"), style=Style(expression="smile", acting=0))
    shown = [(at(clip, "cheekSquintLeft", time), at(clip, "browDownLeft", time)) for time in (0.7, 1.7, 2.7, 3.5)]
    assert np.allclose(shown, [(0.45, 0), (0, 0.5), (0, 0), (0.45, 0)])
    assert np.abs(np.diff(clip.curves["browDownLeft"])).max() < 0.11


def test_an_expression_that_cannot_show_is_never_dropped_in_silence():
    with pytest.raises(LipwrightError, match="Choose from neutral, smile"):
        animate(line(), load_rig("arkit"), style=Style(expression="smirk"))
    (note,) = animate(line(), load_rig("oculus"), style=Style(expression="smile")).timeline.notes
    assert "no shapes for the expression 'smile'" in note.message
