"""A transcript as writers type it, taken apart into what may be spoken."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from lipwright.model.errors import LipwrightError
from lipwright.speech.tags import Tag, in_aside, in_brackets, in_markup

MAX_CHARACTERS = 1_000_000  # about 18 hours of speech

_TYPOGRAPHY = str.maketrans({"’": "'", "ʼ": "'", "‘": "'", "\u00ad": "", "\u200b": "", "\ufeff": ""})
_PIECE = re.compile(
    r"""
    \[ (?P<tag> [^\[\]\n]{0,200} ) \]                        # [sighs], [smile:0.5], Godot's [color=red]
    | </?[A-Za-z][^<>\n]{0,200}> | \\[nrt]                     # markup and escaped line breaks
    | (?P<slot> \{ [^{}\n]{0,200} \} )                       # {player}: something is said, but not this
    | (?P<aside> \( [^()\n]{0,200} \) | \* [^*\n]{1,200} \*  # (to himself), *laughs*, or just emphasis
        | ^ [^\n:\[<{!?]{1,50} : (?!\d) )                    # GUARD (shouting):, or the start of a sentence
    """,
    re.VERBOSE | re.MULTILINE,
)
_MARKS = "\u0300-\u036f\u0483-\u0489\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e"
_WORD = re.compile(rf"[$£€]?\d+(?:[.,:]\d+)*(?:%|(?:st|nd|rd|th|'?s)\b)?|(?:[^\W\d_]|[{_MARKS}])+(?:'[^\W\d_]+)*|&")


class Token(NamedTuple):
    text: str
    sure: bool = True  # False for what is as likely to be a direction to the actor as a part of the line
    during: tuple[float, float] | None = None  # the seconds within which another tool placed it
    joint: str = " "  # what is written between the word before and this one

    @property
    def is_word(self) -> bool:
        """False for a direction or a placeholder, which may stand for any sound or none."""
        return self.text[0] not in "[{"


@dataclass(frozen=True)
class Script:
    tokens: tuple[Token, ...]
    tags: tuple[Tag, ...]
    unknown: tuple[Tag, ...] = ()  # the tags that are not understood


def parse(text: str) -> Script:
    """Words and tags."""
    if len(text) > MAX_CHARACTERS:
        raise LipwrightError(f"The transcript is past the limit of {MAX_CHARACTERS:,} characters. Split the recording.")
    text = plain(text)
    tokens: list[Token] = []
    tags: list[Tag] = []
    unknown: list[Tag] = []
    at = 0
    for piece in _PIECE.finditer(text):
        tokens += _words(text[at : piece.start()])
        at = piece.end()
        if piece["aside"]:
            tags += in_aside(piece["aside"], len(tokens))
            tokens += _words(piece["aside"], sure=False)
        elif piece["tag"]:
            found = in_brackets(piece["tag"], len(tokens))
            tags += found or ()
            if found is None:
                unknown.append(Tag(piece["tag"].strip(), 1.0, len(tokens)))
            if not found or found[0].brief:  # it may stand for a sound
                tokens.append(Token(piece[0], sure=False))
        elif piece["slot"]:
            tokens.append(Token(piece[0], sure=False))
        else:
            tags += in_markup(piece[0], len(tokens))
    tokens += _words(text[at:])
    return Script(tuple(tokens), tuple(tags), tuple(unknown))


def _words(text: str, *, sure: bool = True) -> Iterator[Token]:
    end = None
    for word in _WORD.finditer(text):
        yield Token(word[0], sure, None, " " if end is None else text[end : word.start()])
        end = word.end()


def key_of(name: str) -> str:
    """The same for "Kaer-Morhen" and "kaer morhen": the words of a name, in lower case, with a space between them."""
    return " ".join(_WORD.findall(plain(name).lower()))


def plain(text: str) -> str:
    """With ligatures, wide letters and curly apostrophes in their plain forms."""
    return unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
