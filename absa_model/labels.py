"""What tagging returns. Offsets count code points in the text as it was given."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

MAX_CHARACTERS = 100_000

Polarity = Literal["positive", "negative", "neutral", "mixed"]
Status = Literal["ok", "empty", "unsupported_language"]


class Extent(Struct, frozen=True, gc=False):
    start: int
    end: int


class Span(Struct, frozen=True, gc=False):
    text: str
    start: int
    end: int


class Category(Struct, frozen=True, gc=False):
    """One category, summed up over a review."""

    name: str
    polarity: Polarity
    score: float


class Aspect(Struct, frozen=True, gc=False):
    """One mention. `term` is None when it is implicit, `category` when the term fits no category."""

    category: str | None
    polarity: Polarity
    score: float
    sentence: Extent
    term: Span | None
    opinions: list[Span]


class Labels(Struct, frozen=True, gc=False):
    status: Status
    categories: list[Category]
    aspects: list[Aspect]


def sum_up(polarities: Iterable[Polarity]) -> Polarity:
    """As SemEval does: an opinion outweighs neutral, and opposites are mixed."""
    sides = set(polarities) - {"neutral"}
    return "mixed" if len(sides) > 1 else sides.pop() if sides else "neutral"


def is_catch_all(category: str) -> bool:
    """By its name, it holds general verdicts, and so says nothing of what to put right."""
    return category.casefold().rpartition("/")[2] in ("miscellaneous", "misc", "general", "other", "overall")
