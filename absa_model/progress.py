"""How long work tells its caller how far it is. The library never prints."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

# What is being done, how much of it is done, and of how much if that is known.
Progress = Callable[[str, int, int | None], None]


def reported(items: Iterable[T], stage: str, total: int, progress: Progress | None) -> Iterator[T]:
    for done, item in enumerate(items, 1):
        if progress:
            progress(stage, done, total)
        yield item
