"""A labelled text: what training, evaluation and feedback all consume."""

from msgspec import Struct

from absa_model.labels import Polarity


class Term(Struct, frozen=True):
    start: int
    end: int
    polarity: Polarity | None = None


class Example(Struct, frozen=True):
    """`categories` maps every category present to its polarity, or to None where none was given.

    `terms` is None when the source does not label terms, and empty when the text has none.
    """

    text: str
    categories: dict[str, Polarity | None]
    terms: list[Term] | None = None
    id: str = ""
