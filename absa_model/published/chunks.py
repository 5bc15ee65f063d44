"""Method B's aspect terms: noun chunks that an adjective is tied to, and its part-of-speech baseline."""

import re

from spacy.lang.en.stop_words import STOP_WORDS

from absa_model.analysis import Sentence
from absa_model.mentions import Stretch
from absa_model.sentiment import valence

_MODIFIERS = frozenset({"compound", "nmod", "amod"})
_COMPLEMENTS = frozenset({"acomp", "attr", "oprd"})
_NAMED_THINGS = frozenset({"PRODUCT", "ORG", "WORK_OF_ART", "FAC"})
_NEVER_ASPECTS = frozenset("DATE TIME MONEY PERCENT QUANTITY CARDINAL ORDINAL PERSON GPE LOC".split())


def noun_chunks(sentence: Sentence) -> list[Stretch]:
    """Nouns, noun-noun and adjective-noun phrases with an adjective connected to them in the parse.

    Where the pipeline finds entities, dates, amounts, people and places are dropped and names stay whole.
    """
    described = _described(sentence)
    chunks: list[Stretch] = []
    for noun in reversed(range(len(sentence.tags))):
        inside_the_last = chunks and chunks[-1][0] <= noun
        if inside_the_last or noun not in described or not _is_noun(sentence, noun):
            continue
        if sentence.entities[noun] not in _NEVER_ASPECTS:
            start, end = _with_whole_name(sentence, _start(sentence, noun, described[noun]), noun + 1)
            chunks.append((start, min(end, chunks[-1][0]) if chunks else end))
    return chunks[::-1]


def tag_patterns(sentence: Sentence) -> list[Stretch]:
    """The same kinds of phrase by their tags alone: nouns, after an adjective that holds no opinion."""
    letters = "".join(
        "N" if _is_noun(sentence, at) else "A" if _is_plain_adjective(sentence, at) else "."
        for at in range(len(sentence.tags))
    )
    return [found.span() for found in re.finditer("A?N+", letters)]


def _described(sentence: Sentence) -> dict[int, set[int]]:
    """Map each word to the adjectives that modify it, or that are said of it or of a noun listed with it."""
    heads, relations = sentence.heads, sentence.relations
    described: dict[int, set[int]] = {}
    said: dict[int, set[int]] = {}  # By the verb or adjective that a subject would hang on.
    for at, tag in enumerate(sentence.tags):
        if tag.startswith("JJ"):
            described.setdefault(heads[at], set()).add(at)
            said.setdefault(at, set()).add(at)
            predicate = heads[at] if relations[at] == "amod" else at
            if relations[predicate] in _COMPLEMENTS:
                said.setdefault(heads[predicate], set()).add(at)
    for at, (head, relation) in enumerate(zip(heads, relations, strict=True)):
        if relation in ("nsubj", "nsubjpass") and head in said:
            described.setdefault(at, set()).update(said[head])
        elif relation == "relcl" and at in said:
            described.setdefault(head, set()).update(said[at])
        elif relation == "conj" and head in described:
            described.setdefault(at, set()).update(described[head])
    return described


def _start(sentence: Sentence, noun: int, adjectives: set[int]) -> int:
    """An adjective is part of the term ("front camera") if it holds no opinion and another is left to."""
    start = noun
    while (
        start and sentence.relations[start - 1] in _MODIFIERS and start <= sentence.heads[start - 1] <= noun
    ):
        before = start - 1
        spare = _is_plain_adjective(sentence, before) and not adjectives <= set(range(before, noun))
        if not (spare or _is_noun(sentence, before)):
            break
        start = before
    return start


def _with_whole_name(sentence: Sentence, start: int, end: int) -> Stretch:
    entities = sentence.entities
    while start and entities[start] in _NAMED_THINGS and entities[start - 1] == entities[start]:
        start -= 1
    while end < len(entities) and entities[end - 1] in _NAMED_THINGS and entities[end] == entities[end - 1]:
        end += 1
    return start, end


def _is_noun(sentence: Sentence, at: int) -> bool:
    return sentence.tags[at].startswith("NN") and sentence.words[at] not in STOP_WORDS


def _is_plain_adjective(sentence: Sentence, at: int) -> bool:
    return sentence.tags[at] == "JJ" and sentence.words[at] not in STOP_WORDS and not valence(sentence, at)
