"""Sharing the model with the tagger's thread."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from absa_model.analyser import batches

T = TypeVar("T")
R = TypeVar("R")

_CHARACTERS_PER_TURN = 1500


def in_turns(
    analyse: Callable[[Sequence[T]], Iterable[R]], items: Iterable[T], text: Callable[[T], str]
) -> Iterator[R]:
    """Analyse a little at a time, since the tagger waits while another thread has the parser."""
    for turn in batches(items, text, _CHARACTERS_PER_TURN):
        yield from analyse(turn)
