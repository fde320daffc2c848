"""The labels for effort, and the small heads that read a voice's traits from a trained listener's layers."""

import copy
from collections import defaultdict
from pathlib import PurePosixPath

import numpy as np
import torch
from numpy.random import Generator
from scipy import fft, signal
from scipy.ndimage import uniform_filter1d
from torch import Tensor, nn

from lipwright.model.arrays import Floats
from lipwright.model.phones import PHONE_INDEX, PHONES, SILENCE
from lipwright.speech import features
from lipwright.speech.features import HOP, RATE, WINDOW
from lipwright.speech.listener import ORDINARY_EFFORT, STRIDE
from training.augment import Crop, Scenery, Source, batch, speech
from training.network import TRAITS, Listener, trait_head
from training.recipe import VOICES
from training.tapes import Take, Tape

# By the letters with which each corpus names the manner, and by the styles of `voices`. The order follows how far real
# actors open their mouths; the numbers are chosen.
CREMA_MANNERS = {"ANG": 0.8, "HAP": 0.7, "FEA": 0.62, "DIS": 0.58, "NEU": 0.5, "SAD": 0.42}
EMODB_MANNERS = {"W": 0.9, "F": 0.8, "A": 0.66, "E": 0.6, "N": 0.5, "L": 0.48, "T": 0.36}
STYLES = {"whisper": 0.08, "shout": 0.85, "song": 0.56, "cartoon": ORDINARY_EFFORT}
# CREMA-D keeps its recording level, so a take's level against its actor's neutral ones tells more than its manner.
EFFORT_PER_DB, LEVEL_SHARE = 0.025, 0.65
CROPS, KEPT = 60, 0.4  # in each batch, and the share of their spoken steps: neighbours are much alike
WHISPERS = 0.1  # of the crops
IS_VOICELESS = np.isin(PHONES, "P T K F TH S SH CH HH Z ZH JH".split()).astype(np.float32)  # or nearly so
EPOCHS, ROWS, PEAK_RATE = 6, 512, 0.003


def level_of(tape: Tape, take: Take) -> float:
    """The decibels of the take's loud frames, as it was recorded."""
    power = np.square(tape.sound(take.start, take.end)).reshape(-1, HOP).mean(1)
    return float(features.decibels(np.quantile(power, 0.9) * take.peak**2))


def crema_efforts(tape: Tape) -> list[float]:
    manners = [PurePosixPath(take.name).name.split("_")[2] for take in tape.takes]
    levels, neutral = [level_of(tape, take) for take in tape.takes], defaultdict(list)
    for take, manner, level in zip(tape.takes, manners, levels, strict=True):
        if manner == "NEU":
            neutral[take.speaker].append(level)
    return [
        (1 - LEVEL_SHARE) * CREMA_MANNERS[manner]
        + LEVEL_SHARE * (ORDINARY_EFFORT + EFFORT_PER_DB * (level - np.median(neutral[take.speaker])))
        for take, manner, level in zip(tape.takes, manners, levels, strict=True)
    ]


_EFFORTS = {
    "crema_d": crema_efforts,
    "emodb_de": lambda tape: [EMODB_MANNERS[PurePosixPath(take.name).name[5]] for take in tape.takes],
    "voices": lambda tape: [STYLES[take.name.split()[0]] for take in tape.takes],
}


def efforts_of(tape: Tape) -> Floats:
    """For each frame of the tape. Speech that is read aloud counts as ordinary."""
    by_take = _EFFORTS[tape.name](tape) if tape.name in _EFFORTS else [ORDINARY_EFFORT] * len(tape.takes)
    return np.repeat(np.clip(by_take, 0, 1).astype(np.float16), [take.end - take.start for take in tape.takes])


