"""A face for speech that arrives ahead of its playback, a sentence at a time."""

import math
from bisect import bisect_right
from dataclasses import replace
from threading import Lock
from typing import NamedTuple

import numpy as np

from lipwright.api import Source, align
from lipwright.live.clock import MAX_POSITION
from lipwright.live.drawings import drawing_table
from lipwright.live.frames import Frame, Frames
from lipwright.live.visemes import REST
from lipwright.media.files import PathLike
from lipwright.model.arrays import FAR, Floats
from lipwright.model.dialogue import EVERYONE
from lipwright.model.errors import LipwrightError, check_range
from lipwright.model.phones import SILENCE, VISEMES
from lipwright.model.rig import Rig
from lipwright.model.timeline import Expression, Timeline
from lipwright.motion.channels import CHANNELS, LIFE
from lipwright.motion.expressions import FADE, express, holding, only_current, spans_of, strengths
from lipwright.motion.gestures import MEMORY
from lipwright.motion.life import PAUSE, life, pause_ranks
from lipwright.motion.line import overheard, perform_line
from lipwright.motion.manner import manner_of
from lipwright.motion.performer import settled, tuning_for, with_posture
from lipwright.motion.style import Style
from lipwright.rigs import load_rig
from lipwright.rigs.animate import MAX_FPS, MIN_FPS, animate
from lipwright.rigs.face import face_for
from lipwright.speech.pronounce import Pronunciations

MAX_QUEUED_SECONDS = 600
_LEAST = 0.1  # seconds that a sentence counts for against the limit, however short it is
_GRID = 200  # rows a second of a stored performance, between which poses are interpolated


class Sentence(NamedTuple):
    """When a queued sentence plays, and what was heard in it. The timeline's own times count from `start`."""

    start: float
    end: float
    timeline: Timeline


class _Line(NamedTuple):
    sentence: Sentence
    rows: Floats  # of a performance, or of weights for a rig of drawings
    tags: list[Expression]
    pauses: list[float]


