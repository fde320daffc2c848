"""Some stretches of a recording, joined into a short one, and the way back to the times of the whole."""

from bisect import bisect_right
from dataclasses import fields, replace
from itertools import accumulate
from typing import TypeVar

import numpy as np

from lipwright.media.audio import Audio
from lipwright.model.phones import SILENCE
from lipwright.model.timeline import FRAME_RATE, Note, Phone, Prosody, Timeline, Word, fill_gaps
from lipwright.scenes.intervals import Intervals

_GAP = 40  # frames of silence before, between and after the stretches
_SPILL = 5  # frames at each side of a gap that still hear the sound beside it
_FADE = 0.005  # seconds: a cut through a voice would click
_Timed = TypeVar("_Timed", Phone, Word)


class Excerpt:
    def __init__(self, kept: Intervals, whole: Audio) -> None:
        self._whole = whole
        self._frames = -(-len(whole.samples) * FRAME_RATE // whole.rate)
        rounded = Intervals.of(
            (round(a * FRAME_RATE), min(round(b * FRAME_RATE), self._frames)) for a, b in kept.stretches
        )
        # In frames: where each stretch starts and ends in the whole, and where it starts in the excerpt.
        self._starts, self._ends = [int(at) for at in rounded.starts], [int(at) for at in rounded.ends]
        *self._places, self._length = accumulate((int(b - a) + _GAP for a, b in rounded.stretches), initial=_GAP)

    def sound(self) -> Audio:
        hop, fade = self._whole.rate // FRAME_RATE, round(_FADE * self._whole.rate)
        samples = np.zeros(self._length * hop, np.float32)
        for start, end, place in zip(self._starts, self._ends, self._places, strict=True):
            piece = self._whole.samples[start * hop : end * hop]
            margin = np.minimum(np.arange(len(piece)), np.arange(len(piece))[::-1])
            samples[place * hop :][: len(piece)] = piece * np.minimum(margin / fade, 1)
        return replace(self._whole, samples=samples, known_digest=self._whole.digest)

    def inward(self, time: float) -> float:
        """The time in the excerpt. One between two stretches goes to the end of the first."""
        at = max(bisect_right(self._starts, time * FRAME_RATE + 0.5) - 1, 0)
        frame = min(max(time * FRAME_RATE, self._starts[at]), self._ends[at])
        return (frame - self._starts[at] + self._places[at]) / FRAME_RATE

    def outward(self, time: float, *, like: float | None = None) -> float:
        """The time in the whole, within the stretch that is nearest to it, or else to the time `like`."""
        at = max(bisect_right(self._places, (time if like is None else like) * FRAME_RATE + _GAP / 2) - 1, 0)
        frame = time * FRAME_RATE - self._places[at] + self._starts[at]
        return min(round(min(max(frame, self._starts[at]), self._ends[at]) / FRAME_RATE, 6), self._whole.duration)

    def restored(self, timeline: Timeline) -> Timeline:
        """The excerpt's timeline at the length of the whole, and silent outside the stretches."""
        spoken = (self._moved(phone) for phone in timeline.phones if phone.phoneme != SILENCE)
        held = (
            span._replace(start=self.outward(span.start), end=self.outward(span.end)) for span in timeline.expressions
        )
        return replace(
            timeline,
            phones=fill_gaps((phone for phone in spoken if phone.end > phone.start), self._whole.duration),
            words=tuple(map(self._moved, timeline.words)),
            expressions=tuple(span for span in held if span.end > span.start),
            prosody=timeline.prosody and self.restored_prosody(timeline.prosody),
            notes=tuple(map(self._moved_note, timeline.notes)),
        )

    def restored_prosody(self, prosody: Prosody) -> Prosody:
        """Between two stretches, every curve has what was measured in the silence that joins them."""
        rows = np.full(self._frames, _SPILL)
        for start, end, place, following in zip(
            self._starts, self._ends, self._places, [*self._starts[1:], self._frames], strict=True
        ):
            rows[start:end] = np.arange(place, place + end - start)
            rows[end:following] = place + end - start + np.linspace(_SPILL, _GAP - _SPILL, following - end).round()
        curves = {field.name: getattr(prosody, field.name) for field in fields(prosody)}
        return replace(prosody, **{name: curve[rows] for name, curve in curves.items() if curve is not None})

    def _moved(self, item: _Timed) -> _Timed:
        middle = (item.start + item.end) / 2
        return item._replace(start=self.outward(item.start, like=middle), end=self.outward(item.end, like=middle))

    def _moved_note(self, note: Note) -> Note:
        """Its message may quote its times."""
        start, end = self.outward(note.start), self.outward(note.end)
        message = note.message.replace(f" {note.start:.2f} to {note.end:.2f} s", f" {start:.2f} to {end:.2f} s")
        return Note(note.kind, start, end, message.replace(f" at {note.start:.2f} s", f" at {start:.2f} s"))
