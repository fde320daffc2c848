"""The states of many streams as one. Between passes each is a row of bytes: one array to copy, and not twenty."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lipwright.live.core import State
from lipwright.model.arrays import map_arrays

Packed = NDArray[np.uint8]  # a row for each stream


class Stacking:
    """For states whose arrays have the shapes and types of this one's."""

    def __init__(self, sample: State) -> None:
        self._sample = sample
        fields = [(f"f{index}", array.dtype, array.shape[1:]) for index, array in enumerate(_arrays(sample))]
        self._record, self._names = np.dtype(fields, align=True), [name for name, _, _ in fields]

    def pack(self, state: State) -> Packed:
        records = np.empty(len(state.viseme), self._record)
        for name, array in zip(self._names, _arrays(state), strict=True):
            records[name] = array
        return records[:, None].view(np.uint8)

    def stack(self, states: Sequence[State | Packed]) -> State:
        rows = np.concatenate([self.pack(state) if isinstance(state, State) else state for state in states])
        records, names = rows.view(self._record)[:, 0], iter(self._names)
        return map_arrays(lambda _: records[next(names)], self._sample)


def _arrays(state: State) -> list[NDArray[Any]]:
    arrays: list[NDArray[Any]] = []
    map_arrays(arrays.append, state)
    return arrays