def whispered(rng: Generator, sound: Floats, voiced: Floats) -> Floats:
    """Noise through the sound's own resonances. A vocoder's whispers have a texture that real ones lack."""
    spectra = signal.stft(sound, nperseg=WINDOW, noverlap=WINDOW - HOP)[2].T
    cepstra = fft.irfft(np.log(uniform_filter1d(np.abs(spectra) ** 2, 5).clip(1e-14)) / 2)
    cepstra[:, (kept := rng.integers(26, 46)) : -kept] = 0  # the harmonics go, and the formants stay
    hertz = fft.rfftfreq(WINDOW, 1 / RATE) + 1
    # Breath has none of the voice's fall towards the treble, and an open glottis damps the bass.
    low_cut = 1 / (1 + (rng.uniform(300, 900) / hertz) ** rng.uniform(1, 3))
    breath = low_cut * (np.minimum(hertz, 3000) / 1500) ** rng.uniform(0, 1.1) * 10 ** (-rng.uniform(3, 22) / 20)
    gains = breath ** np.r_[voiced, 0][:, None]
    noise = signal.stft(rng.standard_normal(len(sound), np.float32), nperseg=WINDOW, noverlap=WINDOW - HOP)[2].T
    made = signal.istft((noise * np.exp(fft.rfft(cepstra).real) * gains).T, nperseg=WINDOW, noverlap=WINDOW - HOP)[1]
    return made[: len(sound)].astype(np.float32)


def speech_or_whisper(rng: Generator, source: Source) -> Crop:
    sound, wanted, traits = speech(rng, source)
    if source.tape.name == VOICES or rng.random() > WHISPERS:
        return Crop(sound, wanted, traits)
    voiced = uniform_filter1d(1 - wanted @ IS_VOICELESS, 3).clip(0, 1)
    return Crop(whispered(rng, sound, voiced), wanted, np.where(np.equal(TRAITS, "effort"), STYLES["whisper"], traits))


@torch.no_grad()
def examples(model: Listener, sources: list[Source], scene: Scenery, batches: int) -> list[Tensor]:
    """The model's layers at some spoken steps, and the traits of those steps."""
    rng, rows = np.random.default_rng(0), []
    for _ in range(batches):
        heard, wanted, traits = batch(rng, sources, scene, CROPS, speech_or_whisper)
        spoken = wanted[:, ::STRIDE, PHONE_INDEX[SILENCE]] < 0.5
        kept = torch.tensor(spoken & (rng.random(spoken.shape) < KEPT))
        with torch.autocast("cpu", torch.bfloat16):
            layers = model.trait_layers(torch.tensor(heard).float())[kept].bfloat16()
        rows.append((layers, torch.tensor(traits[:, ::STRIDE]).float()[kept]))
    return [torch.cat(column) for column in zip(*rows, strict=True)]


def fitted_head(layers: Tensor, wanted: Tensor) -> nn.Sequential:
    torch.manual_seed(0)
    head, known = trait_head(), wanted.isfinite().nonzero()[:, 0]
    adam = torch.optim.AdamW(head.parameters(), weight_decay=0.05, fused=True)
    steps = EPOCHS * len(known) // ROWS
    for step in range(steps):
        adam.param_groups[0]["lr"] = PEAK_RATE * min((step + 1) / 50, 1 - step / steps)
        some = known[torch.randint(len(known), (ROWS,))]
        adam.zero_grad()
        with torch.autocast("cpu", torch.bfloat16):
            logits = head(layers[some])[:, 0].float()
        torch.nn.functional.binary_cross_entropy_with_logits(logits, wanted[some]).backward()
        adam.step()
    return head


def with_traits(model: Listener, sources: list[Source], scene: Scenery, batches: int) -> Listener:
    """Only the heads learn, so what the model says of phones stays as it is."""
    model = copy.deepcopy(model)
    layers, traits = examples(model, sources, scene, batches)
    model.traits.update({trait: fitted_head(layers, traits[:, TRAITS.index(trait)]) for trait in model.traits})
    return model
