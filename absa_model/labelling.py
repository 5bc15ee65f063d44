"""Puts a review's labels together, with offsets into the text as it arrived."""

from collections.abc import Sequence

from msgspec.structs import replace

from absa_model.analyser import Review
from absa_model.analysis import Sentence
from absa_model.attribution import Scored, attribute
from absa_model.features import text_key
from absa_model.labels import Aspect, Category, Extent, Labels, Polarity, Span, sum_up
from absa_model.matrix import Matrix
from absa_model.mentions import Mention, Reader, Stretch


def label(reader: Reader, matrix: Matrix, review: Review, sentences: Sequence[Scored]) -> Labels:
    corrected = matrix.corrected.get(text_key(review.clean.text)) if matrix.corrected and sentences else None
    if corrected is not None:
        _insist(sentences, [at for at, name in enumerate(matrix.categories) if name in corrected])

    aspects = []
    for offset, scored in zip(review.starts, sentences, strict=True):
        if found := attribute(reader, scored, scored.chosen):
            aspects += _aspects(matrix, review, offset, scored, found)
    if corrected:
        aspects = _with_polarities(aspects, corrected)

    by_category: dict[str, list[Aspect]] = {}
    for aspect in aspects:
        if aspect.category is not None:
            by_category.setdefault(aspect.category, []).append(aspect)
    stated = corrected or {}
    categories = [
        Category(
            name,
            stated.get(name) or sum_up([aspect.polarity for aspect in own]),
            max([aspect.score for aspect in own]),
        )
        for name, own in by_category.items()
    ]
    return Labels(review.status, categories, aspects)


def _aspects(
    matrix: Matrix, review: Review, offset: int, scored: Scored, found: list[tuple[int | None, Mention]]
) -> list[Aspect]:
    sentence = scored.sentence
    extent = Extent(*_place(review, offset, sentence, (0, len(sentence.words))))

    def span(stretch: Stretch) -> Span:
        first, stop = stretch
        if first and sentence.words[first] == "not":  # "wasn't good" is two tokens and then a third.
            first -= sentence.starts[first] == sentence.starts[first - 1] + sentence.lengths[first - 1]
        start, end = _place(review, offset, sentence, (first, stop))
        text = review.clean.original[start:end].rstrip()  # An emoji that stands for a word ends in its gap.
        return Span(text, start, start + len(text))

    return [
        Aspect(
            None if category is None else matrix.categories[category],
            matrix.polarity(mention.leaning, mention.cues),
            round(1 - max(scored.scores), 3) if category is None else scored.scores[category],
            extent,
            span(mention.term) if mention.term else None,
            [span(opinion) for opinion in mention.opinions],
        )
        for category, mention in found
    ]


def _place(review: Review, offset: int, sentence: Sentence, stretch: Stretch) -> tuple[int, int]:
    first, last = stretch[0], stretch[1] - 1
    starts = sentence.starts
    return review.clean.locate(offset + starts[first], offset + starts[last] + sentence.lengths[last])


def _insist(sentences: Sequence[Scored], categories: list[int]) -> None:
    """Give a text the very categories that feedback gave it."""
    for scored in sentences:
        scored.settled = True
        scored.chosen = [category for category in scored.chosen if category in categories]
    for category in categories:
        best = max(sentences, key=lambda scored: scored.scores[category])
        best.scores[category] = 1.0
        best.chosen = sorted({*best.chosen, category})


def _with_polarities(aspects: list[Aspect], corrected: dict[str, Polarity | None]) -> list[Aspect]:
    return [
        replace(aspect, polarity=polarity)
        if (polarity := corrected.get(aspect.category or "")) and polarity != "mixed"
        else aspect
        for aspect in aspects
    ]
