"""Runs the ONNX encoder once over each sentence, and reads terms, opinions and polarity from its output."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from absa_model.analysis import Sentence
from absa_model.arithmetic import session
from absa_model.errors import ModelError
from absa_model.mentions import Leaning, Mention, Stretch
from absa_model.rules import noun_phrases
from absa_model.sentiment import clause, clause_edges, cues
from absa_model.wordpieces import (
    MEANING,
    NETWORK_FILE,
    OPINION,
    POLARITY,
    TERM_BEGINS,
    TERM_GOES_ON,
    WordPieces,
)

_PIECES_PER_RUN = 768  # Keeps a run's activations in the processor's cache.
# How sharply an implicit aspect's polarity is taken from the words with most evidence for its category.
_FOCUS = 6.0
_PERHAPS_TERM = 0.1
_NAMES_A_CATEGORY = 0.35
_LINKS = frozenset({"is", "was", "are", "were", ":"})
_JOINTS = frozenset({"and", "&", ",", "the", "their", "our"})
# What that counts for in the polarity of a term. Under a half, so it never overturns a sure one.
_CONTEXT = 0.45


class Encoder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self._pieces = WordPieces.load(folder)
            self._session = session(folder / NETWORK_FILE)
        except Exception as error:  # Neither library has an exception class of its own.
            raise ModelError(f"The encoder in {folder} is missing or damaged: {error}") from error
        self._width: int = self._session.get_outputs()[0].shape[-1]

    def encode(self, sentences: Sequence[Sentence]) -> None:
        """Set each sentence's `encoding`.

        Only passes of one length run together. With no padding and no scale shared across a batch,
        a sentence's neighbours cannot change its result.
        """
        by_length: defaultdict[int, list[tuple[list[int], list[int], int]]] = defaultdict(list)
        words = 0
        for sentence in sentences:
            for pieces, firsts in self._pieces.windows(sentence.words):
                by_length[len(pieces)].append((pieces, firsts, words))
                words += len(firsts)
        encodings = np.empty((words, self._width), np.float32)
        for length, passes in by_length.items():
            size = max(1, _PIECES_PER_RUN // length)
            for at in range(0, len(passes), size):
                run = passes[at : at + size]
                (outputs,) = self._session.run(None, {"pieces": np.array([pieces for pieces, _, _ in run])})
                sources = [row * length + first for row, (_, firsts, _) in enumerate(run) for first in firsts]
                targets = [word for _, firsts, start in run for word in range(start, start + len(firsts))]
                encodings[targets] = outputs.reshape(-1, self._width)[sources]
        words = 0
        for sentence in sentences:
            sentence.encoding = encodings[words : (words := words + len(sentence.words))]

    def mentions(self, sentence: Sentence, relevance: Sequence[float]) -> list[Mention]:
        rows = _rows(sentence)
        terms = _terms(sentence, rows) or _overlooked(sentence, rows, relevance)
        if not terms:
            return []
        owned: list[list[Stretch]] = [[] for _ in terms]
        leanings = [_leaning(rows[start:end], [1.0] * (end - start)) for start, end in terms]
        for opinion in _opinions(sentence, rows, terms):
            for at in _owners(sentence, rows, terms, leanings, opinion):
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


def meanings(sentences: Sequence[Sentence]) -> NDArray[np.float32]:
    """The semantic vector of every token, end to end."""
    return np.concatenate([one.encoding[:, MEANING] for one in sentences if one.encoding is not None])


def _rows(sentence: Sentence) -> list[list[float]]:
    assert sentence.encoding is not None
    rows: list[list[float]] = sentence.encoding[:, : MEANING.start].tolist()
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


def _terms(sentence: Sentence, rows: list[list[float]]) -> list[Stretch]:
    chances = [row[TERM_BEGINS] + row[TERM_GOES_ON] for row in rows]

    def compound(at: int) -> bool:
        """The parse ties this word to the next, and the encoder rules out neither: "dumpling menu"."""
        return (
            min(chances[at : at + 2]) > _PERHAPS_TERM
            and sentence.relations[at] == "compound"
            and max(rows[at][OPINION], rows[at + 1][OPINION]) < 0.5
            and sentence.tags[at + 1].startswith("NN")
        )

    terms: list[Stretch] = []
    for at, chance in enumerate(chances):
        if chance > 0.5:
            start, end = at, at + 1
            while start and compound(start - 1):
                start -= 1
            while end < len(rows) and compound(end - 1):
                end += 1
            goes_on = rows[at][TERM_GOES_ON] > rows[at][TERM_BEGINS]
            if terms and terms[-1][1] + goes_on > start:
                start = terms.pop()[0]
            terms.append((start, end))
    return _trimmed(sentence, terms)


def _overlooked(sentence: Sentence, rows: list[list[float]], relevance: Sequence[float]) -> list[Stretch]:
    """In a domain that the encoder never saw, a noun that it only suspects may be what names the category."""
    return [
        (start, end)
        for start, end in noun_phrases(sentence)
        if max(relevance[start:end]) > _NAMES_A_CATEGORY
        and max(row[TERM_BEGINS] + row[TERM_GOES_ON] for row in rows[start:end]) > _PERHAPS_TERM / 2
    ]


def _opinions(sentence: Sentence, rows: list[list[float]], terms: list[Stretch]) -> list[Stretch]:
    inside = {at for start, end in terms for at in range(start, end)}
    opinions: list[Stretch] = []
    for at, row in enumerate(rows):
        if row[OPINION] > 0.5 and at not in inside:
            opinions.append((opinions.pop()[0] if opinions and opinions[-1][1] == at else at, at + 1))
    return _trimmed(sentence, opinions)


_LOOSE_ENDS = frozenset("the a an and or but of with to in on for is was are were".split()) | set(
    ",.!?:;-(\"'/&"
)


def _trimmed(sentence: Sentence, stretches: list[Stretch]) -> list[Stretch]:
    """Take marks and joining words off both ends."""
    words = sentence.words
    trimmed = []
    for start, end in stretches:
        while start < end and words[start] in _LOOSE_ENDS:
            start += 1
        while start < end and words[end - 1] in _LOOSE_ENDS:
            end -= 1
        if start < end:
            trimmed.append((start, end))
    return trimmed


def _owners(
    sentence: Sentence,
    rows: list[list[float]],
    terms: list[Stretch],
    leanings: list[Leaning],
    opinion: Stretch,
) -> list[int]:
    """The terms that an opinion is about: the nearest that leans its way, and any listed with that one."""
    if len(terms) == 1:
        return [0]
    start, end = opinion
    tone = _leaning(rows[start:end], [1.0] * (end - start))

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
