"""The graph that tracing records: a few kinds of node, to which all of NumPy's calls are reduced."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from math import prod

import numpy as np

Size = int | str  # a text is a C expression, for an axis whose length differs from one character to the next
Shape = tuple[Size, ...]
Index = tuple[str, ...]  # a C expression for each axis


class TraceError(Exception):
    """The source does something that the runtime cannot. docs/runtime.md has the rules."""


class Kind(Enum):
    """What a node is, and what its `detail` holds."""

    INPUT = auto()  # a C expression for a pointer to its values
    FORMULA = auto()  # a C expression, in which {0}, {1}... stand for the indices
    TABLE = auto()  # a constant: the bytes of its values
    MAP = auto()  # works on each element: a C expression, in which {0}, {1}... stand for the inputs
    VIEW = auto()  # a C expression for each of the input's indices, made of the view's own
    TAKE = auto()  # the axis
    RESHAPE = auto()
    JOIN = auto()  # the axis
    REDUCE = auto()  # the name of a function of two values, and the axis, which is kept with a length of 1
    FIND = auto()  # the place of the extreme: ">" or "<", and the axis, which is kept
    SCAN = auto()  # as REDUCE
    MATMUL = auto()
    PRODUCT = auto()  # of bytes with one of the network's matrices: the place of that in the weights


@dataclass(frozen=True, eq=False)
class Node:
    kind: Kind
    shape: Shape
    dtype: np.dtype
    inputs: tuple["Node", ...]
    detail: object


@cache
def node(kind: Kind, shape: Shape, dtype: np.dtype, inputs: tuple[Node, ...] = (), detail: object = None) -> Node:
    """Equal calls give one node, so what the source works out twice is worked out once."""
    return Node(kind, shape, np.dtype(dtype), inputs, detail)


def count(shape: Iterable[Size]) -> Size:
    return _combined(shape, prod, " * ", 1)


def total(sizes: Iterable[Size]) -> Size:
    return _combined(sizes, sum, " + ", 0)


def broadcast(*shapes: Shape) -> Shape:
    rank = max(map(len, shapes))
    axes = [set(sizes) - {1} for sizes in zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True)]
    if any(len(sizes) > 1 for sizes in axes):
        raise TraceError(f"The shapes {shapes} do not broadcast.")
    return tuple(sizes.pop() if sizes else 1 for sizes in axes)


def in_order(results: Iterable[Node]) -> list[Node]:
    """The nodes that the results need, each after its inputs."""
    ordered: dict[Node, None] = {}
    stack = [(result, False) for result in results][::-1]
    while stack:
        current, ready = stack.pop()
        if ready:
            ordered[current] = None
        elif current not in ordered:
            stack += [(current, True), *((source, False) for source in current.inputs[::-1])]
    return list(ordered)


def _combined(sizes: Iterable[Size], combine: Callable[[Iterable[int]], int], sign: str, nothing: int) -> Size:
    sizes = list(sizes)
    fixed = combine(size for size in sizes if isinstance(size, int))
    terms = [size for size in sizes if isinstance(size, str)]
    if not terms:
        return fixed
    terms += [str(fixed)] * (fixed != nothing)
    return terms[0] if len(terms) == 1 else f"({sign.join(terms)})"
