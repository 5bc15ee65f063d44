"""Sharing the model with the tagger's thread."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_TEXTS_PER_TURN = 32


def in_turns(analyse: Callable[[Sequence[T]], Iterable[R]], texts: Sequence[T]) -> Iterator[R]:
    """Analyse a few texts at a time, since the tagger waits while another thread has the parser."""
    for start in range(0, len(texts), _TEXTS_PER_TURN):
        yield from analyse(texts[start : start + _TEXTS_PER_TURN])
