"""The tree of records that both of FBX's encodings hold."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_RECORDS = 5_000_000  # an hour of body animation has about a tenth of this
MAX_ELEMENTS = 60_000_000  # in one array; compressed bytes can claim any size


class FbxRecord(ABC):
    """A name, a list of values and a list of records. A file is mostly arrays that nobody asks for, so values are
    decoded only on request."""

    __slots__ = ()
    name: str

    @property
    @abstractmethod
    def children(self) -> Sequence["FbxRecord"]: ...

    @abstractmethod
    def values(self) -> list[Any]:
        """Numbers, text, bytes and arrays. An object's name is spelled "Class::name"."""

    @abstractmethod
    def numbers(self) -> NDArray[Any]:
        """The values as one flat array. FBX 7 stores an array as one value, and FBX 6 as many."""

    def named(self, name: str) -> list["FbxRecord"]:
        return [child for child in self.children if child.name == name]

    def child(self, name: str) -> "FbxRecord | None":
        return next((child for child in self.children if child.name == name), None)

    def inside(self, *names: str) -> Sequence["FbxRecord"]:
        """The records in the first child that has one of these names."""
        return next((child.children for child in self.children if child.name in names), ())

    def value(self, name: str, default: Any = None) -> Any:
        """The first value of a child."""
        return next(iter(child.values()), default) if (child := self.child(name)) else default

    def floats(self, name: str) -> NDArray[np.float64]:
        return np.asarray(child.numbers() if (child := self.child(name)) else (), np.float64)

    def integers(self, name: str) -> NDArray[np.int64]:
        return np.asarray(child.numbers() if (child := self.child(name)) else ()).astype(np.int64)


def decoded(text: bytes) -> str:
    return text.decode("utf-8", "replace")
