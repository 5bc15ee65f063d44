"""Lets the client get past records that it cannot unpack.

Left alone, it raises at such a record and can never reach those behind it in the same batch. Here the
record comes through with an `UNREADABLE` header instead, and so becomes a dead letter.
"""

from collections.abc import Iterator
from typing import Any

from kafka.record import memory_records
from kafka.record.default_records import DefaultRecord, DefaultRecordBatch

from streamer.records import UNREADABLE


class _ForgivingBuffer(bytearray):
    """The client decodes header names straight from slices of its buffer, with no hook but this."""

    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return _ForgivingBuffer(part) if isinstance(index, slice) else part

    def decode(self, encoding: str = "utf-8", errors: str = "strict") -> str:
        try:
            return super().decode(encoding, errors)
        except UnicodeDecodeError:
            return UNREADABLE


class _ForgivingBatch(DefaultRecordBatch):
    _buffer: bytearray

    def __iter__(self) -> Iterator[Any]:  # type: ignore[override]
        try:
            if self.validate_crc():
                super().__iter__()
                return iter(list(iter(self.__next__, None)))
        except Exception:  # Each codec has errors of its own.
            pass
        # The header itself may be damaged, so its count is trusted no further than the batch's size.
        count = min(self.last_offset_delta + 1, len(self._buffer))
        return (self._stand_in(self.base_offset + index) for index in range(max(count, 1)))

    def _read_msg(self) -> Any:
        try:
            return super()._read_msg()  # type: ignore[misc]
        except UnicodeDecodeError:
            self._buffer = _ForgivingBuffer(self._buffer)
            return super()._read_msg()  # type: ignore[misc]

    def _stand_in(self, offset: int) -> DefaultRecord:
        headers = [(UNREADABLE, b"")]
        return DefaultRecord(0, offset, self.max_timestamp, self.timestamp_type, None, None, headers)


def forgive_unreadable_records() -> None:
    """Consumers must then set `check_crcs=False`, since the check is made here."""
    memory_records.DefaultRecordBatch = _ForgivingBatch  # type: ignore[attr-defined]
