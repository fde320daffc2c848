"""Timelines made without a recording."""

import numpy as np

from lipwright.model.phones import PHONES
from lipwright.model.timeline import FRAME_RATE, Phone, Prosody, Timeline, fill_gaps

SENTENCE = "SIL:.6 DH AX B EY:.14 B IY:.12 M UW:.16 V Z AH P AA:.2 N AX F AO:.14 R M AE:.2 P S SIL:.7"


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
