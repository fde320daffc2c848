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

from lipwright.model.arrays import Floats, Ints
from lipwright.model.phones import PHONE_INDEX, PHONES
from lipwright.speech import features, languages, listener, script
from lipwright.speech.force import QUIET, Entry, force
from lipwright.speech.pronounce import pronounce
from training.recipe import held_aside
from training.tapes import HOP, UNLABELLED, Take, Tape

# Languages that eSpeak NG lacks, read as one that spells much the same way.
_ALIKE = {
    "sw": "lg rw kam ln luo ny sn umb myx ha ig ff", "id": "tl fil ceb jv cnh", "es": "ast gl", "tn": "nso",
    "pl": "hsb", "ky": "sah tg", "yue": "zh-HK",
}  # fmt: skip
READ_AS = {language: model for model, others in _ALIKE.items() for language in others.split()}
MISREAD = {"ar", "he", "my", "sd", "th", "ur"}  # their spelling hides the vowels or the words
WIDE_POWER, NARROW_POWER, PRIOR_POWER = 0.5, 0.33, 0.7
# A glide melts into its vowel, and the vowel is what shows: it gets the frames that are in doubt.
GLIDES, GLIDE_COST = [PHONE_INDEX[phone] for phone in ("R", "L", "W", "Y")], 0.6
QUIET_BONUS = 0.5  # a sound dies away after the mouth has stopped making it
# English labels descend from PocketSphinx's, which run a phrase's last hum on into its decay.
HUMS = [PHONE_INDEX[phone] for phone in ("M", "N", "NG", "L", "R", "ER", "IY", "EY")]
DECAY_DB, LONGEST_DECAY = 12, 5
# A phrase's first stop is shut before it is heard, and in most languages it has no puff of air to be known by.
STOPS, SHORTEST_STOP = [PHONE_INDEX[phone] for phone in ("P", "B", "T", "D", "K", "G")], 6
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


def combined(power: Floats, narrow: nn.Module | None) -> Floats:
    logits = WIDE_POWER * torch.tensor(listener.hear(power) + 1e-7).log()
    if narrow:
        logits += NARROW_POWER * narrow(torch.tensor(frames_of(power)))
    logits[:, GLIDES] -= GLIDE_COST
    logits[:, QUIET] += QUIET_BONUS
    return logits.softmax(1).numpy()


def with_fair_edges(tape: Tape, labels: Ints) -> Ints:
    """The labels, with the two faults mended that the aligner makes beside a pause."""
    labels = labels.copy()
    for take in tape.takes:
        phones, english = labels[take.start : take.end], languages.code_of(take.language) == languages.ENGLISH
        edges = [0, *(np.flatnonzero(np.diff(phones)) + 1).tolist(), len(phones)]
        for before, start, end in zip(edges, edges[1:], edges[2:-1], strict=False):
            if not english:
                if phones[before] == QUIET and phones[start] in STOPS:
                    phones[max(before + 1, end - SHORTEST_STOP) : start] = phones[start]
            elif phones[end] == QUIET and phones[start] in HUMS:
                sound = tape.sound(take.start + start, take.start + end).reshape(-1, HOP)
                level = features.decibels(np.square(sound).mean(1))
                loud = start + np.flatnonzero(level > level.max() - DECAY_DB)[-1] + 1
                phones[max(loud, end - LONGEST_DECAY, start + 3) : end] = QUIET
    return labels


def relabel(tape: Tape, narrow: nn.Module | None, most_takes: int | None = None) -> Ints:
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
    unreadable = set()
    for take in takes:
        code = READ_AS.get(take.language) or languages.code_of(take.language)
        if code not in unreadable and take.language not in MISREAD and not held_aside(take.speaker, take.language):
            try:
                entries = [entry for token in script.parse(take.text).tokens for entry in pronounce(token, code, {})]
            except languages.UnreadableError:
                unreadable.add(code)
                continue
            if entries:
                yield take, entries
