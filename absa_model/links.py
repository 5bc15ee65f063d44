"""Follows the dependency parse from a term to the words that judge it."""

from collections.abc import Iterator

from absa_model.analysis import Sentence
from absa_model.mentions import Stretch
from absa_model.statements import plain_owner

# These judge nothing.
_PLAIN_ADJECTIVES = frozenset(
    "other own same first second last next only many more most few several such whole entire main".split()
)
_SUBJECTS = frozenset({"nsubj", "nsubjpass"})
_COMPLEMENTS = frozenset({"acomp", "attr", "oprd", "advmod", "xcomp"})


class Links:
    def __init__(self, sentence: Sentence, valences: list[float]) -> None:
        self._sentence, self._valences = sentence, valences
        self._children: list[list[int]] = [[] for _ in sentence.heads]
        for token, head in enumerate(sentence.heads):
            if head != token:
                self._children[head].append(token)

    def opinions(self, terms: list[Stretch]) -> Iterator[list[int]]:
        """Each term's opinion words, in order. One with a plain opinion of its own takes no other term's."""
        plain = self._plain_owners(terms) if len(terms) > 1 else {}
        for number, (start, end) in enumerate(terms):
            found: set[int] = set()
            self._follow(start, end, found)
            if number in plain.values():
                found = found.difference(plain).union(at for at, owner in plain.items() if owner == number)
            yield sorted(found.difference(range(start, end)))

    def _plain_owners(self, terms: list[Stretch]) -> dict[int, int]:
        sentence = self._sentence
        return {
            at: owner
            for at, tag in enumerate(sentence.tags)
            if tag == "JJ"
            and self._judges(at)
            and (owner := plain_owner(sentence, terms, (at, at + 1))) is not None
        }

    def _follow(self, start: int, end: int, found: set[int]) -> None:
        sentence = self._sentence
        heads, relations, tags = sentence.heads, sentence.relations, sentence.tags
        noun = start
        for at in range(start, end):
            if not start <= heads[at] < end:
                noun = at
            for child in self._children[at]:
                if relations[child] == "amod":  # "great pasta"
                    self._with_conjuncts(child, found)
                elif relations[child] == "relcl":  # "pasta that was great"
                    self._predicate(child, found)
        following = sentence.words[end] if end < len(tags) else ""
        if start and self._judges(start - 1) and not tags[start - 1].startswith("VB"):
            found.add(start - 1)
            if following == ",":  # "great food, service was slow" is no list of subjects.
                return
        after = end + (following in (":", "-"))
        if after < len(tags) and relations[after] != "amod" and tags[after].startswith("JJ"):  # "Food: great"
            self._with_conjuncts(after, found)

        while relations[noun] == "conj" and tags[heads[noun]].startswith("NN"):  # "pasta and wine were great"
            noun = heads[noun]
        if relations[noun] in _SUBJECTS:  # "the pasta was great"
            self._predicate(heads[noun], found)
        elif relations[noun] == "dobj" and self._valences[heads[noun]]:  # "loved the pasta"
            found.add(heads[noun])

    def _predicate(self, verb: int, found: set[int]) -> None:
        relations = self._sentence.relations
        self._with_conjuncts(verb, found)
        for child in self._children[verb]:
            if relations[child] in _COMPLEMENTS:
                self._with_conjuncts(child, found)
                found.update(
                    [at for at in self._children[child] if relations[at] == "amod" and self._judges(at)]
                )

    def _with_conjuncts(self, at: int, found: set[int]) -> None:
        relations = self._sentence.relations
        if self._judges(at):
            found.add(at)
        for child in self._children[at]:
            if (
                relations[child] == "conj"
                and not self._sentence.tags[child].startswith("NN")
                and _SUBJECTS.isdisjoint(map(relations.__getitem__, self._children[child]))
            ):
                self._with_conjuncts(child, found)

    def _judges(self, at: int) -> bool:
        sentence = self._sentence
        return bool(self._valences[at]) or (
            sentence.tags[at].startswith("JJ") and sentence.words[at] not in _PLAIN_ADJECTIVES
        )
