"""What the shipped listeners are trained on, and for how long."""

from pathlib import Path
from typing import NamedTuple

# The weights that training starts from. The graph is the labeller, which gives each recording its first hearing.
START = Path(__file__).with_name("start")
START_HASHES = {
    "bake.onnx": "259beb54a6f53bb5bb96299ed70f40c4ab5655e58744cbd0517f21520f03afcf",
    "listener.pt": "bb848c2db1dd7e95666724a70e593d013d1b129c310a5c63fef7fc7fea98e13c",
}


class Corpus(NamedTuple):
    share: float  # of its files that are used
    weight: float  # how often an hour of it is heard, against an hour of LibriSpeech
    for_traits: float  # its share of the examples from which effort and speed are learnt
    taught: float = 1.0  # the share that the teacher hears, at two CPU minutes for each hour of speech


class Whisper(NamedTuple):
    model: str
    sha256: str  # of its model.safetensors
    tapped: tuple[int, ...]  # after so many layers. Early ones keep the timing, and later ones know the phone


class Course(NamedTuple):
    steps: int
    rates: dict[str, float]  # the highest learning rate of each listener


JAPANESE, VOICES = "japanese", "voices"  # the recipe makes these two, so they have no folder
SCENERY = ("aug_ir", "aug_esc10", "aug_ambience", "aug_cries")
# Where a lexicon reads the transcript, the teacher has little to add.
CORPORA = {
    "librispeech": Corpus(1, 1.0, 0.07, taught=0.04),
    "commonvoice_en": Corpus(1, 1.6, 0.04),
    "commonvoice_en_untranscribed": Corpus(1, 0.9, 0.03),
    "speech_commands_mini": Corpus(0.6, 1.0, 0.02, taught=0),
    "crema_d": Corpus(1, 0.25, 0.42, taught=0),  # twelve sentences, which must not be learnt by heart
    "speechocean762": Corpus(0.5, 0.4, 0.03, taught=0),  # half are children, whose high voices are no sign of effort
    "commonvoice_multi": Corpus(1, 1.6, 0.07),
    "commonvoice_zh": Corpus(0.4, 0.5, 0.02, taught=0.1),
    "fleurs": Corpus(1, 1.5, 0.03),
    "emodb_de": Corpus(1, 1.5, 0.09),
    # Single words, said with care, as a game's barks are.
    "kanji_alive": Corpus(1, 6.0, 0.005),
    "robotutor_words": Corpus(1, 2.0, 0.003, taught=0.3),
    "shtooka": Corpus(1, 6.0, 0.002),
    JAPANESE: Corpus(1, 2.5, 0.0, taught=0),
    VOICES: Corpus(1, 2.5, 0.17, taught=0),
}
# Layers after the eighth told closures no better on the validation set.
WHISPER = Whisper("openai/whisper-small", "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b", (5, 8))
COURSE = Course(3000, {"bake": 0.0013, "live": 0.0018})


class Recipe(NamedTuple):
    corpora: dict[str, Corpus] = CORPORA
    japanese_hours: float = 0.2
    # Listed twice to be drawn twice as often: songs in languages with pure vowels are the harder case.
    voices_from: tuple[str, ...] = (
        "librispeech", "commonvoice_en", "commonvoice_multi", "commonvoice_multi", "fleurs", "kanji_alive", JAPANESE,
    )  # fmt: skip
    voices_hours: float = 2.0
    tunes: int = 300  # of each kind of music that we synthesise
    sampled_tunes: int = 300  # played by FluidSynth
    whisper: Whisper = WHISPER
    teacher_steps: int = 3000
    course: Course = COURSE
    trait_batches: int = 100
    threads: int = 1  # they change how long it takes, and not the result
