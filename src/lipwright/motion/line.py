"""A whole timeline, performed."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import Bools, Floats
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import SILENCE
from lipwright.model.timeline import FRAME_RATE, NEUTRAL, Phone, Prosody, Timeline, Turn, Word, fill_gaps
from lipwright.motion.directions import directed, gains_at
from lipwright.motion.expressions import EXPRESSIONS, FADE, shares_of, spans_of, strengths
from lipwright.motion.gestures import MEMORY, NO_MARKS, RISE_ROWS
from lipwright.motion.labels import ONE_HOT, labels_of, linear_keys, shares_between
from lipwright.motion.manner import USUAL_EFFORT, manner_of, widening
from lipwright.motion.mouth import REACH, USUAL_DB, level
from lipwright.motion.performer import Foreknowledge, perform, rows_of, tuning_for
from lipwright.motion.sounds import NO_NOISE_DB, Sounds
from lipwright.motion.style import SEEDS, Style

BLOCK = 1024  # frames made at a time, which bounds memory
FORESIGHT = 0.15  # seconds by which gestures see ahead, since a speaker's head and eyes move before the sound
_FOLLOWING = 0.2  # a listener who follows the words nods as a phrase ends, and a stream must wait for the pause
_QUIET, _DIGITAL_SILENCE = -100.0, -79.0  # decibels
# Decibels. It lies halfway between the values that a saved timeline is rounded to, so saving changes no blink.
_LOUD = -10.05
_ASKING, _ASKED = 6.0, 0.35  # the semitones that a question's last word counts as, and the least seconds for which
_QUESTION = re.compile(r"""[!"'’”»)\]*\s]{0,4}[?？؟]""")
_BETWEEN_WORDS = 300  # characters of the text, at most


class Block(NamedTuple):
    place: slice  # among the times
    performance: Floats
    shown: Floats | None  # the strength of each expression


def perform_line(
    timeline: Timeline,
    times: Floats,
    style: Style,
    names: Sequence[str],
    *,
    fps: float,
    smoothing: float,
    waits: bool = True,
) -> Iterator[Block]:
    """The performance at `times`, for a face whose expressions have these `names`. `waits` is as in `Foreknowledge`.

    A frame depends only on the sounds within MEMORY of it, so any of a line's frames can be made without the others.
    """
    count = max(round(timeline.duration * FRAME_RATE), 1) + REACH  # with silence after it, in which gestures end
    tuning, tracks = tuning_for(style, fps, smoothing), _tracks(timeline, count, style)
    tuning = tuning._replace(seed=(tuning.seed + _take(timeline)) % SEEDS)
    keys = linear_keys(timeline) if style.blend == "linear" else None
    labels = labels_of(timeline, count, fps)
    for start in range(0, len(times), BLOCK):
        block = times[start : start + BLOCK]
        low = min(max(int((block[0] - MEMORY) * FRAME_RATE), -1), count - 1)
        numbers = np.arange(low - RISE_ROWS, min(max(int(block[-1] * FRAME_RATE), 0) + REACH + 5, count))
        known = np.maximum(numbers, -1)  # the last row is silent, and stands for what comes before the line too
        shares = ONE_HOT[labels[known]] if keys is None else shares_between(*keys, known)
        sounds = Sounds._make([shares[None], *(track[None, known] for track in tracks)])
        rows = rows_of(tuning, sounds, (numbers[None, RISE_ROWS:] + 1) / FRAME_RATE, NO_MARKS)
        rows = rows._replace(averaged=rows.averaged[:, RISE_ROWS:], held=rows.held[:, RISE_ROWS:])
        shown = _shown(timeline, style, names, block)
        gains = gains_at(timeline.directions, block) if timeline.directions else None
        line = Foreknowledge(timeline.duration, FORESIGHT, gains, waits)
        performance = perform(tuning, rows, block, np.array([low / FRAME_RATE]), shown, line)
        if timeline.directions:
            performance = directed(performance, timeline.directions, block, fps)
        yield Block(slice(start, start + BLOCK), performance, shown)


def openings(timeline: Timeline, style: Style, times: Floats) -> Floats:
    """The gain that effort, emotion and directions put on the opening at these times, for a mouth of drawings."""
    names, efforts = tuple(EXPRESSIONS), timeline.prosody.effort if timeline.prosody else None
    effort = np.zeros(len(times), np.float32)
    if efforts is not None and len(efforts):
        effort = efforts.take((times * FRAME_RATE).astype(int), mode="clip") - USUAL_EFFORT
    blocks = [slice(start, start + BLOCK) for start in range(0, len(times), BLOCK)]
    wider = [
        widening(effort[block, None], manner_of(_shown(timeline, style, names, times[block]), len(times[block])))
        for block in blocks
    ]
    jaw, _, acting = gains_at(timeline.directions, times).T
    return jaw * (1 + style.acting * acting * np.concatenate(wider)[:, 0])


