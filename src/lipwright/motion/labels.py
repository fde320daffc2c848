"""The share of each phone in each 10 ms of a timeline."""

import numpy as np

from lipwright.model.arrays import Floats, Ints
from lipwright.model.phones import PHONE_INDEX, PHONES, SILENCE, VISEME_OF
from lipwright.model.timeline import FRAME_RATE, Timeline

# What a diphthong turns into, and the part of its length at which it does.
GLIDES = {"AY": ("IH", 0.6), "EY": ("IY", 0.65), "OY": ("IH", 0.6), "AW": ("UH", 0.55), "OW": ("UW", 0.65)}
P_CLOSURE = 0.7  # the part of a p for which the lips are shut; the rest is breath
# In rows of 10 ms, and tuned.
SHORTEST_P = 5  # a shorter one is all closure
LONGEST_GLIDE = 15  # a sung diphthong stays on its first vowel
SHORT_GAP = 15  # the sounds on each side of a shorter silence are held across it
INHALE, LONG_PAUSE = 18, 80  # the lips part for breath before a line, and after a long pause
LINEAR_REST = 0.1  # seconds into a pause at which a linear blend reaches rest
_SILENCE, _BREATH = PHONE_INDEX[SILENCE], PHONE_INDEX["HH"]
ONE_HOT = np.eye(len(PHONES), dtype=np.float32)
_CONTACTS = frozenset(phone for phone in PHONES if VISEME_OF[phone] in ("PP", "FF"))
_STILL = _CONTACTS | {SILENCE}


def labels_of(timeline: Timeline, count: int, fps: float) -> Ints:
    """The phone of each row."""
    labels = np.full(count, _SILENCE, np.uint8)
    phonemes = [SILENCE, *(phone.phoneme for phone in timeline.phones), SILENCE]
    free = 0
    for (phoneme, start, end, _), before, after in zip(timeline.phones, phonemes, phonemes[2:], strict=False):
        first, last = max(round(start * FRAME_RATE), free), round(end * FRAME_RATE)
        if phoneme in _CONTACTS:  # gets a row however short it is
            free = last = min(max(last, first + 1), count - 1)
        if first >= last:
            continue
        rows = labels[first:last]
        rows[:] = PHONE_INDEX[phoneme]
        if phoneme in GLIDES:
            glide, part = GLIDES[phoneme]
            rows[max(round(part * len(rows)), len(rows) - LONGEST_GLIDE, 1) :] = PHONE_INDEX[glide]
        elif phoneme in _CONTACTS:
            if phoneme == "P" and after not in _STILL:
                closure = max(round(P_CLOSURE * len(rows)), SHORTEST_P)
                rows[closure:], rows = _BREATH, rows[:closure]
            # A frame shows any contact within half a frame of it, so the edges can go to the sounds on each side.
            edge = min(int(FRAME_RATE / fps / 2 + 0.5), (len(rows) - 1) // 2)
            if before not in _STILL:
                rows[:edge] = labels[first - 1]
            if after not in _STILL:
                rows[len(rows) - edge :] = PHONE_INDEX[after]
        elif phoneme == SILENCE != after:
            if first > 0 and len(rows) < SHORT_GAP:
                rows[: len(rows) // 2], rows[len(rows) // 2 :] = labels[first - 1], PHONE_INDEX[after]
            elif first == 0 or len(rows) > LONG_PAUSE:
                rows[max(len(rows) - INHALE, len(rows) // 2) :] = _BREATH
    return labels


def linear_keys(timeline: Timeline) -> tuple[Ints, Ints]:
    """The row at which each target is reached, and its phone: mid-phone, but the onset for a contact."""
    rows, phones = [-1], [_SILENCE]
    for phoneme, start, end, _ in timeline.phones:
        moments = [start if phoneme in _CONTACTS else (start + end) / 2]
        if phoneme == SILENCE and end - start > 2 * LINEAR_REST:
            moments = [start + LINEAR_REST, end - LINEAR_REST]
        for moment in moments:
            rows.append(max(int(moment * FRAME_RATE + 1e-6), rows[-1] + 1))
            phones.append(PHONE_INDEX[phoneme])
    return np.array([*rows, max(round(timeline.duration * FRAME_RATE), rows[-1] + 1)]), np.array([*phones, _SILENCE])


def shares_between(key_rows: Ints, phones: Ints, rows: Ints) -> Floats:
    after = np.minimum(np.searchsorted(key_rows, rows, side="right"), len(key_rows) - 1)
    part = ((rows - key_rows[after - 1]) / (key_rows[after] - key_rows[after - 1]))[:, None]
    return (1 - part) * ONE_HOT[phones[after - 1]] + part * ONE_HOT[phones[after]]
