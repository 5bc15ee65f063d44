"""Reading one topic's committed records, alone or as a member of a group."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import cache
from typing import Any, Self

import structlog
from kafka import KafkaConsumer, TopicPartition, errors
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor
from kafka.structs import MemberState, OffsetAndMetadata

from streamer import metrics
from streamer.broker.connection import connect, translated
from streamer.broker.topics import Topics
from streamer.broker.unpacking import count_by_size, forgive_unreadable_records
from streamer.errors import BrokerError
from streamer.records import Record
from streamer.settings import Settings

log = structlog.get_logger()

BATCH_RECORDS = 500
BATCH_BYTES = 400_000  # Four of the longest reviews: seconds of work, far inside the poll interval.
_CHECK_SECONDS = 4
_JOIN_SECONDS = 15
_ANSWER_MS = 10_000

_CONFIG: dict[str, Any] = {
    "allow_auto_create_topics": False,
    "auto_offset_reset": "none",  # A silent reset would hide a gap.
    "check_crcs": False,
    "enable_auto_commit": False,
    "fetch_max_bytes": 8 * 2**20,
    "heartbeat_interval_ms": 2000,
    "isolation_level": "read_committed",
    "max_poll_records": BATCH_RECORDS,
    "metadata_max_age_ms": 10_000,  # How soon a group notices new partitions.
    "metrics_enabled": False,
    "partition_assignment_strategy": [CooperativeStickyAssignor],
    "session_timeout_ms": 10_000,
}


class Reader:
    """With a `group`, reads its share from the group's offsets; without, every partition from `starts`.

    A partition with no offset is read from its earliest record.
    """

    def __init__(
        self,
        settings: Settings,
        topic: str,
        *,
        group: str | None = None,
        starts: Mapping[int, int] | None = None,
    ) -> None:
        forgive_unreadable_records()
        self.topic = topic
        self._group = group
        self._checked = time.monotonic()
        with ExitStack() as stack, translated():
            self._topics = stack.enter_context(Topics(settings))
            self.topic_id, self._partitions = self._topics.describe(topic)
            # A record ends the wait at once, but a look-up of offsets queues behind it.
            wait = 1000 if group else 500
            self._consumer = connect(
                KafkaConsumer, settings, group_id=group, fetch_max_wait_ms=wait, **_CONFIG
            )
            stack.callback(self._close_consumer)
            count_by_size(self._consumer, BATCH_BYTES // BATCH_RECORDS)
            if group:
                self._consumer.subscribe([topic])
            else:
                self._assign_all(starts or {})
            self._clients = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._clients.close()

    def poll(self, seconds: float = 0.5) -> list[Record]:
        """The next batch, in each partition's order, or nothing after `seconds`."""
        with translated():
            records = self._fetch(seconds)
        if (records and not self._group) or time.monotonic() - self._checked > _CHECK_SECONDS:
            self.check_topic()
        return records

    def check_topic(self) -> None:
        """Raise if the topic was deleted: fetches go by name, so old offsets would pass in a new one."""
        topic = self._topics.find(self.topic)
        self._checked = time.monotonic()
        if topic is None or topic.id != self.topic_id:
            report_deleted(self.topic, self.topic_id)
            raise BrokerError(f"The topic {self.topic} was deleted.")
        if topic.partitions > self._partitions and not self._group:
            self._partitions = topic.partitions
            with translated():
                self._assign_all(self.positions())

    def seek(self, partition: int, offset: int) -> None:
        self._consumer.seek(TopicPartition(self.topic, partition), offset)

    def seek_to_end(self) -> None:
        for partition, end in self.ends().items():
            self.seek(partition, end)

    def positions(self) -> dict[int, int]:
        """The next offset to read, past any commit marker, for each partition of ours that has one."""
        # The public position() blocks, or raises, while any other partition is still without one.
        states = dict(self._consumer._subscription.assignment)  # type: ignore[attr-defined]
        return {part.partition: state.position.offset for part, state in states.items() if state.position}

    def beginnings(self) -> dict[int, int]:
        return self._look_up(self._consumer.beginning_offsets)

    def ends(self) -> dict[int, int]:
        """For each partition of ours, the offset after the last one that can be read now."""
        return self._look_up(self._consumer.end_offsets)

    def reached(self, ends: Mapping[int, int]) -> bool:
        positions = self.positions()
        return all(positions.get(partition, 0) >= end for partition, end in ends.items())

    def membership(self) -> Any:
        """Who we are in the group at this moment, or None unless we are a settled member."""
        member = self._consumer.group_metadata()
        return member if member.state == MemberState.STABLE else None

    def commit(self, offsets: Mapping[TopicPartition, OffsetAndMetadata]) -> None:
        with translated():
            self._consumer.commit(dict(offsets), timeout_ms=_ANSWER_MS)

    def _look_up(self, ask: Callable[..., dict[TopicPartition, int]]) -> dict[int, int]:
        deadline = time.monotonic() + _ANSWER_MS / 1000
        with translated():
            while time.monotonic() < deadline:
                with suppress(KeyError):  # The client's way to say that a partition has no leader yet.
                    found = ask(list(self._consumer.assignment()), _ANSWER_MS)
                    return {part.partition: offset for part, offset in found.items()}
                time.sleep(0.1)
        raise BrokerError(f"A partition of {self.topic} has no leader.")

    def _fetch(self, seconds: float) -> list[Record]:
        deadline = time.monotonic() + _JOIN_SECONDS
        while True:
            try:
                batches = self._consumer.poll(timeout_ms=int(seconds * 1000))
            except errors.NoOffsetForPartitionError as error:
                self._consumer.seek_to_beginning(*error.args[0])
                continue
            except errors.OffsetOutOfRangeError as error:
                self._skip_gaps(error.args[0])
                continue
            except errors.LogTruncationError as error:
                self._follow_truncation(error.divergent_offsets)
                continue
            # A join that completes between two polls is thrown away, so do not pause during one.
            joining = self._consumer.group_metadata().state == MemberState.REBALANCING
            if batches or not joining or time.monotonic() > deadline:
                return [_record(each) for batch in batches.values() for each in batch]

    def _skip_gaps(self, wanted: Mapping[TopicPartition, int]) -> None:
        self.check_topic()
        beginnings = self.beginnings()
        for part, offset in wanted.items():
            self._report_gap(part, offset, beginnings[part.partition])

    def _follow_truncation(self, diverged: Mapping[TopicPartition, OffsetAndMetadata | None]) -> None:
        self.check_topic()
        positions, beginnings = self.positions(), self.beginnings()
        for part, at in diverged.items():
            resumed = at.offset if at and at.offset else beginnings[part.partition]
            self._report_gap(part, positions[part.partition], resumed)

    def _report_gap(self, part: TopicPartition, wanted: int, resumed: int) -> None:
        metrics.GAPS.labels(self.topic).inc()
        metrics.GAP_OFFSETS.labels(self.topic).inc(max(resumed - wanted, 0))
        log.error(
            "gap: Kafka no longer holds the next offset",
            topic=self.topic,
            partition=part.partition,
            wanted=wanted,
            resumed=resumed,
        )
        self.seek(part.partition, resumed)

    def _assign_all(self, starts: Mapping[int, int]) -> None:
        self._consumer.assign([TopicPartition(self.topic, each) for each in range(self._partitions)])
        for partition, earliest in self.beginnings().items():
            self.seek(partition, starts.get(partition, earliest))

    def _close_consumer(self) -> None:
        with suppress(errors.KafkaError):
            self._consumer.close(autocommit=False, timeout_ms=2000)


@cache
def report_deleted(topic: str, topic_id: str) -> None:
    """Once per process for each deleted topic, however many ways it comes to light."""
    metrics.GAPS.labels(topic).inc()
    log.error("gap: the topic was deleted, with any records not yet read", topic=topic, topic_id=topic_id)


def read_to_end(settings: Settings, topic: str, starts: Mapping[int, int] | None = None) -> Iterator[Record]:
    """Every committed record that the topic holds now."""
    with Reader(settings, topic, starts=starts) as reader:
        ends = reader.ends()
        while not reader.reached(ends):
            yield from (each for each in reader.poll(0.1) if each.offset < ends.get(each.partition, 0))


def _record(raw: Any) -> Record:
    # The producer rejects a null header value, so it is made empty on the way in.
    headers = [(name, value or b"") for name, value in raw.headers] if raw.headers else ()
    return Record(raw.topic, raw.partition, raw.offset, raw.timestamp, raw.key, raw.value, headers)
