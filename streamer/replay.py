"""Listing dead letters, and sending each review back to the input topic once."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial

from streamer.broker import Reader, Relay, Topics, read_to_end
from streamer.dead_letters import TIMESTAMP, DeadLetter, first_timestamp, own_headers, read_dead_letter
from streamer.learning.control import REPLAYED, Control
from streamer.learning.decisions import Marks
from streamer.records import Message, Record
from streamer.settings import Settings

FOREIGN = "not_a_dead_letter"


@dataclass
class Reason:
    """The dead letters of one reason, and the latest of them as an example."""

    reason: str
    waiting: int = 0
    replayed: int = 0
    latest: str = ""
    detail: str = ""


def by_reason(settings: Settings) -> list[Reason]:
    reasons: dict[str, Reason] = {}
    for letter, waits in _letters(settings):
        entry = reasons.setdefault(letter.reason, Reason(letter.reason))
        entry.waiting += waits
        entry.replayed += not waits
        entry.latest, entry.detail = letter.original.place, letter.detail
    return sorted(reasons.values(), key=lambda each: (-each.waiting, each.reason))


def waiting_by_topic(settings: Settings) -> Counter[str]:
    """How many letters wait for the replay of each input topic."""
    return Counter(_input_topic(letter, settings) for letter, waits in _letters(settings) if waits)


def replay(settings: Settings) -> Iterator[Counter[str]]:
    """Resend the input topic's letters that wait now, and yield each batch's `resent` and `skipped`.

    A consumer group for each input topic remembers how far this has got, so the letters of other topics go
    on waiting. A record that fails again is a new dead letter, which waits for the next replay.
    """
    topic = settings.input_topic
    with Control(settings) as control:
        try:
            yield from _resend(settings, _replayed(settings, control, topic))
        finally:  # Kafka forgets an idle group's offsets, and may keep the letters for longer.
            control.put(REPLAYED + topic, _replayed(settings, control, topic))


def _resend(settings: Settings, done: Marks) -> Iterator[Counter[str]]:
    topic = settings.input_topic
    with Reader(settings, settings.dead_topic) as reader:
        ends = reader.ends()
    with Relay(settings, _group(settings, topic), settings.dead_topic, [topic]) as relay:
        while not (relay.joined and relay.reader.reached(ends)):
            if records := [each for each in relay.poll(0.2) if each.offset < ends.get(each.partition, 0)]:
                letters = (_letter(each) for each in records if not done.passed(each))
                own = [_original(one, settings) for one in letters if _input_topic(one, settings) == topic]
                messages = [each for each in own if each and relay.writer.fits(each)]
                relay.commit(records, messages)
                yield Counter(resent=len(messages), skipped=len(own) - len(messages))


def _letters(settings: Settings) -> Iterator[tuple[DeadLetter, bool]]:
    """Each letter, and whether it waits."""
    with Control(settings) as control:
        done = cache(partial(_replayed, settings, control))
        for record in read_to_end(settings, settings.dead_topic):
            letter = _letter(record)
            yield letter, not done(_input_topic(letter, settings)).passed(record)


def _letter(record: Record) -> DeadLetter:
    return read_dead_letter(record) or DeadLetter(FOREIGN, "Something else wrote it.", record, False)


def _input_topic(letter: DeadLetter, settings: Settings) -> str:
    """Whose replay deals with this letter. What is not a review, any replay skips."""
    if letter.reason in (FOREIGN, "invalid_example") or letter.original.topic == settings.feedback_topic:
        return settings.input_topic
    return letter.original.topic


def _replayed(settings: Settings, control: Control, topic: str) -> Marks:
    """How far in the dead topic the replays of one input topic have got."""
    shared = f"{settings.group}.replay"  # Where 0.1.0 stored this, for all topics at once.
    with Topics(settings) as topics:
        topic_id, _ = topics.describe(settings.dead_topic)
        marks = (control.get(REPLAYED + topic, Marks) or Marks()).within(topic_id)
        for group in (shared, _group(settings, topic)):
            marks = marks.furthest(topics.committed(group, settings.dead_topic))
    return marks


def _group(settings: Settings, topic: str) -> str:
    return f"{settings.group}.replay.{topic}"


def _original(letter: DeadLetter, settings: Settings) -> Message | None:
    # No setting can mend invalid feedback, and compaction would let it displace a later, valid example.
    if letter.original.topic != settings.input_topic:
        return None
    found = _look_up(letter.original, settings) if letter.pointer else letter.original
    if found is None or not found.value:
        return None
    headers = [*own_headers(found), (TIMESTAMP, str(letter.original.timestamp).encode())]
    return Message(found.topic, found.key, found.value, headers, found.partition)


def _look_up(place: Record, settings: Settings) -> Record | None:
    """The record that a pointer names, while its topic still holds it."""
    with Reader(settings, place.topic) as reader:
        ends = reader.ends()
        if not reader.beginnings().get(place.partition, 0) <= place.offset < ends.get(place.partition, 0):
            return None
        reader.seek_to_end()
        reader.seek(place.partition, place.offset)
        while not reader.reached({place.partition: place.offset + 1}):
            for record in reader.poll():
                # The time tells it from a record at the same offset of a topic that was created again.
                if record.place == place.place and first_timestamp(record) == place.timestamp:
                    return record
    return None
