"""A stand-in for NumPy's arrays that records what is done with it, through NumPy's own protocols for such types."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial, partialmethod, reduce
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.lib.mixins import NDArrayOperatorsMixin

from tools.runtime.graph import Kind, Node, Shape, Size, TraceError, broadcast, count, node, total
from tools.runtime.spelling import c_type, formula, helper, literal

Axes = int | tuple[int, ...] | None
# How short each of a character's axes may be, by the code that has been traced. The runtime refuses a shorter one.
LEAST: Counter[str] = Counter()
_WHOLE = np.dtype(np.int64)


class Traced(NDArrayOperatorsMixin):
    def __init__(self, source: Node) -> None:
        self.node, self.shape, self.dtype, self.ndim = source, source.shape, source.dtype, len(source.shape)

    def __len__(self) -> int:
        return _fixed(self.shape[0])

    def __bool__(self) -> bool:
        raise TraceError("The runtime cannot branch on an array. Use np.where, or `possibly`.")

    def __array__(self, *_: object, **__: object) -> None:
        raise TraceError("A traced array has no values. To index a constant with it, write np.take(CONSTANT, ...).")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> "Traced":
        if "out" in options:
            raise TraceError("Traced code may not change an array in place.")
        if method == "accumulate":
            return _scan(ufunc.__name__, *inputs, **options)
        if method == "reduce":
            return _reduce(ufunc.__name__, *inputs, **{"axis": 0, **options})
        return _matmul(*inputs) if ufunc is np.matmul else _elementwise(ufunc, *inputs, **options)

    def __array_function__(self, function: Callable, _: object, arguments: tuple, options: dict) -> "Traced":
        if function not in _FUNCTIONS:
            raise TraceError(f"np.{function.__name__} cannot be traced. Add it to tools/runtime/tracing.py.")
        return _FUNCTIONS[function](*arguments, **options)

    def __getitem__(self, key: Any) -> "Traced":
        keys = list(key) if isinstance(key, tuple) else [key]
        if not any(part is Ellipsis for part in keys):
            keys.append(Ellipsis)
        rest = [slice(None)] * (self.ndim - sum(part is not None and part is not Ellipsis for part in keys))
        sizes, shape, indices = iter(self.shape), [], []
        for part in (each for given in keys for each in (rest if given is Ellipsis else [given])):
            if part is None:
                shape.append(1)
            elif isinstance(part, int | np.integer):
                indices.append(str(range(_known(next(sizes), part + 1))[part]))
            elif not isinstance(part, slice):
                raise TraceError("Traced code may index only with numbers and slices. Use `take`.")
            elif part == slice(None):
                indices.append(f"{{{len(shape)}}}")
                shape.append(next(sizes))
            else:
                size = next(sizes)
                span = range(_known(size, part.stop or part.start))[part]
                indices.append(f"({span.start} + {span.step} * {{{len(shape)}}})")
                shape.append(f"({size} - {span.start})" if isinstance(size, str) and not part.stop else len(span))
        return _view(self, shape, indices)

    def astype(self, dtype: Any, copy: bool = True) -> "Traced":
        if (dtype := np.dtype(dtype)) == self.dtype:
            return self
        return mapped("({0} != 0)" if dtype.kind == "b" else f"(({c_type(dtype)}){{0}})", dtype, self)

    def reshape(self, *shape: Any) -> "Traced":
        wanted = shape[0] if isinstance(shape[0], tuple | list) else shape
        if -1 in wanted:
            missing = _fixed(count(self.shape)) // -_fixed(count(wanted))
            wanted = [missing if size == -1 else size for size in wanted]
        if count(wanted) != count(self.shape):
            raise TraceError(f"The shape {self.shape} cannot become {wanted}.")
        if [size for size in wanted if size != 1] != [size for size in self.shape if size != 1]:
            return Traced(node(Kind.RESHAPE, tuple(wanted), self.dtype, (self.node,)))
        long = (f"{{{axis}}}" for axis, size in enumerate(wanted) if size != 1)
        return _view(self, wanted, ["0" if size == 1 else next(long) for size in self.shape])

    def transpose(self, *axes: Any) -> "Traced":
        order = list(axes[0] if axes and isinstance(axes[0], tuple | list) else axes or range(self.ndim)[::-1])
        return _view(self, [self.shape[axis] for axis in order], [f"{{{order.index(a)}}}" for a in range(self.ndim)])

    T = property(transpose)

    def _call(self, name: str, *arguments: Any, **options: Any) -> "Traced":
        return _FUNCTIONS[getattr(np, name)](self, *arguments, **options)


def traced(value: Any, dtype: np.dtype | None = None) -> Traced:
    """The value as it is if it is traced, and otherwise as a constant."""
    if isinstance(value, Traced):
        return value if dtype is None else value.astype(dtype)
    array = np.asarray(value, dtype)
    if not array.size or (array == array.flat[0]).all():
        text = literal(array.flat[0] if array.size else array.dtype.type())
        return Traced(node(Kind.FORMULA, array.shape, array.dtype, (), f"({text})"))
    return Traced(node(Kind.TABLE, array.shape, array.dtype, (), array.tobytes()))


def mapped(text: str, dtype: np.dtype, *inputs: Traced) -> Traced:
    shape = broadcast(*(each.shape for each in inputs))
    return Traced(node(Kind.MAP, shape, np.dtype(dtype), tuple(each.node for each in inputs), text))


def _fixed(size: Size) -> int:
    if isinstance(size, str):
        raise TraceError(f"The length of this axis ({size}) differs between characters, so it can only be used whole.")
    return size


def _known(size: Size, needed: int) -> int:
    """The length of an axis, as far as it is known and matters to code that reads its first `needed` places."""
    if not (isinstance(size, str) and size.isidentifier() and needed > 0):
        return _fixed(size)
    LEAST[size] = max(LEAST[size], needed)
    return needed


def _view(array: Traced, shape: Sequence[Size], indices: Sequence[str]) -> Traced:
    if tuple(shape) == array.shape and list(indices) == [f"{{{axis}}}" for axis in range(array.ndim)]:
        return array
    return Traced(node(Kind.VIEW, tuple(shape), array.dtype, (array.node,), tuple(indices)))


def _is_number(value: Any) -> bool:
    """Python's own numbers take the type of the arrays beside them."""
    return type(value) in (int, float)


