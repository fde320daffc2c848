"""Harder versions of a recording, each with its labels. They are made in other ways than training's own."""

import numpy as np
import soxr

RATE = 16_000
ROOM_SECONDS, ROOM_DB, NOISE_DB = 0.4, -5, -10
CARTOON_SPEED = 1.45


def clean(sound: np.ndarray, labels: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    return sound, labels


def noisy(sound: np.ndarray, labels: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """A tail of decaying noise below the direct sound, and then pink noise."""
    rng, count, tail = np.random.default_rng(seed), len(sound), int(ROOM_SECONDS * RATE)
    room = rng.standard_normal(tail) * 10 ** (-3 * np.arange(tail) / tail)
    room *= 10 ** (ROOM_DB / 20) / np.linalg.norm(room)
    room[0] = 1
    size = 1 << (count + tail).bit_length()
    wet = np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(room, size))[:count]
    white = np.fft.rfft(rng.standard_normal(count))
    pink = np.fft.irfft(white / np.sqrt(np.arange(1, len(white) + 1)), count)
    return (wet + pink * wet.std() / pink.std() * 10 ** (NOISE_DB / 20)).astype(np.float32), labels


def cartoon(sound: np.ndarray, labels: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Played faster, which also raises the pitch and the formants."""
    frames = (np.arange(int(len(labels) / CARTOON_SPEED)) + 0.5) * CARTOON_SPEED
    return soxr.resample(sound, RATE * CARTOON_SPEED, RATE), labels[frames.astype(int)]
