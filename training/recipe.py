"""What the shipped listeners are trained on, and for how long."""

from pathlib import Path
from typing import NamedTuple

# The weights that training starts from. Their baking network, as it was exported, is also the teacher.
START = Path(__file__).with_name("start")
START_HASHES = {
    "bake.onnx": "259beb54a6f53bb5bb96299ed70f40c4ab5655e58744cbd0517f21520f03afcf",
    "listener.pt": "8d9ed3dfc2527c25ab802ae9abe4ccb698f1edfc8238ee4f3d9c426241bbb7cd",
}


class Corpus(NamedTuple):
    share: float  # of its files that are used
    weight: float  # how often an hour of it is heard, against an hour of LibriSpeech
    for_traits: float  # its share of the examples from which effort and speed are learnt


class Course(NamedTuple):
    steps: int
    rate: float  # the highest learning rate
    kept: float = 1.0  # the share of the way from the starting weights to the trained ones that is kept


JAPANESE, VOICES = "japanese", "voices"  # the recipe makes these two, so they have no folder
SCENERY = ("aug_ir", "aug_esc10", "aug_ambience", "aug_cries")
CORPORA = {
    "librispeech": Corpus(1, 1.0, 0.07),
    "commonvoice_en": Corpus(1, 1.8, 0.05),
    "commonvoice_en_untranscribed": Corpus(0.3, 0.7, 0.02),
    "speech_commands_mini": Corpus(0.4, 1.5, 0.02),
    "crema_d": Corpus(1, 0.3, 0.42),  # twelve sentences, which must not be learnt by heart
    "speechocean762": Corpus(0.3, 0.6, 0.03),  # half are children, whose high voices are no sign of effort
    "commonvoice_multi": Corpus(1, 1.5, 0.07),
    "commonvoice_zh": Corpus(0.15, 1.0, 0.02),
    "fleurs": Corpus(0.7, 1.6, 0.03),
    "emodb_de": Corpus(1, 1.5, 0.09),
    "kanji_alive": Corpus(1, 6.0, 0.01),  # single words, said with care, as a game's barks are
    JAPANESE: Corpus(1, 2.5, 0.0),
    VOICES: Corpus(1, 3.0, 0.17),
}
# The live listener starts further from what it can learn, so it gets the longer and bolder course. The baking one
# is its own teacher, and on the validation set it does best about half way between its old weights and its new ones.
COURSES = {"live": Course(2400, 0.002), "bake": Course(1000, 0.0008, kept=0.55)}


class Recipe(NamedTuple):
    corpora: dict[str, Corpus] = CORPORA
    japanese_hours: float = 0.2
    # Listed twice to be drawn twice as often: songs in languages with pure vowels are the harder case.
    voices_from: tuple[str, ...] = (
        "librispeech", "commonvoice_en", "commonvoice_multi", "commonvoice_multi", "fleurs", "kanji_alive", JAPANESE,
    )  # fmt: skip
    voices_hours: float = 1.5
    tunes: int = 300  # of each kind of music that we synthesise
    sampled_tunes: int = 300  # played by FluidSynth
    courses: dict[str, Course] = COURSES
    trait_batches: int = 100
    threads: int = 1  # they change how long it takes, and not the result
