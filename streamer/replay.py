"""Listing dead letters, and sending each review back to the input topic once."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from streamer.broker import Reader, Relay, Topics, read_to_end
from streamer.dead_letters import TIMESTAMP, DeadLetter, first_timestamp, own_headers, read_dead_letter
from streamer.errors import SettingsError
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
    replayed_up_to = _replayed_up_to(settings)
    reasons: dict[str, Reason] = {}
    for record in read_to_end(settings, settings.dead_topic):
        letter = read_dead_letter(record) or DeadLetter(FOREIGN, "Something else wrote it.", record, False)
        entry = reasons.setdefault(letter.reason, Reason(letter.reason))
        if record.offset < replayed_up_to.get(record.partition, 0):
            entry.replayed += 1
        else:
            entry.waiting += 1
        entry.latest, entry.detail = letter.original.place, letter.detail
    return sorted(reasons.values(), key=lambda each: (-each.waiting, each.reason))


def replay(settings: Settings) -> Iterator[Counter[str]]:
    """Resend the dead letters that wait now, and yield each batch's count of `resent` and `skipped`.

    A consumer group remembers how far this has got. A record that fails again is a new dead letter, which
    waits for the next replay.
    """
    _require_own_letters(settings)
    with Reader(settings, settings.dead_topic) as reader:
        ends = reader.ends()
    with Relay(settings, _group(settings), settings.dead_topic, [settings.input_topic]) as relay:
        while not (relay.joined and relay.reader.reached(ends)):
            records = [each for each in relay.poll(0.2) if each.offset < ends.get(each.partition, 0)]
            if records:
                originals = [_original(record, settings) for record in records]
                messages = [each for each in originals if each and relay.writer.fits(each)]
                relay.commit(records, messages)
                yield Counter(resent=len(messages), skipped=len(records) - len(messages))


def _require_own_letters(settings: Settings) -> None:
    """With the wrong input topic, a replay would pass over every letter for good."""
    waiting = read_to_end(settings, settings.dead_topic, _replayed_up_to(settings))
    other = None
    for letter in filter(None, map(read_dead_letter, waiting)):
        if letter.original.topic == settings.input_topic:
            return
        if letter.original.topic != settings.feedback_topic and letter.reason != "invalid_example":
            other = letter.original.topic
    if other:
        raise SettingsError(
            f"The dead letters came from {other}. To replay them, give --input-topic {other}."
        )


def _replayed_up_to(settings: Settings) -> dict[int, int]:
    with Topics(settings) as topics:
        return topics.committed(_group(settings), settings.dead_topic)


def _group(settings: Settings) -> str:
    return f"{settings.group}.replay"


def _original(record: Record, settings: Settings) -> Message | None:
    letter = read_dead_letter(record)
    # No setting can mend invalid feedback, and compaction would let it displace a later, valid example.
    if letter is None or letter.original.topic != settings.input_topic:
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
