"""The features behind a label."""

from collections.abc import Iterator

from msgspec import Struct

from absa_model.analyser import Analyser
from absa_model.attribution import score
from absa_model.encoder import meanings
from absa_model.features import distinct, keys_of, text_key
from absa_model.labelling import label
from absa_model.matrix import Matrix


class Reason(Struct, frozen=True):
    family: str
    feature: str
    weight: float  # Log-odds for a counted family. For "semantic", near 1 where a word settles the category.


class Explanation(Struct, frozen=True):
    sentence: str
    category: str
    score: float
    given: bool
    reasons: list[Reason]  # The strongest first, for or against.


def explain(analyser: Analyser, matrix: Matrix, text: str) -> Iterator[Explanation]:
    (review,) = analyser.analyse([text])
    (sentences,) = score(analyser, matrix, [review])
    aspects = label(analyser.reader, matrix, review, sentences).aspects
    given = {(aspect.sentence.start, aspect.category) for aspect in aspects}
    corrected = matrix.corrected.get(text_key(review.clean.text))
    for offset, scored in zip(review.starts, sentences, strict=True):
        sentence = scored.sentence
        start, end = review.clean.locate(offset, offset + sentence.starts[-1] + sentence.lengths[-1])
        tables = [
            (
                family,
                features := distinct([sentence], family),
                (matrix.decider or matrix).rows(keys_of(features, family)),
            )
            for family in matrix.families
        ]
        if matrix.direction:
            tables.append(("semantic", sentence.words, matrix.direction.score_tokens(meanings([sentence]))))
        for at in sorted(range(len(matrix.categories)), key=lambda at: -scored.scores[at]):
            reasons = [
                Reason(family, feature, round(weight, 3))
                for family, features, rows in tables
                for feature, weight in zip(features, rows[:, at].tolist(), strict=True)
                if weight
            ]
            reasons.sort(key=lambda reason: -abs(reason.weight))
            name = matrix.categories[at]
            if corrected is not None:
                reasons.insert(0, Reason("feedback", "this very text", 1.0 if name in corrected else -1.0))
            yield Explanation(text[start:end], name, scored.scores[at], (start, name) in given, reasons)
