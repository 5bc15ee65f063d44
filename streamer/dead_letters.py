"""Dead letters: the original key and bytes, with the reason and the source in headers."""

from collections.abc import Callable

from msgspec import Struct

from streamer.errors import BadRecord
from streamer.records import Headers, Message, Record

PREFIX = "absa."
REASON = "absa.reason"
DETAIL = "absa.detail"
TOPIC = "absa.source.topic"
PARTITION = "absa.source.partition"
OFFSET = "absa.source.offset"
TIMESTAMP = "absa.source.timestamp"
POINTER = "absa.pointer"
SCHEMA = "absa.schema"


class DeadLetter(Struct, frozen=True):
    """A dead letter read back. With `pointer`, the bytes are only in the source topic."""

    reason: str
    detail: str
    original: Record
    pointer: bool


def dead_letter(record: Record, problem: BadRecord, topic: str, fits: Callable[[Message], bool]) -> Message:
    """The dead letter for `topic`: whole if it `fits`, and otherwise a pointer to its source."""
    facts = {
        SCHEMA: 1,
        REASON: problem.reason,
        DETAIL: str(problem)[:500],
        TOPIC: record.topic,
        PARTITION: record.partition,
        OFFSET: record.offset,
        TIMESTAMP: first_timestamp(record),
    }
    headers = [(name, str(value).encode(errors="replace")) for name, value in facts.items()]
    whole = Message(
        topic, record.key, record.value or b"", [*own_headers(record), *headers], record.partition
    )
    if fits(whole) and problem.reason != "damaged_batch":
        return whole
    headers.append((POINTER, b"1"))
    keyed = Message(topic, record.key, b"", headers, record.partition)
    if fits(keyed):
        return keyed
    return Message(topic, None, b"", [each for each in headers if each[0] != DETAIL], record.partition)


def read_dead_letter(record: Record) -> DeadLetter | None:
    """None for a record that something else wrote to the dead topic."""
    facts = {name: value.decode(errors="replace") for name, value in record.headers}
    try:
        place = facts[TOPIC], int(facts[PARTITION]), int(facts[OFFSET]), int(facts[TIMESTAMP])
        original = Record(*place, record.key, record.value, own_headers(record))
        return DeadLetter(facts[REASON], facts.get(DETAIL, ""), original, POINTER in facts)
    except (KeyError, ValueError):
        return None


def own_headers(record: Record) -> Headers:
    """The headers that the record's producer gave it."""
    return [each for each in record.headers if not each[0].startswith(PREFIX)] if record.headers else ()


def first_timestamp(record: Record) -> int:
    """The record's timestamp or, if it is a replay, that of its first arrival."""
    carried = record.header(TIMESTAMP)
    return int(carried) if carried and carried.isdigit() and len(carried) < 20 else record.timestamp
