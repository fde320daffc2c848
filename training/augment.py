"""Batches of random crops, each heard through another voice, room, noise and channel."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import soxr
from numpy.random import Generator
from scipy import fft
from scipy.ndimage import maximum_filter1d

from lipwright.model.arrays import Floats, Ints
from lipwright.model.phones import PHONE_INDEX, PHONES, SILENCE, VOICE
from lipwright.speech import features
from lipwright.speech.features import HOP, RATE
from lipwright.speech.listener import SPEED_OCTAVES
from training.recipe import VOICES
from training.tapes import UNLABELLED, Tape, unpacked

CROP = 300  # frames
SAMPLES = CROP * HOP
QUIET = PHONE_INDEX[SILENCE]
PAUSE_EDGE, PAUSES_KEPT = 16, 6  # frames at each end of a pause, and one pause in so many stays whole
CERTAIN = np.eye(256, len(PHONES), dtype=np.float32)  # the probabilities for each label; none for UNLABELLED
CRY_EFFORT = 0.9
# How fast a crop is played: as it is, as other speakers near and far, as a cartoon, and as a giant.
# Each has its median, and the spread of its logarithm.
SPEEDS = ((1.0, 0.0), (1.0, 0.08), (1.0, 0.18), (1.43, 0.08), (0.72, 0.08))
SPEED_SHARES = (0.28, 0.46, 0.12, 0.1, 0.04)
IS_CLOSURE = np.isin(PHONES, ("P", "B", "M"))
CRIES = ("Baby cry", "sneeze")  # the classes of ESC-10 that come from a human mouth
CREATURES = ("Dog bark", "Rooster")  # neither speech nor silence, so left out
# A man's first three formants in hertz, after Peterson and Barney (1952).
FORMANTS = {
    "AA": (730, 1090, 2440), "AE": (660, 1720, 2410), "EH": (530, 1840, 2480), "IY": (270, 2290, 3010),
    "AO": (500, 840, 2410), "UW": (300, 870, 2240),
}  # fmt: skip


@dataclass(frozen=True)
class Source:
    """A labelled tape, and how likely a crop is to come from it."""

    tape: Tape
    wanted: Ints  # `packed` probabilities, frames by PHONES
    labels: Ints  # the likeliest of them
    effort: Floats
    spoken: Ints  # the frames, less the middles of most long pauses
    weight: float


@dataclass(frozen=True)
class Scenery:
    rooms: list[Floats]
    noises: list[Floats]
    music: list[Floats]
    cries: list[Floats]  # of babies, and sneezes
    outbursts: list[Floats]  # actors' laughs, screams and grunts


class Crop(NamedTuple):
    """Sound, or the network's input for it, with what should be heard in each frame."""

    sound: Floats
    wanted: Floats
    traits: Floats  # frames by TRAITS; NaN where one is not known


Speak = Callable[[Generator, Source], Crop]


def source(tape: Tape, wanted: Ints, effort: Floats, weight: float) -> Source:
    # A third of a corpus can be pauses, which teach little for their time.
    labels = wanted.argmax(1).astype(np.uint8)
    far = ~maximum_filter1d(labels != QUIET, 2 * PAUSE_EDGE + 1)
    spoken = np.flatnonzero(~(far & (np.cumsum(np.diff(far, prepend=False) & far) % PAUSES_KEPT > 0)))
    return Source(tape, wanted, labels, effort, spoken, weight * len(spoken))


