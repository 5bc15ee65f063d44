"""The polarity of words by VADER's lexicon and constants, with negation and clauses read off the parse."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from functools import cache

from spacy.strings import hash_string  # type: ignore[attr-defined]
from vaderSentiment.vaderSentiment import BOOSTER_DICT, N_SCALAR, SentimentIntensityAnalyzer, normalize

from absa_model.analysis import Sentence
from absa_model.mentions import Leaning

NEGATORS = frozenset(
    "not no never without hardly barely neither nor nothing none cannot lack lacks lacked lacking".split()
)
CONTRASTS = frozenset("but however although though yet whereas except ; despite".split())
_PAUSES = frozenset(", . ; : ( ) ! ? and".split()) | CONTRASTS
_DENIALS = {"but": "anything", "from": "far"}  # Of two words, by the second.
_WISHES = frozenset({"could", "should"})
_IN_A_WISH = frozenset("be been have 've a bit little lot much".split())
_NEGATION_REACH = 4
_MAY_DENY = NEGATORS.union(_DENIALS.values(), _WISHES)
_CLAUSES = frozenset({"conj", "ccomp", "parataxis"})
_NO_OPINION = frozenset({("like", "IN"), ("pretty", "RB"), ("well", "UH"), ("please", "UH")})
_EMPTY = frozenset("be 's the a an and of to it this that , . - very really so".split())


@cache
def lexicon() -> dict[str, float]:
    valences: dict[str, float] = SentimentIntensityAnalyzer().lexicon
    return {word: valence for word, valence in valences.items() if word not in NEGATORS}


def negator(sentence: Sentence, at: int) -> int | None:
    """The place of the word that denies this one, if any does."""
    words = sentence.words
    for before in range(at - 1, max(at - _NEGATION_REACH, 0) - 1, -1):
        if words[before] in _DENIALS and before and words[before - 1] == _DENIALS[words[before]]:
            return before - 1
        if words[before] in _PAUSES:
            break
        if words[before] in NEGATORS:
            # "not only good" and "could not be better" deny nothing.
            praise = words[before + 1] == "only" or (
                words[before - 1] in ("could", "can")
                and (
                    sentence.tags[at] == "JJR" or not {"better", "more", "enough"}.isdisjoint(words[before:])
                )
            )
            return None if praise else before
    return _wish(sentence, at) if sentence.tags[at] in ("JJR", "RBR") else None


def _wish(sentence: Sentence, comparative: int) -> int | None:
    """What "could have been better" is not good."""
    for before in reversed(range(comparative)):
        if sentence.words[before] not in _IN_A_WISH:
            return before if sentence.words[before] in _WISHES else None
    return None


def valence(sentence: Sentence, at: int) -> float:
    word = sentence.words[at]
    if word not in lexicon() or (word, sentence.tags[at]) in _NO_OPINION:
        return 0.0
    value = lexicon()[word]
    return value + math.copysign(1, value) * float(BOOSTER_DICT.get(sentence.words[at - 1], 0.0) if at else 0)


def valences(sentence: Sentence) -> list[float]:
    """Each word's valence, turned round where it is denied."""
    values = [0.0] * len(sentence.words)
    known = lexicon()
    for at, word in enumerate(sentence.words):
        if word in known:
            values[at] = valence(sentence, at) * (1 if negator(sentence, at) is None else N_SCALAR)
    return values


def vader_leaning(total: float) -> Leaning:
    """A sum of valences as chances. With none, a mention is a little likelier neutral than either."""
    strength = min(1.0, 2 * abs(normalize(total)))
    sided = 0.6 + 0.35 * strength
    positive = 0.5 + math.copysign(0.4 * strength, total)
    return sided * positive, sided * (1 - positive), 1 - sided


def cues(sentence: Sentence, tokens: Iterable[int], kind: str = "") -> list[int]:
    """Keys for those of the words that can carry an opinion. A denied word has a key of its own."""
    lemmas = sentence.lemmas
    if _MAY_DENY.isdisjoint(sentence.words):
        names = [kind + lemmas[at] for at in tokens if lemmas[at] not in _EMPTY]
    else:
        names = [
            kind + lemmas[at] if negator(sentence, at) is None else f"{kind}not {lemmas[at]}"
            for at in tokens
            if lemmas[at] not in _EMPTY
        ]
    return list(map(hash_string, dict.fromkeys(names)))


def clause_edges(sentence: Sentence) -> list[int]:
    """Where each clause starts, and the last ends: at a contrast, or a statement with its own subject."""
    words, heads, relations = sentence.words, sentence.heads, sentence.relations
    edges = {0, len(words)}
    for token, word in enumerate(words):
        if word in CONTRASTS:
            edges.add(token)
        elif relations[token] == "nsubj" and relations[heads[token]] in _CLAUSES:
            edges.update([at for at in range(max(token - 3, 0), token) if words[at] in _PAUSES][-1:])
    return sorted(edges)


def clause(edges: list[int], at: int) -> range:
    after = bisect_right(edges, at)
    return range(edges[after - 1], edges[after])
