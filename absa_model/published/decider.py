"""How the papers decide: a text's rows are added up, and the one likeliest category wins."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from absa_model.features import Keys, find, is_marker
from absa_model.semantics import Floats


class Decider(Struct, frozen=True, eq=False):
    """Rows are log-likelihoods per category or, with an `output` layer, a hidden layer's weights."""

    keys: Keys
    weights: NDArray[np.float32]  # A row per key, and a last one of zeros for unknown features.
    bias: NDArray[np.float32]
    output: NDArray[np.float32] | None = None  # A row per hidden unit, and a last one for the bias.

    def score(self, keys: Keys, families: int) -> Floats:
        """The probability of each category, for each bag in `keys`."""
        starts = np.flatnonzero(is_marker(keys))[::families]
        logits = self._logits(np.add.reduceat(self.weights[find(self.keys, keys)], starts, dtype=np.float64))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        probabilities: Floats = odds / odds.sum(axis=1, keepdims=True)
        return probabilities

    def rows(self, keys: Keys) -> Floats:
        """How far each feature, on its own, moves each category against the others."""
        sums = self.weights[find(self.keys, keys)].astype(np.float64)
        moves = self._logits(sums) - self._logits(np.zeros_like(sums))
        relative: Floats = moves - moves.mean(axis=1, keepdims=True)
        return relative

    def _logits(self, sums: Floats) -> Floats:
        if self.output is None:
            return sums + self.bias
        logits: Floats = (
            np.einsum("nh,hk->nk", np.maximum(sums + self.bias, 0), self.output[:-1]) + self.output[-1]
        )
        return logits


def with_zero_row(weights: Floats) -> NDArray[np.float32]:
    return np.vstack([weights, np.zeros(weights.shape[1])]).astype(np.float32)
