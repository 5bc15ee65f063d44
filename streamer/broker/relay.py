"""Read a batch, write what comes of it, and commit both as one."""

import os
import time
import uuid
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from typing import Any, Self

from kafka import TopicPartition
from kafka.structs import OffsetAndMetadata

from streamer import metrics
from streamer.broker.reader import Reader
from streamer.broker.writer import Writer
from streamer.errors import BrokerError
from streamer.records import Message, Record
from streamer.settings import Settings

_PROCESS = uuid.uuid4().hex[:12]
_LAG_SECONDS = 4


class Relay:
    """Each `poll` that returns records must be followed by their `commit`, so that none span a rebalance.

    After a `BrokerError`, close it and make another. The new producer has the same transactional id, which
    settles the open transaction, and the new consumer starts from what was really committed. Neither client
    can be reused: the producer would carry an aborted transaction's offsets into the next one.
    """

    def __init__(self, settings: Settings, group: str, source: str, targets: Sequence[str]) -> None:
        self._transactional = settings.guarantee == "exactly-once"
        identity = f"{group}.{_PROCESS}.{os.getpid()}" if self._transactional else None
        self._membership: Any = None
        self._lag_shown = 0.0
        self._lag_partitions: set[int] = set()
        with ExitStack() as stack:
            self.writer = Writer(settings, *targets, transactional_id=identity)
            stack.callback(self.writer.close)
            self.reader = stack.enter_context(Reader(settings, source, group=group))
            stack.callback(self._hide_lag, set())
            self._clients = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._clients.close()

    @property
    def joined(self) -> bool:
        return self._membership is not None

    def poll(self, seconds: float = 1) -> list[Record]:
        if time.monotonic() - self._lag_shown > _LAG_SECONDS:
            self._show_lag()
        records = self.reader.poll(seconds)
        # Taken now, not at commit: a member that is expelled meanwhile forgets who it was, and the broker
        # accepts offsets from nobody in particular without fencing them.
        self._membership = self.reader.membership()
        if records and not self.joined:
            raise BrokerError("This process lost its place in the consumer group.")
        return records

    def commit(self, records: Sequence[Record], messages: Iterable[Message]) -> None:
        """Write `messages` and move the group past `records`."""
        lasts = {record.partition: record.offset for record in records}
        offsets = {
            TopicPartition(self.reader.topic, partition): OffsetAndMetadata(offset + 1, "", -1)
            for partition, offset in lasts.items()
        }
        if self._transactional:
            self.writer.begin()
        self.writer.send_all(messages)
        self.writer.flush()
        self.reader.check_topic()
        if self._transactional:
            self.writer.add_offsets(offsets, self._membership)
            self.writer.commit()
        else:
            self.reader.commit(offsets)

    def _show_lag(self) -> None:
        positions = self.reader.positions()
        ends = self.reader.ends() if positions else {}
        self._hide_lag(positions.keys() & ends.keys())
        for partition in self._lag_partitions:
            labels = (self.reader.topic, partition)
            metrics.CONSUMER_POSITION.labels(*labels).set(positions[partition])
            metrics.CONSUMER_LAG.labels(*labels).set(max(ends[partition] - positions[partition], 0))
        self._lag_shown = time.monotonic()

    def _hide_lag(self, but: set[int]) -> None:
        for partition in self._lag_partitions - but:
            with suppress(KeyError):
                metrics.CONSUMER_POSITION.remove(self.reader.topic, partition)
                metrics.CONSUMER_LAG.remove(self.reader.topic, partition)
        self._lag_partitions = but
