"""Scores a model against labelled examples, by the rules of SemEval-2014 Task 4."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Self

from msgspec import Struct

from absa_model.errors import DataError
from absa_model.example import Example
from absa_model.files.examples import in_known_spellings
from absa_model.labels import Labels, Polarity
from absa_model.progress import Progress, reported

if TYPE_CHECKING:
    from absa_model.tagger import Tagger

_CALIBRATION_BINS = 10


class Score(Struct, frozen=True):
    """Percentages, and the counts behind them."""

    precision: float
    recall: float
    f1: float
    labelled: int
    found: int
    correct: int

    @classmethod
    def of(cls, pairs: Iterable[tuple[Collection[Hashable], Collection[Hashable]]]) -> Self:
        """Micro-average over pairs of what a text is labelled with and what was found in it."""
        labelled = found = correct = 0
        for wanted, given in ((set(wanted), set(given)) for wanted, given in pairs):
            labelled, found, correct = (
                labelled + len(wanted),
                found + len(given),
                correct + len(wanted & given),
            )
        f1 = _percent(2 * correct, labelled + found)
        return cls(_percent(correct, found), _percent(correct, labelled), f1, labelled, found, correct)


class Accuracy(Struct, frozen=True):
    accuracy: float
    labelled: int

    @classmethod
    def of(cls, pairs: Sequence[tuple[Polarity, Polarity]]) -> Self | None:
        return cls(_percent(sum(a == b for a, b in pairs), len(pairs)), len(pairs)) if pairs else None


class Mistake(Struct, frozen=True):
    id: str
    text: str
    missed: list[str]
    spurious: dict[str, float]  # With the score that each was given.
    wrong_polarity: dict[str, tuple[Polarity, Polarity]]  # Labelled, then given.


class Evaluation(Struct, frozen=True, kw_only=True):
    """A measure is None where the examples lack the labels for it."""

    examples: int
    categories: dict[str, Score]
    micro: Score | None
    micro_shared: Score | None  # Over the categories of both the data and the model, where those differ.
    polarity: Accuracy | None  # Given the category. Labels of `mixed` are left out.
    polarity_with_mixed: Accuracy | None
    terms: Score | None  # By exact span.
    terms_with_polarity: Score | None
    calibration_error: float | None  # Mean gap between a given category's score and being right, 0 to 1.
    worst_errors: list[Mistake]
    notes: list[str]


def evaluate(
    tagger: "Tagger",
    examples: Iterable[Example],
    *,
    worst: int = 10,
    progress: Progress | None = None,
) -> Evaluation:
    """Category names match whatever their case. One that only the data or the model has counts against it."""
    examples = in_known_spellings(list(examples), tagger.categories)
    in_data = {name for example in examples for name in example.categories}
    shared = in_data & set(tagger.categories)
    notes = _notes(in_data, set(tagger.categories))
    if not shared and all(example.terms is None for example in examples):
        raise DataError(" ".join(["There is nothing to score.", *notes]))

    found = list(reported(tagger.tag_many(e.text for e in examples), "Tagging", len(examples), progress))
    if unread := sum(labels.status != "ok" for labels in found):
        notes.append(f"Texts that are empty or not English got no labels: {unread:,}.")
    pairs = list(zip(examples, found, strict=True))
    judged = pairs if shared else []
    everything = in_data | set(tagger.categories) if shared else set()
    polarities = _polarities(tagger, examples, shared, progress)
    return Evaluation(
        examples=len(examples),
        categories={name: _categories(judged, {name}) for name in sorted(everything)},
        micro=_categories(judged, everything) if shared else None,
        micro_shared=_categories(judged, shared) if shared != everything else None,
        polarity=Accuracy.of([pair for pair in polarities if pair[0] != "mixed"]),
        polarity_with_mixed=Accuracy.of(polarities),
        terms=_terms(pairs, with_polarity=False),
        terms_with_polarity=_terms(pairs, with_polarity=True),
        calibration_error=calibration_error(
            (given.score, given.name in example.categories)
            for example, labels in judged
            for given in labels.categories
            if given.name in shared
        ),
        worst_errors=_worst((_mistake(example, labels, shared) for example, labels in judged), worst),
        notes=notes,
    )


def calibration_error(outcomes: Iterable[tuple[float, bool]]) -> float | None:
    """The expected calibration error of scores, over bins of equal width."""
    gaps: defaultdict[int, float] = defaultdict(float)
    count = 0
    for score, right in outcomes:
        gaps[min(int(score * _CALIBRATION_BINS), _CALIBRATION_BINS - 1)] += score - right
        count += 1
    return round(sum(map(abs, gaps.values())) / count, 4) if count else None


def _percent(part: int, whole: int) -> float:
    return round(100 * part / whole, 2) if whole else 0.0


def _notes(in_data: set[str], in_model: set[str]) -> list[str]:
    if not in_data:
        return ["The data has no categories."]
    notes = []
    if only := in_data - in_model:
        notes.append(f"Only the data has {_some(only)}, which the model can never find.")
    if only := in_model - in_data:
        notes.append(f"Only the model has {_some(only)}, which the data never counts as right.")
    if len(notes) == 2:
        notes.append("If two names mean the same, say so with --rename DATA=MODEL.")
    return notes


def _some(names: set[str], most: int = 12) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, sorted(names)[:most])) + rest


def _categories(pairs: Sequence[tuple[Example, Labels]], names: set[str]) -> Score:
    return Score.of(
        (names.intersection(example.categories), names.intersection(one.name for one in labels.categories))
        for example, labels in pairs
    )


def _polarities(
    tagger: "Tagger",
    examples: Sequence[Example],
    shared: set[str],
    progress: Progress | None,
) -> list[tuple[Polarity, Polarity]]:
    polar = [e for e in examples if any(polarity and n in shared for n, polarity in e.categories.items())]
    given = reported(tagger.polarities(e.text for e in polar), "Judging polarity", len(polar), progress)
    return [
        (polarity, guesses[name])
        for example, guesses in zip(polar, given, strict=True)
        for name, polarity in example.categories.items()
        if polarity and name in shared
    ]


def _terms(pairs: Sequence[tuple[Example, Labels]], *, with_polarity: bool) -> Score | None:
    usable = [
        (example.terms, labels.aspects)
        for example, labels in pairs
        if example.terms is not None and (not with_polarity or all(term.polarity for term in example.terms))
    ]
    if not any(terms for terms, _ in usable):
        return None
    return Score.of(
        (
            [(term.start, term.end, with_polarity and term.polarity) for term in terms],
            [(one.term.start, one.term.end, with_polarity and one.polarity) for one in aspects if one.term],
        )
        for terms, aspects in usable
    )


def _mistake(example: Example, labels: Labels, shared: set[str]) -> Mistake:
    wanted = {name: polarity for name, polarity in example.categories.items() if name in shared}
    given = {one.name: one for one in labels.categories if one.name in shared}
    return Mistake(
        example.id,
        example.text,
        missed=[name for name in wanted if name not in given],
        spurious={name: one.score for name, one in given.items() if name not in wanted},
        wrong_polarity={
            name: (polarity, given[name].polarity)
            for name, polarity in wanted.items()
            if polarity and name in given and given[name].polarity != polarity
        },
    )


def _worst(mistakes: Iterable[Mistake], count: int) -> list[Mistake]:
    def gravity(mistake: Mistake) -> float:
        return len(mistake.missed) + sum(mistake.spurious.values()) + len(mistake.wrong_polarity) / 2

    return heapq.nlargest(count, filter(gravity, mistakes), key=gravity)
