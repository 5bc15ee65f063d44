"""What the feedback counts would be after some changes. Nothing here writes to Redis."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import msgspec
from msgspec import Struct

from absa_model.counts import Counts
from absa_model.fitting import Knowledge
from absa_model.observation import Observation
from absa_model.training import MOST_FEATURES
from streamer.learning.feedback import Change, Observed

_MOST_CELLS = 16_000_000
_SAMPLE_EXAMPLES = 4000
_SAMPLE_BYTES = 8 * 2**20
_SAMPLE_PER_CATEGORY = 30
_FIELD_BYTES = 100  # What Redis spends on a field, beside its value.


class _Entry(Struct, frozen=True, array_like=True):
    key: bytes
    observation: Observation


def example_field(identifier: bytes) -> bytes:
    return b"e" + identifier


def key_field(key: bytes) -> bytes:
    """Lists the examples that came under a key other than their id."""
    return b"k" + key


def fields_of(changes: Iterable[Change]) -> set[bytes]:
    return {
        field
        for change in changes
        for field in (example_field(change.id), example_field(change.key), key_field(change.key))
    }


def listed_fields(stored: Mapping[bytes, bytes], changes: Iterable[Change]) -> set[bytes]:
    """The further fields that these changes' tombstones may touch."""
    keys = {change.key for change in changes if change.example is None}
    return {field for key in keys for field in _listed(stored.get(key_field(key)))}


class Draft:
    """`stored` holds the ledger's fields that `steps` touch."""

    def __init__(self, before: Knowledge, stored: Mapping[bytes, bytes], steps: Sequence[Observed]) -> None:
        self._before, self._stored = before, stored
        self._fields = dict(stored)
        self._lists: dict[bytes, list[bytes]] = {}
        for change, observation in steps:
            if change.example is None:
                self._withdraw(change.key)
            else:
                self._put(change, observation)
        for field, listed in self._lists.items():
            self._fields[field] = msgspec.msgpack.encode(list(dict.fromkeys(listed))) if listed else b""
        self.writes = {name: value for name, value in self._fields.items() if value != stored.get(name, b"")}
        self.added, self.removed = self._observations(self._fields), self._observations(stored)

    @property
    def growth(self) -> int:
        """In bytes."""
        return sum(_size(value) - _size(self._stored.get(name)) for name, value in self.writes.items())

    @cached_property
    def feedback(self) -> Knowledge:
        if not (self.added or self.removed):
            return self._before
        added, removed = list(self.added.values()), list(self.removed.values())
        counts = self._before.counts - Counts.of(removed) if removed else self._before.counts
        sample = newest([*without(self._before.sample, removed), *added])
        return Knowledge(pruned(counts + Counts.of(added), MOST_FEATURES), sample)

    def _put(self, change: Change, observation: Observation | None) -> None:
        field = example_field(change.id)
        self._fields.pop(field, None)  # It moves to the end: the order is that of the topic.
        self._fields[field] = msgspec.msgpack.encode(_Entry(change.key, observation)) if observation else b""
        if change.key != change.id:
            self._under(change.key).append(field)

    def _withdraw(self, key: bytes) -> None:
        self._fields[example_field(key)] = b""
        for field in self._under(key):
            if (value := self._fields.get(field)) and _entry(value).key == key:
                self._fields[field] = b""
        self._under(key).clear()

    def _under(self, key: bytes) -> list[bytes]:
        field = key_field(key)
        if field not in self._lists:
            self._lists[field] = _listed(self._stored.get(field))
        return self._lists[field]

    def _observations(self, fields: Mapping[bytes, bytes]) -> dict[bytes, Observation]:
        written = (name for name in self.writes if name.startswith(b"e") and fields.get(name))
        return {name: _entry(fields[name]).observation for name in written}


def pruned(counts: Counts, most_features: int) -> Counts:
    return counts.prune(min(most_features, _MOST_CELLS // (len(counts.categories) + 1)))


def newest(observations: Sequence[Observation]) -> list[Observation]:
    """A bounded sample, in order: the newest examples, and enough older ones to calibrate each category."""
    kept: list[Observation] = []
    seen: Counter[str] = Counter()
    size = 0
    for one in reversed(observations):
        rare = any(seen[name] < _SAMPLE_PER_CATEGORY for name in one.categories)
        if (size < _SAMPLE_BYTES and len(kept) < _SAMPLE_EXAMPLES) or (rare and size < 2 * _SAMPLE_BYTES):
            kept.append(one)
            seen.update(one.categories.keys())
            size += len(one.keys) + len(one.vector)
    return kept[::-1]


def without(sample: Sequence[Observation], removed: Iterable[Observation]) -> list[Observation]:
    """Take out one equal observation for each that is `removed`."""
    due = Counter((one.text_key, *one.categories.items()) for one in removed)
    kept = []
    for one in sample:
        if due[identity := (one.text_key, *one.categories.items())]:
            due[identity] -= 1
        else:
            kept.append(one)
    return kept


def _entry(value: bytes) -> _Entry:
    return msgspec.msgpack.decode(value, type=_Entry)


def _listed(value: bytes | None) -> list[bytes]:
    return msgspec.msgpack.decode(value, type=list[bytes]) if value else []


def _size(value: bytes | None) -> int:
    return len(value) + _FIELD_BYTES if value else 0
