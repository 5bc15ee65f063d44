"""Reads mentions off the encoder's output: each term with its opinion words and its polarity."""

import math
from collections.abc import Sequence
from itertools import repeat

from absa_model.analysis import Sentence
from absa_model.mentions import Leaning, Mention, Stretch
from absa_model.ownership import Opinion, share_out
from absa_model.sentiment import CONTRASTS, clause, clause_edges, cues
from absa_model.statements import run_together
from absa_model.terms import Rows, mended_terms, taught_terms, trimmed
from absa_model.wordpieces import MEANING, OPINION, POLARITY, Layout

# How sharply an implicit aspect's polarity is taken from the words with most evidence for its category.
_FOCUS = 6.0
# What that counts for in the polarity of a term. Under a half, so it never overturns a sure one.
_CONTEXT = 0.45
# What a term's opinion words count for against the term's own leaning, unless they are plainly about it.
_TONE = 0.3
_OPPOSED = 1.2  # How far two tones must differ, where 2 is from surely negative to surely positive.


class Readout:
    def __init__(self, layout: Layout) -> None:
        taught = layout.taught_terms
        self._terms, self._judge = (taught_terms, _as_taught) if taught else (mended_terms, _judged)

    def mentions(self, sentence: Sentence, relevance: Sequence[float]) -> list[Mention]:
        rows = _columns(sentence, slice(MEANING.start))
        terms = self._terms(sentence, rows, relevance)
        if not terms:
            return []

        def tone(words: Stretch) -> Leaning:
            return _mean([row[POLARITY] for row in rows[slice(*words)]])

        leanings = list(map(tone, terms))
        tones = {words: tone(words) for words in _opinions(sentence, rows, terms)}
        owned = share_out(sentence, terms, leanings, tones)
        return [self._judge(sentence, *each) for each in zip(terms, leanings, owned, strict=True)]

    def implicit(self, sentence: Sentence, evidence: Sequence[float]) -> Mention:
        anchor = evidence.index(max(evidence))
        near = clause(clause_edges(sentence), anchor)
        everywhere = _opinions(sentence, _columns(sentence, slice(MEANING.start)), [])
        opinions = [(start, end) for start, end in everywhere if start in near or end - 1 in near]
        return _mention(sentence, None, opinions, _focused(sentence, evidence), anchor)

    def in_context(self, sentence: Sentence, leaning: Leaning, evidence: Sequence[float]) -> Leaning:
        return _blend(leaning, _focused(sentence, evidence), _CONTEXT)


def _columns(sentence: Sentence, wanted: slice) -> Rows:
    assert sentence.encoding is not None
    rows: Rows = sentence.encoding[:, wanted].tolist()
    return rows


def _opinions(sentence: Sentence, rows: Rows, terms: list[Stretch]) -> list[Stretch]:
    inside = {at for start, end in terms for at in range(start, end)}
    runs: list[Stretch] = []
    for at, row in enumerate(rows):
        if row[OPINION] > 0.5 and at not in inside:
            runs.append((runs.pop()[0] if runs and runs[-1][1] == at else at, at + 1))
    opinions = []
    for start, end in trimmed(sentence, runs):
        two = run_together(sentence, terms, (start, end))
        opinions += [(start, end - 1), (end - 1, end)] if two else [(start, end)]
    return opinions


def _as_taught(sentence: Sentence, term: Stretch, leaning: Leaning, opinions: list[Opinion]) -> Mention:
    return _mention(sentence, term, [one.words for one in opinions], leaning, term[0])


def _judged(sentence: Sentence, term: Stretch, leaning: Leaning, opinions: list[Opinion]) -> Mention:
    turn = _turn(sentence, term, opinions)
    words, tones = [one.words for one in opinions], [one.tone for one in opinions]
    if opinions:
        decided = turn < len(opinions) or any(one.plain for one in opinions)
        leaning = _blend(leaning, _mean(tones[:turn]), 1 if decided else _TONE)
    mention = _mention(sentence, term, words[:turn], leaning, term[0])
    if turn < len(opinions):
        mention.afterthought = _mention(sentence, None, words[turn:], _mean(tones[turn:]), term[0])
    return mention


def _turn(sentence: Sentence, term: Stretch, opinions: list[Opinion]) -> int:
    """How many of a term's opinions come before a contrast that takes them back."""
    for at in range(1, len(opinions)):
        before, after = opinions[at - 1], opinions[at]
        between = sentence.words[max(term[1], before.words[1]) : after.words[0]]
        swing = before.tone[0] - before.tone[1] - after.tone[0] + after.tone[1]
        if abs(swing) > _OPPOSED and not CONTRASTS.isdisjoint(between):
            return at
    return len(opinions)


def _mention(
    sentence: Sentence, term: Stretch | None, opinions: list[Stretch], leaning: Leaning, anchor: int
) -> Mention:
    scope = [at for start, end in opinions for at in range(start, end)] or clause(
        clause_edges(sentence), anchor
    )
    return Mention(term, opinions, leaning, cues(sentence, scope))


def _focused(sentence: Sentence, evidence: Sequence[float]) -> Leaning:
    best = max(evidence)
    return _mean(_columns(sentence, POLARITY), [math.exp(_FOCUS * (value - best)) for value in evidence])


def _blend(own: Leaning, other: Leaning, share: float) -> Leaning:
    return _mean([own, other], [1 - share, share])


def _mean(leanings: Sequence[Sequence[float]], weights: Sequence[float] | None = None) -> Leaning:
    positive = negative = neutral = 0.0
    for (up, down, level), weight in zip(leanings, weights or repeat(1.0), strict=False):
        positive += weight * up
        negative += weight * down
        neutral += weight * level
    total = positive + negative + neutral
    return positive / total, negative / total, neutral / total
