"""The International Phonetic Alphabet, read as the phones that look most like it."""

import re
import unicodedata
from functools import lru_cache

# Grouped by what a viewer sees of lips, jaw and tongue tip: voicing, nasality and the tongue's back count for little.
_LETTERS_OF_PHONES = {
    "P": "p ɸ ʘ",
    "B": "b ɓ β ʙ",
    "M": "m",
    "F": "f",
    "V": "v ʋ ⱱ ɱ",
    "TH": "θ",
    "DH": "ð",
    "T": "t ʈ ǀ ǃ ǂ ǁ",
    "D": "d ɖ ɗ ᶑ",
    "DX": "r ɾ ɽ ɺ",
    "K": "k c q ʡ",
    "G": "g ɡ ɟ ɢ ɠ ʄ ʛ ɣ ɰ",
    "NG": "ŋ ɴ",
    "HH": "h ɦ x χ ç ħ ʕ ʜ ʢ ʔ ʁ ʀ",
    "CH": "ʧ ʨ tʃ tɕ tʂ ʈʂ cç",
    "JH": "ʤ ʥ dʒ dʑ dʐ ɖʐ ɟʝ",
    "SH": "ʃ ʂ ɕ ɧ",
    "ZH": "ʒ ʐ ʑ",
    "S": "s",
    "Z": "z",
    "T S": "ʦ",
    "D Z": "ʣ",
    "N": "n ɳ ɲ ȵ",
    "L": "l ɫ ɭ ʎ ʟ ɬ ɮ",
    "R": "ɹ ɻ",
    "ER": "ɚ ɝ",
    "Y": "j ʝ",
    "W": "w ʍ ɥ",
    "AA": "a ɑ",
    "AE": "æ",
    "AH": "ʌ ɐ",
    "AX": "ə ɘ ɜ ɤ",
    "EH": "e ɛ",
    "IY": "i",
    "IH": "ɪ ɨ ᵻ ɯ ɩ ɿ ʅ",
    "AO": "o ɔ ɒ",
    "OE": "ø œ ɶ ɵ ɞ",
    "UW": "u ʉ",
    "UH": "ʊ ᵿ ɷ",
    "UE": "y ʏ",
    "AY": "aɪ ɑɪ",
    "AW": "aʊ ɑʊ",
    "EY": "eɪ",
    "OW": "oʊ əʊ",
    "OY": "ɔɪ oɪ",
}
# These are one sound only where they are tied or given as one symbol: side by side in a word they may be two.
_TIED_LETTERS_OF_PHONES = {
    "AY": "ai aj ɑi ɑj ae ɐi ɐɪ",
    "AW": "au aw ɑu ɑw ao ɐu ɐʊ",
    "EY": "ei ej ɛi ɛɪ ɛj",
    "OW": "ou ow əw ɔu ɔʊ",
    "OY": "ɔi ɔj oi oj ɔʏ ɔy ɔø",
    "P": "kp",
    "B": "gb ɡb",
    "M": "ŋm",
}
_PLAIN, _TIED = (
    {letters: tuple(phones.split()) for phones, row in table.items() for letters in row.split()}
    for table in (_LETTERS_OF_PHONES, _TIED_LETTERS_OF_PHONES)
)
_RHOTIC_SCHWA = re.compile("[əɜ].*˞|[ɹɻ][\u0329\u030d]|ɜː")

_TIES = "\u035c\u0361"
_LETTER = f"[{''.join(letters for letters in _PLAIN if len(letters) == 1)}]"
_PAIR = "|".join(letters for letters in _PLAIN if len(letters) == 2)
# Combining marks, length, and the raised letters of a secondary articulation. Stress and tone stand apart.
_MARKS = "[\u0300-\u035b\u035d-\u0360\u1dc0-\u1dffːˑ:ʰʱʲʷʸˠˤˁˀʼⁿˡᵐᵑᶣ˞]*"
_SEGMENT = re.compile(f"(?:{_PAIR}|{_LETTER}){_MARKS}(?:[{_TIES}]{_MARKS}{_LETTER}{_MARKS})*")


def split_ipa(text: str) -> list[str]:
    """The sounds of IPA text, each with its diacritics. Spaces, stress, tone and whatever is not IPA are left out."""
    return _SEGMENT.findall(_decomposed(text))


@lru_cache(maxsize=4096)
def from_ipa(symbol: str) -> tuple[str, ...]:
    """The phones that look most like one IPA sound: two for "ts", and none where it holds no IPA letter."""
    symbol = _decomposed(symbol)
    letters = "".join(re.findall(_LETTER, symbol))
    if len(letters) == 1 and _RHOTIC_SCHWA.search(symbol):
        return ("ER",)
    if letters in _TIED:
        return _TIED[letters]
    phones = [phone for part in re.findall(f"{_PAIR}|{_LETTER}", letters) for phone in _PLAIN[part]]
    # A doubled letter is one long sound.
    return tuple(phone for index, phone in enumerate(phones) if not index or phone != phones[index - 1])


def _decomposed(text: str) -> str:
    """Accents stand apart from their letters, but for the cedilla of "ç", which makes another sound."""
    return unicodedata.normalize("NFD", text).replace("c\u0327", "ç")
