"""From a record's bytes to a JSON object, or to a reason that a person can act on."""

import codecs
import json
from typing import Any

import msgspec

from streamer.errors import BadRecord
from streamer.records import UNREADABLE, Record

MAX_BYTES = 4 * 2**20

_WANTED = "Records must be JSON objects in UTF-8."


def decode_object(record: Record) -> dict[str, Any]:
    """The record's value as a JSON object, or `BadRecord`."""
    value = record.value
    if record.header(UNREADABLE) is not None:
        if value is None and record.key is None:
            raise BadRecord("damaged_batch", "Its Kafka batch is corrupt, or too large once decompressed.")
        raise BadRecord("bad_header", "A header's name is not UTF-8. A replay leaves that header out.")
    if not value:
        raise BadRecord("empty_record", f"The record has no value, and is not a keyed tombstone. {_WANTED}")
    if len(value) > MAX_BYTES:
        raise BadRecord("too_long", f"The record has {len(value):,} bytes, over {MAX_BYTES:,}.")
    value = value.removeprefix(codecs.BOM_UTF8)
    try:
        fields = msgspec.json.decode(value)
    except RecursionError:
        raise BadRecord("too_deep", "The JSON is nested too deeply to read.") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise _diagnose(value, error) from None
    if not isinstance(fields, dict):
        raise BadRecord("not_an_object", f"The value is JSON but not an object. {_WANTED}")
    return fields


def is_tombstone(record: Record) -> bool:
    return record.value is None and record.key is not None and record.header(UNREADABLE) is None


def _diagnose(value: bytes, error: Exception) -> BadRecord:
    if value.startswith((b"Obj\x01", b"\xc3\x01")):
        return BadRecord("binary_format", f"The value is Avro. {_WANTED}")
    if value.startswith(b"\x00\x00") and len(value) > 5:
        return BadRecord(
            "binary_format",
            "The value has Schema Registry framing (Avro, Protobuf or JSON Schema), with schema id "
            f"{int.from_bytes(value[1:5])}. {_WANTED}",
        )
    if _looks_like_protobuf(value):
        return BadRecord("binary_format", f"The value looks like Protobuf. {_WANTED}")
    try:
        text = value.decode()
    except UnicodeDecodeError as bad:
        return BadRecord("invalid_utf8", f"Byte {bad.start} is not UTF-8. {_WANTED}")
    if _has_lone_surrogate(text):
        return BadRecord("lone_surrogate", "A string holds half of a \\u surrogate pair, as in a cut emoji.")
    return BadRecord("invalid_json", f"{error}. {_WANTED}")


def _looks_like_protobuf(value: bytes) -> bool:
    """It opens with the tag of one of the first three fields, and no JSON follows."""
    return value.startswith((b"\x08", b"\x0a", b"\x10", b"\x12", b"\x18", b"\x1a")) and (
        not value.lstrip().startswith((b"{", b"["))
    )


def _has_lone_surrogate(text: str) -> bool:
    try:
        json.dumps(json.loads(text), ensure_ascii=False).encode()
    except UnicodeEncodeError:
        return True
    except (ValueError, RecursionError):
        pass
    return False
