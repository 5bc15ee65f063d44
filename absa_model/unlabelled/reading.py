"""A bounded sample of raw reviews, analysed with the shipped encoder."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from absa_model import shipped
from absa_model.analyser import Analyser, Review, batches
from absa_model.errors import DataError
from absa_model.features import text_key
from absa_model.labels import MAX_CHARACTERS
from absa_model.presets import preset_named
from absa_model.progress import Progress, reported
from absa_model.unlabelled import SAMPLE_SIZE


def sample_texts(texts: Iterable[str], size: int = SAMPLE_SIZE) -> list[str]:
    """Distinct texts, chosen by hash, so that the choice does not depend on their order."""
    kept: dict[int, str] = {}
    for text in texts:
        if text.strip() and len(text) <= MAX_CHARACTERS:
            kept.setdefault(text_key(text.encode(errors="replace").decode()), text)
        if len(kept) > 2 * size:
            kept = dict(heapq.nsmallest(size, kept.items()))
    if not kept:
        raise DataError("There are no reviews with text. Check which field holds it.")
    return [text for _, text in heapq.nsmallest(size, kept.items())]


def semantic_analyser(pipeline: str | Path | None) -> Analyser:
    return Analyser(preset_named("accurate"), pipeline or shipped.PIPELINE, shipped.ENCODER)


def analysed(analyser: Analyser, texts: Sequence[str], progress: Progress | None) -> Iterator[Review]:
    reviews = (review for batch in batches(texts, str) for review in analyser.analyse(batch))
    return reported(reviews, "Reading reviews", len(texts), progress)


def sentence_texts(review: Review) -> list[str]:
    return [
        review.clean.text[start : start + sentence.starts[-1] + sentence.lengths[-1]]
        for start, sentence in zip(review.starts, review.sentences, strict=True)
    ]
