"""Finds a sentence's terms from what the encoder says of each word."""

from collections.abc import Sequence

from absa_model.analysis import Sentence
from absa_model.mentions import Stretch
from absa_model.rules import noun_phrases
from absa_model.wordpieces import OPINION, TERM_BEGINS, TERM_GOES_ON

Rows = list[list[float]]  # The encoder's columns, for each word.

# The chance of being in a term that a word needs: by itself, and as each kind of modifier of a term's noun.
_ALONE = 0.5
_MODIFIERS = {"compound": 0.1, "amod": 0.2}
_WITHOUT_A_NOUN = 0.8
# For a noun that names a category: that chance, and its evidence as the only term and beside others.
_SUSPECTED = 0.05
_NAMES_A_CATEGORY = 0.35, 0.5
_LOOSE_ENDS = frozenset("the a an and or but of with to in on for is was are were".split()) | set(
    ",.!?:;-(\"'/&"
)


def taught_terms(sentence: Sentence, rows: Rows, relevance: Sequence[float]) -> list[Stretch]:
    """An encoder that learned from the user's own term labels is taken at its word."""
    terms: list[Stretch] = []
    for at, chance in enumerate(_chances(rows)):
        if chance > _ALONE:
            goes_on = terms and terms[-1][1] == at and rows[at][TERM_GOES_ON] > rows[at][TERM_BEGINS]
            terms.append((terms.pop()[0] if goes_on else at, at + 1))
    return trimmed(sentence, terms)


def mended_terms(sentence: Sentence, rows: Rows, relevance: Sequence[float]) -> list[Stretch]:
    """A general encoder's terms, completed from the parse and from the matrix's evidence."""
    chances = _chances(rows)
    grown: list[Stretch] = []
    for at, chance in enumerate(chances):
        if chance > _ALONE:
            start, end = _grown(sentence, rows, chances, at)
            goes_on = rows[at][TERM_GOES_ON] > rows[at][TERM_BEGINS]
            if grown and grown[-1][1] + (2 if sentence.words[start - 1] == "of" else goes_on) > start:
                first, last = grown.pop()
                start, end = min(start, first), max(end, last)
            grown.append((start, end))
    terms = [
        (start, end)
        for start, end in trimmed(sentence, grown)
        if max(chances[start:end]) > _WITHOUT_A_NOUN
        or any(tag[:2] == "NN" for tag in sentence.tags[start:end])
    ]
    return sorted([*terms, *_overlooked(sentence, chances, relevance, terms)])


def trimmed(sentence: Sentence, stretches: list[Stretch]) -> list[Stretch]:
    """Take marks and joining words off both ends."""
    words = sentence.words
    kept = []
    for start, end in stretches:
        while start < end and words[start] in _LOOSE_ENDS:
            start += 1
        while start < end and words[end - 1] in _LOOSE_ENDS:
            end -= 1
        if start < end:
            kept.append((start, end))
    return kept


def _chances(rows: Rows) -> list[float]:
    return [row[TERM_BEGINS] + row[TERM_GOES_ON] for row in rows]


def _grown(sentence: Sentence, rows: Rows, chances: list[float], word: int) -> Stretch:
    last, starts = len(rows) - 1, sentence.starts

    def modifies_next(at: int) -> bool:
        """The parse ties this word to the next, and the encoder rules out neither: "dumpling menu"."""
        return (
            chances[at] > _MODIFIERS.get(sentence.relations[at], 1)
            and chances[at + 1] > _MODIFIERS["compound"]
            and max(rows[at][OPINION], rows[at + 1][OPINION]) < 0.5
            and sentence.tags[at + 1].startswith("NN")
        )

    def hyphen(at: int) -> bool:
        """As in "take-out"."""
        unspaced = starts[at + 1] == starts[at - 1] + sentence.lengths[at - 1] + 1
        return unspaced and sentence.words[at] == "-"

    start = end = word
    while start and modifies_next(start - 1):
        start -= 1
    while end < last and modifies_next(end):
        end += 1
    while start > 1 and hyphen(start - 1):
        start -= 2
    while end < last - 1 and hyphen(end + 1):
        end += 2
    return start, end + 1


def _overlooked(
    sentence: Sentence, chances: list[float], relevance: Sequence[float], terms: list[Stretch]
) -> list[Stretch]:
    """In a domain that the encoder never saw, a noun that it only suspects may be what names the category."""
    bar = _NAMES_A_CATEGORY[bool(terms)]
    free = list(relevance)
    for start, end in terms:
        free[start:end] = [0.0] * (end - start)
    if max(free) <= bar:
        return []
    return [
        (start, end)
        for start, end in noun_phrases(sentence)
        if max(free[start:end]) > bar
        and max(chances[start:end]) > _SUSPECTED
        and not any(first < end and start < last for first, last in terms)
    ]
