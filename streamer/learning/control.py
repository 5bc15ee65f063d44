"""The compacted control topic: named values, each with an attachment of any size."""

import hashlib
import threading
import time
import uuid
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Self, TypeVar

import msgspec
from msgspec import Raw, Struct

from streamer.broker import Reader, Writer, create_service_topics
from streamer.errors import BrokerError, SettingsError
from streamer.learning.decisions import Hold, Marks, Published, Refusal, spans_of
from streamer.records import Message, Record
from streamer.settings import Settings

T = TypeVar("T")

FORMAT = 1
PUBLISHED = "published"
HOLD = "hold"
JUDGED = "judged"
REFUSAL = "refusal/"  # And its id.
REFERENCE = "reference"
REPLAYED = "replayed/"  # And the input topic.
RESET = "reset"

_PART_BYTES = 2**18


class _Entry(Struct, frozen=True):
    format: int
    value: Raw
    parts: list[str]  # The keys of the attachment's pieces.


class Control:
    """The latest value under each key, as of the last `catch_up` or `follow`. Threads may share it."""

    def __init__(self, settings: Settings) -> None:
        self._topic = settings.control_topic
        self._records: dict[str, bytes] = {}
        self._lock = threading.RLock()
        create_service_topics(settings, only=self._topic)
        with ExitStack() as stack:
            self._reader = stack.enter_context(Reader(settings, self._topic))
            self._writer = Writer(settings, self._topic)
            stack.callback(self._writer.close)
            self.catch_up()
            self._clients = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._clients.close()

    @property
    def published(self) -> Published | None:
        return self.get(PUBLISHED, Published)

    @property
    def hold(self) -> Hold | None:
        return self.get(HOLD, Hold)

    def judged(self, topic_id: str) -> Marks:
        """The gate has had its say on all feedback before this place."""
        return (self.get(JUDGED, Marks) or Marks()).within(topic_id)

    def refusals(self, topic_id: str) -> list[Refusal]:
        """Oldest first."""
        with self._lock:
            found = [self.get(key, Refusal) for key in self._records if key.startswith(REFUSAL)]
        return sorted((one for one in found if one and one.topic_id == topic_id), key=lambda one: one.time)

    def set_aside(self, topic_id: str, records: Sequence[Record], reason: str, detail: str) -> Refusal:
        refusal = Refusal(
            id=uuid.uuid4().hex[:8],
            time=time.time(),
            reason=reason,
            detail=detail,
            examples=len(records),
            topic_id=topic_id,
            spans=spans_of(records),
        )
        self.put(REFUSAL + refusal.id, refusal)
        return refusal

    def catch_up(self) -> None:
        with self._lock:
            ends = self._reader.ends()
            while not self._reader.reached(ends):
                self._take(0.1)

    def follow(self) -> None:
        """Take what has arrived, without waiting."""
        with self._lock:
            while self._take(0):
                pass

    def get(self, key: str, kind: type[T]) -> T | None:
        entry = self._entry(key)
        return None if entry is None else self._decode(key, entry.value, kind)

    def attachment(self, key: str) -> bytes:
        with self._lock:
            entry = self._entry(key)
            if entry is None or not self._records.keys() >= set(entry.parts):
                raise BrokerError(f"Part of the record {key!r} is missing from {self._topic}.")
            return b"".join(self._records[part] for part in entry.parts)

    def put(self, key: str, value: object, attachment: bytes = b"") -> None:
        """The pieces go first, so that a reader sees the whole record or none of it."""
        digest = hashlib.sha256(attachment).hexdigest()[:16]
        parts: dict[str, bytes | None] = {
            f"part/{key}/{digest}/{number}": attachment[start : start + _PART_BYTES]
            for number, start in enumerate(range(0, len(attachment), _PART_BYTES))
        }
        entry = msgspec.json.encode(_Entry(FORMAT, Raw(msgspec.json.encode(value)), list(parts)))
        self._replace(key, parts, entry)

    def remove(self, key: str) -> None:
        self._replace(key, {}, None)

    def _replace(self, key: str, parts: dict[str, bytes | None], entry: bytes | None) -> None:
        with self._lock:
            old = self._entry(key)
            stale = [part for part in old.parts if part not in parts] if old else []
            for step in (parts, {key: entry}, dict.fromkeys(stale)):
                for name, value in step.items():
                    self._writer.send(Message(self._topic, name.encode(), value, lane=0))
                self._writer.flush()
            self.catch_up()

    def _take(self, seconds: float) -> bool:
        records = self._reader.poll(seconds)
        for record in records:
            key = (record.key or b"").decode(errors="replace")
            if record.value is None:
                self._records.pop(key, None)
            else:
                self._records[key] = record.value
        return bool(records)

    def _entry(self, key: str) -> _Entry | None:
        if (stored := self._records.get(key)) is None:
            return None
        entry = self._decode(key, stored, _Entry)
        if entry.format != FORMAT:
            raise SettingsError(
                f"{self._topic} has format {entry.format} and this release reads {FORMAT}: upgrade it."
            )
        return entry

    def _decode(self, key: str, stored: bytes | Raw, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(stored, type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise SettingsError(
                f"The record {key!r} in {self._topic} is not ours ({error}). Write a tombstone for it."
            ) from error
