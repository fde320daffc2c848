"""Speech made into song, whisper, shouting and cartoon voices by the WORLD vocoder, with its labels carried along."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyworld
from numpy.random import Generator
from scipy.ndimage import uniform_filter1d

from lipwright.model.arrays import Floats, Ints
from lipwright.model.phones import PHONE_INDEX, VOWELS
from lipwright.speech.features import HOP, RATE
from training.augment import Source

IS_VOWEL = np.isin(np.arange(256), [PHONE_INDEX[phone] for phone in VOWELS])
STYLES = {"song": 0.48, "whisper": 0.22, "shout": 0.15, "cartoon": 0.15}
LONGEST_TAKE = 700  # frames


def restyled(sources: list[Source], hours: float) -> Iterator[tuple[str, Floats, Ints]]:
    rng, made = np.random.default_rng(0), 0
    while made < hours * 3600 * RATE:
        source = sources[rng.integers(len(sources))]
        take = source.tape.takes[rng.integers(len(source.tape.takes))]
        labels = source.labels[take.start : min(take.end, take.start + LONGEST_TAKE)]
        if len(spoken := np.flatnonzero(labels)) > 50:
            start, end = max(0, spoken[0] - 15), min(len(labels), spoken[-1] + 15)
            style = str(rng.choice(list(STYLES), p=list(STYLES.values())))
            sound, labels = restyle(
                rng, style, source.tape.sound(take.start + start, take.start + end), labels[start:end]
            )
            made += len(sound)
            yield f"{style} {take.name}", sound, labels


def restyle(rng: Generator, style: str, sound: Floats, labels: Ints) -> tuple[Floats, Ints]:
    samples = sound[HOP // 2 :].astype(float)  # WORLD centres frame 0 on sample 0
    pitch, times = (values[: len(labels)] for values in pyworld.dio(samples, RATE, frame_period=10))
    envelope = pyworld.cheaptrick(samples, pitch, times, RATE, fft_size=512, f0_floor=95)
    voiced, hertz = (pitch > 0) | IS_VOWEL[labels], np.linspace(0, RATE / 2, envelope.shape[1])
    pitch = np.where(pitch > 0, pitch, np.median(pitch[pitch > 0]) if pitch.any() else 150)
    place = np.arange(len(labels), dtype=float)
    if style == "song":
        place, pitch = melody(rng, labels, float(np.median(pitch)))
    elif style == "whisper":
        envelope, voiced = whispered(rng, envelope, voiced), np.zeros_like(voiced)
    elif style == "shout":
        pitch = pitch * rng.uniform(1.4, 2.2)
        envelope *= (np.minimum(hertz, 3000) / 1000 + 0.1) ** rng.uniform(0.8, 2)
    else:
        pitch = pitch * rng.choice([rng.uniform(0.45, 0.7), rng.uniform(1.5, 2.6)])
    warp = rng.lognormal(0, 0.16) if style == "cartoon" else rng.uniform(0.97, 1.1)
    envelope = between(between(np.log(envelope).T, np.arange(len(hertz)) / warp).T, place)
    nearest = np.round(place).astype(int)
    breath = np.clip((hertz / rng.uniform(4000, 10_000)) ** 2, 0.003, 0.99)
    noise = np.where(voiced[nearest, None], breath, 1.0)
    made = pyworld.synthesize(pitch.clip(45, 900) * voiced[nearest], np.exp(envelope, order="C"), noise, RATE, 10)
    return np.r_[np.zeros(HOP // 2), made, np.zeros(HOP)][: len(place) * HOP].astype(np.float32), labels[nearest]


def whispered(rng: Generator, envelope: Floats, voiced: Ints) -> Floats:
    """An open glottis raises and widens the first formant, and leaves the vowels no louder than the hisses."""
    bins = np.arange(envelope.shape[1])
    hertz = bins * (RATE / 2 / bins[-1])
    raised = bins - rng.uniform(0, 220) / hertz[1] * np.interp(hertz, (0, 400, 900, 2500), (0, 1, 1, 0))
    envelope = uniform_filter1d(between(envelope.T, raised).T, int(rng.integers(1, 8)), axis=1).clip(1e-16)
    low_cut = 1 / (1 + (rng.uniform(250, 900) / (hertz + 1)) ** rng.uniform(3, 7)) + 10 ** rng.uniform(-5, -2.5)
    tilt = (hertz / 1000 + 0.3) ** rng.uniform(0, 1.8)
    buzz = uniform_filter1d(voiced.astype(float), 3)[:, None]
    return envelope * low_cut * (1 - buzz + buzz * tilt * 10 ** -rng.uniform(0.2, 1.4))


def between(rows: Floats, places: Floats) -> Floats:
    low = places.astype(int).clip(0, len(rows) - 2)
    share = (places - low).clip(0, 1)[:, None]
    return rows[low] * (1 - share) + rows[low + 1] * share


def melody(rng: Generator, labels: Ints, spoken_pitch: float) -> tuple[Floats, Floats]:
    """For each sung frame, its place in the speech and its pitch. A vowel is held in its middle for a note or more."""
    edges = [0, *(np.flatnonzero(np.diff(labels)) + 1), len(labels)]
    beat, key = rng.uniform(14, 38), np.log2(spoken_pitch) + rng.uniform(0.1, 0.9)
    places, notes, note = [], [], 0
    for start, end in pairwise(edges):
        if IS_VOWEL[labels[start]]:
            beats = rng.choice([1, 2, 3, 8], p=[0.6, 0.24, 0.11, 0.05])
            length = max(end - start, int(beat * beats) - 6)
            edge = min(0.3, 0.3 * (end - start) / length)
            shares = np.interp(np.linspace(0, 1, length), (0, edge, 1 - edge, 1), (0, 0.35, 0.65, 1))
        else:
            beats, shares = 1, np.linspace(0, 1, int((end - start) * rng.uniform(1, 1.5)))
        places.append(start + shares * (end - start - 1))
        for part in np.array_split(shares, beats):
            note = (
                np.clip(note + rng.integers(-4, 5), -7, 7) if IS_VOWEL[labels[start]] and rng.random() < 0.7 else note
            )
            notes.append(np.full(len(part), note / 12))
    octaves = uniform_filter1d(np.concatenate(notes), int(rng.integers(4, 12)))
    vibrato = rng.uniform(0, 0.06) * np.sin(np.arange(len(octaves)) * rng.uniform(0.3, 0.42))
    return np.concatenate(places), 2 ** (key + octaves + vibrato + rng.normal(0, 0.004, len(octaves)))
