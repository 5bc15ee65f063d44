"""Turns counts into a matrix."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from absa_model.calibration import calibrate, probabilities, summarise
from absa_model.counts import PERCENT, SEEMED, Counts
from absa_model.features import Keys
from absa_model.labels import Polarity
from absa_model.matrix import Matrix
from absa_model.mentions import POLARITIES
from absa_model.observation import Observation, all_keys, all_vectors, truth
from absa_model.presets import Preset
from absa_model.published.selection import count_decider
from absa_model.semantics import Floats, Regression
from absa_model.table import SEEN, Table, union

# Imagined sightings that draw a rare feature's odds, and a rare cue's shift, towards nothing.
_SMOOTHING = 2.0
_CUE_SMOOTHING = 3.0
# A self-labelled sighting counts for this much, and a feature's together for no more than the second.
_SELF_WEIGHT = 0.25
_MOST_SELF = 3.0


class Knowledge(Struct, frozen=True):
    """Counts, and a bounded sample of the very examples that were counted, to calibrate on."""

    counts: Counts = field(default_factory=Counts)
    sample: Sequence[Observation] = ()


class Fit(Struct, frozen=True):
    """A matrix, and what it scores each sampled example when that example's own counts are left out."""

    matrix: Matrix
    sample: Sequence[Observation]
    left_out: Floats


def fit(
    name: str,
    made_for: str,
    preset: Preset,
    base: Knowledge,
    feedback: Knowledge | None = None,
    self_labelled: Counts | None = None,
) -> Fit:
    feedback = feedback or Knowledge()
    # A little feedback is about this very stream and has a large base to outweigh.
    weight = float(np.clip(base.counts.examples / (5 * max(feedback.counts.examples, 1)), 1, 2))
    parts = [(base.counts, 1.0), (feedback.counts, weight)]
    categories = sorted({*base.counts.categories, *feedback.counts.categories})
    columns = [SEEN, *categories]
    new = [at for at, name in enumerate(categories) if name not in base.counts.categories]
    totals = np.array([sum(share * counts.examples_of(name) for counts, share in parts) for name in columns])
    shares = ((totals[1:] + 0.5) / (totals[0] + 1)).astype(np.float32)

    sample = [*base.sample, *feedback.sample]
    sample_weights = np.repeat([1.0, weight], [len(base.sample), len(feedback.sample)])
    labels = truth(sample, categories)
    sample_keys, owners = all_keys(sample)
    tables = [(counts.features, share) for counts, share in parts]
    own = np.column_stack([sample_weights, sample_weights[:, None] * labels]).astype(np.float32)
    unlabelled = (self_labelled or Counts()).features
    others = np.maximum(_weighted(tables, sample_keys, columns) - own[owners], 0)
    others += _new_vocabulary(unlabelled.read(sample_keys, columns), others[:, 0])
    left_out = _log_odds(others, shares, new)

    with threadpool_limits(1):
        direction = semantic = None
        if base.counts.moments.sums:
            regression = Regression([(counts.moments, share) for counts, share in parts], categories, totals)
            direction = regression.direction
            semantic = regression.score_left_out(all_vectors(sample), labels, sample_weights)
        summary = summarise(sample_keys, left_out, len(preset.families), semantic)
        known = np.ones_like(labels)
        for at in new:
            known[: len(base.sample), at] = _plainly_absent(
                summary[:, at, 0], labels[:, at], len(base.sample)
            )
        penalties = np.full(len(categories), preset.least_penalty)
        penalties[new] = 0  # The encoder was not taught these, so they need weights unlike the others'.
        coefficients = calibrate(summary, labels, known, penalties)
        # Only feedback can name a new category, so the sample makes it seem rarer than it is.
        coefficients[new, -1] += np.log(weight)

    keys = union(unlabelled.keys, *(table.keys for table, _ in tables))
    cells = _weighted(tables, keys, columns)
    cells += _new_vocabulary(unlabelled.read(keys, columns), cells[:, 0])
    (kept,) = np.nonzero(cells[:, 0])
    cue_keys, cue_shifts = _cue_shifts([(counts.cues, share) for counts, share in parts])
    matrix = Matrix(
        name=name,
        made_for=made_for,
        families=preset.families,
        categories=tuple(categories),
        whole_reviews=bool(np.mean([one.sentences for one in base.sample]) > 2),
        keys=keys[kept],
        weights=np.vstack([_log_odds(cells[kept], shares, new), np.zeros_like(shares)]),
        direction=direction,
        coefficients=coefficients,
        cue_keys=cue_keys,
        cue_shifts=cue_shifts,
        corrected=_corrections(base.counts.texts, feedback.counts.texts),
        decider=count_decider(preset, categories, keys, cells[:, 1:], totals[1:])
        if preset.selection
        else None,
    )
    return Fit(matrix, sample, probabilities(summary, coefficients))


