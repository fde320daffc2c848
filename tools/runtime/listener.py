"""The two steps of hearing that NumPy leaves to other code, in a form that can be traced: the FFT, and the network."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from lipwright.live.network import run_network
from lipwright.speech.features import power_spectrum
from lipwright.speech.listener import MODELS
from tools.runtime.graph import Kind, TraceError, node
from tools.runtime.tracing import Traced, mapped, traced

_RADIX = 16
_LARGEST_WEIGHT = 63  # products.c adds four products in 16 bits
_TILE = 16  # outputs and inputs come in multiples of this


class _Matrix(NamedTuple):
    values: np.ndarray
    place: int  # in the weights


class _Network(NamedTuple):
    graph: onnx.GraphProto
    constants: dict[str, Any]
    weights: bytes


def weights() -> bytes:
    """The network's matrices, laid out for products.c."""
    return _network().weights


@power_spectrum.register
def _power_spectrum(frames: Traced, size: int) -> Traced:
    """Cooley and Tukey's transform in two stages, each of which is a product of small matrices."""
    rest, kept = size // _RADIX, size // 2 + 1
    width = -(-kept // (4 * _RADIX)) * 4
    if short := -frames.shape[1] % rest:
        frames = np.concatenate([frames, np.zeros((len(frames), short), frames.dtype)], axis=1)
    parts = frames.reshape(len(frames), -1, rest)
    first = np.concatenate(_turns(_RADIX, parts.shape[1], _RADIX)) @ parts
    real, imaginary, (cosines, sines) = first[:, :_RADIX], first[:, _RADIX:], _turns(_RADIX, rest, size)
    turned = np.concatenate([real * cosines - imaginary * sines, real * sines + imaginary * cosines], axis=2)
    cosines, sines = _turns(rest, width, rest)
    second = np.square(turned @ np.block([[cosines, sines], [-sines, cosines]]))
    power = (second[..., :width] + second[..., width:]) / size
    return power.transpose(0, 2, 1).reshape(len(frames), -1)[:, :kept]


@run_network.register
def _run_network(features: Traced, pasts: dict[str, Traced]) -> list[Traced]:
    graph, constants, _ = _network()
    values = {"": None, "features": features, **pasts, **constants}
    for step in graph.node:
        if step.op_type not in _OPERATORS:
            raise TraceError(f"live.onnx uses {step.op_type}. Add it to tools/runtime/listener.py.")
        attributes = {attribute.name: helper.get_attribute_value(attribute) for attribute in step.attribute}
        values[step.output[0]] = _OPERATORS[step.op_type](*(values[name] for name in step.input), **attributes)
    return [values[port.name] for port in graph.output]


def _turns(rows: int, columns: int, period: int) -> tuple[np.ndarray, np.ndarray]:
    # Rounded, so that what should be 0 is 0.
    turns = np.exp(-2j * np.pi * np.outer(np.arange(rows), np.arange(columns)) / period).round(10)
    return turns.real.astype(np.float32), turns.imag.astype(np.float32)


@cache
def _network() -> _Network:
    graph, packed = onnx.load(MODELS / "live.onnx").graph, b""
    constants: dict[str, Any] = {table.name: numpy_helper.to_array(table) for table in graph.initializer}
    for name in (step.input[3] for step in graph.node if step.op_type == "QGemm"):
        matrix = constants[name]
        if len(matrix) % _TILE or np.abs(matrix.astype(int)).max() > _LARGEST_WEIGHT:
            raise TraceError(f"A layer of live.onnx must have 7-bit weights, and a multiple of {_TILE} inputs.")
        padded = np.pad(matrix, ((0, 0), (0, -matrix.shape[1] % _TILE)))
        constants[name] = _Matrix(matrix, len(packed))
        packed += padded.reshape(-1, 4, padded.shape[1] // _TILE, _TILE).transpose(2, 0, 3, 1).tobytes()
    return _Network(graph, constants, packed)


def _to_bytes(steps: Traced, zero: np.ndarray) -> Traced:
    rounded = mapped("lw_nearest({0})", steps.dtype, steps.clip(-int(zero), 255 - int(zero)))
    return (rounded.astype(np.int32) + int(zero)).astype(np.uint8)


def _gemm(
    row: Traced, scale: Any, zero: Any, matrix: _Matrix, steps: Any, _: Any, bias: Any = None, *out: Any
) -> Traced:
    """In ONNX Runtime's order of arithmetic, so that few values round the other way."""
    totals = matrix.values.sum(axis=0, dtype=np.int32)
    padded = traced(np.pad(totals, (0, -len(totals) % _TILE)))
    sums = Traced(node(Kind.PRODUCT, (1, *padded.shape), padded.dtype, (row.node, padded.node), matrix.place))
    sums = (sums[:, : len(totals)] + ((0 if bias is None else bias) - int(zero) * totals)).astype(np.float32)
    return _to_bytes(sums * (scale * steps / out[0]), out[1]) if out else sums * (scale * steps)


def _normalise(row: Traced, gains: np.ndarray, epsilon: float = 1e-5) -> Traced:
    centred = row - row.mean(axis=-1, keepdims=True)
    return centred * (1 / np.sqrt(np.square(centred).mean(axis=-1, keepdims=True) + epsilon)) * gains


def _softmax(rows: Traced) -> Traced:
    # The floor keeps the shares above the subnormal numbers, which are slow on x86.
    powers = np.exp(np.maximum(rows - rows.max(axis=-1, keepdims=True), -40))
    return powers * (1 / powers.sum(axis=-1, keepdims=True))


_OPERATORS: dict[str, Callable[..., Traced]] = {
    "Add": np.add,
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "LayerNormalization": _normalise,
    "QGemm": _gemm,
    "QuantizeLinear": lambda values, scale, zero: _to_bytes(values / scale, zero),
    "Reshape": lambda values, shape: values.reshape(shape.tolist()),
    "Sigmoid": lambda values: 1 / (1 + np.exp(np.minimum(-values, 40))),
    "Softmax": _softmax,
}
