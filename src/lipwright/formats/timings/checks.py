"""What a timing file cannot know of itself: whether its times can be right, and where its recording is silent."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from lipwright.media.audio import Audio
from lipwright.model.arrays import Floats
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import SILENCE
from lipwright.model.timeline import FRAME_RATE, MAX_SECONDS, Note, Phone, Prosody, Timeline, Word, fill_gaps
from lipwright.speech.prosody import measure

# Seconds: the usual length, then the least and the most that a file's median can be, sung or gabbled.
_PHONE_PACE, _WORD_PACE = (0.08, 0.002, 10.0), (0.3, 0.005, 30.0)
# By how many times too long each makes a line.
_CAUSES = {
    1e7: "100 ns ticks read as seconds",
    2e4: "100 ns ticks read as milliseconds, or samples read as seconds",
    1e3: "milliseconds read as seconds",
    1e-3: "seconds read as milliseconds",
    1e-4: "milliseconds read as 100 ns ticks",
}
_OVERRUN = 0.25  # seconds by which a start may pass the audio's end: decoders pad and trim differently

# All tuned. A stop's hold is silent too, so a pause is longer than one and leaves a margin at each side for one.
_PAUSE, _MARGINS = 0.2, (0.05, 0.08)
_DRAWN_PAUSE = 0.4  # an animator holds a drawing through a shorter one on purpose
_QUIET_DB, _ABOVE_NOISE_DB, _NEVER_QUIET_DB = -42, 5, -22
_CLICK = 2  # frames of sound that do not end a pause
_LEAST_UNMARKED = 0.05
_LOUD_DB, _UNTIMED_SPEECH = -15, 0.5


def check_times(timeline: Timeline) -> None:
    spans = _spoken(timeline)
    if not spans and not timeline.phones and not timeline.directions:
        raise LipwrightError("it holds no timed phones or words. Export it again with its times.")
    usual, least, most = _PHONE_PACE if timeline.phones else _WORD_PACE
    paces = [(span.end - span.start) / (len(span.text.split()) if isinstance(span, Word) else 1) for span in spans]
    pace = median(paces) if paces else usual
    # A timeline of ours is in seconds for certain, whatever a person has made of its phones.
    if not (least <= pace <= most or timeline.audio_digest):
        cause = _cause(pace / usual) if pace else "starts given as ends"
        raise LipwrightError(
            f"its typical {'sound' if timeline.phones else 'word'} lasts {pace:.3g} s, which cannot be right. "
            f"The likely cause is {cause}. Convert the times to the format's unit."
        )
    if (end := max(timeline.duration, *(span.end for span in (*timeline.words, *spans)), 0.0)) > MAX_SECONDS:
        raise LipwrightError(
            f"it runs to {end:,.0f} s, past the limit of {MAX_SECONDS // 3600} hours. Check its unit, or split it."
        )


def fit_to_audio(timeline: Timeline, audio: Audio, prosody: Prosody | None = None) -> Timeline:
    """The timeline at the recording's length, with its prosody, and with silence wherever the recording has it.

    In a scene the `prosody` is that of one speaker's own lines, which the whole recording does not give.
    """
    digest = audio.digest
    is_own = timeline.turns and timeline.audio_digest == digest
    prosody = prosody or (timeline.prosody if is_own else None) or measure(audio)
    if timeline.audio_digest:
        # Made from a recording and perhaps edited since, so its phones stand as they are.
        notes = [note for note in timeline.notes if note.kind != "stale_edits"]
        if timeline.audio_digest != digest:
            message = "The audio has changed since this timeline was saved. Check it in the editor, or delete it."
            notes.append(Note("stale_edits", 0.0, audio.duration, message))
        return replace(timeline, prosody=prosody, notes=tuple(notes))
    spans = _spoken(timeline)
    check_length(spans, audio)
    pauses = _pauses(prosody.loudness, _DRAWN_PAUSE if timeline.drawn else _PAUSE)
    phones = _silenced([span for span in spans if isinstance(span, Phone)], pauses)
    return replace(
        timeline,
        phones=fill_gaps(phones, audio.duration) if _phones_are_whole(timeline) else (),
        words=tuple(
            word._replace(start=min(word.start, audio.duration), end=min(word.end, audio.duration))
            for word in timeline.words
        ),
        prosody=prosody,
        notes=(*timeline.notes, *(_untimed_speech(prosody.loudness, max(span.end for span in spans)) if spans else ())),
        audio_digest=digest,
    )


def check_length(spans: Sequence[Phone | Word], audio: Audio) -> None:
    if spans and max(span.start for span in spans) > audio.duration + _OVERRUN:
        raise LipwrightError(
            f"it is longer than its audio: speech runs to {spans[-1].end:.2f} s, and the audio ends at "
            f"{audio.duration:.2f} s. Check that both are of the same take, and that the audio was not trimmed."
        )


def _spoken(timeline: Timeline) -> Sequence[Phone | Word]:
    return [phone for phone in timeline.phones if phone.phoneme != SILENCE] if timeline.phones else timeline.words


def _phones_are_whole(timeline: Timeline) -> bool:
    """Where an aligner reported words as lost the mouth would stay still, so ours had better do the whole line."""
    reported = {(note.start, note.end) for note in timeline.notes if note.kind == "timing"}
    lost = (word for word in timeline.words if not word.confidence and (word.start, word.end) in reported)
    return bool(timeline.phones) and all(word.end - word.start < _LEAST_UNMARKED for word in lost)


def _cause(excess: float) -> str:
    return _CAUSES[min(_CAUSES, key=lambda factor: abs(math.log(excess) - math.log(factor)))]


def _pauses(loudness: Floats, shortest: float) -> list[tuple[float, float]]:
    """The quiet spans. Those at the recording's two ends go on for ever, so they count however short they are."""
    if not len(loudness):
        return []
    quiet = loudness < np.clip(np.percentile(loudness, 5) + _ABOVE_NOISE_DB, _QUIET_DB, _NEVER_QUIET_DB)
    quiet = np.convolve(np.pad(quiet, _CLICK, "edge"), np.ones(2 * _CLICK + 1), "valid") > _CLICK
    edges = np.flatnonzero(np.diff(quiet, prepend=False, append=False))
    times = np.select([edges == 0, edges == len(quiet)], [-np.inf, np.inf], edges / FRAME_RATE)
    return [(start, end) for start, end in times.reshape(-1, 2).tolist() if end - start >= shortest]


