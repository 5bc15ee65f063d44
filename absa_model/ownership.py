"""Which of a sentence's terms each opinion that the encoder found is about."""

from collections.abc import Iterable
from typing import NamedTuple

from absa_model.analysis import Sentence
from absa_model.mentions import Leaning, Stretch, strongest
from absa_model.sentiment import CONTRASTS, clause
from absa_model.statements import LINKS, plain_owner

_POINTERS = frozenset({"it", "they", "this", "that", "which"})  # These may stand for a term.
_JOINTS = frozenset({"and", "&", ",", "the", "their", "our"})


class Opinion(NamedTuple):
    words: Stretch
    tone: Leaning
    plain: bool  # Word order alone says what it is about.


def share_out(
    sentence: Sentence, terms: list[Stretch], leanings: list[Leaning], tones: dict[Stretch, Leaning]
) -> list[list[Opinion]]:
    """The opinions of each term. `tones` has every opinion of the sentence, in order."""
    owned: list[list[Opinion]] = [[] for _ in terms]
    for words, tone in tones.items():
        plain = plain_owner(sentence, terms, words)
        owner = _nearest(sentence, terms, leanings, words, tone) if plain is None else plain
        for at in _listed_with(sentence, terms, owner, words, tones):
            if strongest([tone]) == strongest([leanings[at]]) or not _apart(sentence, terms[at], words):
                owned[at].append(Opinion(words, tone, plain is not None))
    return owned


def _nearest(
    sentence: Sentence, terms: list[Stretch], leanings: list[Leaning], opinion: Stretch, tone: Leaning
) -> int:
    """The nearest term that leans an opinion's way."""
    if len(terms) == 1:
        return 0
    start, end = opinion

    def distance(at: int) -> float:
        first, last = terms[at]
        between = sentence.words[last:start] if last <= start else sentence.words[end:first]
        breaks = sum(word in (",", "and", "but", ";") for word in between)
        discord = sum(abs(one - other) for one, other in zip(tone, leanings[at], strict=True))
        verbs = sum(word in LINKS for word in between) if last <= start else 0
        return len(between) - 1.5 * verbs + 3 * breaks + 4 * discord

    return min(range(len(terms)), key=distance)


def _listed_with(
    sentence: Sentence, terms: list[Stretch], owner: int, opinion: Stretch, opinions: Iterable[Stretch]
) -> list[int]:
    """An opinion covers a whole list: "the pasta and the wine were great", "great pasta and wine"."""
    owners = [owner]
    step = -1 if terms[owner][1] <= opinion[0] else 1
    while 0 <= (other := owners[-1] + step) < len(terms):
        left, right = sorted((terms[owners[-1]], terms[other]))
        beyond = terms[other][0] - 1 if step < 0 else terms[other][1]
        if (
            not _JOINTS.issuperset(sentence.words[left[1] : right[0]])
            or not LINKS.isdisjoint(sentence.words[beyond : beyond + 1])
            or any(start <= beyond < end for start, end in opinions)
        ):
            break
        owners.append(other)
    return owners


def _apart(sentence: Sentence, term: Stretch, opinion: Stretch) -> bool:
    """As in "Great pasta, but we waited an hour": past a contrast, and with a subject of its own."""
    words = sentence.words
    own = clause([0, *(at for at, word in enumerate(words) if word in CONTRASTS), len(words)], opinion[0])
    subjects = {words[at] for at in own if sentence.relations[at].startswith("nsubj")}
    return term[0] not in own and not subjects <= _POINTERS
