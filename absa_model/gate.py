"""The safety gate: may a candidate replace the current matrix?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from absa_model.comparison import (
    Comparison,
    changed_share,
    compare_categories,
    compare_polarities,
    credence,
    polarity_agreement,
)
from absa_model.fitting import Fit
from absa_model.model import Model
from absa_model.observation import Observation

_SURE = 2.5  # Standard errors.
_CREDIBLE = 0.25  # The mean credence from which labels plainly follow from their texts.
# The F1 that trusted examples may lose: to all doubtful feedback together, and to one credible batch.
_DOUBTFUL_LOSS = 0.005
_CREDIBLE_LOSS = 0.05
_FEW = 5  # Corrections disagree with the model by nature, so fewer than this cannot be told from noise.
_MANY = 50  # This much noise is refused even where it would do no harm yet.
_LEAST_AGREEMENT = 0.15
_UPENDED = 0.25
_ENOUGH_REVIEWS = 30
_STRETCH = 21


class Objection(NamedTuple):
    reason: str
    detail: str


class Judgement(NamedTuple):
    objection: Objection | None
    debt: float  # The F1 that doubtful feedback will have cost, if this candidate goes live.


class Evidence(NamedTuple):
    earlier: Sequence[Observation]  # Accepted feedback that is in the samples of both fits.
    new: Sequence[Observation]  # In the candidate's sample only.
    recent: Sequence[Observation]  # Reviews without labels.


def judge(base: Model, current: Fit, candidate: Fit, evidence: Evidence, debt: float) -> Judgement:
    """Every comparison is on held-out scores, and a loss counts only where chance cannot explain it."""
    earlier, new, recent = evidence
    trusted = {
        "the training data": compare_categories(
            current, candidate, base.knowledge.sample, base.matrix.categories
        ),
        "earlier feedback": compare_categories(current, candidate, earlier, current.matrix.categories),
    }
    feedback = compare_categories(current, candidate, [*earlier, *new], candidate.matrix.categories)
    credible = bool(new) and credence(candidate, new).mean() > _CREDIBLE
    loss = float(np.average([one.loss for one in trusted.values()], weights=_sizes(base, earlier)))
    owed = max(debt + (min(loss, 0) if credible else loss), 0)

    objection = (
        (None if credible else _noise(current, new, loss))
        or _worse({"held-out feedback": feedback}, _DOUBTFUL_LOSS)
        or _worse(trusted, _CREDIBLE_LOSS if credible or 0 < len(new) < _FEW else _DOUBTFUL_LOSS)
        or (None if credible else _creeping(current, new, loss, owed))
        or _polarity(current, candidate, [*base.knowledge.sample, *earlier], new)
        or _upends(current, candidate, recent, feedback)
    )
    return Judgement(objection, owed)


def plausible(current: Fit, batch: Sequence[Observation]) -> list[bool]:
    """Which examples lie in stretches whose labels fit their texts: what is worth a second trial."""
    known = set(current.matrix.categories)
    fits = np.where([known.issuperset(one.categories) for one in batch], credence(current, batch), 1)
    around = np.convolve(fits - _CREDIBLE, np.ones(_STRETCH))[_STRETCH // 2 :][: len(batch)]
    return [bool(total > 0) for total in around]


def _sizes(base: Model, earlier: Sequence[Observation]) -> list[int]:
    return [len(base.knowledge.sample), len(earlier)]


def _noise(current: Fit, new: Sequence[Observation], loss: float) -> Objection | None:
    if len(new) < (_FEW if loss > 0 else _MANY):
        return None
    fits = credence(current, new)
    if fits.sum() > -_SURE * np.sqrt((fits**2).sum()):
        return None
    return Objection("noise", "The labels fit their texts no better than they would fit any other text.")


def _worse(comparisons: dict[str, Comparison], allowed: float) -> Objection | None:
    for name, comparison in comparisons.items():
        if comparison.loss > allowed and comparison.certainty < -_SURE:
            return Objection("worse", f"F1 on {name} would fall {comparison}.")
    return None


def _creeping(current: Fit, new: Sequence[Observation], loss: float, owed: float) -> Objection | None:
    """Small batches may each do too little harm to be sure of."""
    if loss <= 0 or owed <= _DOUBTFUL_LOSS or 0 < len(new) < _FEW:
        return None
    if new and credence(current, new).mean() > -_CREDIBLE:
        return None
    return Objection("worse", f"With this, doubtful labels would have cost {100 * owed:.1f} F1 in all.")


def _polarity(
    current: Fit, candidate: Fit, trusted: Sequence[Observation], new: Sequence[Observation]
) -> Objection | None:
    if len(new) < _FEW or polarity_agreement(current.matrix, new) > _LEAST_AGREEMENT:
        return None
    comparison = compare_polarities(current.matrix, candidate.matrix, trusted)
    if comparison.loss > 2 * _DOUBTFUL_LOSS and comparison.certainty < -_SURE:
        return Objection("polarity", f"Polarity accuracy on trusted examples would fall {comparison}.")
    return None


def _upends(
    current: Fit, candidate: Fit, recent: Sequence[Observation], feedback: Comparison
) -> Objection | None:
    if len(recent) < _ENOUGH_REVIEWS or feedback.certainty > _SURE:
        return None
    if (changed := changed_share(current.matrix, candidate.matrix, recent)) <= _UPENDED:
        return None
    return Objection(
        "upends",
        f"{changed:.0%} of recent reviews' labels would change, "
        f"and F1 on held-out feedback ({feedback}) is not clearly better.",
    )
