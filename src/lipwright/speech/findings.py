"""What the user should be told about a line."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from lipwright.media.audio import Audio
from lipwright.model.phones import PHONE_INDEX, SILENCE, VOICE
from lipwright.model.timeline import FRAME_RATE, Note, Phone, Prosody
from lipwright.speech.decode import Span
from lipwright.speech.force import IS_VOWEL, Entry, Stretch
from lipwright.speech.languages import ENGLISH

_NOT_SPEECH = (PHONE_INDEX[SILENCE], PHONE_INDEX[VOICE])
# What is worth a note: so many frames of speech that the text lacks, or so many phones of text that are not said. Less
# is a smack of the lips, a drawn-out ending or a swallowed little word. Chosen on the validation set, and on Czech
# and Dutch game lines, since that set has no quick acted speech.
_NOTABLE_IN_ENGLISH, _NOTABLE_ELSEWHERE = (20, 5), (26, 7)
_HEARD_PER_WRITTEN, _NOTABLE_SURPLUS = 1.6, 2.5  # phones; chosen on the same lines
_SUNG = 60  # frames: the colour of a phone that lasts longer may waver
_CLIPPED_SHARE = 0.002
_LEAST_CLEAR_DB = 20  # between the voice and what lies under it
_QUOTED_WORDS = 8


def disagreements(stretches: Sequence[Stretch], entries: Sequence[Entry], language: str) -> Iterator[Note]:
    """A note for each place between two heard words where text was left out, or speech was added."""
    least_frames, least_phones = _NOTABLE_IN_ENGLISH if language == ENGLISH else _NOTABLE_ELSEWHERE
    expected, at = 0, 0
    extra: list[Span] = []
    for entry, spans in [*stretches, Stretch(len(entries), [])]:
        if entry is None:
            extra += (span for span in spans if span.phone not in _NOT_SPEECH)
            continue
        passed = entries[expected:entry]
        unheard = [passed_entry for passed_entry in passed if passed_entry.token.sure]
        phones = sum(min(map(len, word.variants), default=least_phones) for word in unheard)
        # A direction accounts for any sound.
        frames = sum(span.end - span.start for span in extra) if unheard or not passed else 0
        if frames / least_frames + phones / least_phones >= 1:
            start, end = (extra[0].start, extra[-1].end) if frames else (at, spans[0].start if spans else at)
            yield _disagreement([word.token.text for word in unheard], frames > 0, start / FRAME_RATE, end / FRAME_RATE)
        expected, at, extra = entry + 1, spans[-1].end if spans else at, []


def _disagreement(unheard: list[str], added: bool, start: float, end: float) -> Note:
    quote = " ".join(unheard[:_QUOTED_WORDS]) + (" ..." if len(unheard) > _QUOTED_WORDS else "")
    if not unheard:
        message = f"The speech from {start:.2f} to {end:.2f} s is not in the transcript"
    elif added:
        message = f'From {start:.2f} to {end:.2f} s the transcript has "{quote}", but something else is said'
    else:
        message = f'The transcript has "{quote}" at {start:.2f} s, but it is not said'
    return Note("mismatch", start, end, f"{message}; the face follows the recording.")


def crowded_words(stretches: Sequence[Stretch], heard: Sequence[Span]) -> Iterator[Note]:
    """A note for each run of words in which free listening has `heard` many more phones than are written.

    In quick speech, the words beside a phrase that the text lacks can stretch over it and still fit well enough.
    """
    # Vowels in a row count once: a slow syllable glides through several, most of all in Mandarin.
    firsts = [*heard[:1], *(now for last, now in pairwise(heard) if not (IS_VOWEL[last.phone] and IS_VOWEL[now.phone]))]
    middles = [(start + end) / 2 for phone, start, end in firsts if phone not in _NOT_SPEECH]
    surplus, since = 0.0, 0
    for entry, spans in stretches:
        # `disagreements` tells of a long ad-lib, or knows of a direction that accounts for it.
        if entry is None and sum(b - a for phone, a, b in spans if phone not in _NOT_SPEECH) >= _NOTABLE_ELSEWHERE[0]:
            surplus = 0
            continue
        for _, start, end in spans:
            if end - start < _SUNG:
                since = since if surplus else start
                count = bisect_left(middles, end) - bisect_left(middles, start)
                surplus = max(0, surplus + count - (0 if entry is None else _HEARD_PER_WRITTEN))
            if surplus >= _NOTABLE_SURPLUS:
                surplus, begins, ends = 0, since / FRAME_RATE, end / FRAME_RATE
                message = f"From {begins:.2f} to {ends:.2f} s more is said than the transcript has. Check its words."
                yield Note("mismatch", begins, ends, message)


def faults(audio: Audio, phones: Sequence[Phone], prosody: Prosody) -> Iterator[Note]:
    """What is wrong with the recording as a whole."""
    if all(phone.phoneme == SILENCE for phone in phones):
        yield Note("no_speech", 0.0, audio.duration, "No voice is heard, so the mouth stays shut. Check the recording.")
        return
    if audio.clipped > _CLIPPED_SHARE:
        yield Note("clipping", 0.0, audio.duration, f"{audio.clipped:.1%} of the samples are clipped.")
    pauses = [p for p in phones if p.phoneme == SILENCE and p.end - p.start >= 0.15]
    quiet = [prosody.loudness[round(p.start * FRAME_RATE) : round(p.end * FRAME_RATE)] for p in pauses]
    if quiet:
        levels = np.sort(np.concatenate(quiet))
        if (clear := -levels[len(levels) // 2]) < _LEAST_CLEAR_DB:
            yield Note("noise", 0.0, audio.duration, f"The background is only {clear:.0f} dB below the voice.")
