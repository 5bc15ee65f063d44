"""Gathers feedback records into batches, and says when one is due."""

import time

from streamer.broker import Reader
from streamer.learning.decisions import Marks
from streamer.records import Record

_FULL_RECORDS = 1500
_FULL_BYTES = 800_000
_QUIET_SECONDS = 0.3
_MOST_WAIT_SECONDS = 3  # For a burst to end: the gate judges a whole burst better than its first records.


class Intake:
    def __init__(self, reader: Reader, refresh_seconds: float) -> None:
        self._reader, self._refresh_seconds = reader, refresh_seconds
        self._records: list[Record] = []
        self._first_at = self._not_before = 0.0
        self._known: dict[int, int] = {}

    @property
    def topic_id(self) -> str:
        return self._reader.topic_id

    @property
    def marks(self) -> Marks:
        return Marks(self.topic_id, self._reader.positions())

    @property
    def replaying(self) -> bool:
        """Feedback that was judged before has yet to be counted again."""
        return not self._reader.reached(self._known)

    def start(self, marks: Marks, judged: Marks) -> None:
        self._records = []
        for partition, earliest in self._reader.beginnings().items():
            self._reader.seek(partition, marks.offsets.get(partition, earliest))
        self._known = {
            each: min(end, judged.offsets.get(each, 0)) for each, end in self._reader.ends().items()
        }

    def next_batch(self) -> list[Record] | None:
        """The records up to `marks`, or None if they should wait. Takes a second at most."""
        replaying = self.replaying
        arrived = self._reader.poll(_QUIET_SECONDS if self._records or replaying else 1)
        now = time.monotonic()
        if not self._records:
            self._first_at = now
        self._records += arrived
        full = len(self._records) >= _FULL_RECORDS or _bytes(self._records) >= _FULL_BYTES
        settled = not arrived or now > self._first_at + _MOST_WAIT_SECONDS
        due = settled and (now >= self._not_before or not self._records)
        if not (full or due or (replaying and not self.replaying)):
            return None
        batch, self._records = self._records, []
        if batch and not replaying:
            self._not_before = now + self._refresh_seconds
        return batch


def _bytes(records: list[Record]) -> int:
    return sum(len(record.value or b"") for record in records)
