"""A file's rows as events, for `absa send` and the demo."""

import hashlib
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from absa_model.errors import DataError
from absa_model.example import Example
from absa_model.files import Review, Source, read_reviews
from absa_model.files.fields import NO_FIELD
from absa_model.files.times import DateOrder
from absa_model.progress import Progress
from streamer.broker import Writer, create_service_topics
from streamer.events import encode
from streamer.records import Message
from streamer.settings import Settings


class Rows(NamedTuple):
    topic: str
    messages: Callable[[], Iterable[Message]]
    repeatable: bool  # A pipe can be read only once.


def review_rows(source: Source, date_order: DateOrder | None, settings: Settings) -> Rows:
    def messages() -> Iterator[Message]:
        names = settings.text_field, settings.id_field, settings.time_field
        return (review_message(row, settings) for row in read_reviews(source, *names, date_order=date_order))

    return Rows(settings.input_topic, messages, source.rereadable)


def feedback_rows(examples: Sequence[Example], settings: Settings) -> Rows:
    return Rows(
        settings.feedback_topic, lambda: (feedback_message(each, settings) for each in examples), True
    )


def send(rows: Rows, settings: Settings, per_second: float | None, report: Progress) -> int:
    """Send every row and return their number. A bad row in a file is found before any is sent."""
    create_service_topics(settings, only=rows.topic)
    sent = 0
    with Writer(settings, rows.topic) as writer:
        total = _check(rows, writer, report) if rows.repeatable else None
        try:
            for message in _paced(rows.messages(), per_second):
                writer.send(message)
                sent += 1
                report("Sending", sent, total)
        except DataError as error:
            writer.flush()
            raise DataError(f"{error} (rows sent before it: {sent:,})") from None
    return sent


def review_message(row: Review, settings: Settings) -> Message:
    """Only the id, text, time and `meta` fields leave the file.

    The field settings name the file's columns here, and an event's fields in the service. Each value goes
    under its usual name and under the one that is set, so the service reads it whether it shares them or not.
    """
    event = row.meta(settings.meta_names)
    for usual, named, value in (
        ("id", settings.id_field, row.id),
        ("text", settings.text_field, row.text),
        ("time", settings.time_field, row.time),
    ):
        if value is not None:
            event |= {name: value for name in (usual, named) if name and name != NO_FIELD}
    return Message(settings.input_topic, row.id.encode(), encode(event))


def feedback_message(example: Example, settings: Settings) -> Message:
    """An example without an id takes one from its text, so that sending it again replaces it."""
    identifier = example.id or hashlib.blake2b(example.text.encode(), digest_size=10).hexdigest()
    event: dict[str, Any] = {
        "id": identifier,
        "text": example.text,
        "categories": [{"name": name, "polarity": polarity} for name, polarity in example.categories.items()],
    }
    if example.terms is not None:
        event["aspects"] = [
            {"term": {"start": term.start, "end": term.end}, "polarity": term.polarity}
            for term in example.terms
        ]
    return Message(settings.feedback_topic, identifier.encode(), encode(event))


def _check(rows: Rows, writer: Writer, report: Progress) -> int:
    count = 0
    for count, message in enumerate(rows.messages(), 1):
        if not writer.fits(message):
            raise DataError(f"Row {count:,} is too large for {rows.topic}; raise its max.message.bytes.")
        report("Checking", count, None)
    return count


def _paced(messages: Iterable[Message], per_second: float | None) -> Iterator[Message]:
    started = time.monotonic()
    for number, message in enumerate(messages):
        if per_second:
            time.sleep(max(started + number / per_second - time.monotonic(), 0))
        yield message
