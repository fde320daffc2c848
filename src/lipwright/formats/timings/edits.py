"""Which recording and which text a person's saved edits belong to."""

from dataclasses import replace
from pathlib import Path
from textwrap import shorten

from lipwright.formats.timings import read_timing
from lipwright.media.audio import Audio
from lipwright.media.companions import EDITS, companions_of, folded
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Note, Timeline
from lipwright.speech.analyse import read_script

_QUOTED = 120  # characters of a text in a message


def read_edits(path: Path, recording: Path, sound: Audio) -> Timeline:
    """The edits, if they were made for this very recording. Otherwise a timeline that has only a note."""
    saved = read_timing(path, audio=sound)
    if any(note.kind == "stale_edits" for note in saved.notes):
        message = (
            f"{path.name} was saved for another take, so it is not used and the line was heard afresh. "
            "Edit the line again, or delete that file."
        )
        return Timeline((), notes=(Note("stale_edits", 0.0, sound.duration, message),))
    own_name = recording.name + EDITS
    shared = folded(path.name) != folded(own_name) and companions_of(recording).shares_stem
    if shared and not read_timing(path).audio_digest:
        raise LipwrightError(
            f"{path} does not say which of the recordings called {recording.stem} it is for. "
            f"Name it after one of them, such as {own_name}."
        )
    return saved


def text_of(saved: Timeline) -> str:
    return saved.text or " ".join(word.text for word in saved.words)


def same_words(saved: Timeline, text: str) -> bool:
    """Tags, punctuation and letter case aside. A name before a colon and an aside count only if they were saved."""

    def words(text: str, *, sure: bool) -> list[str]:
        tokens = read_script(text).tokens
        return [folded(token.text) for token in tokens if token.is_word and (token.sure or not sure)]

    return any(words(text, sure=sure) == words(text_of(saved), sure=sure) for sure in (False, True))


def same_tags(saved: Timeline, text: str) -> bool:
    return read_script(text).tags == read_script(text_of(saved)).tags


def disagreement(saved: Timeline, path: Path, text: str, transcript: Path | None) -> str:
    return (
        f'{transcript.name if transcript else "The text"} says "{shorten(text, _QUOTED)}", '
        f'but {path.name} was timed for "{shorten(text_of(saved), _QUOTED)}".'
    )


def with_text(saved: Timeline, aligned: Timeline) -> Timeline:
    """The saved phones under the tags of a text that was aligned afresh. Expressions placed by hand stay."""
    tagged = {tag.name for text in (saved.text, aligned.text) for tag in read_script(text).tags}
    by_hand = (held for held in saved.expressions if held.name not in tagged)
    mismatches = () if saved.words else (note for note in aligned.notes if note.kind == "mismatch")
    return replace(
        saved,
        text=aligned.text,
        words=saved.words or aligned.words,
        expressions=tuple(sorted((*by_hand, *aligned.expressions), key=lambda held: held.start)),
        notes=tuple(dict.fromkeys((*saved.notes, *mismatches))),
    )
