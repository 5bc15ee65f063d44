"""What the learner reports through Redis, for the dashboard, the metrics and the command line."""

from typing import Literal, TypeVar

import msgspec
from msgspec import Struct, field

from streamer.store import Store

T = TypeVar("T")

WINDOW = 500  # The recent reviews, and the fewest that make a reference.

Measure = Literal["share", "negative"]  # Of reviews that mention a category; of those, the negative ones.


class Live(Struct, frozen=True):
    name: str
    version: str
    since: float
    categories: tuple[str, ...]
    held: bool  # By a rollback.


class Refused(Struct, frozen=True):
    reason: str
    detail: str
    time: float
    examples: int


class Learning(Struct, frozen=True):
    live: Live | None = None
    refusal: Refused | None = None  # The latest whose feedback is still set aside.
    examples: int = 0
    set_aside: int = 0
    refreshed: float = 0  # When the learner was last seen to be up to date.


class Reading(Struct, frozen=True):
    category: str
    measure: Measure
    reference: float
    recent: float
    drift: float  # An alarm starts at 1.
    since: float | None = None  # When its alarm started, if it has one.


class Topic(Struct, frozen=True):
    term: str
    count: int


class Drift(Struct, frozen=True):
    reference_reviews: int = 0
    readings: list[Reading] = []
    topics: list[Topic] = []

    @property
    def alarms(self) -> list[Reading]:
        return [reading for reading in self.readings if reading.since is not None]


class Status(Struct, frozen=True):
    learning: Learning = field(default_factory=Learning)
    drift: Drift = field(default_factory=Drift)


def read_status(store: Store) -> Status:
    """Empty until a learner has run, and for a moment after a wipe."""
    with store.translated():
        learning, drift = store.redis.mget(store.key("status", "learning"), store.key("status", "drift"))
    return Status(decoded(learning, Learning) or Learning(), decoded(drift, Drift) or Drift())


def write_status(store: Store, part: Learning | Drift) -> None:
    with store.translated():
        store.redis.set(store.key("status", type(part).__name__.lower()), msgspec.json.encode(part))


def decoded(stored: bytes | None, kind: type[T]) -> T | None:
    """All that Redis holds can be made again, so a damaged value counts as a missing one."""
    try:
        return msgspec.json.decode(stored, type=kind) if stored else None
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
