"""Proposes categories: the nouns that reviewers judge, grouped by meaning and ranked by weight."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from spacy.lang.en.stop_words import STOP_WORDS

from absa_model.analyser import Review
from absa_model.analysis import Sentence
from absa_model.encoder import meanings
from absa_model.errors import DataError
from absa_model.progress import Progress
from absa_model.published.chunks import noun_chunks
from absa_model.rules import NEVER_TERMS, noun_phrases
from absa_model.semantics import Floats
from absa_model.sentiment import valence
from absa_model.unlabelled.category_file import Topic
from absa_model.unlabelled.reading import analysed, semantic_analyser, sentence_texts

# Nouns that take their subject from another word: "sound quality", "heating issue".
_EMPTY_NOUNS = frozenset("quality experience feature option level use work need lot condition".split())
_MOST_CANDIDATES = 250
_MOST_WORDS = 8
_EXAMPLES = 3
_EXAMPLE_WORDS = range(4, 16)
_BOUND = 0.4  # The share of its mentions that must follow one noun, for a noun to join its group.
_ALIKE = 0.35  # The mean cosine between the words of two groups that are merged.


@dataclass
class _Noun:
    lemma: str
    spellings: Counter[str] = field(default_factory=Counter)
    reviews: set[int] = field(default_factory=set)
    judged: int = 0
    meaning: Floats | float = 0.0  # Summed over its mentions.
    examples: list[str] = field(default_factory=list)
    follows: Counter[str] = field(default_factory=Counter)  # The lemmas just before it.

    @property
    def weight(self) -> float:
        """The geometric mean of how many reviews name it and how often it is judged."""
        return float(np.sqrt(len(self.reviews) * self.judged))


def discover(
    texts: Sequence[str],
    *,
    groups: int = 20,
    pipeline: str | Path | None = None,
    progress: Progress | None = None,
) -> dict[str, Topic]:
    """The heaviest groups first, each named after its heaviest word."""
    nouns = _gather(analysed(semantic_analyser(pipeline), texts, progress))
    least = max(2, len(texts) // 1000)
    usable = [noun for noun in nouns if len(noun.reviews) >= least and noun.judged]
    if len(usable) < 2:
        raise DataError("The reviews name too few things more than once. Give a few hundred, in English.")
    usable.sort(key=lambda noun: -noun.weight)
    grouped = [group[:_MOST_WORDS] for group in _group(usable[:_MOST_CANDIDATES])]
    grouped.sort(key=lambda group: -sum(noun.weight for noun in group))
    return {topic.words[0]: topic for topic in map(_topic, grouped[:groups])}


def _gather(reviews: Iterable[Review]) -> list[_Noun]:
    nouns: dict[str, _Noun] = {}
    for number, review in enumerate(reviews):
        for text, sentence in zip(sentence_texts(review), review.sentences, strict=True):
            vectors = meanings([sentence])
            for at, judged in _mentions(sentence):
                noun = nouns.setdefault(sentence.lemmas[at], _Noun(sentence.lemmas[at]))
                noun.spellings[sentence.words[at]] += 1
                noun.follows[sentence.lemmas[at - 1] if at else ""] += 1
                noun.reviews.add(number)
                noun.judged += judged
                noun.meaning = noun.meaning + vectors[at].astype(np.float64)
                if judged and len(noun.examples) < _EXAMPLES and len(sentence.words) in _EXAMPLE_WORDS:
                    noun.examples.append(text)
    return list(nouns.values())


def _mentions(sentence: Sentence) -> Iterator[tuple[int, bool]]:
    """Each noun, and whether it is judged: by an adjective, or by an opinion word right after it."""
    described = {at for start, end in noun_chunks(sentence) for at in range(start, end)}
    for start, end in noun_phrases(sentence):
        faulted = any(valence(sentence, at) for at in range(start + 1, min(end + 1, len(sentence.words))))
        for at in range(start, end):
            lemma = sentence.lemmas[at]
            vague = lemma in NEVER_TERMS or lemma in _EMPTY_NOUNS or lemma in STOP_WORDS
            if not vague and len(lemma) > 2 and lemma.isalpha() and abs(valence(sentence, at)) < 1.5:
                yield at, faulted or at in described


def _group(nouns: Sequence[_Noun]) -> list[list[_Noun]]:
    from scipy.cluster.hierarchy import fcluster, linkage

    vectors = np.array([np.divide(noun.meaning, noun.spellings.total()) for noun in nouns])
    tree = linkage(vectors - vectors.mean(axis=0), "average", "cosine")
    groups: dict[int, list[_Noun]] = {}
    numbers = dict(zip((noun.lemma for noun in nouns), fcluster(tree, 1 - _ALIKE, "distance"), strict=True))
    for noun in nouns:
        ((before, count),) = noun.follows.most_common(1)
        # Where "backup" is mostly "battery backup", it belongs with the battery whatever it means elsewhere.
        bound = before in numbers and count > _BOUND * noun.spellings.total()
        groups.setdefault(numbers[before if bound else noun.lemma], []).append(noun)
    return list(groups.values())


def _topic(nouns: Sequence[_Noun]) -> Topic:
    examples = [noun.examples[at] for at in range(_EXAMPLES) for noun in nouns if at < len(noun.examples)]
    return Topic(
        words=[noun.spellings.most_common(1)[0][0] for noun in nouns],
        reviews=len(set().union(*(noun.reviews for noun in nouns))),
        examples=list(dict.fromkeys(examples))[:_EXAMPLES],
    )