def scenery(rooms: Tape, events: Tape, ambience: Tape, outbursts: Tape, music: Tape) -> Scenery:
    def sounds(tape: Tape, having: tuple[str, ...] = ("",), lacking: tuple[str, ...] = ()) -> list[Floats]:
        takes = [t for t in tape.takes if any(w in t.name for w in having) and not any(w in t.name for w in lacking)]
        return [tape.sound(take.start, take.end) for take in takes]

    # A response starts at its direct sound, so that a room delays no label.
    responses = [room[np.argmax(np.abs(room) > 0.5 * np.abs(room).max()) :][: RATE // 2] for room in sounds(rooms)]
    noises = sounds(events, lacking=CRIES + CREATURES) + 10 * sounds(ambience, lacking=("coffee",))
    return Scenery(responses, noises, sounds(music), sounds(events, having=CRIES), sounds(outbursts))


def batch(rng: Generator, sources: list[Source], scene: Scenery, size: int, speak: Speak | None = None) -> Crop:
    """The network's input for some crops, and what is wanted of it."""
    weights = np.array([source.weight for source in sources])
    chosen = rng.choice(len(sources), size, p=weights / weights.sum())
    crops = [example(rng, sources[i], scene, speak or speech) for i in chosen]
    return Crop(*map(np.stack, zip(*crops, strict=True)))


def example(rng: Generator, source: Source, scene: Scenery, speak: Speak) -> Crop:
    sound, wanted, traits = speak(rng, source) if rng.random() < 0.925 else not_speech(rng, source, scene)
    level = rms(sound := with_effect(rng, sound))
    if rng.random() < 0.15:
        sound, wanted = with_pause(rng, sound, wanted, scene)
    if indoors := rng.random() < 0.42:
        sound = in_room(rng, sound, scene)
    if rng.random() < (0.85 if indoors else 0.35):  # a distant microphone hears more of both
        noise = babble(rng, source) if rng.random() < 0.1 else background(rng, scene)
        below = rng.uniform(5, 18) if rng.random() < (0.65 if indoors else 0.45) else rng.uniform(15, 55)
        sound = sound + noise * (level / rms(noise) * 10 ** (-below / 20))
    elif rng.random() < 0.06:  # somebody else, far away
        other = speech(rng, source).sound
        sound = sound + other * (level / rms(other) * 10 ** (-rng.uniform(28, 45) / 20))
    power = coloured(rng, features.mel_power(distorted(rng, sound)))
    if rng.random() < 0.2:
        frames = drawled(rng, wanted.argmax(1))
        power, wanted, traits = power[frames], wanted[frames], traits[frames]
    return Crop(features.normalise(power, reference(rng, power)), wanted, traits)


def not_speech(rng: Generator, source: Source, scene: Scenery) -> Crop:
    kind, labels, effort = rng.random(), np.full(CROP, QUIET), np.nan
    if kind < 0.15:
        sound = background(rng, scene)
    elif kind < 0.2:
        sound = in_room(rng, babble(rng, source), scene)
    elif kind < 0.62:
        sound = excerpt(rng, pick(rng, scene.music))
    elif kind < 0.73:
        sound = breaths(rng)
    elif kind < 0.9:
        (sound, labels), effort = cry(rng, scene), CRY_EFFORT
    else:
        sound, labels = held_vowel(rng)
        sound = with_vibrato(rng, sound) if rng.random() < 0.4 else sound
    return Crop(sound, CERTAIN[labels], np.full((CROP, 2), (effort, np.nan), np.float16))


def rms(sound: Floats) -> float:
    return float(np.sqrt(sound @ sound / len(sound))) + 1e-7


def pick(rng: Generator, sounds: list[Floats]) -> Floats:
    return sounds[rng.integers(len(sounds))]


def excerpt(rng: Generator, sound: Floats) -> Floats:
    start = rng.integers(max(1, len(sound) - SAMPLES))
    return np.resize(sound[start : start + SAMPLES], SAMPLES)


def spoken_frames(rng: Generator, source: Source, count: int) -> tuple[Ints, Floats]:
    """Some frames in a row, and a row of samples for each."""
    frames = source.spoken[rng.integers(len(source.spoken) - count) :][:count]
    return frames, source.tape.samples.reshape(-1, HOP)[frames] / np.float32(32768)


def babble(rng: Generator, source: Source) -> Floats:
    """A crowd: so many voices that none can be followed."""
    voices = (spoken_frames(rng, source, CROP)[1].ravel() for _ in range(rng.integers(7, 14)))
    return sum(voice / rms(voice) for voice in voices)


def speech(rng: Generator, source: Source) -> Crop:
    """A crop played faster or slower, which moves pitch and formants too: giants, children and cartoons."""
    median, spread = SPEEDS[rng.choice(len(SPEEDS), p=SPEED_SHARES)]
    speed = float(np.clip(median * rng.lognormal(0, spread), 0.6, 1.75))
    length = int(CROP * speed) + 2
    # Closures are one sound in twelve, and matter most. Of two crops, the one with more of them teaches more.
    choices = [spoken_frames(rng, source, length) for _ in range(2)]
    frames, sound = max(choices, key=lambda choice: np.diff(IS_CLOSURE[source.labels[choice[0]]]).sum())
    if rng.random() < 0.3:  # a voice swells and trails off
        sound *= 10 ** (np.interp(np.arange(length), np.linspace(0, length, 12), rng.normal(0, 5, 12)) / 20)[:, None]
    sound = sound.ravel()
    if rng.random() < (0.3 if source.tape.name == VOICES else 0.01):
        sound = with_vibrato(rng, sound)
    if speed != 1:
        sound = soxr.resample(sound, RATE * speed, RATE, "MQ" if speed > 1.2 else "QQ")  # the quick one aliases
    frames = frames[((np.arange(CROP) + 0.5) * speed).astype(int)]
    traits = np.column_stack([source.effort[frames], np.full(CROP, 0.5 + np.log2(speed) / SPEED_OCTAVES, np.float16)])
    return Crop(sound[:SAMPLES], unpacked(source.wanted[frames]), traits)


def with_vibrato(rng: Generator, sound: Floats) -> Floats:
    """A singer's pitch, level and colour all swing about as fast as syllables come, and are no syllables."""
    t, rate = np.arange(len(sound)), 2 * np.pi * rng.uniform(4.5, 7) / RATE
    swung = np.interp(t + rng.uniform(0.01, 0.06) / rate * np.sin(rate * t), t, sound)
    bright = np.diff(swung, prepend=0) * rng.uniform(0, 1.5) * (1 + np.sin(rate * t + rng.uniform(0, 6)))
    return ((swung + bright) * (1 + rng.uniform(0, 0.45) * np.sin(rate * t + rng.uniform(0, 6)))).astype(np.float32)


def with_effect(rng: Generator, sound: Floats) -> Floats:
    """What sound designers do to a voice. A radio is `distorted` and `coloured`."""
    kind, t = rng.random(), np.arange(SAMPLES, dtype=np.float32)
    if kind < 0.015:  # a robot's ring modulator, or at the slow end a creature's growl
        depth = rng.uniform(0.5, 1)
        return sound * (1 - depth + depth * np.sin(t * (2 * np.pi * rng.uniform(20, 140) / RATE)))
    if kind < 0.035:  # a helmet's comb filter, or with the sweep a flanger
        delay = rng.uniform(30, 250) * (1 + rng.choice([0, 0.5]) * np.sin(t * (rng.uniform(1, 12) / RATE)))
        return sound + rng.uniform(0.5, 1) * sound[(t - delay).astype(int).clip(0)]
    return sound


def cry(rng: Generator, scene: Scenery) -> tuple[Floats, Ints]:
    if rng.random() < 0.5:
        sound, speed = pick(rng, scene.cries), rng.uniform(0.45, 1.1)
    else:
        takes = [np.pad(pick(rng, scene.outbursts), (rng.integers(RATE // 2), 0)) for _ in range(4)]
        sound, speed = np.concatenate(takes), rng.uniform(0.75, 1.5)
    sound = excerpt(rng, soxr.resample(sound, RATE * speed, RATE, "QQ"))
    level = features.decibels(np.square(sound).reshape(CROP, HOP).mean(1))
    loud = -10  # every take on a tape peaks near full scale
    return sound, np.select([level > loud - 18, level < loud - 35], [PHONE_INDEX[VOICE], QUIET], UNLABELLED)


def held_vowel(rng: Generator) -> tuple[Floats, Ints]:
    """A buzz through a vowel's resonances. Speech has no vowel so long, and without these it would pass for music."""
    vowel, size = rng.choice(list(FORMANTS)), rng.uniform(0.95, 1.25)
    t = np.arange(SAMPLES) / RATE
    wobble = rng.choice([0, 0.004, 0.03]) * np.sin(2 * np.pi * rng.uniform(3, 7) * t) + rng.normal(0, 0.01) * t
    cycles = np.cumsum(rng.uniform(75, 210) * size**3 * (1 + wobble)) / RATE
    buzz = cycles % 1 - 0.5 + rng.normal(0, rng.uniform(0, 0.03), SAMPLES)
    hertz = fft.rfftfreq(SAMPLES, 1 / RATE)
    centres = (np.array([*FORMANTS[vowel], 3500, 4500]) * size * rng.normal(1, 0.04, 5))[: rng.integers(3, 6), None]
    widths = (50 + centres / 25) * rng.uniform(0.6, 1.6, centres.shape)
    peaks = 1 / (centres**2 - hertz**2 + 1j * hertz * widths)
    tract = (peaks * centres**2).prod(0) if rng.random() < 0.7 else (peaks * hertz * widths).sum(0)
    sound = fft.irfft(fft.rfft(buzz) * tract * (1 + hertz / 500) ** rng.uniform(-0.5, 1))
    start, end = np.maximum(rng.integers(-60, 60, 2), 0) * (1, -1) + (0, CROP)
    gate = np.clip(np.minimum(t - start / 100, end / 100 - t) / rng.uniform(0.005, 0.06), 0, 1)
    return (sound * gate).astype(np.float32), np.where(gate[HOP // 2 :: HOP] > 0, PHONE_INDEX[vowel], QUIET)


def breaths(rng: Generator) -> Floats:
    """Slow swells of hiss, with no speech beside them to show how quiet they are."""
    hertz = fft.rfftfreq(SAMPLES, 1 / RATE) + 1
    low, high = rng.uniform(100, 1200), rng.uniform(1500, 6000)
    band = 1 / (1 + (low / hertz) ** rng.uniform(2, 20)) / (1 + (hertz / high) ** rng.uniform(1, 8))
    ripple = np.exp(rng.uniform(0, 0.8) * np.sin(hertz / rng.uniform(120, 250) + rng.uniform(0, 6)))
    swell = np.concatenate([np.pad(np.hanning(rng.integers(6000, 24_000)), rng.integers(6000)) for _ in range(8)])
    hiss = fft.irfft(fft.rfft(rng.standard_normal(SAMPLES)) * band * ripple)
    return (hiss * swell[:SAMPLES] ** rng.uniform(0.5, 2)).astype(np.float32)


def with_pause(rng: Generator, sound: Floats, wanted: Floats, scene: Scenery) -> tuple[Floats, Floats]:
    """Digital silence or a jingle, before or after a cut: recordings are trimmed, gated and given an intro."""
    quiet = np.flatnonzero(wanted[:, QUIET] > 0.5)
    cut = rng.choice(quiet) if len(quiet) and rng.random() < 0.8 else rng.integers(CROP)
    kept = np.arange(CROP) >= cut if cut < CROP * 0.6 else np.arange(CROP) < cut
    music = excerpt(rng, pick(rng, scene.music))
    gain = rms(sound) / rms(music) * 10 ** (rng.uniform(-12, 8) / 20) * (rng.random() < 0.3)
    return np.where(np.repeat(kept, HOP), sound, music * gain), np.where(kept[:, None], wanted, CERTAIN[QUIET])


def in_room(rng: Generator, sound: Floats, scene: Scenery) -> Floats:
    if rng.random() < 0.5:
        tail = pick(rng, scene.rooms)
    else:
        t = np.arange(RATE // 2, dtype=np.float32) / RATE
        tail = rng.standard_normal(len(t), np.float32) * 10 ** (-3 * t / rng.uniform(0.15, 0.9))
    response = tail * (10 ** (-rng.uniform(-2, 16) / 20) / (float(np.linalg.norm(tail)) + 1e-9))
    response[0] = 1
    size = fft.next_fast_len(SAMPLES + RATE // 2, real=True)
    return fft.irfft(fft.rfft(sound, size) * fft.rfft(response, size), size)[:SAMPLES]


def background(rng: Generator, scene: Scenery) -> Floats:
    kind = rng.random()
    if kind < 0.55:
        return excerpt(rng, pick(rng, scene.noises if kind < 0.3 else scene.music))
    slope = np.arange(30, 31 + SAMPLES // 2, dtype=np.float32) ** -rng.uniform(0, 1)  # from white to brown
    return fft.irfft(rng.standard_normal(2 * len(slope), np.float32).view(np.complex64) * slope)


def distorted(rng: Generator, sound: Floats) -> Floats:
    sound = sound / (np.abs(sound).max() + 1e-7)
    kind = rng.random()
    if kind < 0.05:
        return (sound * rng.uniform(1.5, 10)).clip(-1, 1)
    if kind < 0.08:  # the telephone's mu-law codec
        return np.sign(sound) * np.expm1(np.round(127 * np.log1p(255 * np.abs(sound)) / 5.545) * 5.545 / 127) / 255
    if kind < 0.12:  # a quiet recording in 16 bits, or a loud one in 8
        return np.round(sound * (steps := rng.uniform(50, 500))) / steps
    return sound


def coloured(rng: Generator, power: Floats) -> Floats:
    """A microphone's response, a narrow band, and the holes that a starved codec leaves."""
    place = np.linspace(0, np.pi, features.BANDS)
    gain_db = sum(rng.normal(0, 5 / order) * np.cos(order * place) for order in range(1, 6))
    if rng.random() < 0.13:
        gain_db -= np.clip((features.BAND_HERTZ / rng.choice([3400, 3900, 5400]) - 1) * 600, 0, 100)
    if rng.random() < 0.12:
        gain_db -= np.clip(np.log2(rng.uniform(150, 400) / features.BAND_HERTZ) * 24, 0, 50)
    power = power * 10 ** (gain_db / 10).astype(np.float32)
    if rng.random() < 0.07:
        power = np.where(power < power.max(1, keepdims=True) * rng.uniform(0, 1e-3, power.shape), power / 100, power)
    return power


def drawled(rng: Generator, labels: Ints) -> Ints:
    """The frames of a slower crop, each phone drawn out by its own amount, as in careful or acted speech."""
    phone = np.cumsum(np.diff(labels, prepend=labels[0]) != 0)
    lengths = np.exp(rng.uniform(0, rng.uniform(0.5, 1.3), phone[-1] + 1))[phone]
    return np.searchsorted(np.cumsum(lengths), np.arange(CROP) + 0.5)


def reference(rng: Generator, power: Floats) -> Floats:
    """The level that the crop is measured against: a live meter from cold, or one that knows of louder sound."""
    level = features.decibels(power.sum(1))
    if rng.random() < 0.3:
        return features.peak_so_far(level)
    return features.peak_nearby(level) + rng.exponential(rng.choice([2, 12], p=[0.8, 0.2]))
