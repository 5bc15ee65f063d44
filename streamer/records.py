"""Kafka records as the service sees them, free of any client's types."""

from collections.abc import Sequence

from msgspec import Struct

Headers = Sequence[tuple[str, bytes]]

# Put on a record that Kafka holds but that could not be unpacked as it was; the value says why.
UNREADABLE = "absa.unreadable"


class Record(Struct, frozen=True, gc=False):
    """A record that was read. `timestamp` is in milliseconds, and a `value` of None is a tombstone."""

    topic: str
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: Headers = ()

    @property
    def place(self) -> str:
        return f"{self.topic}-{self.partition}-{self.offset}"

    def header(self, name: str) -> bytes | None:
        return dict(self.headers).get(name) if self.headers else None


class Message(Struct, frozen=True, gc=False):
    """A record to write. Messages of one `lane` go to one partition; without a lane, the key decides."""

    topic: str
    key: bytes | None
    value: bytes | None
    headers: Headers = ()
    lane: int | None = None
