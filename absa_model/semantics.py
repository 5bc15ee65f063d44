"""The semantic family: a ridge regression on the encoder's vectors, solved from sums that add up exactly."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from absa_model.table import SEEN

# Vectors are stored as int8, in steps of 1/64.
STEPS = 64
RIDGE = 20.0

Floats = NDArray[np.float64]


class Moments(Struct, frozen=True, eq=False):
    sums: dict[str, NDArray[np.int64]] = field(default_factory=dict)  # Per category, and under SEEN of all.
    products: NDArray[np.int64] | None = None

    @classmethod
    def of(cls, vectors: NDArray[np.int8], columns: Sequence[str], labels: NDArray[np.bool_]) -> Self:
        if not vectors.size:
            return cls()
        exact = vectors.astype(np.float64)  # Whole numbers this small multiply exactly, and BLAS is quick.
        sums = (labels.T @ exact).astype(np.int64)
        return cls(dict(zip(columns, sums, strict=True)), (exact.T @ exact).astype(np.int64))

    def combine(self, other: Self, sign: int) -> Self:
        if other.products is None:
            return self
        products = sign * other.products + (0 if self.products is None else self.products)
        zero = np.zeros(len(products), np.int64)
        names = sorted({*self.sums, *other.sums})
        sums = {name: self.sums.get(name, zero) + sign * other.sums.get(name, zero) for name in names}
        kept = {name: total for name, total in sums.items() if total.any()}
        return type(self)(kept, products) if kept else type(self)()

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Moments)
            and self.sums.keys() == other.sums.keys()
            and all(np.array_equal(total, other.sums[name]) for name, total in self.sums.items())
            and (not self.sums or bool(np.all(self.products == other.products)))
        )


class Direction(Struct, frozen=True, eq=False):
    """Scores a vector for each category: about 0 without it, about 1 with it."""

    centre: Floats
    weights: Floats  # A row per category.

    def score(self, vectors: NDArray[np.int8]) -> Floats:
        # einsum sums each row the same way whatever the batch, and starts no threads.
        scores: Floats = np.einsum("nd,kd->nk", vectors / STEPS - self.centre, self.weights)
        return scores

    def score_tokens(self, meanings: NDArray[np.float32]) -> NDArray[np.float32]:
        """How far each token stands out for each category, against the average token."""
        peaks, means = np.hsplit(self.weights.astype(np.float32), 2)
        average = np.split(self.centre.astype(np.float32), 2)[1]
        scores: NDArray[np.float32] = np.einsum("nd,kd->nk", meanings - average, peaks + means)
        return scores


def pool(meanings: NDArray[np.float32], starts: Sequence[int]) -> NDArray[np.int8]:
    """One vector per stretch of tokens: the peak of each dimension, then its mean."""
    sizes = np.diff([*starts, len(meanings)]).astype(np.float32)
    pooled = np.hstack(
        [np.maximum.reduceat(meanings, starts), np.add.reduceat(meanings, starts) / sizes[:, None]]
    )
    vectors: NDArray[np.int8] = np.rint(pooled * STEPS).clip(-127, 127).astype(np.int8)
    return vectors


class Regression:
    """Solves the ridge regression of categories on vectors, from weighted moments."""

    def __init__(
        self, parts: Sequence[tuple[Moments, float]], categories: Sequence[str], totals: Floats
    ) -> None:
        """`totals` is the weighted number of examples: all of them, then those of each category."""
        stated = [(moments, weight) for moments, weight in parts if moments.products is not None]
        products = sum(weight * np.asarray(moments.products) for moments, weight in stated) / STEPS**2
        zero = np.zeros_like(stated[0][0].sums[SEEN])
        sums = np.array(
            [sum(weight * one.sums.get(name, zero) for one, weight in stated) for name in (SEEN, *categories)]
        )
        self._examples, self._shares = totals[0], totals[1:] / totals[0]
        centre = sums[0] / STEPS / totals[0]
        spread = products - totals[0] * np.outer(centre, centre)
        self._inverse = np.linalg.inv(spread + RIDGE * np.eye(len(centre)))
        offsets = sums[1:] / STEPS - np.outer(totals[1:], centre)
        weights = offsets @ self._inverse
        # Rare and hard categories score low; bring all to one scale, so that they can share a calibration.
        reach = (weights * offsets).sum(axis=1) / np.maximum(totals[1:] * (1 - self._shares), 1)
        self._scale = 1 / np.maximum(reach, 0.05)
        self.direction = Direction(centre, weights * self._scale[:, None])

    def score_left_out(self, vectors: NDArray[np.int8], labels: NDArray[np.bool_], weights: Floats) -> Floats:
        """What each counted example would score had it not been counted."""
        centred = vectors / STEPS - self.direction.centre
        leverage = weights * (((centred @ self._inverse) * centred).sum(axis=1) + 1 / self._examples)
        leverage = np.minimum(leverage, 0.95)[:, None]
        own = leverage * (labels - self._shares) * self._scale
        scores: Floats = (self.direction.score(vectors) - own) / (1 - leverage)
        return scores
