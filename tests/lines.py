"""Timelines made without a recording."""

from dataclasses import replace

import numpy as np

from lipwright.model.phones import PHONES
from lipwright.model.rig import HEAD_TURNS
from lipwright.model.timeline import FRAME_RATE, Phone, Prosody, Timeline, fill_gaps
from lipwright.motion import Style
from lipwright.rigs import load_rig
from lipwright.rigs.animate import animate
from lipwright.rigs.conventions import conventional_rig
from lipwright.rigs.names import ARKIT

SENTENCE = "SIL:.6 DH AX B EY:.14 B IY:.12 M UW:.16 V Z AH P AA:.2 N AX F AO:.14 R M AE:.2 P S SIL:.7"


TURNING = replace(
    conventional_rig("turning", {name: name for name in (*ARKIT, *HEAD_TURNS)}),
    bounds=dict.fromkeys(HEAD_TURNS, (-1, 1)),
)


def line(spelling=SENTENCE, *, decibels=None, **fields):
    """From "B AA:.2 ...", 80 ms a phone unless told. `decibels` gives the loudness at each time."""
    phones, time = [], 0.0
    for item in spelling.split():
        phoneme, _, length = item.partition(":")
        phones.append(Phone(phoneme, time, time := time + float(length or 0.08)))
    if decibels:
        loudness = np.array([decibels(row / FRAME_RATE) for row in range(round(time * FRAME_RATE))], np.float32)
        fields["prosody"] = Prosody(loudness, loudness, np.zeros_like(loudness))
    return Timeline(fill_gaps(phones, time), **fields)


def spoken(spelling=SENTENCE, *, effort=0.5, **fields):
    """With the prosody of an even voice: loud on long sounds, softer on short ones, and silent in the pauses."""
    timeline = line(spelling, **fields)
    loudness = np.full(round(timeline.duration * FRAME_RATE), -70, np.float32)
    for phoneme, start, end, _ in timeline.phones:
        if phoneme != "SIL":
            loudness[round(start * FRAME_RATE) : round(end * FRAME_RATE)] = -2 if end - start > 0.1 else -12
    pitch = np.where(loudness > -70, 120, 0).astype(np.float32)
    return replace(timeline, prosody=Prosody(loudness, loudness, pitch, np.full_like(loudness, effort)))


def bake(timeline, rig="arkit", fps=100, **style):
    return animate(timeline, load_rig(rig), fps=fps, style=Style(**style))


def head(clip):
    """Pitch, yaw and roll, in degrees."""
    return np.degrees(clip.turns[:, :3])


def random_line(seed, count=40):
    random = np.random.default_rng(seed)
    lengths = random.choice([0.002, 0.02, 0.05, 0.09, 0.3], count)
    sounds = " ".join(f"{phone}:{length}" for phone, length in zip(random.choice(PHONES, count), lengths, strict=True))
    return line(f"SIL:.2 {sounds} SIL:.2", decibels=lambda _: random.uniform(-40, 0))


def during(clip, curve, viseme, lead=0.06, lag=0.0):
    """The curve's values over each sound of this viseme."""
    spans = [(phone.start - lead, phone.end + lag) for phone in clip.timeline.phones if phone.viseme == viseme]
    assert spans
    return [curve[(clip.times >= start) & (clip.times <= end)] for start, end in spans]


def at(clip, control, time):
    return float(np.interp(time, clip.times, clip.curves[control]))
