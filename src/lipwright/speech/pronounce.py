"""From a transcript's tokens to the ways in which each may be said."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from lipwright.media.files import MEGABYTE, PathLike, read_text
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import PHONE_INDEX
from lipwright.model.symbols import from_ipa, split_ipa
from lipwright.speech import english, languages, little_words
from lipwright.speech.force import Entry
from lipwright.speech.lexicon import Pronunciation
from lipwright.speech.script import Token, key_of, plain

MAX_FILE_BYTES = 20 * MEGABYTE
Pronunciations = PathLike | Mapping[str, str]
Lexicon = Mapping[str, tuple[Pronunciation, ...]]

_TITLES = (re.compile("(?i)(word|name)s?"), re.compile("(?i)(pronunciation|phone|phoneme|sound)s?"))
_LONGEST_NAME = 6  # tokens in an entry of the user's own; "R2-D2" is four
_LATIN = re.compile("[\0-\u024f\u1e00-\u1eff€]*")


class Phonetics(NamedTuple):
    """How a text is sounded out."""

    language: str
    lexicon: Lexicon


def with_own_names_joined(tokens: Sequence[Token], own: Lexicon) -> Iterator[tuple[int, Token]]:
    """The tokens with their places. Several that spell one entry of the user's, as "Kaer-Morhen" does, become one."""
    at = 0
    while at < len(tokens):
        runs = (tokens[at : at + count] for count in range(_LONGEST_NAME if own else 1, 1, -1))
        first, *rest = next((run for run in runs if " ".join(t.text for t in run).lower() in own), [tokens[at]])
        if rest:
            during = first.during and rest[-1].during and (first.during[0], rest[-1].during[1])
            first = first._replace(text=first.text + "".join(t.joint + t.text for t in rest), during=during)
        yield at, first
        at += 1 + len(rest)


def pronounce(token: Token, language: str, own: Lexicon) -> list[Entry]:
    """One entry for the token, or several in a language that puts no spaces between words."""
    if not token.is_word:
        return [Entry(token, ())]
    if own and (said := own.get(key_of(token.text))):
        return [Entry(token, said)]
    word = token.text.lower()
    if language != languages.ENGLISH:
        words = languages.reader(language)(token.text)
        return [Entry(token._replace(text=text), own.get(text, ways), bool(ways)) for text, ways in words]
    if known := english.pronounce(word):
        return [Entry(token, known)]
    return [Entry(token, (outline,) if (outline := english.guess(word)) else (), known=False)]


def looks_english(entries: Iterable[Entry]) -> bool:
    """False for another alphabet, another language's little words, or mostly unknown words. Names are no such sign."""
    words = [entry for entry in entries if entry.token.sure]
    unknown = [entry.token.text for entry in words if not entry.known]
    if little_words.are_foreign([entry.token.text.lower() for entry in words], len(unknown)):
        return False
    return 2 * len(unknown) <= len(words) or (len(words) < 6 and all(map(_LATIN.fullmatch, unknown)))


def own_lexicon(pronunciations: Pronunciations | None) -> Lexicon:
    """The user's own pronunciations, from a mapping or from a file with a word and its sounds on each line."""
    if isinstance(pronunciations, str | os.PathLike):
        path = Path(pronunciations)
        return _read_lexicon(path, path.stat().st_mtime_ns if path.exists() else 0)
    return {key_of(word): (_sounds(said, f'"{word}"'),) for word, said in (pronunciations or {}).items()}


@lru_cache(maxsize=4)
def _read_lexicon(path: Path, _version: int) -> Lexicon:
    lexicon: dict[str, tuple[Pronunciation, ...]] = {}
    for number, word, said in _rows(plain(read_text(path, limit=MAX_FILE_BYTES)).split("\n")):
        sounds = _sounds(said, f'{path}, line {number}: "{word}"')
        lexicon[key_of(word)] = (*lexicon.get(key_of(word), ()), sounds)
    return lexicon


def _rows(lines: list[str]) -> Iterator[tuple[int, str, str]]:
    """The number, word and sounds of each line: by a spreadsheet's header if there is one, else in that order."""
    table = [[cell.strip('" ') for cell in re.split("[,;\t]", line.partition("#")[0])] for line in lines]
    for top, cells in enumerate(table, 1):
        if len(columns := [at for title in _TITLES for at, cell in enumerate(cells) if title.fullmatch(cell)]) == 2:
            for number, row in enumerate(table[top:], top + 1):
                if any(row) and row != cells:
                    word, said = (row[at] if at < len(row) else "" for at in columns)
                    yield number, word, said
            return
    for number, (line, cells) in enumerate(zip(lines, table, strict=True), 1):
        if any(cells) and not line.startswith(";;;"):  # CMUdict's comments
            word, _, said = " ".join(cells).strip().partition(" ")
            yield number, re.sub(r"\(\d+\)$|[:=]$", "", word), said


def _sounds(said: str, where: str) -> Pronunciation:
    if ipa := re.fullmatch(r"\W*?/(.+)/\W*", said):
        phones = tuple(phone for symbol in split_ipa(ipa[1]) for phone in from_ipa(symbol))
    else:
        phones = tuple("AX" if name == "AH0" else name.rstrip("012") for name in re.findall(r"\w+", said.upper()))
    if not phones or not all(phone in PHONE_INDEX for phone in phones):
        raise LipwrightError(
            f"{where} needs its sounds in ARPAbet (G EH R AH L T) or in IPA between slashes (/ɡɛɹəlt/)."
        )
    return phones
