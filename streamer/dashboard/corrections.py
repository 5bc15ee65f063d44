"""Feedback, laid over the labels of the reviews that it is about."""

import hashlib
from collections import OrderedDict
from typing import NamedTuple

from msgspec.structs import replace

from absa_model.errors import DataError
from absa_model.files import parse_example
from absa_model.labels import Aspect, Category, Polarity
from streamer.errors import BadRecord
from streamer.events import LabelledEvent
from streamer.payload import decode_object, is_tombstone
from streamer.records import Record

MOST_CORRECTIONS = 100_000


def handle_of(identifier: str, text: str) -> int:
    """Names a review as it reads now, across restarts. Once its text is edited, it is another one."""
    digest = hashlib.blake2b(f"{identifier.strip()}\0{text}".encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


class Correction(NamedTuple):
    handle: int
    categories: dict[str, Polarity | None]
    made: float

    def applied_to(self, event: LabelledEvent) -> LabelledEvent:
        """The categories are the whole truth, and the mentions follow them."""
        before = {category.name: category.polarity for category in event.categories}
        after = {name: polarity or before.get(name, "neutral") for name, polarity in self.categories.items()}

        def follow(aspect: Aspect) -> Aspect:
            if aspect.category not in after:
                return replace(aspect, category=None)
            polarity = after[aspect.category]
            settled = polarity in ("mixed", before.get(aspect.category))
            return aspect if settled else replace(aspect, polarity=polarity)

        categories = [Category(name, polarity, 1.0) for name, polarity in after.items()]
        return replace(event, categories=categories, aspects=[follow(each) for each in event.aspects])


class Corrections:
    """The latest feedback under each key."""

    def __init__(self) -> None:
        self._by_key: OrderedDict[int, Correction] = OrderedDict()
        self._by_handle: dict[int, Correction] = {}

    def of(self, handle: int) -> Correction | None:
        return self._by_handle.get(handle)

    def take(self, record: Record) -> list[int]:
        """Note a record of the feedback topic, and return the handles whose labels may have changed."""
        if is_tombstone(record):
            return self._forget(hash(record.key))
        try:
            example = parse_example(decode_object(record))
        except (BadRecord, DataError):
            return []  # The learner makes a dead letter of it.
        key, handle = hash(record.key or example.id.encode()), handle_of(example.id, example.text)
        changed = [handle, *self._forget(key)]
        correction = Correction(handle, example.categories, record.timestamp / 1000)
        self._by_key[key] = self._by_handle[handle] = correction
        if len(self._by_key) > MOST_CORRECTIONS:
            changed += self._forget(next(iter(self._by_key)))
        return changed

    def _forget(self, key: int) -> list[int]:
        correction = self._by_key.pop(key, None)
        if correction is None or self.of(correction.handle) is not correction:
            return []
        del self._by_handle[correction.handle]
        return [correction.handle]
