"""What the shipped listener is trained on, and for how long."""

import zlib
from typing import NamedTuple


class Corpus(NamedTuple):
    hours: float  # at most
    weight: float  # how often an hour of it is heard, against an hour of LibriSpeech
    bootstrap_every: int = 0  # PocketSphinx labels every nth take, or none
    lesson: float = 0.0  # hours of it that the teacher is fitted to
    taught: bool = True  # the teacher hears all of it, which takes a CPU minute for each hour


SYNTHETIC = "japanese"  # made by the recipe, so it needs no folder
CORPORA = {
    "librispeech": Corpus(99, 1.0, bootstrap_every=3, lesson=1.3),
    "commonvoice_en": Corpus(9, 1.4, bootstrap_every=2, lesson=0.4),
    "commonvoice_en_untranscribed": Corpus(9, 0.9),
    "speech_commands_mini": Corpus(9, 0.7, bootstrap_every=6, lesson=0.05),
    "cmu_arctic": Corpus(9, 0.8, bootstrap_every=4, taught=False),
    "crema_d": Corpus(4, 0.4, bootstrap_every=8, taught=False),  # twelve sentences, which must not be learnt by heart
    "speechocean762": Corpus(4, 0.4, taught=False),  # children, but learners: they do not always say what is written
    "kathleen": Corpus(0.7, 0.6, taught=False),
    "commonvoice_multi": Corpus(9, 1.6, lesson=1.5),
    "commonvoice_more": Corpus(9, 1.0),
    "commonvoice_zh": Corpus(6, 0.5, lesson=0.2, taught=False),
    "commonvoice_fa": Corpus(9, 0.6),
    "fleurs": Corpus(9, 1.6, lesson=1.4),
    "storybooks": Corpus(1.6, 0.8, lesson=0.1),
    "robotutor_stories": Corpus(0.8, 0.6, taught=False),
    "kerstin_de": Corpus(1.2, 0.5, taught=False),
    "nathalie_nl": Corpus(9, 0.8, taught=False),
    "emodb_de": Corpus(9, 2.0, taught=False),
    SYNTHETIC: Corpus(0.5, 1.5, taught=False),
    # Single words, said with care, as a game's barks are.
    "robotutor_words": Corpus(2, 1.4, lesson=0.15),
    "arabic_commands": Corpus(1, 0.8),
    "shtooka": Corpus(9, 4.0, lesson=0.1),
    "kanji_alive": Corpus(9, 5.0, lesson=0.1),
}
SCENERY = ("aug_ir", "aug_esc10", "aug_ambience")
NARROW_FROM = ("librispeech", "commonvoice_en", "commonvoice_multi")
# Listed twice to be drawn twice as often: songs in languages with pure vowels are the harder case.
VOICES_FROM = (*NARROW_FROM, "commonvoice_multi", "commonvoice_multi", "fleurs", "kanji_alive", SYNTHETIC)
VOICES_HOURS, VOICES_WEIGHT = 4.7, 1.6

# Each round trains up to a step, with the learning rate going between two shares of its peak, on fresh labels.
FIRST_ROUNDS = ((400, (1.0, 1.0)), (2200, (1.0, 0.8)), (6100, (0.8, 0.8)))
# The last round has the teacher's opinions too.
LAST_STEPS, LAST_RATES = {"bake": 11_000, "live": 5500}, (0.8, 0.0)

HELD_ASIDE_LANGUAGES = {"es", "fr", "de", "it", "pt", "pl", "ru", "ja", "zh-CN"}


def held_aside(speaker: str, language: str) -> bool:
    """A fifth of Common Voice's speakers of some languages, on whom transcripts in those languages are measured."""
    return speaker.startswith("cv_") and language in HELD_ASIDE_LANGUAGES and zlib.crc32(speaker.encode()) % 5 == 0
