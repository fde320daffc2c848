"""What the listener hears: mel bands, in decibels against the loudest sound nearby."""

from functools import singledispatch

import numpy as np

from lipwright.media.audio import ANALYSIS_RATE
from lipwright.model.arrays import Floats

RATE = ANALYSIS_RATE
HOP = 160
WINDOW = 384
MARGIN = (WINDOW - HOP) // 2  # how far a frame's window reaches past each end of its own 10 ms
BANDS = 48
# The reference level sinks slowly enough to outlast a pause, and fast enough to hear a whisper soon after a shout.
SINK_DB_PER_FRAME = 0.02
FLOOR_DB = -80.0
NO_SOUND_DB = -90.0  # the lowest reference: about the level of a 24-bit recording's last bit
_BLOCK = 2048  # frames per transform, so that the work stays in cache


def _mel_filters() -> tuple[Floats, Floats]:
    edges = 700 * np.expm1(np.linspace(np.log1p(70 / 700), np.log1p(7600 / 700), BANDS + 2))
    hertz = np.fft.rfftfreq(WINDOW, 1 / RATE)
    filters = np.stack([np.interp(hertz, edges[band : band + 3], (0, 1, 0)) for band in range(BANDS)], axis=1)
    filters[:2] = 0  # a Hann window spreads a DC offset over exactly these two bins
    return filters.astype(np.float32), edges[1:-1]


_FILTERS, BAND_HERTZ = _mel_filters()
_HANN = (np.hanning(WINDOW + 1)[:-1] * WINDOW**0.5).astype(np.float32)


def windows(samples: Floats, size: int, hop: int) -> Floats:
    """Every whole window of contiguous samples, as rows of a view."""
    count = max(0, (len(samples) - size) // hop + 1)
    return np.ndarray((count, size), samples.dtype, samples, 0, (hop * samples.itemsize, samples.itemsize))


@singledispatch
def power_spectrum(frames: Floats, size: int) -> Floats:
    """For rows of samples. The runtime's tracer registers its own way to the same numbers."""
    parts = np.fft.rfft(frames, size, norm="ortho").view(frames.dtype)  # unscaled, NumPy works in double precision
    parts *= parts
    return parts[:, ::2] + parts[:, 1::2]


def band_power(frames: Floats) -> Floats:
    """The power in each band, for rows of WINDOW samples."""
    return power_spectrum(frames * _HANN, WINDOW) @ _FILTERS


def mel_power(samples: Floats) -> Floats:
    """A row of band powers for each 10 ms of a recording, the last part of one included."""
    power = np.empty((-(-len(samples) // HOP), BANDS), np.float32)
    for at in range(0, len(power), _BLOCK):
        rows, start = power[at : at + _BLOCK], at * HOP - MARGIN
        padded = np.zeros(len(rows) * HOP + 2 * MARGIN, np.float32)
        known = samples[max(start, 0) : start + len(padded)]
        padded[max(-start, 0) :][: len(known)] = known
        rows[:] = band_power(windows(padded, WINDOW, HOP))
    return power


def decibels(power: Floats) -> Floats:
    return 10 * np.log10(power + np.float32(1e-20))


def peak_so_far(level: Floats, before: Floats | float = NO_SOUND_DB, sink: float = SINK_DB_PER_FRAME) -> Floats:
    """A peak meter's reading at each frame along the last axis, going on from its reading `before`."""
    sunk = sink * np.arange(1, level.shape[-1] + 1)
    return np.maximum(np.maximum(np.maximum.accumulate(level + sunk, axis=-1), before) - sunk, NO_SOUND_DB)


def peak_nearby(level: Floats) -> Floats:
    """The same meter for a whole recording, in which the loud sound may still be to come."""
    return np.maximum(peak_so_far(level), peak_so_far(level[::-1])[::-1])


def normalise(power: Floats, reference: Floats) -> Floats:
    """The network's input, from about -2 to 2 at any recording level."""
    relative = decibels(power) - reference.astype(np.float32)[..., None]
    return np.maximum(relative, FLOOR_DB) / 20 + 2
