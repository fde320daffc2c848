"""Tapes of what is not speech: rooms, noise, music, and voices that say nothing."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from training.tapes import RATE, Recording, decode

SONIC_PI = Path("/usr/share/sonic-pi/samples")


def unspoken(name: str) -> dict[str, str]:
    return {"path": name, "speaker": "-", "language": "-", "transcript": ""}


def music() -> Iterator[Recording]:
    """Sonic Pi's samples, less those with a voice in them, and random tunes on random instruments."""
    for path in sorted(SONIC_PI.glob("*.flac")):
        if not any(voice in path.name for voice in ("choir", "burp", "crow", "robot")):
            yield unspoken(path.name), decode(path)
    rng = np.random.default_rng(0)
    for number in range(250):
        yield unspoken(f"tune {number}"), sum(part(rng) for _ in range(rng.integers(1, 5)))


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
