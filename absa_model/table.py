"""A table of whole numbers with a row per key and a column per name, which adds and subtracts exactly."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct, field
from numpy.typing import ArrayLike, NDArray

from absa_model.features import Keys, find

# The column that counts every sighting of a row. No category has an empty name.
SEEN = ""


class Table(Struct, frozen=True, eq=False):
    """Keys and columns are sorted, and none is all zeros, so equal counts make equal tables."""

    keys: Keys = field(default_factory=lambda: np.zeros(0, np.uint64))
    columns: tuple[str, ...] = ()
    cells: NDArray[np.int32] = field(default_factory=lambda: np.zeros((0, 0), np.int32))

    @classmethod
    def tally(cls, keys: Keys, columns: Sequence[str], amounts: ArrayLike) -> Self:
        """Sum `amounts`, which has a row for each of `keys`. `columns` must be sorted."""
        distinct, places = np.unique(keys, return_inverse=True)
        cells = np.zeros((len(distinct), len(columns)), np.int32)
        for at, column in enumerate(np.reshape(amounts, (len(keys), len(columns))).T):
            cells[:, at] = np.bincount(places, column, len(distinct))
        return cls(distinct, tuple(columns), cells)._tidy()

    def read(self, keys: Keys, columns: Sequence[str]) -> NDArray[np.int32]:
        """The cells of these rows and columns, zero where the table has none."""
        out = np.zeros((len(keys), len(columns)), np.int32)
        places = find(self.keys, keys)
        (known,) = np.nonzero(places < len(self.keys))
        rows = self.cells[places[known]]
        for at, column in enumerate(columns):
            if column in self.columns:
                out[known, at] = rows[:, self.columns.index(column)]
        return out

    def combine(self, other: Self, sign: int) -> Self:
        keys = union(self.keys, other.keys)
        columns = sorted({*self.columns, *other.columns})
        # Withdrawing an example whose rows were pruned must not leave debts.
        cells = np.maximum(self.read(keys, columns) + sign * other.read(keys, columns), 0)
        return type(self)(keys, tuple(columns), cells)._tidy()

    def prune(self, most_rows: int) -> Self:
        """Keep the rows that were seen most."""
        if len(self.keys) <= most_rows:
            return self
        kept = np.sort(np.argsort(-self.cells[:, self.columns.index(SEEN)], kind="stable")[:most_rows])
        return type(self)(self.keys[kept], self.columns, self.cells[kept])._tidy()

    def _tidy(self) -> Self:
        rows, used = self.cells.any(axis=1), self.cells.any(axis=0)
        if rows.all() and used.all():
            return self
        columns = tuple(name for name, keep in zip(self.columns, np.ravel(used), strict=True) if keep)
        return type(self)(self.keys[rows], columns, self.cells[rows][:, used])

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Table)
            and self.columns == other.columns
            and np.array_equal(self.keys, other.keys)
            and np.array_equal(self.cells, other.cells)
        )


def union(*sorted_keys: Keys) -> Keys:
    keys = np.sort(np.concatenate(sorted_keys), kind="stable")
    return keys[np.append(True, keys[1:] != keys[:-1])] if len(keys) else keys
