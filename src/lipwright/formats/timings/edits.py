"""Which recording and which text a person's saved edits belong to."""

import hashlib
from dataclasses import replace
from pathlib import Path
from textwrap import shorten

from lipwright.formats.timings import read_timing
from lipwright.media.audio import Audio
from lipwright.media.companions import EDITS, companions_of, folded
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Expression, Note, Prosody, Timeline
from lipwright.speech.analyse import read_script
from lipwright.speech.tags import Tag

_QUOTED = 120  # characters of a text in a message


def read_edits(path: Path, recording: Path, sound: Audio, prosody: Prosody | None = None) -> Timeline:
    """The edits, if they were made for this very recording. Otherwise a timeline that has only a note."""
    from lipwright.formats.timings.checks import fit_to_audio  # most lines have no edits

    stored = read_timing(path)
    if stored.audio_digest not in ("", sound.digest):
        message = (
            f"{path.name} was saved for another take, so it is not used and the line was heard afresh. "
            "Edit the line again, or delete that file."
        )
        return Timeline((), notes=(Note("stale_edits", 0.0, sound.duration, message),))
    is_named = folded(path.name).startswith(folded(f"{recording.name}."))
    if not (stored.audio_digest or is_named) and companions_of(recording).shares_stem:
        raise LipwrightError(
            f"{path} does not say which of the recordings called {recording.stem} it is for. "
            f"Name it after one of them, such as {recording.name + EDITS}."
        )
    if not stored.phones and not stored.words:
        return Timeline((), directions=stored.directions)
    try:
        return fit_to_audio(stored, sound, prosody)
    except LipwrightError as error:
        raise LipwrightError(f"{path}: {error}") from error


def as_aligned(timeline: Timeline, text: str, transcript: str) -> Timeline:
    """A fresh timeline with what later tells a person's changes from changes of the transcript."""
    return replace(timeline, text=text.strip(), transcript=transcript.strip(), phones_digest=_digest(timeline))


def against_text(given: Timeline, path: Path, text: str, origin: Path | None, *, strict: bool) -> tuple[Timeline, bool]:
    """What stands of a timeline whose phones are timed already, and whether `text` must be aligned to complete it.

    `origin` is the file that the text comes from. With `strict`, other words than the timeline's are an error.
    """
    if not given.phones or not _text_of(given):
        return given, bool(text) or not given.phones
    # Words that were corrected in the editor leave the transcript behind, and are the ones that count.
    known = [old for old in (_text_of(given), given.transcript) if old and _same_words(old, text)]
    if known or not text:
        return given, bool(text) and all(_tags(old) != _tags(text) for old in known)
    if strict and given.directions and given.phones_digest == _digest(given):
        return Timeline((), expressions=_placed_by_hand(given, text), directions=given.directions), True
    both = (
        f'{origin.name if origin else "The text"} says "{shorten(text, _QUOTED)}", '
        f'but {path.name} was timed for "{shorten(_text_of(given), _QUOTED)}".'
    )
    # Version 1 does not say what the file beside it held, so the words may as well have been corrected in the editor.
    if strict and not (origin and given.transcript is None):
        raise LipwrightError(f"{both} Give the same words, realign the line in the editor, or delete {path}.")
    note = Note("mismatch", 0.0, given.duration, f"{both} The face follows {path.name}.")
    return replace(given, notes=(*given.notes, note)), False


def combined(given: Timeline, aligned: Timeline) -> Timeline:
    """A text that was aligned afresh, under what a person or another tool gave: phones, expressions and directions."""
    held = (*_placed_by_hand(given, aligned.text), *aligned.expressions)
    expressions = tuple(sorted(held, key=lambda span: span.start))
    if not given.phones:
        return replace(aligned, expressions=expressions, notes=given.notes + aligned.notes, directions=given.directions)
    is_corrected = given.transcript and not _same_words(_text_of(given), aligned.text)
    mismatches = () if given.words else (note for note in aligned.notes if note.kind == "mismatch")
    return replace(
        given,
        text=given.text if is_corrected else aligned.text,
        transcript=aligned.transcript,
        words=given.words or aligned.words,
        expressions=expressions,
        notes=tuple(dict.fromkeys((*given.notes, *mismatches))),
    )


def _digest(timeline: Timeline) -> str:
    """To the millisecond, which a trip through a file or the editor keeps."""
    starts = " ".join(f"{phone.phoneme} {phone.start:.3f}" for phone in timeline.phones)
    return hashlib.sha256(starts.encode()).hexdigest()[:16]


def _text_of(saved: Timeline) -> str:
    return saved.text or " ".join(word.text for word in saved.words)


def _same_words(first: str, second: str) -> bool:
    """Tags, punctuation and letter case aside. A name before a colon and an aside count only if both have them."""

    def words(text: str, *, sure: bool) -> list[str]:
        tokens = read_script(text).tokens
        return [folded(token.text) for token in tokens if token.is_word and (token.sure or not sure)]

    return first == second or any(words(first, sure=sure) == words(second, sure=sure) for sure in (False, True))


def _tags(text: str) -> tuple[Tag, ...]:
    return read_script(text).tags


def _placed_by_hand(saved: Timeline, text: str) -> tuple[Expression, ...]:
    tagged = {tag.name for each in (saved.text, text) for tag in _tags(each)} if saved.expressions else set()
    return tuple(held for held in saved.expressions if held.name not in tagged)