def overheard(timeline: Timeline) -> Timeline:
    """The line as another character hears it: silent, with what is said as somebody else's turns."""
    turns = tuple(Turn("", phone.start, phone.end) for phone in timeline.phones if phone.phoneme != SILENCE)
    prosody = timeline.prosody
    if prosody:
        quiet = np.full_like(prosody.loudness, _QUIET)
        prosody = Prosody(quiet, quiet, np.zeros_like(quiet))
    phones = fill_gaps([Phone(SILENCE, 0.0, timeline.duration)], timeline.duration)
    return replace(timeline, phones=phones, words=(), expressions=(), prosody=prosody, turns=turns, drawn=False)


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


def _shown(timeline: Timeline, style: Style, names: Sequence[str], times: Floats) -> Floats | None:
    """The strength of each expression, or None if the face is neutral throughout."""
    first, last = float(times[0]), float(times[-1])
    near = [span for span in timeline.expressions if span.start < last and span.end + FADE > first]
    if not near and style.expression == NEUTRAL:
        return None
    return strengths(spans_of(near, names), times, shares_of(style.expression, style.intensity, names))


def _tracks(
    timeline: Timeline, count: int, style: Style
) -> tuple[Floats, Floats, Floats, Floats, Floats, Bools, Bools]:
    """The fields of `Sounds` after the shares, with a value for each row."""
    tracks = np.zeros((5, count), np.float32)
    loudness, band, noise, effort, pitch = tracks
    noise[:] = NO_NOISE_DB
    voiced, other = np.zeros((2, count), bool)
    if timeline.prosody is None and style.driver == "phones":
        tracks[:2], voiced[:] = USUAL_DB, True
    else:
        prosody = _prosody(timeline, style)
        known = min(len(prosody.loudness), count - REACH)
        tracks[:2] = _QUIET
        loudness[:known], band[:known] = prosody.loudness[:known], prosody.band_loudness[:known]
        if len(sounding := np.sort(loudness[loudness > _DIGITAL_SILENCE])):
            noise[:] = max(sounding[len(sounding) // 10], NO_NOISE_DB)
        voiced[:known] = prosody.pitch[:known] > 0
        if len(hertz := prosody.pitch[:known][voiced[:known]]):
            pitch[voiced] = 12 * np.log2(hertz / np.sort(hertz)[len(hertz) // 2])
        if prosody.effort is not None and len(prosody.effort):
            effort[:] = prosody.effort.take(np.arange(count), mode="clip") - USUAL_EFFORT
    for word in _asked(timeline):
        rows = _rows(min(word.start, word.end - _ASKED), word.end + 0.05)
        pitch[rows], voiced[rows] = _ASKING, True
    for turn in timeline.turns:
        other[_rows(turn.start - _FOLLOWING, turn.end - _FOLLOWING)] = True
    return loudness, band, noise, effort, pitch, voiced, other


def _rows(start: float, end: float) -> slice:
    return slice(max(round(start * FRAME_RATE), 0), max(round(end * FRAME_RATE), 0))


def _asked(timeline: Timeline) -> Iterator[Word]:
    """The words that end a question, by the text. Many questions end on a falling pitch."""
    text, at = timeline.text.replace("’", "'"), 0
    for word in timeline.words if _QUESTION.search(text) else ():
        spelled = word.text.rstrip("?？؟")
        if (found := text.find(spelled, at, at + len(spelled) + _BETWEEN_WORDS)) >= 0:
            at = found + len(spelled)
            if _QUESTION.match(text, at):
                yield word


def _take(timeline: Timeline) -> int:
    """A number that tells apart even recordings of one length, and that neither their level nor an edit changes."""
    if timeline.prosody:
        loud = np.flatnonzero(timeline.prosody.loudness > _LOUD)
    else:
        loud = np.rint([phone.start * FRAME_RATE for phone in timeline.phones if phone.phoneme != SILENCE])
    edges = [int(row) for row in (*loud[:1], *loud[-1:], round(timeline.duration * 10))]
    return zlib.crc32(f"{timeline.speaker} {edges}".encode(errors="replace"))
