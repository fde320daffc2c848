"""How an English word may be said, whether or not the lexicon has it."""

import re
import unicodedata
from itertools import groupby

from lipwright.speech.lexicon import Pronunciation, look_up

ANY_VOWEL = "*"  # in a guessed pronunciation: spelling says little about which vowel it is

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
).split()
_TENS = ("", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SCALES = ((10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred"))
_ORDINALS = {
    "one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth", "nine": "ninth",
    "twelve": "twelfth",
}  # fmt: skip
_UNITS = {"$": "dollars", "£": "pounds", "€": "euros", "%": "percent"}
_NUMBER = re.compile(r"([$£€]?)([0-9][0-9,]{0,14})(?:([.:])([0-9]{1,9}))?(%|st|nd|rd|th|'?s|)")
_SHORT_FORMS = {"&": "and", "dr": "doctor", "st": "saint", "vs": "versus", "lt": "lieutenant", "sgt": "sergeant"}
# Tried in order at each letter. Consonants matter most here: they say where the lips meet.
_SPELLING = {
    "tch": "CH", "sch": "SH", "[cst]i(?=on|an|ous)": "SH", "ch": "CH", "sh": "SH", "zh": "ZH", "th": "TH", "ph": "F",
    "wh": "W", "^kn": "N", "^wr": "R", "^ps": "S", "mb$": "M", "ng": "NG", "qu": "K W", "^x": "Z", "x": "K S",
    "(?<=[aeiou])g?h(?![aeiou])": "", "c(?=[eiy])": "S", "[ckq]h?": "K", "gh?": "G", "j": "JH", "^y(?=[aeiou])": "Y",
    "(?<=[aeiouy][^aeiouy])e(?=s?$)": "", "[aeiouy]+(?:w(?![aeiou]))?": ANY_VOWEL, "h": "HH",
} | {letter: letter.upper() for letter in "bdflmnprstvwz"}  # fmt: skip
_SPELLED = "|".join(f"({pattern})" for pattern in _SPELLING)  # compiled on first use, since few lines need it
_SOUNDS = tuple(_SPELLING.values())
_LONGEST_WORD = 40


def pronounce(word: str) -> tuple[Pronunciation, ...]:
    """The known ways to say a lower-case word or a number."""
    word = _unaccented(word)
    if number := _NUMBER.fullmatch(word):
        return tuple(dict.fromkeys(filter(None, map(_phrase, _readings(*number.groups())))))
    known = look_up(word) + (look_up(_SHORT_FORMS[word]) if word in _SHORT_FORMS else ())
    if not known and word.endswith("s"):
        return tuple((*stem, "Z") for stem in look_up(word[:-1].removesuffix("'")))
    return known


def guess(word: str) -> Pronunciation:
    """An outline of a word from its spelling; empty if it is not in Latin letters."""
    letters = re.sub("[^a-z]", "", _unaccented(word))[:_LONGEST_WORD]
    sounds = " ".join(_SOUNDS[(match.lastindex or 1) - 1] for match in re.finditer(_SPELLED, letters))
    return tuple(phone for phone, _ in groupby(sounds.split()))


def _unaccented(word: str) -> str:
    return word if word.isascii() else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))


def _phrase(words: str) -> Pronunciation:
    said = [look_up(word) for word in words.split()]
    return tuple(phone for variants in said for phone in variants[0]) if all(said) else ()


def _readings(currency: str, whole: str, mark: str | None, fraction: str | None, suffix: str) -> list[str]:
    """Every common way to read a number: the recording decides whether 1905 is a year, an amount or a code."""
    digits = whole.replace(",", "")
    value = int(digits)
    heads = [_cardinal(value), _cardinal(value, "and"), re.sub("^one ", "a ", _cardinal(value, "and")), _digits(digits)]
    heads.append(_digits(digits).replace("zero", "oh"))
    if len(whole) in (3, 4):
        heads.append(f"{_cardinal(value // 100)} {_pair(value % 100) or 'hundred'}")
    unit = _UNITS.get(currency or suffix, "")
    if suffix in ("st", "nd", "rd", "th"):
        parts = (head.rpartition(" ") for head in heads)
        return [f"{most} {_ORDINALS.get(last) or re.sub('y$', 'ie', last) + 'th'}" for most, _, last in parts]
    if suffix.endswith("s"):
        return [re.sub("y$", "ie", head) + "s" for head in heads]
    # A synthetic voice may read the sign where it stands, and in "$5 million" the unit comes later.
    sign = unit.removesuffix("s") if currency else ""
    if not fraction:
        plainly = [f"{head} {unit}" for head in heads]
        return plainly + [way for head in heads[:2] if sign for way in (f"{head} {sign}", f"{sign} {head}", head)]
    small = int(fraction[:2])
    tails = [f"point {_digits(fraction)} {unit}" if mark == "." else "o'clock", _pair(small), f"{unit} {_pair(small)}"]
    if currency:
        tails.append(f"{unit} and {_cardinal(small)} cents")
    as_written = [f"{sign} {head} point {_digits(fraction)}" for head in heads[:2] if sign]
    return [f"{head} {tail}" for head in heads[:2] for tail in tails] + as_written


def _digits(digits: str) -> str:
    return " ".join(_SMALL[int(digit)] for digit in digits)


def _pair(value: int) -> str:
    """The last two digits of a year or a time."""
    return "" if not value else f"oh {_SMALL[value]}" if value < 10 else _cardinal(value)


def _cardinal(value: int, joiner: str = "") -> str:
    for size, name in _SCALES:
        if value >= size:
            count, rest = divmod(value, size)
            tail = f" {joiner if rest < 100 else ''} {_cardinal(rest, joiner)}" if rest else ""
            return f"{_cardinal(count, joiner)} {name}{tail}"
    return _SMALL[value] if value < 20 else f"{_TENS[value // 10]} {_SMALL[value % 10] if value % 10 else ''}".strip()
