"""The shipped network: how likely each phone is, in each 10 ms of sound."""

from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

from lipwright.arrays import Floats
from lipwright.phones import PHONES
from lipwright.speech import features
from lipwright.speech.features import BANDS, HOP, MARGIN, WINDOW

STRIDE = 2  # frames per step of the network
LIVE_FRAMES = 8
# A long recording is heard in pieces, each with more on both sides than the network can see.
_PIECE, _BEFORE, _AFTER = 3000, 100, 30
_ZERO = 128  # in the network's 8-bit memory
MODELS = Path(__file__).parents[1] / "data"


@cache
def network(name: str) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # The graph is exported in its final form, and many lines at once use cores better than threads within one.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would be planned anew for each length of line
    return onnxruntime.InferenceSession((MODELS / f"{name}.onnx").read_bytes(), options, ["CPUExecutionProvider"])


def hear(power: Floats) -> Floats:
    """Probabilities, frames by PHONES, for a whole recording's `features.mel_power`."""
    reference = features.peak_nearby(features.decibels(power.sum(1)))
    heard = np.empty((len(power), len(PHONES)), np.float32)
    for start in range(0, len(power), _PIECE):
        seen = slice(max(0, start - _BEFORE), start + _PIECE + _AFTER)
        piece = features.normalise(power[seen], reference[seen])
        steps = np.concatenate([piece, piece[-1:]])[: len(piece) + len(piece) % STRIDE].reshape(-1, STRIDE * BANDS)
        (chances,) = network("bake").run(None, {"features": steps})
        heard[start : start + _PIECE] = chances[start - seen.start : len(piece)][:_PIECE]
    return heard


class Ear:
    """Hears a 16 kHz stream in steps of 20 ms, each once MARGIN samples past its end have come."""

    def __init__(self) -> None:
        self._network = network("live")
        self._outputs = [output.name for output in self._network.get_outputs()]
        self._memory = {past.name: np.full(past.shape, _ZERO, np.uint8) for past in self._network.get_inputs()[1:]}
        self._waiting: Floats = np.zeros(MARGIN, np.float32)
        self._peak = features.NO_SOUND_DB

    def push(self, samples: Floats) -> list[tuple[Floats, Floats]]:
        """For each step completed, two arrays.

        The first is the present belief about the latest LIVE_FRAMES frames, oldest first, by PHONES. The second is
        the step's own STRIDE frames of band power, as a share of the loudest sound lately.
        """
        waiting = np.concatenate([self._waiting, samples], dtype=np.float32)
        steps = features.windows(waiting, WINDOW + (STRIDE - 1) * HOP, STRIDE * HOP)
        self._waiting = waiting[len(steps) * STRIDE * HOP :]
        # One step at a time, so that rounding too is the same however the stream is cut.
        return [self._step(step) for step in steps]

    def _step(self, samples: Floats) -> tuple[Floats, Floats]:
        power = features.band_power(features.windows(samples, WINDOW, HOP))
        reference = features.peak_so_far(features.decibels(power.sum(1)), self._peak)
        self._peak = reference[-1]
        inputs = {"features": features.normalise(power, reference).reshape(1, -1), **self._memory}
        beliefs, *memory = self._network.run(self._outputs, inputs)
        self._memory = dict(zip(self._memory, memory, strict=True))
        return beliefs[0], power * 10 ** (reference[:, None] / -10)
