"""Names for the array types that pass between stages, and what code that is traced needs beside NumPy.

The live path is traced to a graph by calling it with stand-ins for arrays (`tools/runtime`). A graph cannot branch on
data, so code that is traced may skip work only through `possibly` and `change_where`.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Tree = TypeVar("Tree")

FAR = 1e12  # seconds: a time that never comes. The runtime's arithmetic has no infinity


def possibly(flags: NDArray[Any]) -> bool:
    """Whether any of these may be other than zero. Use it to skip work that would change nothing."""
    return not isinstance(flags, np.ndarray | np.generic) or bool(np.count_nonzero(flags))


def change_where(chosen: Bools, change: Callable[..., Floats], values: Floats, *others: Floats) -> Floats:
    """`change(values, *others)` in the chosen rows, and `values` in the rest."""
    if not isinstance(chosen, np.ndarray):
        return np.where(chosen[:, None], change(values, *others), values)
    if not len(rows := chosen.nonzero()[0]):
        return values
    changed = values.copy()
    changed[rows] = change(values[rows], *(other[rows] for other in others))
    return changed


def map_arrays(function: Callable[..., Any], *trees: Tree) -> Tree:
    """Nested named tuples and dictionaries of arrays, with the function applied to the arrays at each place."""
    if isinstance(first := trees[0], tuple):
        return type(first)(*(map_arrays(function, *parts) for parts in zip(*trees, strict=True)))
    if isinstance(first, dict):
        return {name: map_arrays(function, *(tree[name] for tree in trees)) for name in first}  # type: ignore[index, return-value]
    return function(*trees)


def named_arrays(tree: Any, name: str = "") -> dict[str, NDArray[Any]]:
    """The arrays of such a tree in order, each named by the path to it."""
    if not isinstance(tree, tuple | dict):
        return {name.lstrip("_"): tree}
    parts = tree if isinstance(tree, dict) else tree._asdict()  # type: ignore[attr-defined]
    return {path: array for key, part in parts.items() for path, array in named_arrays(part, f"{name}_{key}").items()}


def clamp(values: Floats, low: Floats | float = 0.0, high: Floats | float = 1.0) -> Floats:
    """`np.clip`, which takes several times as long on the small arrays of a stream."""
    return np.minimum(np.maximum(values, low), high)


def shifted(rows: NDArray[Any], newest: NDArray[Any], step: int) -> NDArray[Any]:
    """Histories along the second axis, `step` rows later. If `newest` has more rows, they replace the latest ones."""
    return np.concatenate([rows[:, step : rows.shape[1] + step - newest.shape[1]], newest], axis=1)
