"""From a transcript's tokens to the ways in which each may be said."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from lipwright.media.files import MEGABYTE, PathLike, read_text
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import PHONE_INDEX
from lipwright.model.symbols import from_ipa, split_ipa
from lipwright.speech import english, languages
from lipwright.speech.force import Entry
from lipwright.speech.lexicon import Pronunciation
from lipwright.speech.script import Token, plain

MAX_FILE_BYTES = 20 * MEGABYTE
Pronunciations = PathLike | Mapping[str, str]
Lexicon = Mapping[str, tuple[Pronunciation, ...]]

_TITLES = (re.compile("(?i)(word|name)s?"), re.compile("(?i)(pronunciation|phone|phoneme|sound)s?"))
_LATIN = re.compile("[\0-\u024f\u1e00-\u1eff€]*")


def pronounce(token: Token, language: str, own: Lexicon) -> list[Entry]:
    """One entry for the token, or several in a language that puts no spaces between words."""
    word = token.text.lower()
    if word in own or not token.is_word:
        return [Entry(token, own.get(word, ()))]
    if language != languages.ENGLISH:
        words = languages.reader(language)(token.text)
        return [Entry(token._replace(text=text), own.get(text, ways), bool(ways)) for text, ways in words]
    if known := english.pronounce(word):
        return [Entry(token, known)]
    return [Entry(token, (outline,) if (outline := english.guess(word)) else (), known=False)]


def looks_english(entries: Iterable[Entry]) -> bool:
    """False for another alphabet, or for a sentence that is mostly unknown words. A few names are no such sign."""
    words = [entry for entry in entries if entry.token.sure]
    unknown = [entry.token.text for entry in words if not entry.known]
    return 2 * len(unknown) <= len(words) or (len(words) < 6 and all(map(_LATIN.fullmatch, unknown)))


def own_lexicon(pronunciations: Pronunciations | None) -> Lexicon:
    """The user's own pronunciations, from a mapping or from a file with a word and its sounds on each line."""
    if isinstance(pronunciations, str | os.PathLike):
        path = Path(pronunciations)
        return _read_lexicon(path, path.stat().st_mtime_ns if path.exists() else 0)
    return {plain(word).lower(): (_sounds(said, f'"{word}"'),) for word, said in (pronunciations or {}).items()}


@lru_cache(maxsize=4)
def _read_lexicon(path: Path, _version: int) -> Lexicon:
    lexicon: dict[str, tuple[Pronunciation, ...]] = {}
    for number, word, said in _rows(plain(read_text(path, limit=MAX_FILE_BYTES)).split("\n")):
        sounds = _sounds(said, f'{path}, line {number}: "{word}"')
        lexicon[word.lower()] = (*lexicon.get(word.lower(), ()), sounds)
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
