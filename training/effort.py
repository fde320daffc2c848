"""How hard the voice works: its labels, and the small head that reads it from a trained listener's layers."""

import copy
from collections import defaultdict
from pathlib import PurePosixPath

import numpy as np
import torch
from torch import Tensor

from lipwright.model.arrays import Floats
from lipwright.model.phones import PHONE_INDEX, SILENCE
from lipwright.speech import features
from lipwright.speech.features import HOP
from lipwright.speech.listener import ORDINARY_EFFORT, STRIDE
from training.augment import Scenery, Source, batch
from training.network import Listener
from training.tapes import Take, Tape

# By the letters with which each corpus names the manner, and by the styles of `voices`. The order follows how far real
# actors open their mouths; the numbers are chosen.
CREMA_MANNERS = {"ANG": 0.8, "HAP": 0.7, "FEA": 0.62, "DIS": 0.58, "NEU": 0.5, "SAD": 0.42}
EMODB_MANNERS = {"W": 0.9, "F": 0.8, "A": 0.66, "E": 0.6, "N": 0.5, "L": 0.48, "T": 0.36}
STYLES = {"whisper": 0.08, "shout": 0.85, "song": 0.56, "cartoon": ORDINARY_EFFORT}
# CREMA-D keeps its recording level, so a take's level against its actor's neutral ones tells more than its manner.
EFFORT_PER_DB, LEVEL_SHARE = 0.025, 0.65
CROPS, KEPT = 60, 0.4  # in each batch, and the share of their spoken steps: neighbours are much alike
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


@torch.no_grad()
def examples(model: Listener, sources: list[Source], scene: Scenery, batches: int) -> list[Tensor]:
    """The model's layers at some spoken steps, and the effort of those steps."""
    rng, rows = np.random.default_rng(0), []
    for _ in range(batches):
        heard, wanted, effort = batch(rng, sources, scene, CROPS)
        spoken = wanted[:, ::STRIDE, PHONE_INDEX[SILENCE]] < 0.5
        kept = torch.tensor(spoken & np.isfinite(effort[:, ::STRIDE]) & (rng.random(spoken.shape) < KEPT))
        with torch.autocast("cpu", torch.bfloat16):
            layers = model.effort_layers(torch.tensor(heard).float())[kept].bfloat16()
        rows.append((layers, torch.tensor(effort[:, ::STRIDE]).float()[kept]))
    return [torch.cat(column) for column in zip(*rows, strict=True)]


def with_fitted_head(model: Listener, layers: Tensor, effort: Tensor) -> Listener:
    """Only the effort head learns, so what the model says of phones stays as it is."""
    model = copy.deepcopy(model)
    torch.manual_seed(0)
    adam = torch.optim.AdamW(model.effort.parameters(), weight_decay=0.05, fused=True)
    steps = EPOCHS * len(layers) // ROWS
    for step in range(steps):
        adam.param_groups[0]["lr"] = PEAK_RATE * min((step + 1) / 50, 1 - step / steps)
        some = torch.randint(len(layers), (ROWS,))
        adam.zero_grad()
        with torch.autocast("cpu", torch.bfloat16):
            logits = model.effort(layers[some])[:, 0].float()
        torch.nn.functional.binary_cross_entropy_with_logits(logits, effort[some]).backward()
        adam.step()
    return model
