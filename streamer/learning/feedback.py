"""Feedback records: what each one means, and a dead letter for each that means nothing."""

import hashlib
import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import structlog
from msgspec.structs import replace

from absa_model.errors import DataError
from absa_model.example import Example
from absa_model.files import parse_example
from absa_model.files.examples import in_known_spellings
from absa_model.model import Model
from absa_model.observation import Observation
from streamer import metrics
from streamer.broker import Relay
from streamer.dead_letters import dead_letter
from streamer.errors import BadRecord
from streamer.health import Pulse
from streamer.learning.turns import in_turns
from streamer.payload import decode_object, is_tombstone
from streamer.records import Record
from streamer.settings import Settings

log = structlog.get_logger()


class Change(NamedTuple):
    """An example, or None for a tombstone. Ids and keys are kept as digests, whatever their length."""

    record: Record
    id: bytes
    key: bytes
    example: Example | None


class Observed(NamedTuple):
    change: Change
    observation: Observation | None  # None for a tombstone, and for a text without words.


def decode(record: Record) -> Change:
    """Raises `BadRecord`."""
    if is_tombstone(record):
        return Change(record, _digest(record.key or b""), _digest(record.key or b""), None)
    try:
        example = parse_example(decode_object(record))
    except DataError as error:
        raise BadRecord("invalid_example", f"Not a labelled example: {error}.") from None
    except RecursionError:
        raise BadRecord("too_deep", "The JSON is nested too deeply to read.") from None
    identifier = example.id.encode() or record.key or record.place.encode()
    return Change(
        record, _digest(identifier), _digest(record.key or identifier), replace(example, terms=None)
    )


def changes(records: Iterable[Record]) -> list[Change]:
    """Those of the valid records."""
    return [change for change in map(_decoded, records) if isinstance(change, Change)]


def observed(model: Model, batch: Sequence[Change], learned: Iterable[str]) -> Iterator[Observed]:
    """Analyse the examples. `learned` are the categories that feedback has named so far."""
    examples = [change.example for change in batch if change.example]
    spelled = in_known_spellings(examples, [*model.matrix.categories, *learned])
    observations = in_turns(partial(_observe, model), spelled, lambda example: example.text)
    return (Observed(change, next(observations) if change.example else None) for change in batch)


def _observe(model: Model, examples: Sequence[Example]) -> list[Observation | None]:
    """No text may stall learning, so one that the model fails on is found and passed over."""
    try:
        return list(model.observe(examples))
    except Exception as error:
        if len(examples) > 1:
            return [found for example in examples for found in _observe(model, [example])]
        log.error("the model failed on an example of feedback", id=examples[0].id, cause=type(error).__name__)
        return [None]


def vet_feedback(settings: Settings, leading: threading.Event, pulse: Pulse, stop: threading.Event) -> None:
    """Make dead letters of invalid feedback. The member of this group that has the first partition leads."""
    group = f"{settings.group}.learner"
    with Relay(settings, group, settings.feedback_topic, [settings.dead_topic]) as relay:
        try:
            while not stop.is_set():
                records = relay.poll()
                pulse.beat(ready=relay.joined)
                if 0 in relay.reader.positions():
                    leading.set()
                else:
                    leading.clear()
                if records:
                    _commit(records, relay, settings.dead_topic)
        finally:
            leading.clear()


def _commit(records: list[Record], relay: Relay, dead_topic: str) -> None:
    bad = [(record, problem) for record in records if isinstance(problem := _decoded(record), BadRecord)]
    relay.commit(records, [dead_letter(*each, dead_topic, relay.writer.fits) for each in bad])
    for _, problem in bad:
        metrics.DEAD_LETTERS.labels(problem.reason).inc()
    if bad:
        # The detail may quote the text, so it is only in the dead letter.
        record, problem = bad[0]
        log.warning("invalid feedback", records=len(bad), reason=problem.reason, first_at=record.place)


def _decoded(record: Record) -> Change | BadRecord:
    try:
        return decode(record)
    except BadRecord as problem:
        return problem


def _digest(name: bytes) -> bytes:
    return hashlib.blake2b(name, digest_size=12).digest()
