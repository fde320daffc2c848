"""Loudness, pitch and effort."""

import numpy as np

from lipwright.media.audio import Audio
from lipwright.model.arrays import Floats, clamp
from lipwright.model.phones import PHONE_INDEX, SILENCE
from lipwright.model.timeline import FRAME_RATE, Prosody
from lipwright.speech import features, listener
from lipwright.speech.listener import ORDINARY_EFFORT, Guesses

_VOICE_BANDS = slice(*np.searchsorted(features.BAND_HERTZ, (150, 2000)))
_PITCH_RATE = 4000  # holds the first harmonics of any voice
PITCH_WINDOW, _PITCH_FFT = 180, 256
PITCH_GROUP = features.RATE // _PITCH_RATE  # samples that are summed into one
_PITCH_STRIDE = 3  # pitch moves slowly, so every third frame is measured
_LAGS = np.arange(_PITCH_RATE // 800, _PITCH_RATE // 60)
_PITCH_HANN = np.hanning(PITCH_WINDOW).astype(np.float32)
# Undoing the window's own autocorrelation is Boersma's method (1993); the slope makes the first of equal peaks win.
_TAPER = np.correlate(_PITCH_HANN, _PITCH_HANN, "full")[PITCH_WINDOW - 1 :] / (_PITCH_HANN @ _PITCH_HANN)
_LAG_GAIN = ((1 - 0.07 * np.log2(_LAGS / _LAGS[0])) / _TAPER[_LAGS]).astype(np.float32)
# The inverse transform of what lies under 900 Hz, for lag 0 and then for _LAGS with one more on each side.
_HERTZ = np.fft.rfftfreq(_PITCH_FFT, 1 / _PITCH_RATE)[:, None]
_PHASES = 2 * np.pi / _PITCH_RATE * _HERTZ * [0, _LAGS[0] - 1, *_LAGS, _LAGS[-1] + 1]
_COSINES = (np.cos(_PHASES) / (1 + (_HERTZ / 900) ** 6)).astype(np.float32)
_VOICED, _AUDIBLE_DB = 0.45, -40
_BLOCK = 2048
_EFFORT_STEP = 10  # frames
_EFFORT_WINDOW = np.hanning(19)  # of such steps: a manner lasts for a phrase, and stress is left to loudness
_LEAST_VOICE = 3.0  # frames of voice within the window, for an estimate of effort


def measure(audio: Audio) -> Prosody:
    samples = audio.resampled(features.RATE).samples
    power = features.mel_power(samples)
    return prosody_of(samples, power, listener.hear(power))


def prosody_of(samples: Floats, power: Floats, guesses: Guesses) -> Prosody:
    """From samples at the listener's rate, their `features.mel_power`, and what the listener makes of that."""
    loudness, band_loudness = levels(power)
    reference = features.peak_nearby(loudness).astype(np.float32)
    loudness, band_loudness = (np.maximum(level - reference, features.FLOOR_DB) for level in (loudness, band_loudness))
    pitch = _pitch(samples, len(power)) * (loudness > _AUDIBLE_DB)
    return Prosody(loudness, band_loudness, pitch, _effort(guesses, loudness))


def _effort(guesses: Guesses, loudness: Floats) -> Floats:
    """The mean of the listener's guesses nearby, in which loud speech counts most. A pause takes that of its sides."""
    weights = (1 - guesses.chances[:, PHONE_INDEX[SILENCE]]) * (1 - loudness / _AUDIBLE_DB).clip(0)
    starts, reach = np.arange(0, len(weights), _EFFORT_STEP), len(_EFFORT_WINDOW) // 2
    voice, effort = (
        np.convolve(np.add.reduceat(values, starts), _EFFORT_WINDOW)[reach:-reach]
        for values in (weights, weights * guesses.effort)
    )
    if not (known := voice > _LEAST_VOICE).any():
        return np.full(len(weights), ORDINARY_EFFORT, np.float32)
    middles = starts[known] + _EFFORT_STEP / 2
    return np.interp(np.arange(len(weights)), middles, effort[known] / voice[known]).astype(np.float32)


def levels(power: Floats) -> tuple[Floats, Floats]:
    """Decibels in all bands, and in those from 150 to 2000 Hz."""
    return features.decibels(power.sum(1)), features.decibels(power[:, _VOICE_BANDS].sum(1))


def _pitch(samples: Floats, count: int) -> Floats:
    hop = _PITCH_STRIDE * _PITCH_RATE // FRAME_RATE
    # Plain sums let some high harmonics fold down, but those repeat with the same period.
    low = features.windows(samples, PITCH_GROUP, PITCH_GROUP) @ np.ones(PITCH_GROUP, np.float32)
    padded = np.concatenate([np.zeros((PITCH_WINDOW - hop) // 2), low, np.zeros(PITCH_WINDOW)], dtype=np.float32)
    frames = features.windows(padded, PITCH_WINDOW, hop)
    hertz = np.concatenate([frame_pitch(frames[at : at + _BLOCK]) for at in range(0, len(frames), _BLOCK)])
    return np.repeat(hertz, _PITCH_STRIDE)[:count]


def frame_pitch(frames: Floats) -> Floats:
    """Hertz, or 0, for rows of PITCH_WINDOW sums of samples. Traced into the runtime."""
    likeness = features.power_spectrum(frames * _PITCH_HANN, _PITCH_FFT) @ _COSINES
    before, at, after = likeness[:, 1:-2], likeness[:, 2:-1], likeness[:, 3:]
    # A high voice's period falls between two lags, so each peak is taken as the top of a parabola.
    between = clamp((after - before) / (2 * (2 * at - before - after) + 1e-20), -1, 1)
    height = (at + between * (after - before) / 4) * _LAG_GAIN * ((at > before) & (at >= after))
    best = np.arange(len(_LAGS)) == height.argmax(axis=1)[:, None]
    voiced = height.max(axis=1) > _VOICED * likeness[:, 0]
    return (voiced * _PITCH_RATE / ((_LAGS + between) * best).sum(axis=1)).astype(np.float32)
