"""Reads terms and their opinion words off the dependency parse (TEM Journal 10(1), 82-94, 2021)."""

from collections.abc import Callable, Sequence

from absa_model.analysis import Sentence
from absa_model.links import Links
from absa_model.mentions import Leaning, Mention, Stretch
from absa_model.published.chunks import noun_chunks, tag_patterns
from absa_model.sentiment import clause, clause_edges, cues, negator, vader_leaning, valence, valences

Extractor = Callable[[Sentence], list[Stretch]]

# A noun is a term if a word of the lexicon is tied to it, or if it has this much evidence for some category.
_RELEVANT = 0.45
_RELEVANT_WITH_ADJECTIVE = 0.3
_IN_PASSING = 0.15  # More is asked of "at the door" and "it is a bistro" than of a subject or an object.
_AROUND = 0.4  # What the rest of a clause counts for, beside the words that are tied to the term.
# Nouns of time, amount and company, which no review is about.
NEVER_TERMS = frozenset(
    """time day night evening morning afternoon week weekend month year hour minute min second today
    yesterday monday tuesday wednesday thursday friday saturday sunday thing something anything
    everything nothing one someone anyone everyone anybody everybody nobody lot bit couple kind
    sort type way part side end rest plenty number half fact reason point case idea problem
    issue friend family wife husband boyfriend girlfriend guy people person group trip date
    chance moment occasion birthday anniversary piece amount lack stuff star thank thanks review
    life world town city notch pro con must % $ i u rs""".split()
)
# Adjectives that name a kind and so belong to the term: "Thai curry", "front camera".
_KINDS = frozenset(
    """american asian chinese french greek indian italian japanese korean mexican spanish thai turkish
    vietnamese baked fried grilled roasted smoked steamed mashed front back rear main outdoor indoor live
    red white green dim""".split()
)
_MODIFIERS = frozenset({"amod", "compound"})


def noun_phrases(sentence: Sentence) -> list[Stretch]:
    """Runs of nouns, such as "wine list", less opinion words that were taken for nouns."""
    phrases = []
    start = None
    for at, tag in enumerate([*sentence.tags, ""]):
        if tag.startswith("NN") and (tag.endswith("S") or abs(valence(sentence, at)) < 1.7):
            start = at if start is None else start
        elif start is None:
            if tag and sentence.words[at] in _KINDS and sentence.relations[at] in _MODIFIERS:
                start = at if "".join(sentence.tags[at + 1 : at + 2]).startswith("NN") else None
        else:
            if at - start > 1 or sentence.lemmas[start] not in NEVER_TERMS:
                phrases.append((start, at))
            start = None
    return phrases


EXTRACTORS: dict[str, Extractor] = {"nouns": noun_phrases, "chunks": noun_chunks, "tags": tag_patterns}


class Rules:
    def __init__(self, extract: Extractor = noun_phrases) -> None:
        self._extract = extract

    def mentions(self, sentence: Sentence, relevance: Sequence[float]) -> list[Mention]:
        terms = self._extract(sentence)
        if not terms:
            return []
        values, edges = valences(sentence), clause_edges(sentence)
        found = []
        for (start, end), linked in zip(terms, Links(sentence, values).opinions(terms), strict=True):
            # Another clause with a term of its own keeps its opinions, whatever the parse.
            if linked and len(edges) > 2:
                others = {clause(edges, first) for first, _ in terms} - {clause(edges, start)}
                linked = [at for at in linked if clause(edges, at) not in others]
            bar = _RELEVANT_WITH_ADJECTIVE if linked else _RELEVANT
            bar += _IN_PASSING * (sentence.relations[end - 1] in ("pobj", "attr"))
            if max(relevance[start:end]) > bar or any(map(values.__getitem__, linked)):
                found.append(((start, end), linked))
        if not found:
            return []
        taken = {at for term, linked in found for at in (*range(*term), *linked)}
        mentions = []
        for term, linked in found:
            # A term with no opinion of its own shares those of its clause.
            around = [
                at for at in clause(edges, term[1] - 1) if at not in (taken if linked else range(*term))
            ]
            mentions.append(_mention(sentence, values, term, linked, around))
        return mentions

    def implicit(self, sentence: Sentence, evidence: Sequence[float]) -> Mention:
        around = clause(clause_edges(sentence), evidence.index(max(evidence)))
        return _mention(sentence, valences(sentence), None, [], around)

    def in_context(self, sentence: Sentence, leaning: Leaning, evidence: Sequence[float]) -> Leaning:
        return leaning  # The term's clause has already had its say.


def _mention(
    sentence: Sentence, values: list[float], term: Stretch | None, linked: list[int], around: Sequence[int]
) -> Mention:
    """Judge by the linked words, less by the rest of the clause, and least by the sentence."""
    value = values.__getitem__
    near = sum(map(value, linked)) + sum(map(value, around)) * (_AROUND if linked else 1)
    opinions: list[Stretch] = []
    for at in linked or [at for at in around if abs(values[at]) > 1]:
        denial = negator(sentence, at)
        start = at if denial is None or (term and denial < term[0] < at) else denial
        if opinions and start <= opinions[-1][1]:
            start = opinions.pop()[0]
        opinions.append((start, at + 1))
    keys = cues(sentence, linked, "linked ") + cues(sentence, [*linked, *around])
    return Mention(term, opinions, vader_leaning(near or _AROUND**2 * sum(values)), keys)
