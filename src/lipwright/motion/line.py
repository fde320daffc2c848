"""A whole timeline, performed."""

from collections.abc import Iterator

import numpy as np

from lipwright.arrays import Bools, Floats, Ints
from lipwright.errors import LipwrightError
from lipwright.motion.mouth import REACH, USUAL_DB, level
from lipwright.motion.performer import Performer
from lipwright.motion.style import Style
from lipwright.phones import PHONE_INDEX, PHONES, SILENCE, VISEME_OF
from lipwright.timeline import FRAME_RATE, Prosody, Timeline

BLOCK = 512  # frames made at a time, which bounds memory
# What a sound turns into, and the part of its length at which it does.
GLIDES = {"AY": ("IH", 0.6), "EY": ("IY", 0.65), "OY": ("IH", 0.6), "AW": ("UH", 0.55), "OW": ("UW", 0.65)}
LONGEST_GLIDE = 0.15  # seconds: a sung diphthong stays on its first vowel
ASPIRATION, SHORTEST_P = 0.3, 5  # the part of a p that is breath through open lips, and the rows kept for its closure
SHORT_GAP = 0.15  # seconds: the sounds on each side of a shorter silence are held across it
INHALE, LONG_PAUSE = 0.18, 0.8  # seconds: the lips part for breath before a line, and after a long pause
LINEAR_REST = 0.1  # seconds into a pause at which a linear blend reaches rest
RAISED_PITCH = 1.04  # times the line's median
_QUIET = -100.0  # decibels
_SILENCE, _BREATH = PHONE_INDEX[SILENCE], PHONE_INDEX["HH"]
_ONE_HOT = np.eye(len(PHONES), dtype=np.float32)
_CONTACTS = frozenset(phone for phone in PHONES if VISEME_OF[phone] in ("PP", "FF"))


def perform_line(
    timeline: Timeline, times: Floats, style: Style, *, fps: float, smoothing: float
) -> Iterator[tuple[slice, Floats]]:
    """The performance at `times`, a block at a time, each with its place among them."""
    count = max(round(timeline.duration * FRAME_RATE), 1) + 1  # a last row of silence, which then holds
    loudness, band, raised = _levels(timeline, count, style)
    keys = _linear_keys(timeline) if style.blend == "linear" else None
    labels = _labels(timeline, count)
    performer = Performer(style, fps=fps, smoothing=smoothing, take=count, end=timeline.duration)
    heard = 0
    for start in range(0, len(times), BLOCK):
        block = slice(start, start + BLOCK)
        needed = min(int(times[block][-1] * FRAME_RATE) + 2 * REACH, count)
        if needed > heard:
            rows = slice(heard, needed)
            shares = _ONE_HOT[labels[rows]] if keys is None else _between(*keys, np.arange(heard, needed))
            performer.hear(shares, loudness[rows], band[rows], None if raised is None else raised[rows])
            heard = needed
        yield block, performer.perform(times[block])


def by_loudness(timeline: Timeline, style: Style) -> Timeline:
    """The timeline with vowels as wide as the sound is loud in place of its phones, for a mouth of drawings."""
    from lipwright.motion.cues import by_opening  # most rigs have no drawings

    prosody = _prosody(timeline, style)
    opening = level(prosody.band_loudness if style.driver == "ladder" else prosody.loudness, style)
    mean = np.convolve(np.r_[opening, 0], np.full(9, 1 / 9))[4:-4]
    return by_opening(timeline, style.jaw * mean)


def _prosody(timeline: Timeline, style: Style) -> Prosody:
    if timeline.prosody is None:
        raise LipwrightError(
            f"The {style.driver} driver needs the recording. Give the audio, or use the phones driver."
        )
    return timeline.prosody


def _levels(timeline: Timeline, count: int, style: Style) -> tuple[Floats, Floats, Bools | None]:
    if timeline.prosody is None and style.driver == "phones":
        usual = np.full(count, USUAL_DB, np.float32)
        return usual, usual, None
    prosody = _prosody(timeline, style)
    known = min(len(prosody.loudness), count - 1)
    levels = np.full((3, count), _QUIET, np.float32)
    levels[:, :known] = prosody.loudness[:known], prosody.band_loudness[:known], prosody.pitch[:known]
    loudness, band, pitch = levels
    voiced = np.sort(pitch[pitch > 0])
    return loudness, band, pitch > RAISED_PITCH * voiced[len(voiced) // 2] if len(voiced) else None


def _labels(timeline: Timeline, count: int) -> Ints:
    """The phone of each row. A contact shorter than a row still gets one."""
    labels = np.full(count, _SILENCE, np.uint8)
    free = 0
    phonemes = [*(phone.phoneme for phone in timeline.phones), SILENCE]
    for (phoneme, start, end, _), following in zip(timeline.phones, phonemes[1:], strict=True):
        first, last = max(round(start * FRAME_RATE), free), round(end * FRAME_RATE)
        if phoneme in _CONTACTS:
            free = last = min(max(last, first + 1), count - 1)
        labels[first:last] = PHONE_INDEX[phoneme]
        if phoneme in GLIDES:
            glide, part = GLIDES[phoneme]
            turn = max(start + part * (end - start), end - LONGEST_GLIDE)
            labels[max(round(turn * FRAME_RATE), first + 1) : last] = PHONE_INDEX[glide]
        elif phoneme == "P" and following not in (SILENCE, *_CONTACTS):
            labels[max(round((end - ASPIRATION * (end - start)) * FRAME_RATE), first + SHORTEST_P) : last] = _BREATH
        elif phoneme == SILENCE != following and first > 0 and end - start < SHORT_GAP:
            labels[first:last] = labels[first - 1]
            labels[(first + last) // 2 : last] = PHONE_INDEX[following]
        elif phoneme == SILENCE != following and end - start > LONG_PAUSE * (start > 0):
            labels[max(last - round(INHALE * FRAME_RATE), first + (last - first) // 2) : last] = _BREATH
    return labels


def _linear_keys(timeline: Timeline) -> tuple[Ints, Ints]:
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


def _between(key_rows: Ints, phones: Ints, rows: Ints) -> Floats:
    after = np.minimum(np.searchsorted(key_rows, rows, side="right"), len(key_rows) - 1)
    part = ((rows - key_rows[after - 1]) / (key_rows[after] - key_rows[after - 1]))[:, None]
    return (1 - part) * _ONE_HOT[phones[after - 1]] + part * _ONE_HOT[phones[after]]
