"""The events' shapes: a review from bytes, and the labelled event made of it."""

from datetime import UTC, datetime
from itertools import islice
from typing import Any, Literal

import msgspec
from msgspec import Struct

from absa_model.errors import DataError
from absa_model.files.fields import MISSING, NO_FIELD, as_text, look_up, paths
from absa_model.files.times import parse_time
from absa_model.labels import MAX_CHARACTERS, Aspect, Category, Labels, Status
from streamer.dead_letters import first_timestamp
from streamer.errors import BadRecord
from streamer.payload import decode_object
from streamer.records import Record
from streamer.settings import Settings

_DEEPEST_META = 20


class Review(Struct, frozen=True, gc=False):
    id: str
    text: str
    time: datetime | None
    meta: dict[str, Any]


class Model(Struct, frozen=True, gc=False):
    """The model that labelled the review."""

    name: str
    version: str


class Source(Struct, frozen=True, gc=False):
    """The Kafka record that held the review."""

    topic: str
    partition: int
    offset: int


class LabelledEvent(Struct, frozen=True, gc=False):
    """One review with its labels. `source` is null for a row of a file, and so is `time` if it has none."""

    schema: Literal[1]
    id: str
    time: datetime | None
    status: Status
    text: str
    categories: list[Category]
    aspects: list[Aspect]
    model: Model
    source: Source | None
    meta: dict[str, Any]


encode = msgspec.json.Encoder().encode
decode_labelled = msgspec.json.Decoder(LabelledEvent).decode


def labelled_event(
    review: Review, labels: Labels, model: Model, source: Source | None = None
) -> LabelledEvent:
    return LabelledEvent(
        schema=1,
        id=review.id,
        time=review.time,
        status=labels.status,
        text=review.text,
        categories=labels.categories,
        aspects=labels.aspects,
        model=model,
        source=source,
        meta=review.meta,
    )


class ReviewDecoder:
    def __init__(self, settings: Settings) -> None:
        self._text_field = settings.text_field or "text"
        self._id_field = settings.id_field or "id"
        self._time_field = settings.time_field or "time"
        self._meta_fields = settings.meta_names

    def decode(self, record: Record) -> Review:
        """The review in a record, or `BadRecord`."""
        fields = decode_object(record)
        text = self._text(fields)
        identifier = as_text(_scalar(fields, self._id_field, "id")) or record.place
        return Review(
            identifier, text, self._time(fields) or _stamp(first_timestamp(record)), self._meta(fields)
        )

    def _text(self, fields: dict[str, Any]) -> str:
        name = self._text_field
        text = look_up(fields, name)
        if text is MISSING:
            seen = ", ".join(islice(paths(fields), 30)) or "no fields"
            raise BadRecord(
                "missing_text", f"No field named {name}; set --text-field. The record has: {seen}"
            )
        if not isinstance(text, str):
            raise BadRecord("not_text", f"The field {name} must be a string, and is {_kind(text)}.")
        if len(text) > MAX_CHARACTERS:
            raise BadRecord("too_long", f"The text has {len(text):,} characters, over {MAX_CHARACTERS:,}.")
        return text

    def _time(self, fields: dict[str, Any]) -> datetime | None:
        try:
            return parse_time(_scalar(fields, self._time_field, "time"))
        except DataError:
            raise BadRecord(
                "bad_time",
                f"The field {self._time_field} is not a time that reads only one way, such as "
                "2026-05-25T15:54:00Z or a Unix time. To use the record's timestamp, set --time-field none.",
            ) from None

    def _meta(self, fields: dict[str, Any]) -> dict[str, Any]:
        meta = {name: value for name in self._meta_fields if (value := look_up(fields, name)) is not MISSING}
        if _deeper_than(meta, _DEEPEST_META):
            raise BadRecord("too_deep", f"A field for `meta` is nested over {_DEEPEST_META} levels deep.")
        return meta


def _scalar(fields: dict[str, Any], name: str, role: str) -> object:
    value = None if name == NO_FIELD else look_up(fields, name)
    if isinstance(value, dict | list):
        raise BadRecord(
            f"bad_{role}", f"The field {name} is {_kind(value)}; set --{role}-field to a string or a number."
        )
    return value


def _stamp(milliseconds: int) -> datetime:
    """A producer may leave the timestamp out (-1) or set it to anything; then the present serves."""
    usable = 0 <= milliseconds < 1e14
    return datetime.fromtimestamp(milliseconds / 1000, UTC) if usable else datetime.now(UTC)


def _kind(value: object) -> str:
    kinds = {dict: "an object", list: "an array", bool: "true or false", type(None): "null"}
    return kinds.get(type(value), "a number")


def _deeper_than(value: object, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return depth < 0 or any(_deeper_than(each, depth - 1) for each in inner)
