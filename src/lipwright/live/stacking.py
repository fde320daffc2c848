"""The states of many streams as one. Between passes each is a row of bytes: one array to copy, and not twenty."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lipwright.live.core import StreamState
from lipwright.model.arrays import map_arrays, named_arrays

Packed = NDArray[np.uint8]  # a row for each stream


class Stacking:
    """For states whose arrays have the shapes and types of this one's."""

    def __init__(self, sample: StreamState) -> None:
        self._sample = sample
        fields = [(name, array.dtype, array.shape[1:]) for name, array in named_arrays(sample).items()]
        self._record, self._names = np.dtype(fields, align=True), [name for name, _, _ in fields]

    def pack(self, state: StreamState) -> Packed:
        records = np.empty(len(state.viseme), self._record)
        for name, array in named_arrays(state).items():
            records[name] = array
        return records[:, None].view(np.uint8)

    def stack(self, states: Sequence[StreamState | Packed]) -> StreamState:
        rows = np.concatenate([self.pack(state) if isinstance(state, StreamState) else state for state in states])
        records, names = rows.view(self._record)[:, 0], iter(self._names)
        return map_arrays(lambda _: records[next(names)], self._sample)
