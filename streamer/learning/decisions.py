"""What the control topic records. Replayed beside the feedback topic, it gives the same counts again."""

from collections.abc import Iterable
from typing import Literal, Self

from msgspec import Struct

from streamer.records import Record

Source = Literal["base", "feedback", "stream"]  # What made a version differ from the one before.
Spans = dict[int, list[tuple[int, int]]]  # By partition: each first offset, and the one after the last.


class Marks(Struct, frozen=True):
    """A place in a topic. Offsets mean nothing in a topic that was deleted and made again."""

    topic_id: str = ""
    offsets: dict[int, int] = {}

    def passed(self, record: Record) -> bool:
        return record.offset < self.offsets.get(record.partition, 0)

    def within(self, topic_id: str) -> Self:
        return self if topic_id == self.topic_id else type(self)(topic_id)

    def furthest(self, offsets: dict[int, int]) -> Self:
        merged = {each: max(at, self.offsets.get(each, 0)) for each, at in offsets.items()}
        return type(self)(self.topic_id, self.offsets | merged)


class Version(Struct, frozen=True, kw_only=True):
    name: str
    version: str
    base: str  # The version that it was learned on top of, or its own.
    source: Source
    time: float
    categories: tuple[str, ...]
    size: int
    marks: Marks = Marks()  # How far feedback had been read.
    examples: int = 0
    self_labelled: int = 0
    base_f1: float | None = None
    feedback_f1: float | None = None


class Published(Struct, frozen=True):
    """A base model in place of `--model`. The model itself is the record's attachment."""

    version: Version
    starts: Marks  # Feedback before this place was meant for another model.


class Hold(Struct, frozen=True):
    """A rollback. The version's matrix is the record's attachment."""

    version: Version
    time: float


class Refusal(Struct, frozen=True, kw_only=True):
    """Feedback that is set aside, until the operator accepts it."""

    id: str
    time: float
    reason: str
    detail: str
    examples: int
    topic_id: str
    spans: Spans


def spans_of(records: Iterable[Record]) -> Spans:
    spans: Spans = {}
    for record in records:
        own = spans.setdefault(record.partition, [])
        start = own.pop()[0] if own and own[-1][1] == record.offset else record.offset
        own.append((start, record.offset + 1))
    return spans


def without_refused(records: list[Record], refusals: Iterable[Refusal]) -> list[Record]:
    first, last = min((r.offset for r in records), default=0), max((r.offset for r in records), default=0)
    aside = {
        (partition, offset)
        for refusal in refusals
        for partition, spans in refusal.spans.items()
        for start, end in spans
        for offset in range(max(start, first), min(end, last + 1))
    }
    return [each for each in records if each.value is None or (each.partition, each.offset) not in aside]


def refused_before(marks: Marks, refusals: Iterable[Refusal]) -> list[str]:
    """The refusals that counts up to `marks` depend on."""
    return sorted(
        refusal.id
        for refusal in refusals
        if any(spans[0][0] < marks.offsets.get(partition, 0) for partition, spans in refusal.spans.items())
    )
