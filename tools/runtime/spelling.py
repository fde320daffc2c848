"""NumPy's types, numbers and elementwise functions, as C spells them. The `lw_` functions are in arithmetic.c."""

import numpy as np

from tools.runtime.graph import TraceError

TYPES = {
    "bool": "uint8_t",
    "uint8": "uint8_t",
    "int32": "int32_t",
    "int64": "int64_t",
    "float32": "float",
    "float64": "double",
}
_OPERATORS = {
    "add": "+", "subtract": "-", "multiply": "*", "divide": "/", "bitwise_and": "&", "bitwise_or": "|",
    "bitwise_xor": "^", "less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">=", "equal": "==",
    "not_equal": "!=", "logical_and": "&&", "logical_or": "||",
}  # fmt: skip
_ON_BOOLS = {"add": "({0} | {1})", "multiply": "({0} & {1})", "invert": "(!{0})"}
_ON_ANY = {"negative": "(-{0})", "positive": "{0}", "logical_not": "(!{0})"}
_OURS = ("minimum", "maximum", "absolute", "square", "sign", "rint", "floor_divide", "remainder")
_MATHS = ("sqrt", "exp", "log", "log10", "sin", "cos", "floor", "ceil")  # which zig's own runtime library has


def c_type(dtype: np.dtype) -> str:
    if dtype.name not in TYPES:
        raise TraceError(f"The runtime has no {dtype}. Use one of {', '.join(TYPES)}.")
    return TYPES[dtype.name]


def helper(name: str, dtype: np.dtype) -> str:
    return f"lw_{name}_{c_type(dtype)}"


def literal(value: np.generic) -> str:
    if value.dtype.kind != "f":
        return str(int(value)) + "LL" * (value.dtype == np.int64)
    if not np.isfinite(value):
        raise TraceError("The runtime has no infinity and no NaN. Use FAR.")
    return np.format_float_scientific(value, trim="-") + "f" * (value.dtype == np.float32)


def formula(name: str, dtype: np.dtype, arguments: int) -> str:
    """The C for a ufunc whose inputs have this type."""
    places = ", ".join(f"{{{place}}}" for place in range(arguments))
    if dtype.kind == "b" and name in _ON_BOOLS:
        return _ON_BOOLS[name]
    if name in _OPERATORS:
        return f"({{0}} {_OPERATORS[name]} {{1}})"
    if name in _ON_ANY:
        return _ON_ANY[name]
    if name in _OURS:
        return f"{helper(name, dtype)}({places})"
    if name in _MATHS and dtype.kind == "f":
        return f"{name}{'f' * (dtype == np.float32)}({places})"
    raise TraceError(f"np.{name} of {dtype} cannot be traced. Add it to tools/runtime/spelling.py.")
