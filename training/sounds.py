"""Tapes of what is not speech: rooms, noise, music, and voices that say nothing."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import mido
import numpy as np

from lipwright.media import audio
from lipwright.speech.features import RATE
from training.tapes import Recording

SONIC_PI = Path("/usr/share/sonic-pi/samples")
SOUND_FONT = Path("/usr/share/sounds/sf2/FluidR3_GM.sf2")
INSTRUMENTS = [program for program in range(120) if program not in (52, 53, 54, 85, 91)]  # no choirs or voices
DRUMS = 9


def unspoken(name: str) -> dict[str, str]:
    return {"path": name, "speaker": "-", "language": "-", "transcript": ""}


def music(tunes: int, sampled_tunes: int) -> Iterator[Recording]:
    """Sonic Pi's samples, less those with a voice in them, and random tunes on random instruments."""
    for path in sorted(SONIC_PI.glob("*.flac")):
        if not any(voice in path.name for voice in ("choir", "burp", "crow", "robot")):
            yield unspoken(path.name), audio.load(path).samples
    rng = np.random.default_rng(0)
    for number in range(tunes):
        yield unspoken(f"tune {number}"), sum(part(rng) for _ in range(rng.integers(1, 5)))
        yield unspoken(f"lead {number}"), sum(lead(rng) for _ in range(rng.choice([1, 1, 1, 2])))
    if sampled_tunes:
        for number, sound in enumerate(np.array_split(band(rng, sampled_tunes), sampled_tunes)):
            yield unspoken(f"band {number}"), sound


def band(rng: np.random.Generator, tunes: int, seconds: int = 5) -> np.ndarray:
    """Random tunes on General MIDI's sampled instruments, played by FluidSynth."""
    events = []
    for start in range(0, tunes * seconds, seconds):
        key, pulse = rng.integers(12), rng.uniform(0.12, 0.3)
        for channel in [*range(rng.integers(1, 5)), *[DRUMS] * (rng.random() < 0.4)]:
            program = 0 if channel == DRUMS else int(rng.choice(INSTRUMENTS))
            events.append((start, mido.Message("program_change", channel=channel, program=program)))
            beat, root = pulse * rng.choice([1, 2, 4, 8]), 36 + (channel != DRUMS) * (key + 12 * rng.integers(4))
            chord = rng.choice([1, 1, 3])
            for at in np.arange(start, start + seconds, beat):
                for note in root + rng.choice([0, 2, 4, 5, 7, 9, 12], chord, replace=False):
                    on = mido.Message("note_on", channel=channel, note=int(note), velocity=int(rng.integers(60, 120)))
                    events += [(at, on), (min(at + 0.95 * beat, start + seconds), on.copy(velocity=0))]
    events.sort(key=lambda event: event[0])
    ticks = np.diff([round(960 * at) for at, _ in events], prepend=0).tolist()  # a second at MIDI's default tempo
    track = mido.MidiTrack(message.copy(time=tick) for (_, message), tick in zip(events, ticks, strict=True))
    with tempfile.TemporaryDirectory() as folder:
        score, sound = Path(folder, "tunes.mid"), Path(folder, "tunes.wav")
        mido.MidiFile(tracks=[track]).save(score)
        subprocess.run(["fluidsynth", "-niq", "-C0", "-r", str(RATE), "-F", sound, SOUND_FONT, score], check=True)
        return audio.load(sound).samples


def lead(rng: np.random.Generator, seconds: int = 5) -> np.ndarray:
    """A synthesiser's melody. A bare saw or pulse in a singer's range is the music that is most like a voice."""
    t = np.arange(seconds * RATE) / RATE
    note, within = np.divmod(t / rng.uniform(0.12, 0.7), 1)
    keys = rng.uniform(43, 72) + rng.choice([0, 2, 4, 5, 7, 9, 11, 12], int(note[-1]) + 1)[note.astype(int)]
    vibrato = rng.choice([0, 0, 0.3]) * np.sin(2 * np.pi * rng.uniform(4, 7) * t)
    phase = np.cumsum(440 * 2 ** ((keys + vibrato - 69) / 12)) / RATE % 1
    harmonics, roll_off = np.arange(1, rng.integers(2, 30)), rng.uniform(0.8, 2)
    table = np.fft.irfft(np.r_[0, harmonics**-roll_off], 2048)
    pulse = 1.0 * (phase < rng.choice([0.125, 0.25, 0.5]))
    wave = (phase, pulse, np.abs(phase - 0.5), table[(phase * 2048).astype(int)])[rng.integers(4)]
    gate = np.clip(np.minimum(within, rng.uniform(0.7, 1) - within) / rng.uniform(0.01, 0.2), 0, 1)
    return ((wave - wave.mean()) / wave.std() * gate * np.exp(-rng.choice([0, 0, 1, 3]) * within)).astype(np.float32)


def part(rng: np.random.Generator, seconds: int = 5) -> np.ndarray:
    """One instrument's notes."""
    harmonics = np.arange(1, 25)
    timbre = harmonics ** -rng.uniform(0.7, 2.5) * rng.uniform(0.2, 1, len(harmonics)) ** rng.integers(0, 3)
    beat, decay, attack = (
        rng.choice([0.12, 0.25, 0.5, 1, 2.5]),
        rng.choice([0, 1, 3, 9]),
        rng.choice([0.003, 0.02, 0.2]),
    )
    root, sound = rng.uniform(36, 76), np.zeros((seconds + 5) * RATE, np.float32)
    for start in (np.arange(0, seconds, beat) * RATE).astype(int):
        t = np.arange(int(beat * rng.choice([1, 1, 2]) * RATE)) / RATE
        hertz = 440 * 2 ** ((root + rng.choice([0, 2, 4, 5, 7, 9, 12]) - 69) / 12)
        cycle = np.fft.irfft(np.r_[0, timbre * (harmonics * hertz < RATE / 2)], 4096)
        envelope = np.minimum(t / attack, 1) * np.exp(-decay * t) * np.minimum(t[::-1] / 0.02, 1)
        sound[start : start + len(t)] += cycle[(t * hertz * 4096).astype(int) % 4096] * envelope
    return sound[: seconds * RATE]
