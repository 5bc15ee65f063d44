"""Reads mentions off the encoder's output: each term with its opinion words and its polarity."""

import math
from collections.abc import Sequence

from absa_model.analysis import Sentence
from absa_model.mentions import Leaning, Mention, Stretch, strongest
from absa_model.sentiment import CONTRASTS, clause, clause_edges, cues
from absa_model.terms import Rows, mended_terms, taught_terms, trimmed
from absa_model.wordpieces import MEANING, OPINION, POLARITY, Layout

# How sharply an implicit aspect's polarity is taken from the words with most evidence for its category.
_FOCUS = 6.0
# What that counts for in the polarity of a term. Under a half, so it never overturns a sure one.
_CONTEXT = 0.45
_LINKS = frozenset({"is", "was", "are", "were", ":"})
_POINTERS = frozenset({"it", "they", "this", "that", "which"})  # These may stand for a term.
_JOINTS = frozenset({"and", "&", ",", "the", "their", "our"})


class Readout:
    def __init__(self, layout: Layout) -> None:
        self._terms = taught_terms if layout.taught_terms else mended_terms

    def mentions(self, sentence: Sentence, relevance: Sequence[float]) -> list[Mention]:
        rows = _rows(sentence)
        terms = self._terms(sentence, rows, relevance)
        if not terms:
            return []
        owned: list[list[Stretch]] = [[] for _ in terms]
        leanings = [_leaning(rows[start:end], [1.0] * (end - start)) for start, end in terms]
        for opinion in _opinions(sentence, rows, terms):
            tone = _leaning(rows[slice(*opinion)], [1.0] * (opinion[1] - opinion[0]))
            for at in _owners(sentence, rows, terms, leanings, opinion, tone):
                if strongest([tone]) == strongest([leanings[at]]) or not _apart(sentence, terms[at], opinion):
                    owned[at].append(opinion)
        return [
            _mention(sentence, term, opinions, leaning, term[0])
            for term, opinions, leaning in zip(terms, owned, leanings, strict=True)
        ]

    def implicit(self, sentence: Sentence, evidence: Sequence[float]) -> Mention:
        rows = _rows(sentence)
        anchor = evidence.index(max(evidence))
        leaning = _focused(rows, evidence)
        near = clause(clause_edges(sentence), anchor)
        opinions = [
            (start, end) for start, end in _opinions(sentence, rows, []) if start in near or end - 1 in near
        ]
        return _mention(sentence, None, opinions, leaning, anchor)

    def in_context(self, sentence: Sentence, leaning: Leaning, evidence: Sequence[float]) -> Leaning:
        around = _focused(_rows(sentence), evidence)
        up, down, level = (own + _CONTEXT * (other - own) for own, other in zip(leaning, around, strict=True))
        return up, down, level


def _rows(sentence: Sentence) -> Rows:
    assert sentence.encoding is not None
    rows: Rows = sentence.encoding[:, : MEANING.start].tolist()
    return rows


def _mention(
    sentence: Sentence, term: Stretch | None, opinions: list[Stretch], leaning: Leaning, anchor: int
) -> Mention:
    scope = [at for start, end in opinions for at in range(start, end)] or clause(
        clause_edges(sentence), anchor
    )
    return Mention(term, opinions, leaning, cues(sentence, scope))


def _leaning(rows: Sequence[list[float]], weights: Sequence[float]) -> Leaning:
    positive = negative = neutral = 0.0
    for row, weight in zip(rows, weights, strict=True):
        up, down, level = row[POLARITY]
        positive += weight * up
        negative += weight * down
        neutral += weight * level
    total = positive + negative + neutral
    return positive / total, negative / total, neutral / total


def _focused(rows: Sequence[list[float]], evidence: Sequence[float]) -> Leaning:
    best = max(evidence)
    return _leaning(rows, [math.exp(_FOCUS * (value - best)) for value in evidence])


def _opinions(sentence: Sentence, rows: Rows, terms: list[Stretch]) -> list[Stretch]:
    inside = {at for start, end in terms for at in range(start, end)}
    opinions: list[Stretch] = []
    for at, row in enumerate(rows):
        if row[OPINION] > 0.5 and at not in inside:
            opinions.append((opinions.pop()[0] if opinions and opinions[-1][1] == at else at, at + 1))
    return trimmed(sentence, opinions)


def _apart(sentence: Sentence, term: Stretch, opinion: Stretch) -> bool:
    """As in "Great pasta, but we waited an hour": past a contrast, and with a subject of its own."""
    words = sentence.words
    own = clause([0, *(at for at, word in enumerate(words) if word in CONTRASTS), len(words)], opinion[0])
    subjects = {words[at] for at in own if sentence.relations[at].startswith("nsubj")}
    return term[0] not in own and not subjects <= _POINTERS


def _owners(
    sentence: Sentence,
    rows: Rows,
    terms: list[Stretch],
    leanings: list[Leaning],
    opinion: Stretch,
    tone: Leaning,
) -> list[int]:
    """The terms that an opinion is about: the nearest that leans its way, and any listed with that one."""
    if len(terms) == 1:
        return [0]
    start, end = opinion

    def distance(at: int) -> float:
        first, last = terms[at]
        between = sentence.words[last:start] if last <= start else sentence.words[end:first]
        breaks = sum(word in (",", "and", "but", ";") for word in between)
        discord = sum(abs(one - other) for one, other in zip(tone, leanings[at], strict=True))
        verbs = sum(word in _LINKS for word in between) if last <= start else 0
        return len(between) - 1.5 * verbs + 3 * breaks + 4 * discord

    owners = [min(range(len(terms)), key=distance)]
    # "The pasta and the wine were great" praises both, and so does "great pasta and wine".
    step = -1 if terms[owners[0]][1] <= start else 1
    while 0 <= (other := owners[-1] + step) < len(terms):
        left, right = sorted((terms[owners[-1]], terms[other]))
        beyond = terms[other][0] - 1 if step < 0 else terms[other][1]
        has_its_own = 0 <= beyond < len(rows) and (
            rows[beyond][OPINION] > 0.5 or sentence.words[beyond] in _LINKS
        )
        if has_its_own or not _JOINTS.issuperset(sentence.words[left[1] : right[0]]):
            break
        owners.append(other)
    return owners
