"""Bytes, arrays and code as a page holds them."""

import base64
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Json = dict[str, Any]

RENDERER = tuple(Path(__file__).parent.glob("web/*.js"))
_WEIGHT_STEPS = 10_000  # to a weight of 1, as web/wire.js reads them


def encoded(content: bytes | memoryview) -> str:
    return base64.b64encode(content).decode("ascii")


def floats(values: ArrayLike) -> str:
    return encoded(np.asarray(values, "<f4").tobytes())


def indices(values: ArrayLike) -> str:
    return encoded(np.asarray(values, "<u4").tobytes())


def weights(values: ArrayLike) -> str:
    return encoded(np.rint(np.multiply(values, _WEIGHT_STEPS)).clip(-32767, 32767).astype("<i2").tobytes())


def embedded(data: Json) -> str:
    """JSON for a script element, which no text of the user's can end."""
    return json.dumps(data).replace("<", "\\u003c")


def import_map(modules: Iterable[Path]) -> str:
    """A page opened from a file may import no other file, so each module is an address that holds its own text."""
    addresses = {
        f"lipwright/{path.stem}": f"data:text/javascript;charset=utf-8;base64,{encoded(path.read_bytes())}"
        for path in sorted(modules)
    }
    return json.dumps({"imports": addresses})
