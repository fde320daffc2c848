"""What the shipped listener is trained on, and for how long."""

import zlib
from typing import NamedTuple


class Corpus(NamedTuple):
    hours: float  # at most
    weight: float  # how often an hour of it is heard, against an hour of LibriSpeech
    bootstrap_every: int = 0  # PocketSphinx labels every nth take, or none


SYNTHETIC = "japanese"  # made by the recipe, so it needs no folder
CORPORA = {
    "commonvoice_multi": Corpus(9, 1.8),
    "commonvoice_en": Corpus(9, 1.4, 2),
    "cmu_arctic": Corpus(9, 1.0, 4),
    "librispeech": Corpus(99, 1.0, 3),
    "speech_commands_mini": Corpus(1.5, 0.6, 6),
    "crema_d": Corpus(3, 0.5, 8),  # twelve sentences, which must not be learnt by heart
    "speechocean762": Corpus(3, 0.4),  # children, but learners: they do not always say what is written
    "kathleen": Corpus(0.7, 0.8),
    "kerstin_de": Corpus(1, 0.8),
    "nathalie_nl": Corpus(9, 1.0),
    "emodb_de": Corpus(9, 2.0),
    "commonvoice_zh": Corpus(3, 0.6),
    "commonvoice_fa": Corpus(1, 0.8),
    SYNTHETIC: Corpus(0.5, 1.5),
}
SCENERY = ("aug_ir", "aug_esc10", "aug_ambience")
# Listed twice to be drawn twice as often: songs in languages with pure vowels are the harder case.
VOICES_FROM = ("librispeech", "commonvoice_en", "commonvoice_multi", "commonvoice_multi", SYNTHETIC)
VOICES_HOURS, VOICES_WEIGHT = 4.3, 1.5

# Each round trains up to a step, with the learning rate going between two shares of its peak, on fresh labels.
SHARED_ROUNDS = ((700, (1.0, 1.0)), (4000, (1.0, 0.8)), (4900, (0.8, 0.7)))
# Then each head goes on with a trunk of its own: they ship as two files, and so need not share.
LAST_STEPS, LAST_RATES = {"bake": 9200, "live": 10_200}, (0.7, 0.0)

HELD_ASIDE_LANGUAGES = {"es", "fr", "de", "it", "pt", "pl", "ru", "ja", "zh-CN"}


def held_aside(speaker: str, language: str) -> bool:
    """A fifth of Common Voice's speakers of some languages, on whom transcripts in those languages are measured."""
    return speaker.startswith("cv_") and language in HELD_ASIDE_LANGUAGES and zlib.crc32(speaker.encode()) % 5 == 0
