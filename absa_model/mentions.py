"""What the two readers, rules and encoder, find in a sentence before any category is known."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from absa_model.analysis import Sentence
from absa_model.labels import Polarity

POLARITIES: tuple[Polarity, ...] = ("positive", "negative", "neutral")

Leaning = tuple[float, float, float]  # The chance of each of POLARITIES.
Stretch = tuple[int, int]  # From one token up to another.


class Mention(Struct, gc=False):
    term: Stretch | None
    opinions: list[Stretch]
    leaning: Leaning
    cues: list[int]  # Keys of the words that carry its polarity, under which corrections are learned.
    afterthought: "Mention | None" = None  # What takes it back, as in "good, but it came cold".


def strongest(leanings: Sequence[Leaning]) -> Polarity:
    """The polarity that these lean to on the whole; neutral where there are none."""
    totals = leanings[0] if len(leanings) == 1 else tuple(map(sum, zip((0, 0, 1e-9), *leanings, strict=True)))
    return POLARITIES[totals.index(max(totals))]


class Reader(Protocol):
    def mentions(self, sentence: Sentence, relevance: Sequence[float]) -> list[Mention]:
        """The terms of a sentence. `relevance` is each token's best evidence for any category."""

    def implicit(self, sentence: Sentence, evidence: Sequence[float]) -> Mention:
        """What is said around the tokens that have most evidence for one category."""

    def in_context(self, sentence: Sentence, leaning: Leaning, evidence: Sequence[float]) -> Leaning:
        """A term's leaning, once the evidence for its category is known."""