def _promoted(values: Sequence[Any]) -> list[Traced]:
    dtype = np.result_type(*(value if _is_number(value) else traced(value).dtype for value in values))
    return [traced(value, dtype) for value in values]


def _elementwise(ufunc: np.ufunc, *values: Any) -> Traced:
    if ufunc is np.power and _is_number(values[1]) and values[1] in (2, 3, 4):
        return reduce(np.multiply, [values[0]] * int(values[1]))
    *types, result = ufunc.resolve_dtypes((*(type(v) if _is_number(v) else traced(v).dtype for v in values), None))
    return mapped(formula(ufunc.__name__, types[0], len(values)), result, *map(traced, values, types))


def _where(chosen: Any, *values: Any) -> Traced:
    first, second = _promoted(values)
    text = helper("where", first.dtype) + "({0}, {1}, {2})"
    return mapped(text, first.dtype, traced(chosen, np.dtype(bool)), first, second)


def _matmul(first: Any, second: Any) -> Traced:
    left, right = _promoted([first, second])
    if left.ndim == 1:
        return _matmul(left[None], right)[(..., 0, slice(None)) if right.ndim > 1 else 0]
    if right.ndim == 1:
        return _matmul(left, right[:, None])[..., 0]
    if left.shape[-1] != right.shape[-2]:
        raise TraceError(f"The shapes {left.shape} and {right.shape} do not multiply.")
    shape = (*broadcast(left.shape[:-2], right.shape[:-2]), left.shape[-2], right.shape[-1])
    return Traced(node(Kind.MATMUL, shape, left.dtype, (left.node, right.node)))


def _along(kind: Kind, how: str, array: Traced, axis: int, dtype: np.dtype) -> Traced:
    shape = tuple(1 if place == axis and kind is not Kind.SCAN else size for place, size in enumerate(array.shape))
    return Traced(node(kind, shape, dtype, (array.node,), (how, axis)))


def _summable(name: str, array: Traced) -> Traced:
    return array.astype(_WHOLE) if name in ("add", "multiply") and array.dtype.kind != "f" else array


def _reduce(name: str, array: Traced, axis: Axes = None, *, keepdims: bool = False, initial: Any = None) -> Traced:
    axes = range(array.ndim) if axis is None else normalize_axis_tuple(axis, array.ndim)
    array = _summable(name, array)
    for each in axes:
        array = _along(Kind.REDUCE, helper(name, array.dtype), array, each, array.dtype)
    array = array if initial is None else getattr(np, name)(array, initial)
    return array if keepdims else array.reshape([size for place, size in enumerate(array.shape) if place not in axes])


def _mean(array: Traced, axis: int, *, keepdims: bool = False) -> Traced:
    return _reduce("add", array, axis, keepdims=keepdims) / _fixed(array.shape[axis])


def _find(sign: str, array: Traced, axis: int, *, keepdims: bool = False) -> Traced:
    axis = normalize_axis_index(axis, array.ndim)
    _known(array.shape[axis], 1)
    found = _along(Kind.FIND, sign, array, axis, _WHOLE)
    return found if keepdims else found.reshape(array.shape[:axis] + array.shape[axis + 1 :])