def _weighted(
    tables: Sequence[tuple[Table, float]], keys: Keys, columns: Sequence[str]
) -> NDArray[np.float32]:
    cells = np.zeros((len(keys), len(columns)), np.float32)
    for table, weight in tables:
        cells += weight * table.read(keys, columns).astype(np.float32)
    return cells


def _log_odds(cells: NDArray[np.float32], shares: NDArray[np.float32], new: list[int]) -> NDArray[np.float32]:
    """How much likelier each category is with a feature than in general. Unseen features give zero."""
    present = cells[:, 1:]
    absent = np.maximum(cells[:, :1] - present, 0)
    odds: NDArray[np.float32] = np.log1p(present / (_SMOOTHING * shares)) - np.log1p(
        absent / (_SMOOTHING * (1 - shares))
    )
    # Older examples count against a new category's true words, and would leave its chance words on top.
    odds[:, new] *= np.where(odds[:, new] > 0, present[:, new] / (present[:, new] + _SMOOTHING), 1)
    return odds


def _plainly_absent(evidence: Floats, labels: NDArray[np.bool_], older: int) -> NDArray[np.bool_]:
    """Examples older than a category could not name it: those that look like it say nothing about it."""
    if not labels.any():
        return np.ones(older, bool)
    absent: NDArray[np.bool_] = evidence[:older] < max(
        np.quantile(evidence[labels], 0.25), np.quantile(evidence[:older], 0.8)
    )
    return absent


def _new_vocabulary(cells: NDArray[np.int32], labelled: NDArray[np.float32]) -> NDArray[np.float32]:
    """What self-labelled counts may add: only to features that people's labels have not covered."""
    seen = cells[:, 0]
    weight = np.minimum(_SELF_WEIGHT, _MOST_SELF / np.maximum(seen, 1)) * ((labelled < 0.5) & (seen >= 4))
    added: NDArray[np.float32] = (cells * weight[:, None]).astype(np.float32)
    return added


def _cue_shifts(tables: Sequence[tuple[Table, float]]) -> tuple[Keys, NDArray[np.float32]]:
    """The mean gap between the polarity given and the one that seemed so: zero where the reader is right.

    The last row is the gap that all cues share, and each other row what its cue adds to that.
    """
    keys = union(*(table.keys for table, _ in tables))
    cells = _weighted(tables, keys, [SEEN, *POLARITIES, *SEEMED]) / PERCENT
    seen, gaps = cells[:, :1], cells[:, 1:4] - cells[:, 4:]
    shared = gaps.sum(axis=0) / (seen.sum() + 100 * _CUE_SMOOTHING)
    return keys, np.vstack([(gaps - seen * shared) / (seen + _CUE_SMOOTHING), shared]).astype(np.float32)


def _corrections(*tables: Table) -> dict[int, dict[str, Polarity | None]]:
    """The labels of each text that feedback gave, by majority where it gave several."""
    corrected: dict[int, dict[str, Polarity | None]] = {}
    for table in tables:
        corrected.update({key: {} for key in table.keys.tolist()})
        for row, column in np.argwhere(2 * table.cells > table.read(table.keys, [SEEN])).tolist():
            if (label := table.columns[column]) != SEEN:
                polarity, _, category = label.partition(":")
                corrected[int(table.keys[row])][category] = cast(Polarity, polarity) or None
    return corrected
