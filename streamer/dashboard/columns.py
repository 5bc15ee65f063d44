"""A table of numbers that grows at its end and can be scanned in milliseconds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Columns:
    def __init__(self, **types: type) -> None:
        self._arrays: dict[str, Array] = {name: np.empty(0, kind) for name, kind in types.items()}
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, name: str) -> Array:
        """A writable view, good until the table next changes."""
        return self._arrays[name][: self._length]

    def extend(self, rows: Sequence[tuple[int, ...]]) -> None:
        if not rows:
            return
        end = self._length + len(rows)
        for (name, array), values in zip(self._arrays.items(), zip(*rows, strict=True), strict=True):
            if end > len(array):
                array = np.empty(end * 3 // 2, array.dtype)
                array[: self._length] = self[name]
                self._arrays[name] = array
            array[self._length : end] = values
        self._length = end

    def keep(self, wanted: Array) -> None:
        length = int(np.count_nonzero(wanted))
        for name, array in self._arrays.items():
            array[:length] = self[name][wanted]
        self._length = length
