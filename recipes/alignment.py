"""Finds the sentence and the characters of each ROAST label, which names its words but not their place."""

import re
from dataclasses import dataclass, field

from absa_model.text import CleanText
from recipes.corpora import Quad, RoastReview

Place = tuple[int, int]


@dataclass
class Placed:
    quad: Quad
    target: Place | None
    opinion: Place | None


@dataclass
class LabelledSentence:
    text: str
    labels: list[Placed] = field(default_factory=list)


def align(review: RoastReview) -> list[LabelledSentence]:
    """Empty where much of the review cannot be placed, since its sentences would then pass for unlabelled."""
    sentences = [LabelledSentence(text) for _, text in CleanText(review.text).sentences()]
    lost = 0
    for quad in review.quads:
        options = []
        for sentence in sentences:
            targets, opinions = _find(quad.target, sentence.text), _find(quad.opinion, sentence.text)
            taken = {label.opinion for label in sentence.labels}
            for opinion in opinions or ([] if quad.opinion or not targets else [None]):
                near = opinion[0] if opinion else 0
                target = min(targets, key=lambda place: abs(place[0] - near), default=None)
                gap = abs(target[0] - near) if target else 1000
                options.append((gap + 30 * (opinion in taken), sentence, Placed(quad, target, opinion)))
        if options:
            _, sentence, placed = min(options, key=lambda option: option[0])
            sentence.labels.append(placed)
        else:
            lost += 1
    return sentences if lost * 3 <= len(review.quads) else []


def _find(phrase: str, text: str) -> list[Place]:
    words = re.findall(r"\w+", phrase)
    pattern = r"\b" + r"\W*".join(words) + r"\b"
    return [match.span() for match in re.finditer(pattern, text, re.IGNORECASE)] if words else []
