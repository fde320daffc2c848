"""Pronunciations in languages other than English, through the libraries of the `languages` extra."""

import re
import threading
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from lipwright.model.errors import LipwrightError
from lipwright.model.symbols import from_ipa, split_ipa
from lipwright.speech.lexicon import Pronunciation

ENGLISH = "en"
Reader = Callable[[str], list[tuple[str, tuple[Pronunciation, ...]]]]  # a token's words, and the ways to say each

_CODES = {
    "english": "en", "spanish": "es", "french": "fr", "german": "de", "italian": "it", "portuguese": "pt",
    "polish": "pl", "russian": "ru", "japanese": "ja", "jp": "ja", "korean": "ko", "kr": "ko", "mandarin": "zh",
    "chinese": "zh", "cmn": "zh", "cn": "zh", "dutch": "nl", "turkish": "tr", "czech": "cs", "swedish": "sv",
}  # fmt: skip
# eSpeak NG's voices where they are not named by the language's code. With two, the recording picks the accent.
_VOICES = {"fr": ("fr-fr",), "es": ("es", "es-419"), "pt": ("pt", "pt-br"), "no": ("nb",)}
_ROMAJI_AS_IPA = (
    ("sh", "ʃ"), ("t?ch", "ʧ"), ("j", "ʤ"), ("y", "j"), ("r", "ɾ"), ("fu", "hu"), ("ou", "o"), ("n(?=[pbm])", "m"),
)  # fmt: skip
_ESPEAK_IN_USE = threading.Lock()  # the library keeps its state in globals


class UnreadableError(LipwrightError):
    """Text in this language cannot be turned into phones here."""


def code_of(language: str | None) -> str:
    """ "pt" for "pt", "pt_BR" or "Portuguese (Brazil)"; English for none."""
    name = re.split(r"[-_ (]", (language or "").strip().lower())[0] or ENGLISH
    return _CODES.get(name, name)


@cache
def reader(code: str) -> Reader:
    try:
        return lru_cache(maxsize=20_000)(
            _mandarin() if code == "zh" else _japanese() if code == "ja" else _espeak(code)
        )
    except ImportError as error:
        raise UnreadableError(f'text in "{code}" needs the "languages" extra, which is not installed') from error


def _phones(ipa: str) -> Pronunciation:
    phones = [phone for symbol in split_ipa(ipa) for phone in from_ipa(symbol)]
    return tuple(phone for phone, before in zip(phones, ["", *phones], strict=False) if phone != before)


def _espeak(code: str) -> Reader:
    import espeakng_loader
    from phonemizer.backend import EspeakBackend
    from phonemizer.backend.espeak.wrapper import EspeakWrapper

    EspeakWrapper.set_library(espeakng_loader.get_library_path())
    EspeakWrapper.set_data_path(espeakng_loader.get_data_path())
    names = _VOICES.get(code, (code,))
    if not EspeakBackend.is_supported_language(names[0]):
        raise UnreadableError(f'no pronunciations are known for the language "{code}"')
    voices: list[Any] = [EspeakBackend(name, language_switch="remove-flags") for name in names]

    def read(word: str) -> list[tuple[str, tuple[Pronunciation, ...]]]:
        with _ESPEAK_IN_USE:
            said = ["".join(voice.phonemize([word], strip=True)) for voice in voices]
        return [(word, tuple(dict.fromkeys(filter(None, map(_phones, said)))))]

    return read


def _japanese() -> Reader:
    import pykakasi

    kakasi = pykakasi.kakasi()  # type: ignore[no-untyped-call]

    def ways(romaji: str) -> tuple[Pronunciation, ...]:
        for pattern, ipa in _ROMAJI_AS_IPA:
            romaji = re.sub(pattern, ipa, romaji)
        # The particles は and へ are said "wa" and "e", and the u of a final "su" is often dropped.
        others = (re.sub(pattern, said, romaji) for pattern, said in (("ha$", "wa"), ("he$", "e"), ("su$", "s")))
        return tuple(dict.fromkeys(filter(None, map(_phones, (romaji, *others)))))

    return lambda phrase: [(part["orig"], ways(part["hepburn"])) for part in kakasi.convert(phrase) if part["orig"]]


def _mandarin() -> Reader:
    from pinyin_to_ipa import pinyin_to_ipa
    from pypinyin import lazy_pinyin

    def syllable(pinyin: str) -> tuple[Pronunciation, ...]:
        try:
            return tuple(dict.fromkeys(_phones("".join(way)) for way in pinyin_to_ipa(pinyin)))
        except ValueError:
            return ()

    def read(phrase: str) -> list[tuple[str, tuple[Pronunciation, ...]]]:
        words: list[tuple[str, tuple[Pronunciation, ...]]] = []
        for signs, other in re.findall("([\u3400-\u9fff]+)|([^\u3400-\u9fff]+)", phrase):
            words += [(other, ())] if other else zip(signs, map(syllable, lazy_pinyin(signs)), strict=False)
        return words

    return read
