"""What each tagger tells the learner about its reviews, through one short list in Redis."""

import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

import msgspec
from msgspec import Struct

from absa_model.example import Example
from absa_model.labels import Aspect, Category, Extent
from streamer.errors import StoreError
from streamer.events import LabelledEvent
from streamer.outcomes import Outcome
from streamer.store import Store

MOST_CHARACTERS = 10_000
MOST_GLIMPSES = 5000
_MOST_TERM_CHARACTERS = 60
_PER_COMMAND = 500
_KEEP_SECONDS = 3600
_SEND_SECONDS = 0.5
_CONFIDENT = 0.9


class Seen(Struct, frozen=True, array_like=True, gc=False):
    """A review, and for each category that `version` gave it, whether it is negative."""

    text: str
    version: str
    categories: dict[str, bool]


class Glimpse(Struct, frozen=True, array_like=True, gc=False):
    review: Seen
    terms: dict[str, bool]  # With whether each fits a category.
    lessons: list[Example]  # Its confidently labelled sentences, if the review was sampled.


def seen(text: str, version: str, categories: Sequence[Category]) -> Seen:
    return Seen(text, version, {one.name: one.polarity == "negative" for one in categories})


class Glimpses:
    """A tagger's observer. When Redis is down or the learner is behind, glimpses are dropped."""

    def __init__(self, store: Store, self_label_share: float) -> None:
        self._store, self._share = store, self_label_share
        self._events: deque[LabelledEvent] = deque(maxlen=MOST_GLIMPSES)
        self._credit = 0.0

    def __call__(self, outcomes: Sequence[Outcome]) -> None:
        for outcome in outcomes:
            event = outcome.result
            if (
                isinstance(event, LabelledEvent)
                and event.status == "ok"
                and len(event.text) <= MOST_CHARACTERS
            ):
                self._events.append(event)

    def send_all(self, stop: threading.Event) -> None:
        while not stop.wait(_SEND_SECONDS):
            self._send()
        self._send()

    def _send(self) -> None:
        key = self._store.key("glimpses")
        with suppress(StoreError), self._store.translated():
            while count := min(len(self._events), _PER_COMMAND):
                packed = [msgspec.msgpack.encode(self._glimpse(self._events.popleft())) for _ in range(count)]
                step = self._store.redis.pipeline().rpush(key, *packed)
                step.ltrim(key, -MOST_GLIMPSES, -1).expire(key, _KEEP_SECONDS).execute()

    def _glimpse(self, event: LabelledEvent) -> Glimpse:
        sampled, self._credit = divmod(self._credit + self._share, 1)
        terms = {
            aspect.term.text.lower(): aspect.category is not None
            for aspect in event.aspects
            if aspect.term and len(aspect.term.text) <= _MOST_TERM_CHARACTERS
        }
        review = seen(event.text, event.model.version, event.categories)
        return Glimpse(review, terms, _lessons(event) if sampled else [])


def take_glimpses(store: Store) -> list[Glimpse]:
    with store.translated():
        packed = store.redis.lpop(store.key("glimpses"), _PER_COMMAND) or []
    try:
        return [msgspec.msgpack.decode(each, type=Glimpse) for each in packed]
    except (msgspec.DecodeError, UnicodeDecodeError):
        return []


def _lessons(event: LabelledEvent) -> list[Example]:
    sentences: dict[Extent, list[Aspect]] = {}
    for aspect in event.aspects:
        if aspect.category is not None:
            sentences.setdefault(aspect.sentence, []).append(aspect)
    return [
        Example(event.text[extent.start : extent.end], {str(aspect.category): None for aspect in aspects})
        for extent, aspects in sentences.items()
        if all(aspect.score >= _CONFIDENT for aspect in aspects)
    ]
