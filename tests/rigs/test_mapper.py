import pytest

from lipwright.model.errors import LipwrightError
from lipwright.model.phones import VISEMES
from lipwright.rigs.mapper import Mapper


def moved(weights):
    return {name: round(weight, 3) for name, weight in weights.items() if weight}


def test_ulipsync_s_vowels_and_its_shut_mouth():
    mapper = Mapper("vrm")
    assert [list(moved(mapper.map({name: 1}))) for name in "AIUEON"] == [["aa"], ["ih"], ["ou"], ["ee"], ["oh"], []]


def test_weights_come_by_name_or_in_order_and_scale_the_pose():
    mapper = Mapper()
    half = mapper.map([0.5 * (viseme == "aa") for viseme in VISEMES])
    assert half == mapper.map({"viseme_aa": 0.5})
    assert half["jawOpen"] == pytest.approx(mapper.map({"aa": 1})["jawOpen"] / 2) != 0


def test_a_crossfade_into_a_closure_is_even():
    assert moved(Mapper("oculus").map({"aa": 0.5, "PP": 0.5})) == {"viseme_aa": 0.45, "viseme_PP": 0.5}


def test_a_closure_wins_over_a_vowel_and_an_expression():
    weights = Mapper().map({"aa": 1, "PP": 1}, expression="surprise:0.5")
    assert weights["mouthClose"] == weights["jawOpen"] and weights["browInnerUp"] == 0.5


def test_smoothing_delays_a_vowel_but_no_closure(tmp_path):
    (path := tmp_path / "slow.toml").write_text('base = "oculus"\nsmoothing = 0.1', "utf-8")
    mapper = Mapper(path)
    assert mapper.map({"aa": 1}, elapsed=0.1)["viseme_aa"] == pytest.approx(0.9 * 0.632, abs=1e-3)
    assert moved(mapper.map({"PP": 1}, elapsed=0.01)) == {"viseme_PP": 1}
    mapper.reset()
    assert not moved(mapper.map({}, elapsed=0.01))


@pytest.mark.parametrize("visemes", [{"zz": 1}, {"aa": 80}, {"aa": float("nan")}, [1, 0]])
def test_weights_that_cannot_be_meant_are_refused(visemes):
    with pytest.raises(LipwrightError):
        Mapper().map(visemes)
