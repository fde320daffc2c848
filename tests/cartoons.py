"""Timelines and clips for the tests of 2D mouths."""

import math
import random
from dataclasses import replace
from itertools import accumulate

from lipwright import bake
from lipwright.model.phones import PHONES, VOWELS
from lipwright.model.timeline import Phone, Timeline, Word
from lipwright.rigs.drawings import RHUBARB, drawing_rig

CONSONANTS = sorted(set(PHONES) - VOWELS - {"SIL", "VOC"})


def spoken(script, **fields):
    """A timeline from phones and their milliseconds: "SIL 200, M 80"."""
    names, lengths = zip(*(part.split() for part in script.split(",")), strict=True)
    edges = [edge / 1000 for edge in accumulate(map(int, lengths), initial=0)]
    return Timeline(tuple(map(Phone, names, edges, edges[1:])), **fields)


def babble(seed, syllables=25):
    """Random words, from gabbled to drawled, with pauses."""
    pick = random.Random(seed)
    pace, script, words, time = pick.choice([0.7, 1, 1.5]), [], [], 0
    for index in range(syllables):
        pause = [("SIL", pick.randint(20, 600))] if pick.random() < 0.2 else []
        sounds = [(pick.choice(CONSONANTS), round(pace * pick.randint(25, 110))) for _ in range(pick.randint(1, 2))]
        sounds.append((pick.choice(sorted(VOWELS)), round(pace * pick.randint(45, 220))))
        start = time + sum(length for _, length in pause)
        time = start + sum(length for _, length in sounds)
        words.append(Word(f"w{index}", start / 1000, time / 1000))
        script += pause + sounds
    return spoken(",".join(f"{name} {length}" for name, length in script), words=tuple(words))


MAMA = spoken(
    "SIL 300, M 100, AA 300, M 100, UW 300, SIL 405",
    words=(Word("ma", 0.3, 0.7), Word("moo", 0.7, 1.1)),
    text="ma moo",
)


def drawn(timeline=MAMA, drawings=RHUBARB, fps=30, **fields):
    return replace(bake(timeline, rig=drawing_rig("set", drawings), fps=fps), **fields)


def frames(cues, fps):
    """The drawing on each frame."""
    return [cue.drawing for cue in cues for _ in range(math.ceil((cue.end - cue.start) * fps - 1e-6))]
