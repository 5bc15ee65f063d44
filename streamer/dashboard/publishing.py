"""What the page writes to Kafka: corrections, their withdrawal, and reviews that a visitor types."""

import time
import uuid
from datetime import UTC, datetime

from absa_model.errors import DataError
from absa_model.files import Review, parse_example
from absa_model.files.examples import in_known_spellings
from absa_model.labels import MAX_CHARACTERS, Polarity
from streamer.broker import Writer
from streamer.dashboard.window import Window
from streamer.events import LabelledEvent
from streamer.records import Message, Record
from streamer.sending import feedback_message, review_message
from streamer.settings import Settings


class Publisher:
    """Each call connects anew and returns once Kafka has the record, or raises."""

    def __init__(self, settings: Settings, window: Window) -> None:
        self._settings = settings
        self._window = window

    def correct(self, event: LabelledEvent, labels: list[tuple[str, Polarity]], known: list[str]) -> None:
        """A name that is one of the `known` categories, typed another way, does not start a new one."""
        example = parse_example({"id": event.id, "text": event.text, "categories": labels})
        (example,) = in_known_spellings([example], known)
        self._feed_back(feedback_message(example, self._settings))

    def withdraw(self, event: LabelledEvent) -> None:
        self._feed_back(Message(self._settings.feedback_topic, event.id.strip().encode(), None))

    def review(self, text: str) -> str:
        """Returns the record's key, which its labelled event will have too."""
        if not text.strip():
            raise DataError("Type a review first.")
        if len(text) > MAX_CHARACTERS:
            raise DataError(f"The review has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}.")
        key = f"typed-{uuid.uuid4().hex[:12]}"
        self._send(review_message(Review(key, text, datetime.now(UTC), {}, "the dashboard"), self._settings))
        return key

    def _feed_back(self, message: Message) -> None:
        self._send(message)
        # It comes back through the topic in a moment, but the very next page should show it.
        record = Record(message.topic, 0, 0, int(time.time() * 1000), message.key, message.value)
        with self._window.lock:
            self._window.take_feedback([record])

    def _send(self, message: Message) -> None:
        with Writer(self._settings, message.topic) as writer:
            writer.send(message)
