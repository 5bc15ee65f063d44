"""Labelled events with known labels, for tests of what reads the output topic."""

from datetime import UTC, datetime, timedelta

from absa_model.labels import Aspect, Category, Extent, Labels, Span
from streamer.events import Model, Review, encode, labelled_event
from streamer.records import Message, Record
from tests.services import produce

START = datetime(2026, 3, 2, 12, tzinfo=UTC)
ARRIVED = int(datetime(2026, 12, 1, tzinfo=UTC).timestamp() * 1000)

COLD_SOUP = ("food", "negative", "soup", "cold")
GREAT_PASTA = ("food", "positive", "pasta", "great")
RUDE_WAITER = ("service", "negative", "waiter", "rude")
KIND_STAFF = ("service", "positive", "staff", "kind")


def event(identifier, *mentions, day=0, product=None, opening=""):
    """Each mention is (category, polarity, term, opinion), and becomes a sentence."""
    text, aspects, polarities = opening, [], {}
    for category, polarity, term, opinion in mentions:
        start = len(text)
        text += f"The {term} was {opinion}. "
        term_span = Span(term, start + 4, start + 4 + len(term))
        opinion_span = Span(opinion, len(text) - 2 - len(opinion), len(text) - 2)
        aspects.append(Aspect(category, polarity, 0.9, Extent(start, len(text)), term_span, [opinion_span]))
        if category:
            polarities[category] = polarity if polarities.get(category, polarity) == polarity else "mixed"
    labels = Labels("ok", [Category(name, each, 0.9) for name, each in polarities.items()], aspects)
    meta = {} if product is None else {"product": product}
    review = Review(str(identifier), text, START + timedelta(days=day), meta)
    return labelled_event(review, labels, Model("restaurants-fast", "base"))


def record(labelled, key=None, arrived=ARRIVED):
    return Record("labelled", 0, 0, arrived, key, encode(labelled))


def tombstone(key):
    return Record("labelled", 0, 0, ARRIVED, key, None)


def message(settings, labelled):
    return Message(settings.output_topic, labelled.id.encode(), encode(labelled))


def publish(settings, *events):
    produce(settings, [message(settings, each) for each in events], settings.output_topic)


def a_month_with_trouble():
    """Ten reviews a day, half at each branch. From day 20, four of the five at Quay meet a rude waiter."""
    for day in range(30):
        for number in range(10):
            branch = "Quay" if number % 2 else "Hill"
            troubled = day >= 20 and branch == "Quay" and number > 1
            food = COLD_SOUP if number == 0 else GREAT_PASTA
            yield event(
                f"{day}-{number}", food, RUDE_WAITER if troubled else KIND_STAFF, day=day, product=branch
            )
