"""One speaker's timeline of a scene: their own lines, silence elsewhere, and when the others speak."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby

import numpy as np

from lipwright.formats.timings.checks import fit_to_audio
from lipwright.media.audio import Audio
from lipwright.model.arrays import Floats
from lipwright.model.dialogue import EVERYONE, Dialogue
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import PHONE_INDEX, SILENCE
from lipwright.model.timeline import FRAME_RATE, Note, Timeline, Turn, Word, fill_gaps
from lipwright.scenes.excerpt import Excerpt
from lipwright.scenes.extents import extents_of
from lipwright.scenes.intervals import Interval, Intervals
from lipwright.scenes.placing import PAUSE, PlacedScript, joined, script_of, speech_in
from lipwright.speech.analyse import Heard, analyse, listen, spread
from lipwright.speech.pronounce import Phonetics
from lipwright.speech.prosody import measure
from lipwright.speech.script import Script

# All tuned.
_LEAST_PHRASE = 0.3  # seconds; a shorter sound that is in nobody's lines is a noise
_LEAST_TURN = 0.1
_TEXT_REACH = 40  # frames by which a sound may lie from where the text expects it, where two voices meet
_UNEXPECTED = 0.001  # there, the chance of a sound that the text does not have, against 1 for the likeliest
_TAG_LEAD = 0.5  # seconds by which a tag may show before its line
_QUOTED = 40  # characters


def is_for(dialogue: Dialogue, label: str, speaker: str) -> bool:
    """Whether the face of `speaker` says the lines under this label."""
    return speaker == EVERYONE or speaker in dialogue.members.get(label, ())


def text_of(dialogue: Dialogue, speaker: str) -> str:
    """A line for each of the speaker's passages."""
    own = [passage.text for passage in dialogue.passages if is_for(dialogue, passage.speaker, speaker)]
    return "\n".join(own + [line.text for name, line in dialogue.aligned.items() if is_for(dialogue, name, speaker)])


class Sharing:
    """A script that has been placed, from which each speaker's part is made."""

    def __init__(self, heard: Heard, placement: PlacedScript) -> None:
        self._sound, self._placed, self._dialogue = heard.audio, placement.placed, placement.dialogue
        self._speech = speech_in(heard)
        self._extents = extents_of(placement.placed, self._speech, heard.audio.duration)

    def part(self, speaker: str, phonetics: Phonetics) -> Timeline:
        own = [extent for extent in self._extents if extent and self._is_for(extent.speaker, speaker)]
        if not own:
            raise LipwrightError("None of the lines lies in the recording. Check that both are of the same take.")
        excerpt = Excerpt(Intervals.of((extent.padded for extent in own), bridge=PAUSE / 2), self._sound)
        script = joined([_in_excerpt(extent.script, excerpt) for extent in own])
        covered = Intervals.of(stretch for extent in own for stretch in extent.covered)
        heard = listen(excerpt.sound())
        if speaker != EVERYONE and covered.starts and any(each.is_heard for each in self._placed):
            inside = [(excerpt.inward(start), excerpt.inward(end)) for start, end in covered.stretches]
            heard = heard._replace(chances=_led_by_text(heard.chances, script, inside, phonetics))
        timeline = excerpt.restored(analyse(heard, script, *phonetics))
        timeline = replace(
            timeline, notes=(*timeline.notes, *self._notes(speaker, covered)), turns=self._turns(speaker)
        )
        return timeline if speaker == EVERYONE else self._with_tags_ended(timeline, speaker)

    def _is_for(self, label: str, speaker: str) -> bool:
        return is_for(self._dialogue, label, speaker)

    @cached_property
    def _strangers(self) -> list[Interval]:
        """The speech that is in nobody's lines."""
        free = self._speech.without(Intervals.of(extent.padded for extent in self._extents if extent))
        return [(start, end) for start, end in free.stretches if end - start >= _LEAST_PHRASE]

    def _turns(self, listener: str) -> tuple[Turn, ...]:
        spans: dict[str, list[Interval]] = {"": list(self._strangers)}
        for extent in self._extents:
            if extent and not self._is_for(extent.speaker, listener):
                spans.setdefault(extent.speaker, []).extend(self._speech.within(extent.start, extent.end))
        return _turns_of(spans)

    def _notes(self, speaker: str, covered: Intervals) -> Iterator[Note]:
        yield from self._dialogue.notes
        if covered.starts and speaker != EVERYONE:
            (start, end), *later = covered.stretches
            places = f", and in {len(later):,} more places" if later else ""
            message = (
                f"Two voices speak at once from {start:.2f} to {end:.2f} s{places}. There the lips follow the text."
            )
            yield Note("overlap", start, end, message)
        if self._dialogue.is_timed:
            return
        pairs = zip(self._placed, self._extents, strict=True)
        missing = [each.passage for each, extent in pairs if not extent and any(t.sure for t in each.script.tokens)]
        if own := [passage.text for passage in missing if self._is_for(passage.speaker, speaker)]:
            more = f", nor are {len(own) - 1:,} more" if own[1:] else ""
            yield Note("mismatch", 0.0, 0.0, f'The line "{own[0][:_QUOTED]}" is not heard{more}; the face rests.')
        if self._strangers:
            (start, end), *others = self._strangers
            more = f", nor is that in {len(others):,} more places" if others else ""
            message = f"The speech from {start:.2f} to {end:.2f} s is in nobody's lines{more}; no face says it."
            yield Note("mismatch", start, end, message)

    def _with_tags_ended(self, timeline: Timeline, speaker: str) -> Timeline:
        """A tag is for the speech that it stands in, so it ends where another speaker takes over."""
        turns = groupby(filter(None, self._extents), lambda extent: self._is_for(extent.speaker, speaker))
        ends = sorted(max(extent.padded[1] for extent in extents) for is_own, extents in turns if is_own)
        spans = []
        for span in timeline.expressions:
            last = ends[
                min(bisect_right(ends, min(span.start + _TAG_LEAD, (span.start + span.end) / 2)), len(ends) - 1)
            ]
            spans.append(span._replace(end=min(span.end, last)))
        return replace(timeline, expressions=tuple(span for span in spans if span.end > span.start))


