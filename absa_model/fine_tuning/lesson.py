"""A labelled text as the network is taught it: words, with whatever is known of them."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Mark(NamedTuple):
    """A term or an opinion. It counts words from the start of the lesson."""

    start: int
    end: int
    polarity: str | None
    concepts: list[str]  # It is about one of these.


@dataclass
class Lesson:
    """A concept that is neither present nor absent is unknown, and so are marks that are None."""

    sentences: list[list[str]]
    present: dict[str, str | None] = field(default_factory=dict)  # With polarities.
    absent: list[str] = field(default_factory=list)
    terms: list[Mark] | None = None
    opinions: list[Mark] | None = None
    neutral_weight: float = 1.0  # Lower for a source that has more neutral labels than real reviews do.

    @property
    def size(self) -> int:
        return sum(map(len, self.sentences))
