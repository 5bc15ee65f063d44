"""The feature families that are counted, and the 64-bit keys that stand for their features."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from spacy.strings import hash_string  # type: ignore[attr-defined]

from absa_model.analysis import Sentence
from absa_model.published import families as published

Keys = NDArray[np.uint64]

_FAMILY_SHIFT = np.uint64(60)
_HASH_BITS = np.uint64(2**60 - 1)
_UNINFORMATIVE = frozenset({"punct", "det", "ROOT", "cc", "dep"})


def lemmas(sentence: Sentence) -> list[str]:
    return sentence.lemmas


def dependencies(sentence: Sentence) -> list[str]:
    """Head and dependent, and each word's own role."""
    words = sentence.lemmas
    return [
        feature
        for word, head, relation in zip(words, sentence.heads, sentence.relations, strict=True)
        if relation not in _UNINFORMATIVE
        for feature in (f"{words[head]} > {word}", f"{word} as {relation}")
    ]


def word_classes(sentence: Sentence) -> list[str]:
    """What a noun or adjective is like, which places words that no example had."""
    return [
        name
        for names, tag in zip(sentence.classes, sentence.tags, strict=True)
        if names and tag.startswith(("NN", "JJ"))
        for name in names
    ]


# A family's place here is part of every stored key: add at the end only.
FAMILIES: dict[str, Callable[[Sentence], list[str]]] = {
    "lemma": lemmas,
    "dependency": dependencies,
    "word-class": word_classes,
    "content": published.content_lemmas,
    "all-pairs": published.all_pairs,
    "selected-pairs": published.selected_pairs,
    "bi-tagged": published.bi_tagged,
    "terms": published.term_words,
}


def family_number(family: str) -> int:
    return list(FAMILIES).index(family)


def family_numbers(keys: Keys) -> Keys:
    return keys >> _FAMILY_SHIFT


def hashes(features: Iterable[str]) -> Keys:
    return np.fromiter(map(hash_string, features), np.uint64)


def keys_of(features: Iterable[str], family: str) -> Keys:
    return hashes(features) & _HASH_BITS | np.uint64(family_number(family)) << _FAMILY_SHIFT


def distinct(sentences: Sequence[Sentence], family: str) -> list[str]:
    extract = FAMILIES[family]
    return list(dict.fromkeys([feature for sentence in sentences for feature in extract(sentence)]))


def bag_keys(bags: Sequence[Sequence[Sentence]], families: Sequence[str]) -> Keys:
    """The keys of every bag of sentences, end to end, and within a bag family by family.

    Each family's run opens with a marker, so the array needs no index and no run is empty.
    """
    features: list[str] = []
    starts = []
    for bag in bags:
        for family in families:
            starts.append(len(features))
            features.append("")
            features += distinct(bag, family)
    keys = hashes(features) & _HASH_BITS
    keys[starts] = 0
    numbers = np.tile(np.array([family_number(family) for family in families], np.uint64), len(bags))
    return keys | numbers.repeat(np.diff([*starts, len(keys)])) << _FAMILY_SHIFT


def is_marker(keys: Keys) -> NDArray[np.bool_]:
    markers: NDArray[np.bool_] = keys & _HASH_BITS == 0
    return markers


def find(known: Keys, keys: Keys) -> NDArray[np.intp]:
    """The place of each key among the sorted `known`, or `len(known)` where it is not there."""
    if not len(known):
        return np.zeros(len(keys), np.intp)
    places = known.searchsorted(keys)
    return np.where(known.take(places, mode="clip") == keys, places, len(known))


def text_key(text: str) -> int:
    """Stands for a whole review, whatever its case and spacing."""
    return int(hash_string(" ".join(text.lower().split())))
