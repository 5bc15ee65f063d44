"""Finds when complaints rose: the split of a series that a binomial likelihood ratio test likes best."""

from typing import NamedTuple

import numpy as np

from streamer.dashboard.columns import Array

_CONVINCING = 22  # Twice the log likelihood ratio. High, because every split of every category is tried.
_FEWEST_REVIEWS = 20
_SMALLEST_RATIO = 1.5


class Rise(NamedTuple):
    bar: int
    before: float
    after: float


def find_rise(complaints: Array, reviews: Array) -> Rise | None:
    """Both hold a count for each bar. Shares are of all reviews, so a busy week is no rise."""
    early, early_reviews = np.cumsum(complaints)[:-1], np.cumsum(reviews)[:-1]
    late, late_reviews = complaints.sum() - early, reviews.sum() - early_reviews
    before, after = early / np.maximum(early_reviews, 1), late / np.maximum(late_reviews, 1)
    split = _fit(early, early_reviews) + _fit(late, late_reviews)
    evidence = 2 * (split - _fit(complaints.sum(), reviews.sum()))
    evidence *= (np.minimum(early_reviews, late_reviews) >= _FEWEST_REVIEWS) & (reviews[1:] > 0)
    evidence *= after > before
    best = int(evidence.argmax())
    if evidence[best] < _CONVINCING or after[best] < before[best] * _SMALLEST_RATIO:
        return None
    return Rise(best + 1, float(before[best]), float(after[best]))


def _fit(hits: Array, tries: Array) -> Array:
    """The log likelihood of one rate for all the tries."""
    hit, missed, tried = (count * np.log(np.maximum(count, 1)) for count in (hits, tries - hits, tries))
    return np.asarray(hit + missed - tried)
