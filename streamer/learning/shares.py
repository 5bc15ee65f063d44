"""The latest reviews beside a reference, and the alarms between them."""

import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from absa_model.drift import Tally, drift, surge
from absa_model.tagger import Tagger
from streamer.learning.glimpses import Seen, seen
from streamer.learning.status import WINDOW, Measure, Reading
from streamer.learning.turns import in_turns

_MOST_REFERENCE = 4000
_MOST_REFERENCE_CHARACTERS = 2_000_000
_CALM = 0.6  # An alarm ends below this, so that it does not flicker.


class Shares:
    """Reviews that leave the window join the reference, until that is full or the first alarm closes it."""

    def __init__(
        self,
        reference: Iterable[Seen] = (),
        window: Iterable[Seen] = (),
        alarms: Iterable[Reading] = (),
        *,
        closed: bool = False,
    ) -> None:
        self.reference, self.window, self.closed = list(reference), deque(window), closed
        self._since = {(alarm.category, alarm.measure): alarm.since for alarm in alarms}
        self._characters = sum(len(review.text) for review in self.reference)
        self._count()

    def add(self, review: Seen) -> None:
        self.window.append(review)
        self._recent.add(review.categories)
        if len(self.window) <= WINDOW:
            return
        oldest = self.window.popleft()
        self._recent.add(oldest.categories, -1)
        if not self.closed:
            self.reference.append(oldest)
            self._usual.add(oldest.categories)
            self._characters += len(oldest.text)
            self.closed = len(self.reference) >= _MOST_REFERENCE or (
                len(self.reference) >= WINDOW and self._characters >= _MOST_REFERENCE_CHARACTERS
            )

    def readings(self, categories: Sequence[str]) -> list[Reading]:
        """What the labels say now. No alarm starts or ends until these are `adopt`ed."""
        measures: tuple[Measure, ...] = ("share", "negative")
        return [self._reading(category, measure) for category in categories for measure in measures]

    def changes_alarms(self, readings: Sequence[Reading]) -> bool:
        return _alarms(readings).keys() != self._since.keys()

    def adopt(self, readings: Sequence[Reading]) -> None:
        self._since = _alarms(readings)
        self.closed = self.closed or bool(self._since)

    def mixes_versions(self) -> bool:
        return len({review.version for review in chain(self.reference, self.window)}) > 1

    def relabel(self, tagger: Tagger) -> Iterator[None]:
        """Give every review the labels of one version, so that only the reviews differ. Yields as it goes."""
        for reviews in (self.reference, self.window):
            stale = {at: one.text for at, one in enumerate(reviews) if one.version != tagger.version}
            found = in_turns(tagger.tag_many, stale.values(), str)
            for (at, text), labels in zip(stale.items(), found, strict=True):
                reviews[at] = seen(text, tagger.version, labels.categories)
                yield
        self._count()

    def _count(self) -> None:
        self._usual = Tally(review.categories for review in self.reference)
        self._recent = Tally(review.categories for review in self.window)

    def _reading(self, category: str, measure: Measure) -> Reading:
        usual, recent = (
            tally.share(category) if measure == "share" else tally.negative(category)
            for tally in (self._usual, self._recent)
        )
        if len(self.reference) < WINDOW:
            return Reading(category, measure, recent.value, recent.value, 0)
        moved = surge(usual, recent) if measure == "share" else drift(usual, recent)
        since = self._since.get((category, measure))
        since = None if moved < (_CALM if since else 1) else since or time.time()
        return Reading(category, measure, usual.value, recent.value, moved, since)


def _alarms(readings: Sequence[Reading]) -> dict[tuple[str, Measure], float | None]:
    return {(one.category, one.measure): one.since for one in readings if one.since}
