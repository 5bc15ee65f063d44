"""Writing messages, with every delivery checked."""

import uuid
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple, Self

from kafka import KafkaProducer, TopicPartition, errors
from kafka.structs import OffsetAndMetadata

from absa_model.errors import DataError
from streamer.broker.connection import connect, translated
from streamer.broker.topics import Topics
from streamer.errors import BrokerError
from streamer.records import Message
from streamer.settings import Settings

_BATCH_BYTES = 256 * 1024
_MOST_UNFLUSHED = 2000  # The client's buffer has no bound of its own.
_DELIVERY_SECONDS = 20

_CONFIG: dict[str, Any] = {
    "allow_auto_create_topics": False,
    "delivery_timeout_ms": _DELIVERY_SECONDS * 1000,
    "linger_ms": 100,  # A flush ends the wait.
    "max_block_ms": _DELIVERY_SECONDS * 1000,
    "metrics_enabled": False,
    "retry_backoff_ms": 10,  # Each transaction may have to wait for the markers of the one before.
    "transaction_timeout_ms": 10_000,
}


class _Target(NamedTuple):
    partitions: int
    room: int
    compacted: bool


class Writer:
    """Writes to the given topics, which must exist. Nothing is sure to have arrived until `flush` returns."""

    def __init__(self, settings: Settings, *topics: str, transactional_id: str | None = None) -> None:
        with Topics(settings) as admin:
            self._targets = {topic: _target(admin, topic) for topic in topics}
        rooms = [target.room for target in self._targets.values()]
        self._deliveries: list[Any] = []
        self._producer = connect(
            KafkaProducer,
            settings,
            transactional_id=transactional_id,
            batch_size=min(_BATCH_BYTES, *rooms),
            max_request_size=max(rooms) + 1024,
            **_CONFIG,
        )
        with ExitStack() as stack, translated():
            stack.callback(self.close)
            for topic in topics:
                self._producer.partitions_for(topic)
            if transactional_id:
                self._producer.init_transactions()
            stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if failure is None:
                self.flush()
        finally:
            self.close()

    def close(self) -> None:
        """Drop whatever has not been flushed."""
        # close() alone gives up before it stops the sending thread when a send is stuck.
        self._producer._sender.force_close()  # type: ignore[attr-defined]
        with suppress(errors.KafkaError):
            self._producer.close(timeout=2)

    def fits(self, message: Message) -> bool:
        """One message that the broker refuses as too large would fail every later send."""
        size = len(message.key or b"") + len(message.value or b"")
        for name, value in message.headers:
            size += len(name.encode()) + len(value) + 10
        return size <= self._targets[message.topic].room

    def send(self, message: Message) -> None:
        self.send_all([message])

    def send_all(self, messages: Iterable[Message]) -> None:
        with translated():
            for message in messages:
                self._append(message)
                if len(self._deliveries) >= _MOST_UNFLUSHED:
                    self.flush()

    def flush(self) -> None:
        # The client's flush and commit both succeed over a send that has failed.
        with translated():
            self._producer.flush(_DELIVERY_SECONDS + 5)
            for delivery in self._deliveries:
                if not delivery.succeeded():
                    delivery.get(_DELIVERY_SECONDS)
        self._deliveries.clear()

    def begin(self) -> None:
        with translated():
            self._producer.begin_transaction()

    def add_offsets(self, offsets: Mapping[TopicPartition, OffsetAndMetadata], membership: Any) -> None:
        self._transact(lambda manager: manager.send_offsets_to_transaction(dict(offsets), membership))

    def commit(self) -> None:
        self.flush()
        self._transact(lambda manager: manager.begin_commit())

    def _transact(self, request: Callable[[Any], Any]) -> None:
        """What the client's own methods do, but with a deadline: after a broker restart they can hang."""
        producer: Any = self._producer
        with translated():
            result = request(producer._transaction_manager)
            producer._sender.wakeup()
            if not result.wait(_DELIVERY_SECONDS * 1000):
                raise BrokerError(f"Kafka did not answer about a transaction in {_DELIVERY_SECONDS} s.")

    def _append(self, message: Message) -> None:
        target = self._targets[message.topic]
        if not self.fits(message):
            raise DataError(f"A record is over the {target.room:,} bytes that fit in {message.topic}.")
        partition = None if message.lane is None else message.lane % target.partitions
        key = message.key
        if key is None and target.compacted:
            key = uuid.uuid4().hex.encode()  # A compacted topic refuses a record without a key.
        delivery = self._producer.send(message.topic, message.value, key, list(message.headers), partition)
        self._deliveries.append(delivery)


def _target(admin: Topics, topic: str) -> _Target:
    partitions, config = admin.describe(topic).partitions, admin.config(topic)
    # Room is left for the batch's framing, and for compression that makes a record longer.
    room = int(int(config["max.message.bytes"]) * 0.99) - 200
    return _Target(partitions, room, compacted="compact" in config["cleanup.policy"])
