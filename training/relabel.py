"""Labels from our own networks.

A network that sees a second of sound learns its teacher's boundaries, errors and all. So it only says which phones
lie about where; a tiny one that sees a single frame, and so can only go by the sound, moves each boundary to where
the sound changes.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import torch
from torch import nn

from lipwright.arrays import Floats, Ints
from lipwright.phones import PHONE_INDEX, PHONES
from lipwright.speech import features, languages, listener, script
from lipwright.speech.force import QUIET, Entry, force
from lipwright.speech.pronounce import pronounce
from training.recipe import held_aside
from training.tapes import UNLABELLED, Take, Tape

# Languages that eSpeak NG lacks, read as one that spells much the same way.
READ_AS = {"lg": "sw", "rw": "sw", "hsb": "pl", "sah": "ky", "zh-HK": "yue"}
MISREAD = {"ar", "th"}  # their spelling hides the vowels or the words
WIDE_POWER, NARROW_POWER, PRIOR_POWER = 0.5, 0.33, 0.7
# A glide melts into its vowel, and the vowel is what shows: it gets the frames that are in doubt.
GLIDES, GLIDE_COST = [PHONE_INDEX[phone] for phone in ("R", "L", "W", "Y")], 0.6
QUIET_BONUS = 0.5  # a sound dies away after the mouth has stopped making it
MOST_UNHEARD, WORST_SHARE = 0.15, 0.04


def frames_of(power: Floats) -> Floats:
    return features.normalise(power, features.peak_nearby(features.decibels(power.sum(1))))


def fit_narrow(labelled: list[tuple[Tape, Ints]], takes_each: int = 250, steps: int = 2500) -> nn.Module:
    """From one frame to the log-likelihood of each phone."""
    rng = np.random.default_rng(0)
    chosen = []
    for tape, labels in labelled:
        usable = [take for take in tape.takes if labels[take.start] != UNLABELLED]
        chosen += [(tape, labels, usable[index]) for index in rng.permutation(len(usable))[:takes_each]]
    x = torch.tensor(
        np.concatenate([frames_of(features.mel_power(tape.sound(t.start, t.end))) for tape, _, t in chosen])
    )
    y = torch.tensor(np.concatenate([labels[t.start : t.end] for _, labels, t in chosen])).long()
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Linear(features.BANDS, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, len(PHONES))
    )
    adam = torch.optim.Adam(model.parameters())
    for step in range(steps):
        adam.param_groups[0]["lr"] = 0.006 * (1 - step / steps)
        some = torch.randint(len(x), (512,))
        adam.zero_grad()
        nn.functional.cross_entropy(model(x[some]), y[some]).backward()
        adam.step()
    model.requires_grad_(False)
    model[-1].bias -= PRIOR_POWER * (torch.bincount(y, minlength=len(PHONES)) / len(y) + 1e-3).log()
    return model


def combined(power: Floats, narrow: nn.Module) -> Floats:
    logits = WIDE_POWER * torch.tensor(listener.hear(power) + 1e-7).log() + NARROW_POWER * narrow(
        torch.tensor(frames_of(power))
    )
    logits[:, GLIDES] -= GLIDE_COST
    logits[:, QUIET] += QUIET_BONUS
    return logits.softmax(1).numpy()


def relabel(tape: Tape, narrow: nn.Module, most_takes: int | None = None) -> Ints:
    """Labels for the takes that fit their transcripts; the worst fits of each language are left out."""
    labels, fits = tape.no_labels(), defaultdict(list)
    for take, entries in readable(tape.takes[:: max(1, len(tape.takes) // (most_takes or len(tape.takes)))]):
        chances = combined(features.mel_power(tape.sound(take.start, take.end)), narrow)
        stretches = force(chances, entries)
        if sum(stretch.entry is not None for stretch in stretches) >= (1 - MOST_UNHEARD) * len(entries):
            spans = np.array([span for stretch in stretches for span in stretch.spans])
            labels[take.start : take.end] = phones = np.repeat(spans[:, 0], spans[:, 2] - spans[:, 1])
            fit = np.log(chances[np.arange(len(phones)), phones] / chances.max(1)).sum() / (
                1 + np.count_nonzero(phones)
            )
            fits[take.language].append((fit, take.start, take.end))
    for ranked in map(sorted, fits.values()):
        for _, start, end in ranked[: int(WORST_SHARE * len(ranked))]:
            labels[start:end] = UNLABELLED
    return labels


def readable(takes: list[Take]) -> Iterator[tuple[Take, list[Entry]]]:
    unreadable = set(MISREAD)
    for take in takes:
        code = READ_AS.get(take.language) or languages.code_of(take.language)
        if code not in unreadable and not held_aside(take.speaker, take.language):
            try:
                entries = [entry for token in script.parse(take.text).tokens for entry in pronounce(token, code, {})]
            except languages.UnreadableError:
                unreadable.add(code)
                continue
            if entries:
                yield take, entries
