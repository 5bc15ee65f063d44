"""The newest reviews of the output topic: numbers in memory to count, and events on disk to show."""

import math
import threading
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC
from typing import get_args

import msgspec
import numpy as np

from absa_model.files.fields import as_text
from absa_model.labels import Aspect, Polarity
from streamer.dashboard.archive import Archive
from streamer.dashboard.columns import Array, Columns
from streamer.dashboard.corrections import Corrections, handle_of
from streamer.events import LabelledEvent, Model, decode_labelled
from streamer.records import Record

POLARITIES: tuple[Polarity, ...] = get_args(Polarity)
NO_CATEGORY = -1
MOST_CATEGORIES = 1000

_BYTES_PER_REVIEW = 4096  # Where events are longer on average, the window holds fewer.
_FEWEST_BYTES = 2**22
_SLACK = 1.02  # The window overfills by this much between sweeps.
_DAY_MS = 86_400_000
_LONGEST_NAME = 120


def folded(words: str) -> str:
    return " ".join(words.lower().split())[:_LONGEST_NAME].rstrip()


def product_key(names: Collection[str], wanted: str) -> str | None:
    """`meta` names a nested field by its whole path, of which the end will do here."""
    return wanted if wanted in names else next((name for name in names if name.endswith(f".{wanted}")), None)


def pairs_of(aspect: Aspect) -> Iterator[tuple[str, str]]:
    """Its term with each opinion. Either may be empty."""
    term = folded(aspect.term.text) if aspect.term else ""
    for opinion in [folded(each.text) for each in aspect.opinions] or [""]:
        yield term, opinion


