"""The polarity of words by VADER's lexicon and constants, with negation and clauses read off the parse."""

import math
from collections.abc import Iterable
from functools import cache

from spacy.strings import hash_string
from vaderSentiment.vaderSentiment import BOOSTER_DICT, N_SCALAR, SentimentIntensityAnalyzer, normalize

from absa_model.analysis import Sentence
from absa_model.mentions import Leaning

NEGATORS = frozenset(
    "not no never without hardly barely neither nor nothing none cannot lack lacks lacked lacking".split()  # noqa: SIM905
)
_CONTRASTS = frozenset("but however although though yet whereas except ; despite".split())  # noqa: SIM905
_PAUSES = frozenset(", . ; : ( ) ! ? and".split()) | _CONTRASTS  # noqa: SIM905
_NEGATION_REACH = 4
_CLAUSES = frozenset({"conj", "ccomp", "parataxis"})
_CUE_TAGS = ("JJ", "RB", "VB", "MD", "UH")
_NO_OPINION = frozenset({("like", "IN"), ("pretty", "RB"), ("well", "UH"), ("please", "UH")})
_EMPTY_VERBS = frozenset({"be", "have", "do", "'s"})


@cache
def lexicon() -> dict[str, float]:
    valences: dict[str, float] = SentimentIntensityAnalyzer().lexicon
    return {word: valence for word, valence in valences.items() if word not in NEGATORS}


def negator(sentence: Sentence, at: int) -> int | None:
    """The place of the word that denies this one, if any does."""
    words = sentence.words
    for before in range(at - 1, max(at - _NEGATION_REACH, 0) - 1, -1):
        if words[before] in _PAUSES:
            break
        if words[before] in NEGATORS:
            # "not only good" and "could not be better" deny nothing.
            praise = words[before + 1] == "only" or (
                words[before - 1] in ("could", "can")
                and not {"better", "more", "enough"}.isdisjoint(words[at:])
            )
            return None if praise else before
    return None


def valence(sentence: Sentence, at: int) -> float:
    word = sentence.words[at]
    if word not in lexicon() or (word, sentence.tags[at]) in _NO_OPINION:
        return 0.0
    value = lexicon()[word]
    return value + math.copysign(1, value) * float(BOOSTER_DICT.get(sentence.words[at - 1], 0.0) if at else 0)


def vader_leaning(sentence: Sentence, tokens: Iterable[int]) -> Leaning:
    words, known = sentence.words, lexicon()
    total = sum(
        valence(sentence, at) * (1 if negator(sentence, at) is None else N_SCALAR)
        for at in tokens
        if words[at] in known
    )
    strength = min(1.0, 2 * abs(normalize(total)))
    sided = 0.6 + 0.35 * strength
    positive = 0.5 + math.copysign(0.4 * strength, total)
    return sided * positive, sided * (1 - positive), 1 - sided


def cues(sentence: Sentence, tokens: Iterable[int]) -> list[int]:
    """Keys for those of the words that can carry an opinion. A denied word has a key of its own."""
    words, lemmas, tags, known = sentence.words, sentence.lemmas, sentence.tags, lexicon()
    deniable = not NEGATORS.isdisjoint(words)
    names = {
        f"not {lemmas[at]}" if deniable and negator(sentence, at) is not None else lemmas[at]: None
        for at in tokens
        if words[at] in known or (tags[at].startswith(_CUE_TAGS) and lemmas[at] not in _EMPTY_VERBS)
    }
    return list(map(hash_string, names))


def clause(sentence: Sentence, at: int) -> range:
    """The tokens around this one, up to a contrast or to the next statement with its own subject."""
    words, heads, relations = sentence.words, sentence.heads, sentence.relations
    start, stop = 0, len(words)
    for token, word in enumerate(words):
        if word in _CONTRASTS:
            edge = token
        elif relations[token] == "nsubj" and relations[heads[token]] in _CLAUSES:
            edge = next(
                (before for before in range(token, max(token - 4, 0), -1) if words[before] in _PAUSES), 0
            )
        else:
            continue
        if edge > at:
            stop = edge
            break
        start = max(start, edge)
    return range(start, stop)
