"""The live listener as a pure function: what it remembers goes in and comes out as one row of bytes for each stream."""

from functools import cache, singledispatch
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipwright.model.arrays import Floats
from lipwright.speech.listener import network

Bytes = NDArray[np.uint8]
_ZERO = 128  # in the network's 8-bit arithmetic


class _Layout(NamedTuple):
    """The network gives out a row of some layers, and takes the one of N steps ago as "ROW-N"."""

    outputs: list[str]
    pasts: dict[str, slice]  # where in the memory each such input lies
    kept: dict[str, slice]  # for each layer, its rows that are still needed after a step. The newest lies first
    size: int


def no_memory() -> Bytes:
    return np.full((1, _layout().size), _ZERO, np.uint8)


def listen(features: Floats, memory: Bytes) -> tuple[Floats, Floats, Bytes]:
    """One step: the belief about the latest LIVE_FRAMES rows by PHONES, a column of effort, and the new memory."""
    layout = _layout()
    results = run_network(features, {name: memory[:, place] for name, place in layout.pasts.items()})
    named = dict(zip(layout.outputs, results, strict=True))
    parts = [part for name, place in layout.kept.items() for part in (named[name], memory[:, place])]
    return results[0], named["effort"], np.concatenate(parts, axis=1)


@singledispatch
def run_network(features: Floats, pasts: dict[str, Bytes]) -> list[NDArray[Any]]:
    """The runtime's tracer registers its own, which copies the network into the graph."""
    return network("live").run(None, {"features": features, **pasts})


@cache
def _layout() -> _Layout:
    session = network("live")
    taps = [(port.name, *port.name.split("-"), port.shape[1]) for port in session.get_inputs()[1:]]
    pasts, kept, size = dict[str, slice](), dict[str, slice](), 0
    for layer, width in {layer: width for _, layer, _, width in taps}.items():
        agos = {name: int(ago) for name, other, ago, _ in taps if other == layer}
        pasts |= {name: slice(size + (ago - 1) * width, size + ago * width) for name, ago in agos.items()}
        kept[layer] = slice(size, size + (max(agos.values()) - 1) * width)
        size = kept[layer].stop + width
    return _Layout([port.name for port in session.get_outputs()], pasts, kept, size)
