"""Has a category's share moved? A likelihood-ratio test between a reference and the latest reviews."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec import Struct, field

# Standard errors. A stream is tested some thousands of times per category and 100,000 reviews.
ALARM = 5.0
# Less will do for a surge: a rise by this much and by this part of the reference, which chance seldom gives.
_SURGE_ALARM, _SURGE_POINTS, _SURGE_PART = 4.2, 0.06, 0.5

_HALF_LIFE = 5000  # Reviews.
_MOST_TERMS = 1000


class Share(NamedTuple):
    hits: int
    of: int

    @property
    def value(self) -> float:
        return self.hits / max(self.of, 1)


class Tally:
    """Counts reviews, each given as its categories and whether it is negative about them."""

    def __init__(self, reviews: Iterable[Mapping[str, bool]] = ()) -> None:
        self.reviews = 0
        self._labels: Counter[tuple[str, bool]] = Counter()
        for review in reviews:
            self.add(review)

    def add(self, review: Mapping[str, bool], times: int = 1) -> None:
        self.reviews += times
        for label in review.items():
            self._labels[label] += times

    def share(self, category: str) -> Share:
        return Share(self.negative(category).of, self.reviews)

    def negative(self, category: str) -> Share:
        negative = self._labels[category, True]
        return Share(negative, negative + self._labels[category, False])


def drift(reference: Share, recent: Share) -> float:
    """How far two shares are apart, where 1 is an alarm. Unlike a z-test, it holds for rare categories."""
    pooled = Share(reference.hits + recent.hits, reference.of + recent.of)
    ratio = _likelihood(reference) + _likelihood(recent) - _likelihood(pooled)
    return math.sqrt(max(2 * ratio, 0)) / ALARM


def surge(reference: Share, recent: Share) -> float:
    """As `drift`, but quicker to notice a category that is mentioned far more than it was."""
    moved, rise = drift(reference, recent), recent.value - reference.value
    size = rise / max(_SURGE_POINTS, _SURGE_PART * reference.value)
    return max(moved, min(moved * ALARM / _SURGE_ALARM, size))


def _likelihood(share: Share) -> float:
    return sum(count * math.log(count / share.of) for count in (share.hits, share.of - share.hits) if count)


class StrayTerms(Struct):
    """A bounded, fading count of the terms that fit no category."""

    strays: dict[str, int] = field(default_factory=dict)
    placed: dict[str, int] = field(default_factory=dict)  # How often the same terms did fit one.
    reviews: int = 0

    def add(self, terms: Mapping[str, bool]) -> None:
        """Count one review's terms, each with whether it fits a category."""
        for term, fits in terms.items():
            if not fits:
                self.strays[term] = self.strays.get(term, 0) + 1
            elif term in self.strays:
                self.placed[term] = self.placed.get(term, 0) + 1
        self.reviews += 1
        if self.reviews % _HALF_LIFE == 0:
            self._keep(divisor=2)
        elif len(self.strays) > 2 * _MOST_TERMS:
            self._keep(divisor=1)

    def commonest(self, least_count: int) -> list[tuple[str, int]]:
        ranked = Counter(self.strays).most_common()
        return [
            (term, count) for term, count in ranked if count >= max(least_count, self.placed.get(term, 0) + 1)
        ]

    def _keep(self, divisor: int) -> None:
        kept = Counter(self.strays).most_common(_MOST_TERMS)
        self.strays = {term: count // divisor for term, count in kept if count >= divisor}
        self.placed = {term: count // divisor for term, count in self.placed.items() if term in self.strays}
