"""Cuts a review into runs of plain text, terms and opinions."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from absa_model.labels import Aspect, Polarity


class Mark(NamedTuple):
    role: Literal["term", "opinion"]
    polarity: Polarity
    category: str | None


class Run(NamedTuple):
    text: str
    mark: Mark | None


def runs(text: str, aspects: list[Aspect], start: int, end: int) -> Iterator[Run]:
    """The runs of `text[start:end]`. Where spans overlap, a term wins over an opinion."""
    opinions = [(span, Mark("opinion", a.polarity, a.category)) for a in aspects for span in a.opinions]
    terms = [(a.term, Mark("term", a.polarity, a.category)) for a in aspects if a.term]
    shown = text[start:end]
    marks: list[Mark | None] = [None] * len(shown)
    for span, mark in opinions + terms:
        first, last = max(span.start - start, 0), min(span.end - start, len(shown))
        if first < last:
            marks[first:last] = [mark] * (last - first)
    at = 0
    for each, characters in groupby(marks):
        length = len(list(characters))
        yield Run(shown[at : at + length], each)
        at += length
