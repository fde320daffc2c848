"""The shipped networks: how likely each phone is, and how hard the voice works, in each 10 ms of sound."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime

from lipwright.model.arrays import Floats
from lipwright.speech import features
from lipwright.speech.features import BANDS

STRIDE = 2  # frames per step of the network
LIVE_FRAMES = 8
ORDINARY_EFFORT = 0.5  # a whisper is near 0, and a scream near 1
SPEED_OCTAVES = 2  # that the network's output for speed spans, from half the speed at 0 to twice the speed at 1
# A long recording is heard in pieces, each with more on both sides than the network can see.
_PIECE, _BEFORE, _AFTER = 8000, 300, 270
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


class Guesses(NamedTuple):
    """A row for each frame. Effort and speed mean nothing where nobody speaks, and want averaging."""

    chances: Floats  # by PHONES
    effort: Floats
    octaves: Floats  # by which the voice seems to have been sped up, as a cartoon's is; below 0 for a giant's


def hear(power: Floats) -> Guesses:
    """What the baking network makes of a whole recording's `features.mel_power`."""
    chances, effort, speed = run(network("bake"), power)
    return Guesses(chances, effort[:, 0], (speed[:, 0] - 0.5) * SPEED_OCTAVES)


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