def aligned_part(dialogue: Dialogue, speaker: str, sound: Audio | None) -> Timeline:
    """The part of a speaker whose phones another tool has timed."""
    own = [line for name, line in dialogue.aligned.items() if is_for(dialogue, name, speaker)]
    spoken = {name: [p for p in line.phones if p.phoneme != SILENCE] for name, line in dialogue.aligned.items()}
    phones = [phone for name, its in spoken.items() if is_for(dialogue, name, speaker) for phone in its]
    others = {name: [p[1:3] for p in its] for name, its in spoken.items() if not is_for(dialogue, name, speaker)}
    timeline = Timeline(
        fill_gaps(phones, max(line.duration for line in dialogue.aligned.values())),
        tuple(sorted((word for line in own for word in line.words), key=lambda word: word.start)),
        notes=tuple(note for line in own for note in line.notes),
        turns=_turns_of(others),
    )
    if sound is None:
        return timeline
    excerpt = Excerpt(Intervals.of(((phone.start, phone.end) for phone in phones), bridge=PAUSE), sound)
    return fit_to_audio(timeline, sound, excerpt.restored_prosody(measure(excerpt.sound())))


def spread_part(dialogue: Dialogue, speaker: str, phonetics: Phonetics, *, name: str) -> Timeline:
    """The part of a speaker whose words are timed, where there is no recording."""
    own = [passage for passage in dialogue.passages if is_for(dialogue, passage.speaker, speaker)]
    others: dict[str, list[Interval]] = {}
    for passage in dialogue.passages:
        if not is_for(dialogue, passage.speaker, speaker):
            others.setdefault(passage.speaker, []).extend(piece[1:3] for piece in passage.pieces)
    words = tuple(piece for passage in own for piece in passage.pieces)
    timeline = spread(Timeline((), words), joined(list(map(script_of, own))), *phonetics, name=name)
    duration = max(piece.end for passage in dialogue.passages for piece in passage.pieces)
    notes = (*timeline.notes, *dialogue.notes)
    return replace(timeline, phones=fill_gaps(timeline.phones, duration), turns=_turns_of(others), notes=notes)


def _turns_of(spans: Mapping[str, Iterable[Interval]]) -> tuple[Turn, ...]:
    turns = (Turn(name, *phrase) for name, its in spans.items() for phrase in Intervals.of(its, bridge=PAUSE).stretches)
    return tuple(sorted((turn for turn in turns if turn.end - turn.start > _LEAST_TURN), key=lambda turn: turn.start))


def _in_excerpt(script: Script, excerpt: Excerpt) -> Script:
    tokens = (
        token._replace(during=token.during and (excerpt.inward(token.during[0]), excerpt.inward(token.during[1])))
        for token in script.tokens
    )
    return replace(script, tokens=tuple(tokens))


def _led_by_text(chances: Floats, script: Script, covered: Sequence[Interval], phonetics: Phonetics) -> Floats:
    """The listener hears whichever voice is louder. So where two meet, the text counts as much as it does."""
    whole = Timeline((), (Word("", 0.0, len(chances) / FRAME_RATE),))
    try:
        phones = spread(whole, Script(script.tokens, ()), *phonetics, name="").phones
    except LipwrightError:  # the text cannot be sounded out, of which the alignment tells
        return chances
    indices = np.array([PHONE_INDEX[phone.phoneme] for phone in phones])
    ends = np.array([phone.end for phone in phones]) * FRAME_RATE
    led = chances.copy()
    for start, end in covered:
        rows = np.arange(round(start * FRAME_RATE), min(round(end * FRAME_RATE), len(chances)))
        expected = np.zeros((len(rows), chances.shape[1]), np.float32)
        for shift in range(-_TEXT_REACH, _TEXT_REACH + 1):
            laid = indices[np.searchsorted(ends, rows + shift + 0.5).clip(max=len(ends) - 1)]
            expected[np.arange(len(rows)), laid] += 1 - abs(shift) / (_TEXT_REACH + 1)
        agreed = np.sqrt((chances[rows] + 1e-9) * (expected / expected.max(1, keepdims=True) + _UNEXPECTED))
        led[rows] = agreed / agreed.sum(1, keepdims=True)
    return led
