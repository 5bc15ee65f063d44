"""Bounds what the client unpacks, and lets it get past records that it cannot.

Left alone, it raises at such a record and can never reach those behind it in the same batch. Here the
record comes through with an `UNREADABLE` header instead, and so becomes a dead letter.
"""

import gzip
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BytesIO
from typing import Any

import lz4.frame
import zstandard
from kafka.record import memory_records
from kafka.record.default_records import DefaultRecord, DefaultRecordBatch

from streamer.records import UNREADABLE

MAX_BATCH_BYTES = 32 * 2**20

# These can expand a megabyte to gigabytes, and the client reads them without bound. Snappy cannot.
_STREAMS: dict[int, Callable[[BytesIO], Any]] = {
    DefaultRecordBatch.CODEC_GZIP: gzip.open,
    DefaultRecordBatch.CODEC_LZ4: lz4.frame.open,
    DefaultRecordBatch.CODEC_ZSTD: lambda packed: zstandard.ZstdDecompressor().stream_reader(
        packed, read_across_frames=True
    ),
}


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
    _pos: int
    _decompressed: bool

    def __iter__(self) -> Iterator[Any]:
        # The header itself may be damaged, so its count is trusted no further than the batch's size.
        offsets = range(
            self.base_offset, self.base_offset + min(self.last_offset_delta + 1, len(self._buffer))
        )
        with suppress(Exception):  # Each codec has errors of its own.
            if self.validate_crc() and self._expand():  # type: ignore[no-untyped-call]
                super().__iter__()  # type: ignore[no-untyped-call]
                return iter(list(iter(self.__next__, None)))
        return map(self._stand_in, offsets or [self.base_offset])

    def _expand(self) -> bool:
        if stream := _STREAMS.get(self.compression_type):
            plain = bytearray()
            with stream(BytesIO(self._buffer[self._pos :])) as reader:
                while chunk := reader.read(2**18):
                    plain += chunk
                    if len(plain) > MAX_BATCH_BYTES:
                        return False
            self._buffer, self._pos, self._decompressed = plain, 0, True
        return True

    def _read_msg(self) -> Any:
        try:
            return super()._read_msg()  # type: ignore[misc]
        except UnicodeDecodeError:
            self._buffer = _ForgivingBuffer(self._buffer)
            return super()._read_msg()  # type: ignore[misc]

    def _stand_in(self, offset: int) -> DefaultRecord:
        headers = [(UNREADABLE, b"")]
        return DefaultRecord(0, offset, self.max_timestamp, self.timestamp_type, None, None, headers)


def count_by_size(consumer: Any, bytes_per_record: int) -> None:
    """Count a long record as several against `max_poll_records`, so that a poll is bounded in bytes too.

    The client's own limits are on compressed bytes, and one fetch can hold gigabytes once unpacked.
    """
    take = consumer._fetcher._append

    def take_one(polled: Any, fetched: Any, _room: int, update_offsets: bool) -> int:
        if not take(polled, fetched, 1, update_offsets):
            return 0
        last = polled[fetched.topic_partition][-1]
        size: int = last.serialized_key_size + last.serialized_value_size + last.serialized_header_size
        return max(1, size // bytes_per_record)

    consumer._fetcher._append = take_one


def forgive_unreadable_records() -> None:
    """Consumers must then set `check_crcs=False`, since the check is made here."""
    memory_records.DefaultRecordBatch = _ForgivingBatch  # type: ignore[attr-defined]
