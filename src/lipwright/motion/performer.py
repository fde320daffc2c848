"""Sounds in, a performance out, in step: the one way into motion for recordings and for streams."""

import math
from bisect import bisect_left

import numpy as np

from lipwright.model.arrays import Bools, Floats
from lipwright.model.timeline import FRAME_RATE
from lipwright.motion import channels
from lipwright.motion.life import MEMORY, life
from lipwright.motion.mouth import ENVELOPE, PHASES, REACH, WIDTH, mouth_for
from lipwright.motion.style import Style

PAUSE_ROWS = 12  # of silence after speech, which make a pause
STRESS_DB = -4.0  # a stressed sound is at least this loud
_WINDOW = np.arange(-REACH, REACH + 1)


class Performer:
    """Call `hear` as sounds become known, and `perform` for ever later times. Memory does not grow.

    `take` and `end` are passed to `life`.
    """

    def __init__(
        self,
        style: Style,
        *,
        fps: float,
        smoothing: float = 0.0,
        take: int = 0,
        end: float = math.inf,
    ) -> None:
        self._style, self._take, self._end = style, take, end
        self._mouth = mouth_for(style, fps, smoothing)
        self._alive = style.blinks or style.saccades or style.brows or style.nods
        self._rows: Floats = np.zeros((1, WIDTH), np.float32)  # what comes before the first sound is nothing at all
        self._first = -1  # the number of the first row kept
        self._last_spoken = math.inf
        self._pauses: list[float] = []
        self._stresses: list[float] = []

    def hear(
        self, shares: Floats, loudness: Floats, band: Floats, raised: Bools | None = None, *, revises: int = 0
    ) -> None:
        """Add the next rows: each phone's share, the levels as in `Prosody`, and whether the pitch is raised.

        The first `revises` of them replace as many of the latest rows.
        """
        rows = self._mouth.rows(shares, loudness, band)
        if self._alive:
            stress = loudness if raised is None else np.where(raised, loudness, -np.inf)
            self._note_moments(rows[revises:, ENVELOPE].tolist(), stress[revises:].tolist())
        self._rows = np.concatenate([self._rows[: len(self._rows) - revises], rows])

    def perform(self, times: Floats) -> Floats:
        """A row of `channels.CHANNELS` for each time, in seconds of the audio. Past the last row heard, it holds."""
        ticks = np.rint((times + self._mouth.lead) * (FRAME_RATE * PHASES)).astype(np.intp) - self._first * PHASES
        row, phase = np.divmod(ticks, PHASES)
        window = row[:, None] + _WINDOW
        performance = self._mouth.perform(self._rows, window, phase)
        if self._alive:
            performance[:, -len(channels.LIFE) :] = life(
                times, self._style, take=self._take, pauses=self._pauses, stresses=self._stresses, end=self._end
            )
        self._forget(int(row[-1]) - REACH, float(times[-1]) - MEMORY)
        return performance

    def _note_moments(self, spoken: list[float], stress: list[float]) -> None:
        """Each moment is dated by the end of the row that reveals it, so no frame already made could have shown it."""
        for row, (voiced, decibels) in enumerate(zip(spoken, stress, strict=True), self._first + len(self._rows)):
            if voiced > 0.5:
                self._last_spoken = row
                if decibels > STRESS_DB:
                    self._stresses.append((row + 1) / FRAME_RATE)
            elif row - self._last_spoken == PAUSE_ROWS:
                self._pauses.append((row + 1) / FRAME_RATE)

    def _forget(self, rows: int, before: float) -> None:
        if (rows := min(rows, len(self._rows) - REACH)) > REACH // 4:
            self._rows, self._first = self._rows[rows:], self._first + rows
            for moments in (self._pauses, self._stresses):
                del moments[: bisect_left(moments, before)]
