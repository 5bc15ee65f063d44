"""The learner's state in Redis: counts, the examples behind them, and the offsets that they came from."""

import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from absa_model.counts import Counts
from absa_model.errors import ModelError
from absa_model.fitting import Knowledge
from absa_model.packing import pack, unpack
from streamer.errors import StoreError
from streamer.learning.decisions import Marks
from streamer.learning.status import decoded
from streamer.store import Store

_HEAD = b"head"

# KEYS: the ledger, then pairs of an upload and its place.
# ARGV: the head that is expected, "afresh" or not, then pairs of a field and its value ("" deletes it).
_COMMIT = """
if (redis.call('HGET', KEYS[1], 'head') or '') ~= ARGV[1] then return 0 end
for i = 2, #KEYS, 2 do
    if redis.call('EXISTS', KEYS[i]) == 0 then return 0 end
end
for i = 2, #KEYS, 2 do
    redis.call('RENAME', KEYS[i], KEYS[i + 1])
    redis.call('PERSIST', KEYS[i + 1])
end
if ARGV[2] == 'afresh' then redis.call('UNLINK', KEYS[1]) end
for i = 3, #ARGV, 2 do
    if ARGV[i + 1] == '' then redis.call('HDEL', KEYS[1], ARGV[i])
    else redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1]) end
end
return 1
"""


class Superseded(StoreError):
    """Redis no longer holds the state that a step started from: it was wiped, or another learner wrote."""


class Head(Struct, frozen=True, kw_only=True):
    base: str  # The version of the base model that analysed the examples.
    starts: Marks
    marks: Marks
    refusals: list[str] = []  # Those whose feedback was passed over.
    size: int = 0  # Of the examples, in bytes.
    debt: float = 0  # See `absa_model.gate`.
    revision: str = ""


class State(NamedTuple):
    head: Head
    feedback: Knowledge
    self_labelled: Counts


class Ledger:
    """One hash holds the head and the examples, so that Redis cannot evict one without the other."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._key = store.key("ledger")
        self._feedback, self._self_labelled = (store.key("counts", kind) for kind in ("feedback", "self"))
        self._seen = b""

    def head(self) -> Head | None:
        """Read the head. The next commit succeeds only if it is still this one."""
        with self._store.translated():
            self._seen = self._store.redis.hget(self._key, _HEAD) or b""
        return decoded(self._seen, Head)

    def load(self) -> State | None:
        """None if the state is missing or damaged. Self-labelled counts are not missed."""
        head, feedback, own = self.head(), None, Counts()
        with suppress(ModelError):
            feedback = unpack(self._store.download(self._feedback) or b"", Knowledge)
            own = Counts.from_bytes(self._store.download(self._self_labelled) or b"")
        return State(head, feedback, own) if head and feedback else None

    def intact(self) -> bool:
        """Does Redis still hold what was last loaded or committed?"""
        with self._store.translated():
            head, counts = (
                self._store.redis.pipeline().hget(self._key, _HEAD).exists(self._feedback).execute()
            )
        return bool(counts) and head == self._seen

    def read(self, fields: Iterable[bytes]) -> dict[bytes, bytes]:
        """The values of those fields that exist."""
        names = list(fields)
        with self._store.translated():
            head, *values = self._store.redis.hmget(self._key, [_HEAD, *names])
        if head != self._seen:
            raise Superseded("The learner's state in Redis changed under it.")
        return {name: value for name, value in zip(names, values, strict=True) if value}

    def commit(self, before: State | None, after: State, writes: Mapping[bytes, bytes]) -> None:
        """Apply all of a step or none of it, and only once. With no state `before`, start afresh."""
        keys = [self._key]
        if before is None or after.feedback is not before.feedback:
            keys += [self._store.upload(pack(after.feedback)), self._feedback]
        if before is None or after.self_labelled is not before.self_labelled:
            keys += [self._store.upload(after.self_labelled.to_bytes()), self._self_labelled]
        head = msgspec.json.encode(replace(after.head, revision=uuid.uuid4().hex))
        # The head goes first: a full Redis refuses a script's first write or none.
        pairs = [part for pair in {_HEAD: head, **writes}.items() for part in pair]
        with self._store.translated():
            mode = "afresh" if before is None else ""
            if not self._store.redis.eval(_COMMIT, len(keys), *keys, self._seen, mode, *pairs):
                for upload in keys[1::2]:
                    self._store.redis.unlink(upload)
                raise Superseded("The learner's state in Redis changed under it.")
        self._seen = head
