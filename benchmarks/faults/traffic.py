"""Numbered records going in, and the ledger of those that Kafka took."""

from itertools import count

from benchmarks.faults.deployment import retried
from streamer.broker import read_to_end
from streamer.events import encode
from streamer.records import Message
from tests.services import produce

SERIAL = "serial"
_REVIEWS_PER_EXAMPLE = 50

_SUBJECTS = {
    "food": ["soup", "pasta", "steak", "dessert", "bread"],
    "service": ["waiter", "service", "hostess"],
    "price": ["price", "bill"],
    "ambience": ["music", "decor"],
}
_OPINIONS = ["great", "awful", "lovely", "poor", "fine", "superb"]


class Traffic:
    """Every record has a serial number in a header, which its outcome keeps whatever its kind."""

    def __init__(self, settings, chance):
        self.settings, self._chance = settings, chance
        self._serials = count()
        self._read_up_to = {}
        self._topic_number = 0
        self.examples = 0
        self.ledger = {}  # serial -> (input partition, offset, the kind of outcome that is due)

    def send(self, events):
        # A retry takes new serials, so the ledger never holds one twice.
        retried(lambda: produce(self.settings, [self._record() for _ in range(events)]))
        feedback = [self._example() for _ in range(events // _REVIEWS_PER_EXAMPLE)]
        retried(lambda: produce(self.settings, feedback, self.settings.feedback_topic))

    def take_stock(self):
        """Add what the input topic holds to the ledger."""
        topic = self.settings.input_topic
        for record in retried(lambda: list(read_to_end(self.settings, topic, self._read_up_to))):
            due = "tombstone" if record.value is None else "labelled" if b"text" in record.value else "dead"
            self.ledger[record.header(SERIAL)] = ((self._topic_number, record.partition), record.offset, due)
            self._read_up_to[record.partition] = record.offset + 1

    def topic_recreated(self):
        self._topic_number += 1
        self._read_up_to = {}

    def _record(self):
        serial, draw = str(next(self._serials)).encode(), self._chance.random()
        value = None if draw < 0.01 else b"\xff" if draw < 0.02 else encode({"text": self._sentence()[1]})
        return Message(self.settings.input_topic, serial, value, [(SERIAL, serial)])

    def _example(self):
        """Mostly new ones; some replace or withdraw an earlier one."""
        self.examples += 1
        draw, (category, text) = self._chance.random(), self._sentence()
        identifier = f"e{self._chance.randrange(self.examples) if draw < 0.2 else self.examples}"
        value = None if draw < 0.05 else encode({"id": identifier, "text": text, "categories": [category]})
        return Message(self.settings.feedback_topic, identifier.encode(), value)

    def _sentence(self):
        category = self._chance.choice(list(_SUBJECTS))
        subject, opinion = self._chance.choice(_SUBJECTS[category]), self._chance.choice(_OPINIONS)
        return category, f"The {subject} was {opinion} on visit {self._chance.randrange(10_000)}."
