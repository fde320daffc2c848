"""The shipped networks: how likely each phone is, and how hard the voice works, in each 10 ms of sound."""

import math
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime

from lipwright.model.arrays import Floats
from lipwright.model.phones import PHONES
from lipwright.speech import features
from lipwright.speech.features import BANDS, HOP, MARGIN, WINDOW

STRIDE = 2  # frames per step of the network
LIVE_FRAMES = 8
ORDINARY_EFFORT = 0.5  # a whisper is near 0, and a scream near 1
# A long recording is heard in pieces, each with more on both sides than the network can see.
_PIECE, _BEFORE, _AFTER = 8000, 300, 230
_ZERO = 128  # in the network's 8-bit memory
_RING = 17  # steps: the present, and the furthest back that a layer reads
MODELS = Path(__file__).parents[1] / "data"


@cache
def network(name: str, folder: Path = MODELS) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # The graph is exported in its final form, and many lines at once use cores better than threads within one.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = name == "live"  # for baking it would be planned anew for each length of line
    return onnxruntime.InferenceSession((folder / f"{name}.onnx").read_bytes(), options, ["CPUExecutionProvider"])


class Hearing(NamedTuple):
    chances: Floats  # frames by PHONES
    effort: Floats  # each frame's own guess, which means nothing where nobody speaks


def hear(power: Floats) -> Hearing:
    """What the baking network makes of a whole recording's `features.mel_power`."""
    chances, effort = run(network("bake"), power)
    return Hearing(chances, effort[:, 0])


def run(session: onnxruntime.InferenceSession, power: Floats) -> list[Floats]:
    """The outputs of a network that takes many steps at once, each with a row for every frame."""
    reference = features.peak_nearby(features.decibels(power.sum(1)))
    heard = [np.empty((len(power), output.shape[1]), np.float32) for output in session.get_outputs()]
    for start in range(0, len(power), _PIECE):
        seen = slice(max(0, start - _BEFORE), start + _PIECE + _AFTER)
        piece = features.normalise(power[seen], reference[seen])
        steps = np.concatenate([piece, piece[-1:]])[: len(piece) + len(piece) % STRIDE].reshape(-1, STRIDE * BANDS)
        for whole, rows in zip(heard, session.run(None, {"features": steps}), strict=True):
            frames = rows.repeat(STRIDE, 0) if len(rows) == len(steps) else rows
            whole[start : start + _PIECE] = frames[start - seen.start : len(piece)][:_PIECE]
    return heard


class Ear:
    """Hears a 16 kHz stream in steps of 20 ms, each once MARGIN samples past its end have come."""

    def __init__(self) -> None:
        self._network = network("live")
        self._features = np.zeros((STRIDE, BANDS), np.float32)
        self._beliefs = np.zeros((LIVE_FRAMES, len(PHONES)), np.float32)
        # Each layer's latest rows lie in a ring, and each place in it has its bindings ready, so a step copies nothing.
        self._rings = {
            row.name: np.full((_RING, 1, row.shape[1]), _ZERO, np.uint8) for row in self._network.get_outputs()[1:-1]
        }
        self._turns = cycle([self._bind(place) for place in range(_RING)])
        self._waiting: Floats = np.zeros(MARGIN, np.float32)
        self._peak = features.NO_SOUND_DB

    def push(self, samples: Floats) -> list[tuple[Floats, Floats]]:
        """For each step completed, two arrays.

        The first is the present belief about the latest LIVE_FRAMES frames, oldest first, by PHONES. The second is
        the step's own STRIDE frames of band power, as a share of the loudest sound lately.
        """
        waiting = np.concatenate([self._waiting, samples], dtype=np.float32)
        frames = features.windows(waiting, WINDOW, HOP)
        steps = range(0, len(frames) - STRIDE + 1, STRIDE)
        self._waiting = waiting[len(steps) * STRIDE * HOP :]
        # One step at a time, so that rounding too is the same however the stream is cut.
        return [self._step(frames[at : at + STRIDE]) for at in steps]

    def _bind(self, place: int) -> onnxruntime.IOBinding:
        """The network gives out a row of each layer, and takes the one of N steps ago as "ROW-N"."""
        inputs, outputs, binding = self._network.get_inputs(), self._network.get_outputs(), self._network.io_binding()
        pasts = [self._rings[row][place - int(ago)] for row, ago in (port.name.split("-") for port in inputs[1:])]
        for bind, ports, arrays in (
            (binding.bind_input, inputs, [self._features.reshape(1, -1), *pasts]),
            (binding.bind_output, outputs[:-1], [self._beliefs[None], *(ring[place] for ring in self._rings.values())]),
        ):
            for port, array in zip(ports, arrays, strict=True):
                bind(port.name, "cpu", 0, array.dtype.type, array.shape, array.ctypes.data)
        return binding

    def _step(self, frames: Floats) -> tuple[Floats, Floats]:
        """`peak_so_far` and `normalise` in scalars: on two rows, NumPy's calls cost more than the work."""
        power = features.band_power(frames)
        for row, total in zip(power, np.add.reduce(power, 1).tolist(), strict=True):
            level = 10 * math.log10(total + 1e-20)
            self._peak = max(level, self._peak - features.SINK_DB_PER_FRAME, features.NO_SOUND_DB)
            row *= 10 ** (self._peak / -10)
        self._features[:] = np.log10(np.maximum(power, 10 ** (features.FLOOR_DB / 10))) / 2 + 2
        self._network.run_with_iobinding(next(self._turns))
        return self._beliefs.copy(), power
