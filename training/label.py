"""What a listener should say of each frame: what is heard in the clean sound, corrected by the transcript."""

from collections.abc import Callable

import numpy as np

from lipwright.model.arrays import Floats, Ints
from lipwright.model.phones import PHONES
from lipwright.speech import features, languages, listener, script
from lipwright.speech.force import Entry, force
from lipwright.speech.pronounce import pronounce
from training.recipe import START
from training.tapes import UNLABELLED, Take, Tape, packed, unpacked

# Languages that eSpeak NG lacks, read as one that spells much the same way.
_ALIKE = {
    "sw": "lg rw kam ln luo ny sn umb myx ha ig ff", "id": "tl fil ceb jv cnh", "es": "ast gl", "tn": "nso",
    "pl": "hsb", "ky": "sah tg", "yue": "zh-HK",
}  # fmt: skip
READ_AS = {language: model for model, others in _ALIKE.items() for language in others.split()}
MISREAD = {"ar", "he", "my", "sd", "th", "ur"}  # their spelling hides the vowels or the words
PATIENCE = 2.4  # more than a user's transcript gets, since these are seldom wrong
MOST_UNHEARD = 0.15  # of a take's words; with more, its transcript is not trusted
# The transcript's share of what is wanted. Rules of spelling are further from real speech than a lexicon is.
SAY_IN_ENGLISH, SAY_ELSEWHERE = 0.7, 0.45


def first_hearing(sound: Floats) -> Floats:
    return listener.run(listener.network("bake", START), features.mel_power(sound))[0]


def entries_of(take: Take) -> list[Entry]:
    """The take's words with their pronunciations; none if it has no text that can be read."""
    code = READ_AS.get(take.language) or languages.code_of(take.language)
    try:
        tokens = () if take.language in MISREAD else script.parse(take.text).tokens
        return [entry for token in tokens for entry in pronounce(token, code, {})]
    except languages.UnreadableError:
        return []


def aligned(chances: Floats, entries: list[Entry], most_unheard: float, patience: float = PATIENCE) -> Ints | None:
    """Each frame's phone by the transcript, or None if too many of its words are not found."""
    stretches = force(chances, entries, patience) if entries else []
    if not entries or sum(stretch.entry is not None for stretch in stretches) < (1 - most_unheard) * len(entries):
        return None
    spans = np.array([span for stretch in stretches for span in stretch.spans])
    return np.repeat(spans[:, 0], spans[:, 2] - spans[:, 1])


def heard_of(tape: Tape, each: Callable) -> Ints:
    """`packed` probabilities for the whole tape, frames by PHONES."""
    return np.concatenate(list(each(lambda take: packed(first_hearing(tape.sound(take.start, take.end))), tape.takes)))


def phones_of(tape: Tape, heard: Ints) -> Ints:
    """Each frame's phone by its take's transcript; UNLABELLED where there is none that can be trusted."""
    phones = np.full(tape.frames, UNLABELLED, np.uint8)
    for take in tape.takes:
        if (its := aligned(unpacked(heard[take.start : take.end]), entries_of(take), MOST_UNHEARD)) is not None:
            phones[take.start : take.end] = its
    return phones


def wanted_of(tape: Tape, heard: Ints) -> Ints:
    """What was `heard`, with the transcripts' say."""
    wanted, phones = heard.copy(), phones_of(tape, heard)
    for take in (take for take in tape.takes if phones[take.start] != UNLABELLED):
        its, say = slice(take.start, take.end), SAY_IN_ENGLISH if take.language == languages.ENGLISH else SAY_ELSEWHERE
        wanted[its] = packed((1 - say) * unpacked(heard[its]) + say * np.eye(len(PHONES), dtype="f")[phones[its]])
    return wanted
