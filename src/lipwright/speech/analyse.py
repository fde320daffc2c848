"""From a recording, and what is known of its words, to a timeline."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from lipwright.media.audio import Audio
from lipwright.model.arrays import Floats
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import PHONE_INDEX, PHONES, VOICE, VOWELS
from lipwright.model.timeline import FRAME_RATE, Note, Phone, Prosody, Timeline, Word, fill_gaps
from lipwright.speech import features, findings, languages, listener, prosody, script
from lipwright.speech.confidence import confidences
from lipwright.speech.decode import Span, decode
from lipwright.speech.english import ANY_VOWEL
from lipwright.speech.force import QUIET, Entry, Stretch, force, patience_in, share_in_words
from lipwright.speech.pronounce import Lexicon, looks_english, pronounce, with_own_names_joined
from lipwright.speech.respeed import at_natural_speed
from lipwright.speech.script import Script
from lipwright.speech.tags import Tag, not_understood, placed
from lipwright.speech.vocabulary import with_likely_words

_LEAST_AGREEMENT = 0.5  # with fewer of the words heard, and less of the speech in them, it is the wrong text
_HUSH_DB, _HUSH_REACH = (-42, -32), 15  # of the loudest sound within so many frames; tuned
_GRUNT_DB, _GRUNT_FRAMES, _SURELY_QUIET = -20, 60, 0.85  # tuned


def read_script(text: str, timed: Sequence[Word] = ()) -> Script:
    """The script of a transcript or, if there are any, of another tool's timed words."""
    if not timed:
        return script.parse(text)
    tokens: list[script.Token] = []
    tags: list[Tag] = []
    unknown: list[Tag] = []
    for word in timed:
        part = script.parse(word.text)
        tags += (tag._replace(before=tag.before + len(tokens)) for tag in part.tags)
        unknown += (tag._replace(before=tag.before + len(tokens)) for tag in part.unknown)
        tokens += (token._replace(during=(word.start, word.end)) for token in part.tokens)
    return Script(tuple(tokens), tuple(tags), tuple(unknown))


class Heard(NamedTuple):
    """What the sound alone tells."""

    audio: Audio
    prosody: Prosody
    chances: Floats  # frames by PHONES


def listen(audio: Audio) -> Heard:
    audio = audio.resampled(features.RATE)
    power = features.mel_power(audio.samples)
    guesses = listener.hear(power)
    measured = prosody.prosody_of(audio.samples, power, guesses)
    chances = at_natural_speed(audio.samples, guesses)
    return Heard(audio, measured, _without_faint_sounds(chances, measured.loudness))


def analyse(heard: Heard, written: Script, language: str, own: Lexicon) -> Timeline:
    return analyse_by_token(heard, written, language, own)[0]


def analyse_by_token(heard: Heard, written: Script, language: str, own: Lexicon) -> tuple[Timeline, list[int]]:
    """The timeline, and for each of its words the token of the script that it came from."""
    audio, measured, chances = heard
    entries, origins, excuse = _entries(written, language, own)
    stretches = force(chances, entries, patience_in(language)) if entries else []
    if stretches and not _agree(stretches, entries):
        stretches, excuse = [], "they do not match. Check the text and the language"
    notes = _disagreements(stretches, entries, language, chances) if stretches else []
    if excuse:
        message = f"The line was heard without its transcript: {excuse}."
        notes.append(Note("mismatch" if entries else "language", 0.0, audio.duration, message))
    stretches = stretches or [Stretch(None, _freely(with_likely_words(chances, language), measured))]
    phones = _phones(stretches, confidences(chances, stretches, language), audio.duration)
    words = dict(_words(stretches, phones, entries))
    starts = {origins[index]: word.start for index, word in reversed(words.items())}
    filled = fill_gaps(phones, audio.duration)
    timeline = Timeline(
        filled,
        tuple(words.values()),
        prosody=measured,
        notes=(*notes, *findings.faults(audio, filled, measured)),
        audio_digest=audio.digest,
    )
    return _with_tags(timeline, written, starts), [origins[index] for index in words]


def spread(timeline: Timeline, written: Script, language: str, own: Lexicon, *, name: str) -> Timeline:
    """Phones for timed words that have no recording: each word's first pronunciation, spread over its time."""
    entries, origins, excuse = _entries(written, language, own)
    if not entries:
        cause = f": {excuse}" if excuse else ""
        raise LipwrightError(f"{name} has no words that can be sounded out{cause}. Or give the audio with it.")
    said: dict[tuple[float, float], list[str]] = {}
    for token, variants, _ in entries:
        if token.during and token.sure and variants:
            said.setdefault(token.during, []).extend("AH" if phone == ANY_VOWEL else phone for phone in variants[0])
    phones = []
    for (start, end), sounds in said.items():
        shares = [0.0, *accumulate(1.6 if sound in VOWELS else 1.0 for sound in sounds)]
        # A subtitle outlasts its speech, and nobody drawls a sentence at under 6 phones a second.
        pace = min((end - start) / shares[-1], 0.13 if len(sounds) > 8 else np.inf)
        phones += [
            Phone(s, start + a * pace, start + b * pace) for s, (a, b) in zip(sounds, pairwise(shares), strict=True)
        ]
    duration = max(word.end for word in timeline.words)
    starts = {
        origin: entry.token.during[0] for origin, entry in zip(origins, entries, strict=True) if entry.token.during
    }
    return _with_tags(replace(timeline, phones=fill_gaps(phones, duration)), written, starts)