def _silenced(phones: Sequence[Phone], pauses: Sequence[tuple[float, float]]) -> Iterator[Phone]:
    """What is left of the phones outside the pauses."""
    pending = list(reversed(phones))
    for quiet_start, quiet_end in pauses:
        start, end = quiet_start + _MARGINS[0], quiet_end - _MARGINS[1]
        while pending and pending[-1].end <= start:
            yield pending.pop()
        inside = []
        while pending and pending[-1].start < end:
            inside.append(pending.pop())
        if sum(min(phone.end, end) - max(phone.start, start) for phone in inside) < _LEAST_UNMARKED:
            pending += reversed(inside)
            continue
        first, last = inside[0], inside[-1]
        if first.start < start:
            yield first._replace(end=start)
        # A phone that was only stretched up to the next must not show again before it, least of all a closure.
        goes_on = last.end > quiet_end + _LEAST_UNMARKED and last.viseme not in ("PP", "FF")
        if goes_on if last.start < start else last.end > end:
            pending.append(last._replace(start=end))
    yield from reversed(pending)


def _untimed_speech(loudness: Floats, end: float) -> Iterator[Note]:
    if np.count_nonzero(loudness[round(end * FRAME_RATE) :] > _LOUD_DB) > _UNTIMED_SPEECH * FRAME_RATE:
        message = f"The timing file ends at {end:.2f} s, but the sound goes on. Check that both are of the same take."
        yield Note("timing", end, len(loudness) / FRAME_RATE, message)
