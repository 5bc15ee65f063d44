"""Method A's matrix: features are chosen inside each category, and their counts become probabilities."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from absa_model.features import Keys, family_number, family_numbers
from absa_model.presets import Preset, Selection
from absa_model.published.decider import Decider, with_zero_row
from absa_model.semantics import Floats


def count_decider(
    preset: Preset, categories: Sequence[str], keys: Keys, counts: NDArray[np.floating], examples: Floats
) -> Decider:
    """`counts` is key by category. The paper gives no formula; this is naive Bayes."""
    assert preset.selection
    counts = counts.astype(np.float64)
    families = family_numbers(keys)
    kept = np.isin(families, [family_number(family) for family in preset.deciding_families]) & counts.any(
        axis=1
    )
    lemmas = families == family_number("content")
    kept[lemmas] = selected(counts[lemmas], categories, preset.selection).any(axis=1)
    smoothed = counts[kept] + 1
    likelihoods = np.log(smoothed / smoothed.sum(axis=0))
    prior = np.log((examples + 1) / (examples + 1).sum()).astype(np.float32)
    return Decider(keys[kept], with_zero_row(likelihoods), prior)


def selected(counts: Floats, categories: Sequence[str], selection: Selection) -> NDArray[np.bool_]:
    """For each lemma and category, whether the category chooses the lemma."""
    chosen = counts >= selection.least_count
    if not selection.filtered:
        return chosen
    given = selection.relevance
    shares = counts.sum(axis=0) / max(counts.sum(), 1)
    thresholds = [
        given.get(name, given.get("", share)) for name, share in zip(categories, shares, strict=True)
    ]
    chosen &= relevant(counts, thresholds)
    for column in chosen.T:
        column[column] = mean_correlations(counts[column]) <= selection.redundancy
    return chosen


def relevant(counts: Floats, thresholds: ArrayLike) -> NDArray[np.bool_]:
    """Whether each count's share of its row exceeds its category's threshold."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    above: NDArray[np.bool_] = np.greater(shares, thresholds)
    return above


def mean_correlations(rows: Floats) -> Floats:
    """Each row's mean Pearson correlation with the others. A constant row correlates with nothing.

    Correlations are dot products of standardised rows, so their sum needs no table of all pairs.
    """
    centred = rows - rows.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    units = np.divide(centred, lengths, out=np.zeros_like(centred), where=lengths > 0)
    means: Floats = (units * (units.sum(axis=0) - units)).sum(axis=1) / max(len(rows) - 1, 1)
    return means.round(9)  # Rounding error must not carry a correlation past a threshold of 1.
