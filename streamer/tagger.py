"""The tagger loop: poll, decode, tag, send, commit."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from absa_model.labels import Labels
from absa_model.tagger import Tagger
from streamer import metrics
from streamer.broker import Reader, Relay, Writer, report_deleted
from streamer.dead_letters import dead_letter, own_headers
from streamer.errors import BadRecord, StoreError
from streamer.events import Model, Review, ReviewDecoder, Source, encode, labelled_event
from streamer.health import Pulse
from streamer.live_model import LiveModel
from streamer.outcomes import Outcome, Result
from streamer.payload import is_tombstone
from streamer.records import Message, Record
from streamer.settings import Settings
from streamer.store import Store

Observer = Callable[[Sequence[Outcome]], None]


def tag_stream(
    settings: Settings,
    store: Store,
    model: LiveModel,
    observers: Sequence[Observer],
    pulse: Pulse,
    stop: threading.Event,
) -> None:
    """One connection's worth of tagging. `observers` see each batch once it is committed."""
    decoder = ReviewDecoder(settings)
    targets = [settings.output_topic, settings.dead_topic]
    with Relay(settings, settings.group, settings.input_topic, targets) as relay:
        _notice_new_topic(store, relay.reader)
        while not stop.is_set():
            records = relay.poll()
            pulse.beat(ready=relay.joined)
            if not records:
                continue
            with metrics.BATCH_SECONDS.labels("tag").time():
                results = label(records, decoder, model.tagger)
            with metrics.BATCH_SECONDS.labels("commit").time():
                outcomes = [
                    _outcome(*each, settings, relay.writer) for each in zip(records, results, strict=True)
                ]
                relay.commit(records, [outcome.message for outcome in outcomes])
            for observe in observers:
                observe(outcomes)


def label(records: Sequence[Record], decoder: ReviewDecoder, tagger: Tagger) -> list[Result]:
    """For each record: its labelled event, what is wrong with it, or None for a tombstone."""
    decoded = [_decode(record, decoder) for record in records]
    labels = iter(_tag([each.text for each in decoded if isinstance(each, Review)], tagger))
    model = Model(tagger.name, tagger.version)
    results: list[Result] = []
    for record, review in zip(records, decoded, strict=True):
        if not isinstance(review, Review):
            results.append(review)
        elif isinstance(found := next(labels), BadRecord):
            results.append(found)
        else:
            source = Source(record.topic, record.partition, record.offset)
            results.append(labelled_event(review, found, model, source))
    return results


def _notice_new_topic(store: Store, reader: Reader) -> None:
    """Kafka deletes a group's offsets with their topic, and so leaves no trace of what went unread."""
    with suppress(StoreError):
        if (before := store.remember_topic(reader.topic, reader.topic_id)) != reader.topic_id:
            report_deleted(reader.topic, before)


def _decode(record: Record, decoder: ReviewDecoder) -> Review | BadRecord | None:
    try:
        return None if is_tombstone(record) else decoder.decode(record)
    except BadRecord as problem:
        return problem


def _tag(texts: list[str], tagger: Tagger) -> list[Labels | BadRecord]:
    """No text may stall its partition, so one that the model fails on is found and set aside."""
    try:
        return list(tagger.tag_many(texts))
    except Exception as error:
        if len(texts) > 1:
            return [found for text in texts for found in _tag([text], tagger)]
        return [
            BadRecord("tagging_failed", f"The model raised {type(error).__name__}; try `absa tag` on it.")
        ]


def _outcome(record: Record, result: Result, settings: Settings, writer: Writer) -> Outcome:
    if not isinstance(result, BadRecord):
        value = None if result is None else encode(result)
        message = Message(settings.output_topic, record.key, value, own_headers(record), record.partition)
        if writer.fits(message):
            return Outcome(record, result, message)
        result = BadRecord("output_too_large", f"Raise max.message.bytes on {settings.output_topic}.")
    return Outcome(record, result, dead_letter(record, result, settings.dead_topic, writer.fits))
