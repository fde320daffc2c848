"""A whole timeline, performed."""

from collections.abc import Iterator

import numpy as np

from lipwright.model.arrays import Bools, Floats, Ints
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import PHONE_INDEX, PHONES, SILENCE, VISEME_OF
from lipwright.model.timeline import FRAME_RATE, Prosody, Timeline
from lipwright.motion.life import NO_MARKS
from lipwright.motion.mouth import REACH, USUAL_DB, level
from lipwright.motion.performer import USUAL_EFFORT, Sounds, perform, rows_of, tuning_for
from lipwright.motion.style import Style

BLOCK = 512  # frames made at a time, which bounds memory
# What a diphthong turns into, and the part of its length at which it does.
GLIDES = {"AY": ("IH", 0.6), "EY": ("IY", 0.65), "OY": ("IH", 0.6), "AW": ("UH", 0.55), "OW": ("UW", 0.65)}
P_CLOSURE = 0.7  # the part of a p for which the lips are shut; the rest is breath
# In rows of 10 ms, and tuned.
SHORTEST_P = 5  # a shorter one is all closure
LONGEST_GLIDE = 15  # a sung diphthong stays on its first vowel
SHORT_GAP = 15  # the sounds on each side of a shorter silence are held across it
INHALE, LONG_PAUSE = 18, 80  # the lips part for breath before a line, and after a long pause
LINEAR_REST = 0.1  # seconds into a pause at which a linear blend reaches rest
RAISED_PITCH = 1.04  # times the line's median
_QUIET = -100.0  # decibels
_SILENCE, _BREATH = PHONE_INDEX[SILENCE], PHONE_INDEX["HH"]
_ONE_HOT = np.eye(len(PHONES), dtype=np.float32)
_CONTACTS = frozenset(phone for phone in PHONES if VISEME_OF[phone] in ("PP", "FF"))
_STILL = _CONTACTS | {SILENCE}


def perform_line(
    timeline: Timeline, times: Floats, style: Style, *, fps: float, smoothing: float
) -> Iterator[tuple[slice, Floats]]:
    """The performance at `times`, a block at a time, each with its place among them."""
    count = max(round(timeline.duration * FRAME_RATE), 1) + 1  # a last row of silence, which then holds
    tuning, levels = tuning_for(style, fps, smoothing), _levels(timeline, count, style)
    keys = _linear_keys(timeline) if style.blend == "linear" else None
    labels = _labels(timeline, count, fps)
    marks, first = NO_MARKS[:, None], -1  # those of the last block's rows, and the number of the first of them
    for start in range(0, len(times), BLOCK):
        block = slice(start, start + BLOCK)
        # Each block has the rows that reach its frames, and so overlaps the block before.
        low = min(max(int(times[block][0] * FRAME_RATE) - REACH - 2, 0), count - 1, first + marks.shape[1])
        numbers = np.arange(low, min(max(int(times[block][-1] * FRAME_RATE), 0) + 2 * REACH, count))
        shares = _ONE_HOT[labels[numbers]] if keys is None else _between(*keys, numbers)
        sounds = Sounds(shares[None], *(values[None, low : low + len(numbers)] for values in levels))
        before = marks[:, low - 1 - first] if low else NO_MARKS
        rows = rows_of(tuning, sounds, (numbers[None] + 1) / FRAME_RATE, before)
        # What comes before the first sound is nothing at all.
        rows = rows._make(np.concatenate([np.zeros_like(part[:, :1]), part], axis=1) for part in rows)
        marks, first = np.concatenate([before[:, None], rows.marks[:, 1:]], axis=1), low - 1
        origin = np.array([first / FRAME_RATE])
        yield (
            block,
            perform(tuning, rows._replace(marks=marks), times[block], origin, take=count, end=timeline.duration),
        )


def by_loudness(timeline: Timeline, style: Style) -> Timeline:
    """The timeline with vowels as wide as the sound is loud in place of its phones, for a mouth of drawings."""
    from lipwright.motion.cues import by_opening  # most rigs have no drawings

    prosody = _prosody(timeline, style)
    levels = np.array([style.noise_floor, style.gain, style.maximum], np.float32)
    opening = level(prosody.band_loudness if style.driver == "ladder" else prosody.loudness, levels)
    mean = np.convolve(np.r_[opening, 0], np.full(9, 1 / 9))[4:-4]
    return by_opening(timeline, style.jaw * mean)


def _prosody(timeline: Timeline, style: Style) -> Prosody:
    if timeline.prosody is None:
        raise LipwrightError(
            f"The {style.driver} driver needs the recording. Give the audio, or use the phones driver."
        )
    return timeline.prosody


def _levels(timeline: Timeline, count: int, style: Style) -> tuple[Floats, Floats, Bools, Floats]:
    """The fields of `Sounds` after the shares, for each row."""
    effort = np.full(count, USUAL_EFFORT, np.float32)
    if timeline.prosody is None and style.driver == "phones":
        usual = np.full(count, USUAL_DB, np.float32)
        return usual, usual, np.ones(count, bool), effort
    prosody = _prosody(timeline, style)
    known = min(len(prosody.loudness), count - 1)
    levels = np.full((3, count), _QUIET, np.float32)
    levels[:, :known] = prosody.loudness[:known], prosody.band_loudness[:known], prosody.pitch[:known]
    if prosody.effort is not None and len(prosody.effort):
        effort[:] = prosody.effort.take(np.arange(count), mode="clip")
    loudness, band, pitch = levels
    voiced = np.sort(pitch[pitch > 0])
    raised = pitch > RAISED_PITCH * voiced[len(voiced) // 2] if len(voiced) else np.ones(count, bool)
    return loudness, band, raised, effort


def _labels(timeline: Timeline, count: int, fps: float) -> Ints:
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
