"""Where each timed word stands in the transcript as the user wrote it."""

import re
import unicodedata
from typing import NamedTuple

from lipwright.model.timeline import Timeline

MARKUP = re.compile(r"\[[^][\n]{0,200}]|</?[A-Za-z][^<>\n]{0,200}>")  # tags, which are not spoken
_REACH = 2000  # letters that may be passed over between two words: another speaker's turn, say


class Snippet(NamedTuple):
    text: str
    word: int | None  # its place among the timeline's words; None for spaces, punctuation and what is not spoken


def wording(timeline: Timeline) -> list[Snippet]:
    """The transcript in pieces, with any words that it lacks. If it lacks most, the words alone."""
    text = timeline.text
    spoken = MARKUP.sub(lambda tag: " " * len(tag[0]), text)
    places = [place for place, character in enumerate(spoken) for _ in _letters(character)]
    letters = "".join(map(_letters, spoken))
    pieces: list[Snippet] = []
    letter = written = missed = 0
    for index, word in enumerate(timeline.words):
        sought = _letters(word.text)
        found = letters.find(sought, letter, letter + _REACH + len(sought)) if sought else -1
        while found > letter and not _stands_alone(spoken, places[found], places[found + len(sought) - 1] + 1):
            found = letters.find(sought, found + 1, letter + _REACH + len(sought))
        # A word that was added by hand may also come later in the text, and must not pull the search past others.
        if found < 0 or (found > letter and _is_next(timeline, index + 1, letters, letter)):
            pieces += [Snippet(" " * bool(pieces), None), Snippet(word.text, index), Snippet(" " * (not written), None)]
            missed += 1
            continue
        letter = found + len(sought)
        start, end = max(places[found], written), places[letter - 1] + 1
        while end < len(text) and unicodedata.category(text[end]).startswith("M"):
            end += 1
        pieces += [Snippet(text[written:start], None), Snippet(text[start:end], index)]
        written = end
    if 2 * missed > len(timeline.words):
        pairs = ((Snippet(" ", None), Snippet(word.text, index)) for index, word in enumerate(timeline.words))
        return [piece for pair in pairs for piece in pair][1:]
    return [piece for piece in (*pieces, Snippet(text[written:], None)) if piece.text]


def _letters(text: str) -> str:
    """Without case, accents and punctuation, in which an aligner's words differ from the text."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _is_next(timeline: Timeline, index: int, letters: str, at: int) -> bool:
    return index < len(timeline.words) and letters.startswith(_letters(timeline.words[index].text) or " ", at)


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Only scripts that have capitals are sure to put spaces between their words."""
    return not any(edge.lower() != edge.upper() for edge in (text[start - 1 : start], text[end : end + 1]))