def _without_faint_sounds(chances: Floats, loudness: Floats) -> Floats:
    """Far below the voice, a sound is a breath or the next room, however like a whisper it is."""
    padded = np.concatenate([np.full(_HUSH_REACH, -np.inf), loudness, np.full(_HUSH_REACH, -np.inf)], dtype=np.float32)
    hushed = np.interp(features.windows(padded, 2 * _HUSH_REACH + 1, 1).max(1), _HUSH_DB, (1, 0)).astype(np.float32)
    kept = chances * (1 - hushed[:, None])
    kept[:, QUIET] += hushed
    return kept


def _freely(chances: Floats, measured: Prosody) -> list[Span]:
    """The phones heard. A recording that is one short, pitched burst is a grunt, if the listener has any doubt."""
    spans = decode(chances)
    loud = np.flatnonzero(measured.loudness > _GRUNT_DB)
    if len(spans) > 1 or spans[0].phone != QUIET or not len(loud):
        return spans
    burst = slice(int(loud[0]), int(loud[-1]) + 1)
    pitched = np.mean(measured.pitch[burst] > 0) > 0.3
    if pitched and burst.stop - burst.start <= _GRUNT_FRAMES and chances[burst, QUIET].min() < _SURELY_QUIET:
        edges = pairwise((0, burst.start, burst.stop, len(chances)))
        return [Span(p, a, b) for p, (a, b) in zip((QUIET, PHONE_INDEX[VOICE], QUIET), edges, strict=True) if b > a]
    return spans


def _entries(written: Script, language: str, own: Lexicon) -> tuple[list[Entry], list[int], str]:
    """The entries and the token that each came from; or none, and the reason if there is one."""
    try:
        tokens = with_own_names_joined(written.tokens, own)
        pairs = [(entry, at) for at, token in tokens for entry in pronounce(token, language, own)]
    except languages.UnreadableError as error:
        return [], [], str(error)
    entries = [entry for entry, _ in pairs]
    if language == languages.ENGLISH and not looks_english(entries):
        return [], [], "the text does not look like English. Name its language with --language, or in the sheet"
    return entries if any(entry.token.is_word for entry in entries) else [], [at for _, at in pairs], ""


def _disagreements(stretches: list[Stretch], entries: list[Entry], language: str, chances: Floats) -> list[Note]:
    notes = list(findings.disagreements(stretches, entries, language))
    crowded = findings.crowded_words(stretches, decode(chances))
    return sorted(
        [*notes, *(new for new in crowded if all(n.end < new.start or new.end < n.start for n in notes))],
        key=lambda note: note.start,
    )


def _agree(stretches: Sequence[Stretch], entries: Sequence[Entry]) -> bool:
    heard = sum(entry is not None and entries[entry].token.sure for entry, _ in stretches)
    sure = sum(entry.token.sure for entry in entries)
    return heard >= _LEAST_AGREEMENT * sure or share_in_words(stretches) > _LEAST_AGREEMENT


def _phones(stretches: Sequence[Stretch], sureness: Floats, duration: float) -> list[Phone]:
    spans = (span for stretch in stretches for span in stretch.spans)
    return [
        Phone(PHONES[span.phone], span.start / FRAME_RATE, min(span.end / FRAME_RATE, duration), confidence)
        for span, confidence in zip(spans, sureness.round(2).tolist(), strict=True)
    ]


def _words(
    stretches: Sequence[Stretch], phones: Sequence[Phone], entries: Sequence[Entry]
) -> Iterator[tuple[int, Word]]:
    at = 0
    for entry, spans in stretches:
        its, at = phones[at : at + len(spans)], at + len(spans)
        if entry is not None:
            confidence = round(sum(phone.confidence for phone in its) / len(its), 2)
            yield entry, Word(entries[entry].token.text, its[0].start, its[-1].end, confidence)


def _with_tags(timeline: Timeline, written: Script, starts: dict[int, float]) -> Timeline:
    sure = [token.sure for token in written.tokens]
    notes = not_understood(written.unknown, len(sure), starts, timeline.duration)
    expressions = placed(written.tags, sure, starts, timeline.duration)
    return replace(timeline, expressions=expressions, notes=(*timeline.notes, *notes))
