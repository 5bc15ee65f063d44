"""Counts what comes out of the service from now on, as any `read_committed` reader would see it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from typing import get_args

from absa_model.labels import Polarity
from streamer.broker import Reader
from streamer.events import decode_labelled
from streamer.settings import Settings

HEADINGS = ("category", "reviews", *get_args(Polarity))


class Tally(ExitStack):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.labelled = self.dead = 0
        self._opinions: dict[str, Counter[str]] = {}
        self._events = self._from_now(settings, settings.output_topic)
        self._dead_letters = self._from_now(settings, settings.dead_topic)

    def poll(self) -> int:
        """Read what has arrived, and return the number of outcomes so far."""
        for record in self._events.poll(0.2):
            if record.value:
                self.labelled += 1
                for category in decode_labelled(record.value).categories:
                    self._opinions.setdefault(category.name, Counter())[category.polarity] += 1
        self.dead += len(self._dead_letters.poll(0))
        return self.labelled + self.dead

    def rows(self) -> Iterator[list[str]]:
        for name, counts in sorted(self._opinions.items(), key=lambda each: -each[1].total()):
            numbers = [counts.total(), *(counts[polarity] for polarity in get_args(Polarity))]
            yield [name, *(f"{number:,}" for number in numbers)]

    def _from_now(self, settings: Settings, topic: str) -> Reader:
        reader = self.enter_context(Reader(settings, topic))
        reader.seek_to_end()
        return reader