def _scan(name: str, array: Traced, axis: int = 0) -> Traced:
    array = _summable(name, array)
    return _along(Kind.SCAN, helper(name, array.dtype), array, normalize_axis_index(axis, array.ndim), array.dtype)


def _concatenate(arrays: Sequence[Any], axis: int = 0) -> Traced:
    parts = _promoted(arrays)
    first, axis = parts[0], normalize_axis_index(axis, parts[0].ndim)
    if len({part.shape[:axis] + part.shape[axis + 1 :] for part in parts}) > 1:
        raise TraceError(f"The shapes {[part.shape for part in parts]} do not join.")
    shape = (*first.shape[:axis], total(part.shape[axis] for part in parts), *first.shape[axis + 1 :])
    return Traced(node(Kind.JOIN, shape, first.dtype, tuple(part.node for part in parts if part.shape[axis]), axis))


def _stack(arrays: Sequence[Any], axis: int = 0) -> Traced:
    axis = normalize_axis_index(axis, traced(arrays[0]).ndim + 1)
    return _concatenate([traced(array)[(slice(None),) * axis + (None,)] for array in arrays], axis)


def _take(values: Any, places: Any, axis: int = 0) -> Traced:
    array, places = traced(values), traced(places, _WHOLE)
    axis = normalize_axis_index(axis, array.ndim)
    _known(array.shape[axis] if str(array.shape[axis]).isidentifier() else 1, 1)
    shape = array.shape[:axis] + places.shape + array.shape[axis + 1 :]
    return Traced(node(Kind.TAKE, shape, array.dtype, (array.node, places.node), axis))


def _repeat(array: Traced, times: int, axis: int) -> Traced:
    return _take(array, np.arange(_fixed(array.shape[axis])).repeat(times), axis)


def _tile(array: Traced, times: int) -> Traced:
    return _concatenate([array] * times, -1)


def _moveaxis(array: Traced, source: int, destination: int) -> Traced:
    order = list(range(array.ndim))
    order.insert(destination % array.ndim, order.pop(source))
    return array.transpose(order)


def _arange(size: Size) -> Traced:
    return Traced(node(Kind.FORMULA, (size,), _WHOLE, (), "((int64_t){0})"))


def _full_like(array: Traced, value: float, dtype: Any = None) -> Traced:
    constant = traced(value, np.dtype(dtype or array.dtype))
    return Traced(node(Kind.FORMULA, array.shape, constant.dtype, (), constant.node.detail))


def _interp(x: Traced, places: Sequence[float], values: Sequence[float]) -> Traced:
    x, result = np.maximum(x.astype(float), places[0]), np.float64(values[-1])
    for (start, low), (end, high) in list(pairwise(zip(places, values, strict=True)))[::-1]:
        result = np.where(x < end, (high - low) / (end - start) * (x - start) + low, result)
    return result


def _sinc(x: Traced) -> Traced:
    angle = np.pi * np.where(x == 0, 1e-20, x)
    return np.sin(angle) / angle


_METHODS: dict[str, Callable[..., Traced]] = {
    "sum": partial(_reduce, "add"),
    "prod": partial(_reduce, "multiply"),
    "max": partial(_reduce, "maximum"),
    "min": partial(_reduce, "minimum"),
    "any": lambda array, *axis, **options: _reduce("maximum", array.astype(bool), *axis, **options),
    "all": lambda array, *axis, **options: _reduce("minimum", array.astype(bool), *axis, **options),
    "mean": _mean,
    "argmax": partial(_find, ">"),
    "argmin": partial(_find, "<"),
    "cumsum": partial(_scan, "add"),
    "clip": lambda array, low, high: np.minimum(np.maximum(array, low), high),
    "take": _take,
    "repeat": _repeat,
    "copy": lambda array: array,
}
_FUNCTIONS: dict[Callable, Callable[..., Traced]] = {
    **{getattr(np, name): function for name, function in _METHODS.items()},
    np.where: _where,
    np.concatenate: _concatenate,
    np.stack: _stack,
    np.tile: _tile,
    np.moveaxis: _moveaxis,
    np.arange: _arange,
    np.full_like: _full_like,
    np.zeros_like: partial(_full_like, value=0),
    np.ones_like: partial(_full_like, value=1),
    np.interp: _interp,
    np.sinc: _sinc,
    np.linalg.norm: lambda array, axis, keepdims=False: np.sqrt((array * array).sum(axis, keepdims=keepdims)),
}
for _name in _METHODS:
    setattr(Traced, _name, partialmethod(Traced._call, _name))


def placeholder(pointer: str, shape: Shape, dtype: np.dtype) -> Traced:
    return Traced(node(Kind.INPUT, shape, dtype, (), pointer))