class Window:
    """Hold `lock` around every use. Times are milliseconds. Products, versions, terms and pairs are hashes.

    `verdicts` has a row for each category of a review, and `mentions` for each term and opinion pair; the
    `review` column of both is a row of `reviews`.
    """

    def __init__(self, most_reviews: int, product_field: str = "product") -> None:
        self.lock = threading.Lock()
        self.revision = 0
        self.corrections = Corrections()
        self._most_reviews = most_reviews
        self._most_bytes = max(most_reviews * _BYTES_PER_REVIEW, _FEWEST_BYTES)
        self._product_field = product_field
        self._start()

    def _start(self) -> None:
        self.archive = Archive()
        self.reviews = Columns(
            serial=np.int64,
            time=np.int64,
            arrived=np.int64,
            product=np.int64,
            version=np.int64,
            size=np.int32,
            kept=np.bool_,
        )
        self.verdicts = Columns(review=np.int32, category=np.int16, polarity=np.int8)
        self.mentions = Columns(
            review=np.int32,
            category=np.int16,
            polarity=np.int8,
            term=np.int64,
            pair=np.int64,  # 0 without an opinion.
            repeat=np.bool_,  # The review has this pair and polarity under another category too.
        )
        self.categories: dict[str, int] = {}
        self._first_given: dict[str, tuple[int, int]] = {}  # When each category was, and by which version.
        self.latest_model: Model | None = None
        self.unreadable = 0
        self.partial = False  # The topic has older reviews than these.
        self._floor = -math.inf
        self._serial = self._bytes = self._latest_arrival = 0

    def clear(self) -> None:
        self.archive.close()
        self._start()
        self.revision += 1

    def take_events(self, records: Iterable[Record]) -> None:
        """Apply records of the output topic: a review replaces one with its key and id."""
        first = len(self.reviews)
        rows: list[tuple[int, ...]] = []
        events: list[LabelledEvent] = []
        gone: list[int] = []
        for record in records:
            if record.value is None:
                gone += self.archive.remove_key(record.key) if record.key is not None else []
            elif event := self._decode(record.value, record.timestamp):
                handle, key = handle_of(event.id, event.text), record.key or event.id.encode()
                gone += self.archive.add(self._serial, key, event.id, handle, record.value)
                rows.append(self._row(event, record.timestamp, len(record.value)))
                events.append(self._corrected(event, handle))
                self._note_categories(event, record.timestamp)
                self._serial += 1
        self.reviews.extend(rows)
        self._index(enumerate(events, first))
        self.reviews["kept"][self.rows(gone)] = False
        self._bytes += int(self.reviews["size"][first:].sum())
        # A late review from before the period that is covered would make that period seem longer.
        self._drop(first + np.flatnonzero(self.reviews["time"][first:] < self._floor))
        if max(len(self.reviews) / self._most_reviews, self._bytes / self._most_bytes) > _SLACK:
            self._sweep()
        self.archive.commit()
        self.revision += 1

    def take_feedback(self, records: Iterable[Record]) -> None:
        """Apply records of the feedback topic."""
        handles = {handle for record in records for handle in self.corrections.take(record)}
        rows = self.rows([serial for handle in handles for serial in self.archive.with_handle(handle)])
        if len(rows):
            for table in (self.verdicts, self.mentions):
                table.keep(~np.isin(table["review"], rows))
            self._index((row, self.event(row)) for row in rows.tolist())
            self.revision += 1

    def rows(self, serials: list[int]) -> Array:
        return np.searchsorted(self.reviews["serial"], np.array(serials, np.int64))

    def event(self, row: int) -> LabelledEvent:
        """With its correction, if it has one."""
        event = self.archive.event(int(self.reviews["serial"][row]))
        return self._corrected(event, handle_of(event.id, event.text))

    def product_of(self, event: LabelledEvent) -> str:
        name = product_key(event.meta, self._product_field)
        product = None if name is None else event.meta[name]
        return as_text(product).strip()[:_LONGEST_NAME]

    def could_have(self, category: str) -> Array:
        """Which reviews arrived since the first version that gave this category."""
        _, version = self._first_given.get(category, (0, 0))
        arrived = self.reviews["arrived"]
        own = arrived[self.reviews["version"] == version]
        return np.asarray(arrived >= (own.min() if len(own) else 0))

    def _note_categories(self, event: LabelledEvent, arrived: int) -> None:
        given = arrived, hash(event.model.version)
        for name in (each.name for each in event.categories):
            if name in self._first_given or len(self._first_given) < MOST_CATEGORIES:
                self._first_given[name] = min(given, self._first_given.get(name, given))

    def _decode(self, value: bytes, arrived: int) -> LabelledEvent | None:
        try:
            event = decode_labelled(value)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            self.unreadable += 1
            return None
        if arrived >= self._latest_arrival:
            self._latest_arrival, self.latest_model = arrived, event.model
        return event

    def _corrected(self, event: LabelledEvent, handle: int) -> LabelledEvent:
        correction = self.corrections.of(handle)
        return correction.applied_to(event) if correction else event

    def _row(self, event: LabelledEvent, arrived: int, size: int) -> tuple[int, ...]:
        moment = event.time and event.time.replace(tzinfo=event.time.tzinfo or UTC)
        written = round(moment.timestamp() * 1000) if moment else arrived
        # A review cannot be written after it is labelled, give or take a time zone.
        time = written if written <= arrived + _DAY_MS else arrived
        return (
            self._serial,
            time,
            arrived,
            hash(self.product_of(event)),
            hash(event.model.version),
            size,
            True,
        )

    def _index(self, events: Iterable[tuple[int, LabelledEvent]]) -> None:
        verdicts: list[tuple[int, ...]] = []
        mentions: list[tuple[int, ...]] = []
        for row, event in events:
            polarities = {self._code(each.name): each.polarity for each in event.categories}
            polarities.pop(NO_CATEGORY, None)
            verdicts += [(row, code, POLARITIES.index(polarity)) for code, polarity in polarities.items()]
            seen: dict[tuple[int, int, int], set[int]] = {}
            for aspect in (each for each in event.aspects if each.term):
                code, polarity = self._code(aspect.category), POLARITIES.index(aspect.polarity)
                for term, opinion in pairs_of(aspect):
                    what = polarity, hash(term), hash((term, opinion)) if opinion else 0
                    if code not in (codes := seen.setdefault(what, set())):
                        mentions.append((row, code, *what, bool(codes)))
                        codes.add(code)
        self.verdicts.extend(verdicts)
        self.mentions.extend(mentions)

    def _code(self, category: str | None) -> int:
        if category is None:
            return NO_CATEGORY
        if len(self.categories) < MOST_CATEGORIES:
            self.categories.setdefault(category, len(self.categories))
        return self.categories.get(category, NO_CATEGORY)

    def _drop(self, rows: Array) -> None:
        self.archive.remove(self.reviews["serial"][np.sort(rows)].tolist())
        self.reviews["kept"][rows] = False

    def _sweep(self) -> None:
        """Drop the oldest reviews that do not fit, and close the gaps that they and tombstones leave."""
        kept, times = self.reviews["kept"], self.reviews["time"]
        newest_first = np.flatnonzero(kept)[np.argsort(times[kept], kind="stable")][::-1]
        fitting = np.searchsorted(np.cumsum(self.reviews["size"][newest_first]), self._most_bytes, "right")
        excess = newest_first[min(int(fitting), self._most_reviews) :]
        if len(excess):
            self.partial, self._floor = True, max(self._floor, int(times[excess[0]]))
            self._drop(excess)
        kept = self.reviews["kept"].copy()
        new_rows = np.cumsum(kept) - 1
        for table in (self.verdicts, self.mentions):
            table.keep(kept[table["review"]])
            table["review"][:] = new_rows[table["review"]]
        self.reviews.keep(kept)
        self._bytes = int(self.reviews["size"].sum())
