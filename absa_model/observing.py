"""Analyses examples into observations, ready to be counted."""

from collections.abc import Iterable, Iterator

import numpy as np

from absa_model.analyser import Analyser, batches
from absa_model.attribution import Scored, mentions_of, score
from absa_model.example import Example
from absa_model.features import is_marker, text_key
from absa_model.matrix import Matrix
from absa_model.mentions import POLARITIES, Reader
from absa_model.observation import Observation, Verdict


def observe(
    analyser: Analyser, matrix: Matrix | None, examples: Iterable[Example]
) -> Iterator[Observation | None]:
    """Yield an observation per example, or None for one without words.

    `matrix` finds the mention that each polarity is about; without one, no polarity is observed.
    """
    for batch in batches(examples, lambda example: example.text):
        reviews = analyser.analyse([example.text for example in batch], any_language=True)
        bags = [review.sentences for review in reviews if review.sentences]
        if not bags:
            yield from (None for _ in batch)
            continue
        keys, vectors = analyser.features(bags)
        edges = np.flatnonzero(is_marker(keys))[:: len(analyser.preset.families)]
        features = enumerate(np.split(keys.astype("<u8"), edges[1:]))
        polar = any(polarity for example in batch for polarity in example.categories.values())
        scored = list(score(analyser, matrix, reviews)) if matrix and polar else None
        for at, (example, review) in enumerate(zip(batch, reviews, strict=True)):
            if not review.sentences:
                yield None
                continue
            row, own = next(features)
            yield Observation(
                text_key=text_key(review.clean.text),
                sentences=len(review.sentences),
                keys=own.tobytes(),
                vector=b"" if vectors is None else vectors[row].tobytes(),
                categories=example.categories,
                verdicts=_verdicts(analyser.reader, matrix, scored[at], example) if matrix and scored else [],
            )


def _verdicts(reader: Reader, matrix: Matrix, review: list[Scored], example: Example) -> list[Verdict]:
    verdicts = []
    for name, polarity in example.categories.items():
        if polarity not in POLARITIES:
            continue
        if name in matrix.categories:
            mentions = mentions_of(reader, review, matrix.categories.index(name))
        elif len(example.categories) == 1:
            mentions = [reader.implicit(one.sentence, one.relevance) for one in review]
        else:
            continue
        # A plain mention beside an opinionated one does not contradict the label.
        sided = [one for one in mentions if max(one.leaning) > one.leaning[2]] or mentions
        verdicts += [
            Verdict(
                one.cues,
                (round(one.leaning[0], 2), round(one.leaning[1], 2), round(one.leaning[2], 2)),
                polarity,
            )
            for one in sided
        ]
    return verdicts
