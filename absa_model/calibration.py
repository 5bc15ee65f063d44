"""Turns the matrix rows of a text into a probability per category, with one small logistic model each."""

import numpy as np
from numpy.typing import NDArray

from absa_model.features import Keys, is_marker
from absa_model.semantics import Floats

# How firmly the weights that all categories share are held to zero, and each category's to those.
_SHARED_PENALTY = 1.0
_OWN_PENALTY = 3.0
_MOST_STEPS, _SETTLED = 100, 1e-8


def summarise(keys: Keys, rows: NDArray[np.float32], families: int, semantic: Floats | None) -> Floats:
    """Pool the rows of each bag into a few numbers per category: an array of bag by category by number."""
    (starts,) = np.nonzero(is_marker(keys))
    sizes = np.diff(starts, append=len(keys))
    shape = (len(starts) // families, families, rows.shape[1])

    largest = []
    rest = np.maximum(rows, 0)
    for _ in range(3):
        largest.append(np.maximum.reduceat(rest, starts))
        rest *= rest < largest[-1].repeat(sizes, axis=0)
    total = np.add.reduceat(rows, starts) / np.sqrt(sizes)[:, None]
    own = [part.reshape(shape) for part in (*largest, total, np.minimum.reduceat(rows, starts))]
    length = np.broadcast_to(np.log(sizes[::families])[:, None, None], (shape[0], 1, shape[2]))
    parts = [*own, _best_rival(own[0]), _best_rival(own[3]), length, np.ones_like(length)]
    if semantic is not None:
        scaled = 4 * semantic[:, None]  # To the scale of the log-odds.
        parts = [scaled, scaled.clip(0, 2), _best_rival(scaled), *parts]
    return np.concatenate(parts, axis=1, dtype=np.float64).transpose(0, 2, 1)


def _best_rival(values: NDArray[np.floating]) -> NDArray[np.floating]:
    """For each category, the highest value among the others."""
    if values.shape[-1] == 1:
        return np.zeros_like(values)
    ranked = np.sort(values, axis=-1)
    return np.where(values == ranked[..., -1:], ranked[..., -2:-1], ranked[..., -1:])


def probabilities(summary: Floats, coefficients: Floats) -> Floats:
    return _logistic(np.einsum("nkf,kf->nk", summary, coefficients))


def calibrate(
    summary: Floats, labels: NDArray[np.bool_], known: NDArray[np.bool_], least_penalties: Floats
) -> Floats:
    """Fit a row of coefficients per category, on the pairs of example and category that are `known`.

    Each row is drawn towards one that all categories share, so that a few examples are enough for a new one.
    """
    width = summary.shape[2]
    step = max(1, int(known.sum()) // 50_000) | 1
    flat, flat_labels = summary[known][::step], labels[known][::step]
    shared = _fit(flat, flat_labels, np.zeros(width), np.full(width, max(_SHARED_PENALTY, *least_penalties)))
    rows = []
    for at, (use, least) in enumerate(zip(known.T, least_penalties, strict=True)):
        penalty = np.append(np.full(width - 1, max(_OWN_PENALTY, least)), 0.3)  # A nearly free intercept.
        rows.append(_fit(summary[use, at], labels[use, at], shared, penalty))
    return np.array(rows)


def _fit(inputs: Floats, labels: NDArray[np.bool_], prior: Floats, penalty: Floats) -> Floats:
    """Logistic regression around a prior, which scikit-learn's does not offer, by Newton's method.

    SciPy's minimiser would add 27 MB to each worker.
    """

    def loss(weights: Floats) -> float:
        logits = inputs @ weights
        return float((np.logaddexp(0, logits) - labels * logits).sum() + penalty @ (weights - prior) ** 2 / 2)

    weights = prior
    for _ in range(_MOST_STEPS):
        chances = _logistic(inputs @ weights)
        slope = inputs.T @ (chances - labels) + penalty * (weights - prior)
        step = np.linalg.solve((inputs.T * (chances * (1 - chances))) @ inputs + np.diag(penalty), slope)
        if slope @ step < _SETTLED:
            break
        before = loss(weights)
        while loss(weights - step) > before:
            step /= 2
        weights = weights - step
    return weights


def _logistic(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)
