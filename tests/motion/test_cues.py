import random
from itertools import pairwise

import numpy as np
import pytest
from cartoons import MAMA, babble, frames, spoken

from lipwright.model.phones import VOWELS
from lipwright.model.timeline import Prosody, Timeline
from lipwright.motion.cues import STAND_INS, by_opening, cues
from lipwright.rigs.drawings import PRESTON_BLAIR, RHUBARB

RATES = (8, 10, 12, 15, 23.976, 24, 25, 30, 48, 60, 100)
SEEDS = range(40)


def shapes(timeline, fps=30, drawings=RHUBARB):
    return "".join(cue.drawing for cue in cues(timeline, drawings, fps=fps))


def voice(levels):
    levels = np.asarray(levels, float)
    return spoken(f"VOC {10 * len(levels)}", prosody=Prosody(levels, levels, 0 * levels))


def test_a_plain_line_reads_as_its_sounds():
    assert shapes(MAMA) == "XADCAFX"


@pytest.mark.parametrize("fps", RATES)
def test_cues_tile_the_line_on_frames_hold_long_enough_and_end_at_rest(fps):
    for seed in SEEDS:
        line, pick = babble(seed), random.Random(seed)
        own = {shape: shape for shape in pick.sample("BCDEFGHW", pick.randint(1, 8))} | {pick.choice("AX"): "shut"}
        for drawings in (RHUBARB, own):
            shown = cues(line, drawings, fps=fps)
            assert (shown[0].start, shown[-1].end) == (0, pytest.approx(line.duration))
            assert shown[-1].drawing in ("X", "shut") and shown[-1].end > shown[-1].start
            for cue, following in pairwise(shown):
                assert cue.end == following.start and cue.drawing != following.drawing
                assert cue.end * fps == pytest.approx(round(cue.end * fps))
                assert cue.end - cue.start > 0.06


@pytest.mark.parametrize("fps", RATES)
def test_no_closure_is_lost(fps):
    for seed in SEEDS:
        line = babble(seed)
        shut = [cue for cue in cues(line, RHUBARB, fps=fps) if cue.drawing == "A"]
        for phone in line.phones:
            if phone.viseme == "PP":
                miss = min(max(cue.start - phone.end, phone.start - cue.end) for cue in shut)
                assert miss <= max(0.02, 1 / fps), (seed, phone)


@pytest.mark.parametrize("fps", RATES)
def test_long_vowels_open(fps):
    for seed in SEEDS:
        line = babble(seed)
        shown = [cue for cue in cues(line, RHUBARB, fps=fps) if cue.drawing not in "AGX"]
        for phone in line.phones[:-1]:
            if phone.phoneme in VOWELS and phone.end - phone.start > max(0.12, 2 / fps):
                assert any(cue.start < phone.end and cue.end > phone.start for cue in shown), (seed, phone)


@pytest.mark.parametrize("fps", RATES)
def test_a_20_ms_b_closes_between_open_vowels(fps):
    for lead in range(200, 330, 10):
        assert shapes(spoken(f"SIL {lead}, AA 250, B 20, AA 250, SIL 200"), fps).count("A") == 1


@pytest.mark.parametrize("fps", RATES)
@pytest.mark.parametrize("syllable", ["S 80, IY 90", "T 70, UW 110", "M 60, AA 65"])
def test_the_mouth_does_not_freeze_across_syllables(fps, syllable):
    line = spoken(f"SIL 200, {', '.join([syllable] * 12)}, SIL 200")
    assert max(cue.end - cue.start for cue in cues(line, RHUBARB, fps=fps)) < 0.55


@pytest.mark.parametrize("fps", RATES)
def test_a_held_vowel_does_not_flicker_however_it_was_heard(fps):
    line = spoken("SIL 200, AA 400, AH 90, AA 120, AO 100, AA 600, SIL 30, AA 300, AE 70, AA 500, SIL 300")
    assert shapes(line, fps).strip("XC") == "D"


def test_far_shapes_get_an_in_between_but_lips_spring_open():
    assert shapes(spoken("SIL 200, B 80, AA 300, UW 300, SIL 300")) == "XADEFX"


def test_pauses_hold_then_part_then_rest():
    assert [shapes(spoken(f"UW 300, SIL {gap}, UW 300")) for gap in (80, 200, 500)] == ["FX", "FBFX", "FXFX"]


def test_missing_shapes_have_stand_ins():
    line = spoken("SIL 200, F 100, IY 100, L 150, IY 100, W 100, SIL 200")
    assert shapes(line) == "XGBHBFX"
    assert shapes(line, drawings={shape: shape for shape in "ABCDEF"}) == "ABCBFA"
    assert "WQ" in shapes(line, drawings=PRESTON_BLAIR)
    assert all(sorted(shape + others) == sorted(STAND_INS) for shape, others in STAND_INS.items())


def test_a_wordless_voice_opens_as_far_as_it_is_loud():
    assert shapes(voice([-60] * 30 + [-25] * 30 + [-12] * 30 + [0] * 30 + [-60] * 30)) == "XBCDCX"


def test_a_wavering_scream_holds_still_and_a_laugh_does_not():
    wave = np.sin(np.arange(200) * 2 * np.pi * 5 / 100)
    assert len(shapes(voice(-7 + 2 * wave))) == 2
    assert shapes(voice(-14 + 14 * wave)).count("D") >= 9


def test_a_loudness_driver_takes_the_place_of_the_phones():
    opening = np.r_[np.zeros(90), np.ones(14), np.zeros(47)]
    assert frames(cues(by_opening(MAMA, opening), RHUBARB, fps=10), 10) == [*"XXXXXXXXXDXXXXXX"]


@pytest.mark.parametrize("line", [Timeline(()), spoken("SIL 1000"), spoken("B 10"), spoken("VOC 4")])
def test_a_line_with_nothing_to_show_rests(line):
    assert shapes(line) == "X"


def test_a_consonant_is_drawn_pursed_only_where_the_blend_rounds_the_lips():
    assert shapes(spoken("SIL 200, S 100, UW 200, SIL 200")) == "XFX"
    assert shapes(spoken("SIL 200, S 400, UW 200, SIL 200")) == "XBFX"  # too far from the vowel to be pulled
    assert shapes(spoken("SIL 200, S 100, AO 200, SIL 200")) == "XBEX"  # the vowel itself rounds too little
    assert shapes(spoken("SIL 200, UW 200, S 100, SIL 200")) == "XFX"  # the pull works both ways
