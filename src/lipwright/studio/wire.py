"""Bytes and arrays as the page's JSON holds them."""

import base64

import numpy as np
from numpy.typing import ArrayLike


def encoded(content: bytes | memoryview) -> str:
    return base64.b64encode(content).decode("ascii")


def floats(values: ArrayLike) -> str:
    return encoded(np.asarray(values, "<f4").tobytes())


def indices(values: ArrayLike) -> str:
    return encoded(np.asarray(values, "<u4").tobytes())
