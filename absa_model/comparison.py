"""Two fits side by side, on examples that neither may use its own counts of."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from absa_model.fitting import Fit
from absa_model.matrix import Matrix
from absa_model.mentions import POLARITIES
from absa_model.observation import Observation, truth
from absa_model.semantics import Floats

_MOST_CREDENCE = 3.0


class Comparison(NamedTuple):
    """A score before and after, and how many standard errors the gain is from none."""

    before: float
    after: float
    certainty: float

    @classmethod
    def of(cls, gold: NDArray[np.bool_], before: NDArray[np.bool_], after: NDArray[np.bool_]) -> Self:
        """Micro F1. Each array has a row per example and a column per label."""
        mended = (before != gold).sum(axis=1) - (after != gold).sum(axis=1)
        certainty = mended.sum() / np.sqrt(max((mended**2).sum(), 1))
        return cls(f1(gold, before), f1(gold, after), float(certainty))

    @property
    def loss(self) -> float:
        return self.before - self.after

    def __str__(self) -> str:
        return f"from {100 * self.before:.1f} to {100 * self.after:.1f}"


def f1(gold: NDArray[np.bool_], found: NDArray[np.bool_]) -> float:
    return float(2 * (gold & found).sum() / max(gold.sum() + found.sum(), 1))


def held_out_scores(fit: Fit, examples: Sequence[Observation]) -> Floats:
    """Each example must be in the fit's sample, or else not in its counts."""
    rows = {(one.text_key, *one.categories): row for row, one in enumerate(fit.sample)}
    places = np.array([rows.get((one.text_key, *one.categories), -1) for one in examples], np.intp)
    scores = fit.left_out[places]
    scores[places < 0] = fit.matrix.score_observed(
        [examples[at] for at in np.flatnonzero(places < 0).tolist()]
    )
    return scores


def chosen(matrix: Matrix, scores: Floats, categories: Sequence[str]) -> NDArray[np.bool_]:
    """The labels that `scores` give, in the columns of `categories`."""
    labels = np.pad(matrix.choose(scores), [(0, 0), (0, 1)])
    columns = {name: at for at, name in enumerate(matrix.categories)}
    return labels[:, [columns.get(name, -1) for name in categories]]


def held_out_f1(fit: Fit, examples: Sequence[Observation], categories: Sequence[str]) -> float:
    return f1(truth(examples, categories), chosen(fit.matrix, held_out_scores(fit, examples), categories))


def compare_categories(
    before: Fit, after: Fit, examples: Sequence[Observation], categories: Sequence[str]
) -> Comparison:
    found = (chosen(fit.matrix, held_out_scores(fit, examples), categories) for fit in (before, after))
    return Comparison.of(truth(examples, categories), *found)


def compare_polarities(before: Matrix, after: Matrix, examples: Sequence[Observation]) -> Comparison:
    """Accuracy. No example is left out here, which favours the matrix with fewer of them."""
    gold, found = _polarities(before, examples)
    return Comparison.of(gold, found, _polarities(after, examples)[1])


def polarity_agreement(matrix: Matrix, examples: Sequence[Observation]) -> float:
    """Cohen's kappa between the matrix and the examples: 0 by chance, 1 if they always agree."""
    gold, found = _polarities(matrix, examples)
    if not len(gold):
        return 1.0
    chance = float(gold.mean(axis=0) @ found.mean(axis=0))
    return 1.0 if chance == 1 else (f1(gold, found) - chance) / (1 - chance)


def credence(fit: Fit, examples: Sequence[Observation]) -> Floats:
    """How much likelier each example's labels are for its own text than for any text, as a logarithm."""
    gold, scores = truth(examples, fit.matrix.categories), held_out_scores(fit, examples).clip(0.01, 0.99)
    usual = fit.left_out.mean(axis=0).clip(0.01, 0.99)
    ratios = np.where(gold, scores / usual, (1 - scores) / (1 - usual))
    logarithms: Floats = np.log(ratios).sum(axis=1).clip(-_MOST_CREDENCE, _MOST_CREDENCE)
    return logarithms


def changed_share(before: Matrix, after: Matrix, reviews: Sequence[Observation]) -> float:
    """One minus the F1 of one matrix's labels against the other's. A new category is no change."""
    found = (chosen(one, one.score_observed(reviews), before.categories) for one in (before, after))
    old, new = found
    return 1 - f1(old, new) if (old != new).any() else 0.0


def _polarities(
    matrix: Matrix, examples: Sequence[Observation]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    verdicts = [verdict for one in examples for verdict in one.verdicts]
    rows = np.eye(len(POLARITIES), dtype=np.bool_)
    gold = [POLARITIES.index(verdict.polarity) for verdict in verdicts]
    found = [POLARITIES.index(matrix.polarity(verdict.leaning, verdict.cues)) for verdict in verdicts]
    return rows[gold], rows[found]
