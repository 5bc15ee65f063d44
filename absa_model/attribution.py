"""Scores a batch of reviews, and gives each category of a sentence the mentions that belong to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from absa_model.analyser import Analyser, Review
from absa_model.analysis import Sentence
from absa_model.encoder import meanings
from absa_model.features import keys_of
from absa_model.matrix import THRESHOLD, Matrix
from absa_model.mentions import Mention, Reader, strongest
from absa_model.sentiment import clause_edges

# A token's evidence is near 1 for a word that all but settles a category, and 0 for one that says nothing.
_LEMMA_SCALE = 1 / 3
_FITS = 0.15
_DECISIVE = 0.6

Attributed = list[tuple[int | None, Mention]]  # Each mention with its category, if it fits one.


@dataclass(slots=True)
class Scored:
    """One sentence's standing with each category."""

    sentence: Sentence
    scores: list[float]
    chosen: list[int]
    evidence: list[list[float]]  # A list per category, with a value per token.
    relevance: list[float]  # Each token's best evidence.
    settled: bool  # No term may add to `chosen`.


def score(analyser: Analyser, matrix: Matrix, reviews: Sequence[Review]) -> Iterator[list[Scored]]:
    """Yield the scored sentences of each review."""
    sentences = [sentence for review in reviews for sentence in review.sentences]
    if not sentences:
        yield from ([] for _ in reviews)
        return
    scores = matrix.score(*analyser.features([(sentence,) for sentence in sentences]))
    chosen = matrix.choose(scores)
    evidence = _token_evidence(matrix, sentences)
    sizes = [len(review.sentences) for review in reviews]
    if matrix.whole_reviews:
        whole = matrix.score(*analyser.features([review.sentences for review in reviews if review.sentences]))
        peaks = np.maximum.reduceat(evidence, np.cumsum([0, *(len(one.words) for one in sentences[:-1])]))
        stops = np.cumsum([size for size in sizes if size])
        for own, wanted, rows in zip(
            whole, matrix.choose(whole), map(slice, [0, *stops], stops), strict=False
        ):
            # The review's verdict stands: each of its categories goes to its best sentence, and to any
            # other that has a word for it.
            fits = scores[rows] + peaks[rows]
            best = fits == fits.max(axis=0)
            chosen[rows] = (best | (chosen[rows] & (peaks[rows] > 2 * _FITS))) & wanted
            scores[rows] = np.where(best, own, np.minimum(scores[rows], own))

    columns, relevance = evidence.T.tolist(), evidence.max(axis=1).tolist()

    settled = matrix.whole_reviews or matrix.decider is not None
    scored = []
    start = 0
    for sentence, row, given in zip(sentences, scores.round(3).tolist(), chosen.tolist(), strict=True):
        tokens = slice(start, start := start + len(sentence.words))
        categories = [at for at, is_given in enumerate(given) if is_given]
        scored.append(
            Scored(
                sentence, row, categories, [column[tokens] for column in columns], relevance[tokens], settled
            )
        )
    start = 0
    for size in sizes:
        yield scored[start : (start := start + size)]


def _token_evidence(matrix: Matrix, sentences: Sequence[Sentence]) -> NDArray[np.float32]:
    """A row per token: by its lemma, or its class where the lemma is new, and by the encoder's view of it."""
    evidence = matrix.rows(keys_of((lemma for sentence in sentences for lemma in sentence.lemmas), "lemma"))
    if "word-class" in matrix.families:
        classes = [names[0] if names else "" for sentence in sentences for names in sentence.classes]
        (unknown,) = np.nonzero(~evidence.any(axis=1))
        evidence[unknown] = matrix.rows(keys_of(map(classes.__getitem__, unknown.tolist()), "word-class"))
    evidence *= _LEMMA_SCALE
    if matrix.direction:
        evidence /= 2
        evidence += matrix.direction.score_tokens(meanings(sentences))
    return evidence


def attribute(reader: Reader, scored: Scored, categories: Sequence[int]) -> Attributed:
    """Share a sentence's terms among `categories`. One that gets no term is mentioned implicitly."""
    found = [
        (_category(scored, mention, categories), mention)
        for mention in reader.mentions(scored.sentence, scored.relevance)
    ]
    if not scored.settled:
        found = _with_drowned(scored, found)
    for category, mention in found:
        if category is not None:
            mention.leaning = reader.in_context(scored.sentence, mention.leaning, scored.evidence[category])
    found += [
        (given, one.afterthought)
        for given, one in found
        if given is not None and one.afterthought and not _elsewhere(scored, one.afterthought, given)
    ]
    named = {category for category, _ in found}
    claimed = {opinion for category, mention in found if category is not None for opinion in mention.opinions}
    for category in categories:
        if category not in named:
            mention = reader.implicit(scored.sentence, scored.evidence[category])
            mention.opinions = [opinion for opinion in mention.opinions if opinion not in claimed]
            found.append((category, mention))
    return found


def mentions_of(reader: Reader, review: Sequence[Scored], category: int) -> list[Mention]:
    """What a review says of a category, taking for granted that it says something."""
    sentences = [one for one in review if category in one.chosen]
    return [
        mention
        for one in sentences or sorted(review, key=lambda one: -one.scores[category])[:1]
        for given, mention in attribute(reader, one, sorted({*one.chosen, category}))
        if given == category
    ]


def _with_drowned(scored: Scored, found: Attributed) -> Attributed:
    """A strong complaint can drown the praise beside it, as in "Great pasta, but the waiter was rude".

    A term that plainly names a category, and has an opinion of its own that goes against the rest, brings
    that category back, at the lowest score at which one is usually given.
    """
    restored = found.copy()
    for at, (given, mention) in enumerate(found):
        if given is None and mention.term and mention.opinions:
            best, category = max((max(own[slice(*mention.term)]), n) for n, own in enumerate(scored.evidence))
            if best > _DECISIVE and _contrasts(scored.sentence, mention, found):
                scored.scores[category] = max(scored.scores[category], THRESHOLD)
                restored[at] = category, mention
    return restored


def _elsewhere(scored: Scored, mention: Mention, category: int) -> bool:
    """In "good service, but it was noisy", what follows is not about the service."""

    def said(about: int) -> float:
        return max([max(scored.evidence[about][slice(*opinion)]) for opinion in mention.opinions])

    return any(said(other) > max(said(category), 0) + 1 for other in scored.chosen)


def _contrasts(sentence: Sentence, mention: Mention, found: Attributed) -> bool:
    others = {strongest([one.leaning]) for given, one in found if given is not None}
    return strongest([mention.leaning]) not in others if others else len(clause_edges(sentence)) > 2


def _category(scored: Scored, mention: Mention, categories: Sequence[int]) -> int | None:
    if not categories or not mention.term:
        return None
    start, end = mention.term

    def fit(category: int) -> float:
        # "Delicious" places a dish that was never seen before.
        evidence = scored.evidence[category]
        said = max([max(evidence[first:last]) for first, last in mention.opinions], default=0.0)
        return max(evidence[start:end]) + max(said, 0.0) / 2

    best, category = max([(fit(category), category) for category in categories])
    # "The waiter dropped the pasta" is about service, and so is its pasta, which has no opinion.
    in_passing = not mention.opinions and max(scored.relevance[start:end]) > 2 * _FITS
    return category if best > _FITS or in_passing else None
