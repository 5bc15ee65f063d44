"""Plain statements, "soup was cold" and "cold soup", which word order settles where a parse goes astray."""

from collections.abc import Sequence

from absa_model.analysis import Sentence
from absa_model.mentions import Stretch

LINKS = frozenset({"is", "was", "are", "were", ":"})


def plain_owner(sentence: Sentence, terms: Sequence[Stretch], opinion: Stretch) -> int | None:
    """Which of the terms an opinion is plainly about, if any."""
    owner = _subject(sentence, terms, opinion[0])
    return _described(terms, opinion[1]) if owner is None else owner


def run_together(sentence: Sentence, terms: Sequence[Stretch], opinion: Stretch) -> bool:
    """As in "the soup was cold nice staff", where the last word belongs to the next term."""
    start, end = opinion
    return (
        end - start > 1
        and sentence.tags[end - 2].startswith("JJ")
        and None not in (_subject(sentence, terms, start), _described(terms, end))
    )


def _subject(sentence: Sentence, terms: Sequence[Stretch], start: int) -> int | None:
    link = start - 1
    while link > 0 and sentence.tags[link] == "RB":
        link -= 1
    if link > 0 and sentence.words[link] in LINKS:
        return next((at for at, term in enumerate(terms) if term[1] == link), None)
    return None


def _described(terms: Sequence[Stretch], end: int) -> int | None:
    return next((at for at, term in enumerate(terms) if term[0] == end), None)