class Speaker:
    """Queue sentences as they are synthesised, and ask for the pose at the position that playback has reached.

    `fps` is about how often poses are asked for, so that none of the closures falls between two. One thread may
    queue while another poses or interrupts.
    """

    def __init__(self, rig: PathLike | Rig = "arkit", fps: float = 60, *, style: Style | None = None) -> None:
        check_range("fps", fps, MIN_FPS, MAX_FPS)
        self.rig, self._fps, self._style = load_rig(rig), fps, style or Style()
        self._face, self._lock = face_for(self.rig, self._style), Lock()
        self._tuning = tuning_for(self._face.style, fps, self.rig.smoothing)
        self._spans = holding(self._face.base)
        self._lines: list[_Line] = []
        self._position = self._end = 0.0

    def queue(
        self,
        source: Source | Timeline | None,
        *,
        sample_rate: int | None = None,
        text: str | None = None,
        start: float | None = None,
        language: str | None = None,
        pronunciations: Pronunciations | None = None,
    ) -> Sentence:
        """Add a sentence: a timeline, what `align` takes, or None. It plays at `start`, or when the last one ends."""
        if start is not None:
            check_range("start", start, 0, MAX_POSITION)
        lines = self._lines  # an interruption replaces the list, and so drops a sentence that is still being heard
        if isinstance(source, Timeline):
            timeline = source
        elif source is None or (isinstance(source, np.ndarray | list) and not len(source)):
            timeline = Timeline(())  # a reply without sound
        else:
            timeline = align(
                source,
                sample_rate=sample_rate,
                text=text,
                language=language,
                pronunciations=pronunciations,
                speaker=EVERYONE,
            )
        waiting = sum(max(end - max(begin, self._position), _LEAST) for (begin, end, _), *_ in lines[:])
        if waiting + timeline.duration > MAX_QUEUED_SECONDS:
            raise LipwrightError(
                f"Over {MAX_QUEUED_SECONDS} s of speech would be waiting. Queue more once some has played."
            )
        timeline = overheard(timeline) if self._style.listening else timeline
        rows = self._rows(timeline)
        with self._lock:
            start = self._end if start is None else max(start, self._end)
            sentence = Sentence(start, start + timeline.duration, timeline)
            if lines is self._lines and timeline.duration:
                lines.append(_place(sentence, rows))
                self._end = sentence.end
        return sentence

    def pose(self, position: float) -> Frame:
        """The face at this many seconds of playback. Outside the sentences, the mouth is at rest."""
        check_range("position", position, 0, MAX_POSITION)
        time = max(position - self._style.offset, 0)
        with self._lock:
            if time < self._position - FADE:
                self._keep_expression()  # or an expression would wait for its moment to come again
            self._position, lines = time, self._lines
            del lines[: bisect_right(lines, time - MEMORY, key=lambda line: line.sentence.end)]
            begun = lines[: bisect_right(lines, time, key=lambda line: line.sentence.start)]
            line = begun[-1] if begun and time < begun[-1].sentence.end else None
            weights = self._drawing(line, time) if self.rig.drawings else self._weights(line, begun, time)
        viseme = _viseme(line.sentence, time) if line else VISEMES[REST]
        return Frames([position], weights, [viseme]).named(self.rig.controls)[0]

    def express(self, name: str, intensity: float = 1.0) -> None:
        """Fade to an expression from the last position on. A tag in a sentence's text takes over while it holds."""
        shares = self._face.shares(name, intensity)
        with self._lock:
            now = np.array([self._position])
            self._spans, _ = express(self._spans, shares[None], now, now)

    def interrupt(self) -> None:
        """Drop all that is queued. The mouth is at rest at once, and positions start again from 0."""
        with self._lock:
            self._lines = []
            self._position = self._end = 0.0
            self._keep_expression()

    def _keep_expression(self) -> None:
        """Time starts again, with the latest expression already whole."""
        self._spans = only_current(self._spans, np.array([float(MAX_POSITION)]))

    def _rows(self, timeline: Timeline) -> Floats:
        """Each sentence starts and ends at rest, so the next may come at any time and changes no pose before it."""
        times = np.arange(math.ceil(timeline.duration * _GRID) + 1) / _GRID
        if self.rig.drawings:
            clip = animate(timeline, self.rig, fps=self._fps, style=replace(self._style, offset=0.0))
            return clip.weights[(times * self._fps + 1e-6).astype(int).clip(0, len(clip.weights) - 1)]
        face, smoothing = self._face, self.rig.smoothing
        blocks = perform_line(
            timeline, times, self._style, face.expressions, fps=self._fps, smoothing=smoothing, waits=False
        )
        performance = np.concatenate([block.performance for block in blocks])
        return settled(performance, np.minimum(times, timeline.duration - times))

    def _drawing(self, line: _Line | None, time: float) -> Floats:
        if line is None:
            return (np.arange(len(self.rig.controls))[None] == drawing_table(self.rig)[REST]).astype(np.float32)
        return line.rows[[int((time - line.sentence.start) * _GRID)]]

    def _weights(self, line: _Line | None, begun: list[_Line], time: float) -> Floats:
        times, performance = np.array([time]), np.zeros((1, len(CHANNELS)), np.float32)
        if line:
            row, part = divmod((time - line.sentence.start) * _GRID, 1)
            pair = line.rows[int(row) : int(row) + 2]
            performance[0] = pair[0] + part * (pair[-1] - pair[0])
        tags = [tag for earlier in begun for tag in earlier.tags if tag.end + FADE > time]
        shown = strengths(self._spans, times)
        if tags:
            shown = strengths(spans_of(tags, self._face.expressions), times, shown)
        # Blinks and glances keep their own time, and so go on through the joins and while the character waits.
        pauses = np.array([pause for earlier in begun for pause in earlier.pauses if pause <= time])
        paused = pause_ranks(pauses >= 0, pauses).max(initial=-FAR)
        blinks = manner_of(shown, 1).blinks * self._style.acting
        performance[:, -len(LIFE) :] += life(self._tuning.seed, times, paused, blinks) * self._tuning.switches
        return self._face.pose(with_posture(self._tuning, performance, shown), shown)


def _place(sentence: Sentence, rows: Floats) -> _Line:
    start, _, timeline = sentence
    tags = [tag._replace(start=tag.start + start, end=tag.end + start) for tag in timeline.expressions]
    silences = (phone for phone in timeline.phones[1:] if phone.phoneme == SILENCE and phone.end - phone.start > PAUSE)
    return _Line(sentence, rows, tags, [start + phone.start + PAUSE for phone in silences])


def _viseme(sentence: Sentence, time: float) -> str:
    phones = sentence.timeline.phones
    return phones[bisect_right(phones, time - sentence.start, key=lambda phone: phone.start) - 1].viseme
