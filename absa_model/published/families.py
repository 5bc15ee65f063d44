"""The feature families of the papers: content lemmas, word pairs by relation, bi-tagged pairs and terms."""

from collections.abc import Iterator
from itertools import pairwise

from spacy.lang.en.stop_words import STOP_WORDS

from absa_model.analysis import Sentence
from absa_model.published.chunks import noun_chunks

Dependency = tuple[str, int, int]  # The relation, the head and the dependent.

SELECTED_RELATIONS = frozenset(
    "acomp advcl advmod agent amod conj cop dobj neg nn nsubj nsubjpass rcmod xcomp nmod".split()
)
_STANFORD_NAMES = {"compound": "nn", "relcl": "rcmod", "npadvmod": "nmod", "poss": "nmod", "oprd": "xcomp"}
_CONTENT_TAGS = ("NN", "JJ", "RB")
_BI_TAGS = frozenset(
    {
        ("JJ", "NN"),
        ("NN", "NN"),
        ("NN", "JJ"),
        ("RB", "JJ"),
        ("JJ", "JJ"),
        ("RB", "VB"),
        ("VB", "NN"),
        ("VB", "JJ"),
    }
)


def content_lemmas(sentence: Sentence) -> list[str]:
    return [lemma for lemma in sentence.lemmas if lemma not in STOP_WORDS and _is_word(lemma)]


def all_pairs(sentence: Sentence) -> list[str]:
    return [
        _pair(sentence, *pair) for relation, *pair in stanford_dependencies(sentence) if relation != "det"
    ]


def selected_pairs(sentence: Sentence) -> list[str]:
    return [
        _pair(sentence, *pair)
        for relation, *pair in stanford_dependencies(sentence)
        if relation in SELECTED_RELATIONS and any(sentence.tags[at].startswith(_CONTENT_TAGS) for at in pair)
    ]


def bi_tagged(sentence: Sentence) -> list[str]:
    """Adjacent words whose parts of speech tend to name or judge something."""
    return [
        f"{first} {second}"
        for (first, first_tag), (second, second_tag) in pairwise(
            zip(sentence.lemmas, sentence.tags, strict=True)
        )
        if (first_tag[:2], second_tag[:2]) in _BI_TAGS
    ]


def term_words(sentence: Sentence) -> list[str]:
    return [lemma for start, end in noun_chunks(sentence) for lemma in sentence.lemmas[start:end]]


def stanford_dependencies(sentence: Sentence) -> Iterator[Dependency]:
    """Restate spaCy's parse in Stanford's terms, where content words are the heads.

    The predicate of "be" takes its place, and a preposition's object hangs on the preposition's head.
    """
    heads, relations = sentence.heads, sentence.relations
    stand_ins: dict[int, int] = {}
    for at, (head, relation) in enumerate(zip(heads, relations, strict=True)):
        predicate = relation in ("acomp", "attr") and sentence.lemmas[head] in ("be", "'s")
        if predicate or (relation == "pobj" and relations[head] in ("prep", "agent", "dative")):
            stand_ins.setdefault(head, at)
    for at, (head, relation) in enumerate(zip(heads, relations, strict=True)):
        if head == at or not (_is_word(sentence.lemmas[at]) and _is_word(sentence.lemmas[head])):
            continue
        if stand_ins.get(head) == at:
            yield "case" if relation == "pobj" else "cop", at, head
            continue
        if at in stand_ins and relation in ("prep", "dative"):
            relation = "nmod"
        yield _STANFORD_NAMES.get(relation, relation), stand_ins.get(head, head), stand_ins.get(at, at)


def _pair(sentence: Sentence, head: int, dependent: int) -> str:
    return f"{sentence.lemmas[dependent]}-{sentence.lemmas[head]}"


def _is_word(lemma: str) -> bool:
    return any(map(str.isalnum, lemma))
