"""The drift watcher: takes every tagger's glimpses, keeps the figures, and stores them."""

import threading
import time
from contextlib import suppress

import msgspec
import structlog
from msgspec import Struct, field
from spacy.lang.en.stop_words import STOP_WORDS

from absa_model.drift import StrayTerms
from streamer.errors import StoreError
from streamer.learning.control import REFERENCE, RESET, Control
from streamer.learning.glimpses import Glimpse, Seen, take_glimpses
from streamer.learning.shares import Shares
from streamer.learning.status import WINDOW, Drift, Reading, Topic, decoded, write_status
from streamer.learning.stream import Stream
from streamer.live_model import LiveModel
from streamer.store import Store

log = structlog.get_logger()

_TEST_EVERY = 25  # Reviews.
_IDLE_SECONDS = 0.5
_SAVE_SECONDS = 5
_RELABEL_SECONDS = 900  # Unless an alarm depends on it.
_TOPICS, _LEAST_TOPIC_COUNT = 20, 3


class _Reference(Struct, frozen=True):
    """The control record. The reviews are its attachment."""

    reset: float = 0
    closed: bool = False
    reviews: int = 0


class _Checkpoint(Struct, frozen=True):
    reset: float = 0
    window: list[Seen] = []
    alarms: list[Reading] = []
    terms: StrayTerms = field(default_factory=StrayTerms)


class Watcher:
    def __init__(self, store: Store, control: Control, model: LiveModel, stream: Stream) -> None:
        self._store, self._control, self._model, self._stream = store, control, model, stream
        self._shares, self._terms = Shares(), StrayTerms()
        self._recorded = _Reference()
        self._readings: list[Reading] = []
        self._unsaved = False
        self._save_at, self._relabel_at = 0.0, time.monotonic() + _RELABEL_SECONDS

    def run(self, stop: threading.Event) -> None:
        """The learner's loop reports trouble with Redis; this one only waits."""
        opened = False
        while not stop.is_set():
            try:
                if not opened or self._last_reset() != self._recorded.reset:
                    self._open(stop)
                    opened = True
                if not self._step(stop):
                    stop.wait(_IDLE_SECONDS)
            except StoreError:
                stop.wait(1)
        with suppress(StoreError):
            self._save()

    def _open(self, stop: threading.Event) -> None:
        """Go on from what is stored, less whatever is older than the operator's last reset."""
        reset = self._last_reset()
        saved = decoded(self._store.download(self._store.key("drift")), _Checkpoint) or _Checkpoint()
        recorded, reviews = self._control.get(REFERENCE, _Reference), []
        if recorded and recorded.reset == reset:
            reviews = msgspec.json.decode(self._control.attachment(REFERENCE), type=list[Seen])
        else:
            recorded = _Reference(reset)
        window, alarms = (saved.window, saved.alarms) if saved.reset == reset else ([], [])
        self._shares = Shares(reviews, window, alarms, closed=recorded.closed)
        self._recorded, self._terms, self._readings = recorded, saved.terms, alarms
        self._stream.add((review.text for review in window), ())
        self._test(stop)
        self._report()

    def _step(self, stop: threading.Event) -> bool:
        glimpses = take_glimpses(self._store)
        self._stream.add(
            (one.review.text for one in glimpses), (lesson for one in glimpses for lesson in one.lessons)
        )
        for start in range(0, len(glimpses), _TEST_EVERY):
            self._take(glimpses[start : start + _TEST_EVERY])
            self._test(stop)
        self._record_reference()
        if glimpses or time.monotonic() > self._save_at:
            self._report()
        if time.monotonic() > self._save_at:
            self._save()
        return bool(glimpses)

    def _take(self, glimpses: list[Glimpse]) -> None:
        for glimpse in glimpses:
            self._shares.add(glimpse.review)
            self._terms.add(glimpse.terms)
        self._unsaved = True

    def _test(self, stop: threading.Event) -> None:
        """No alarm starts or ends on the word of two different versions."""
        shares, tagger = self._shares, self._model.tagger
        readings = shares.readings(tagger.categories)
        if (
            shares.changes_alarms(readings) or time.monotonic() > self._relabel_at
        ) and shares.mixes_versions():
            if any(stop.is_set() for _ in shares.relabel(tagger)):
                return
            self._relabel_at = time.monotonic() + _RELABEL_SECONDS
            readings = shares.readings(tagger.categories)
        if shares.changes_alarms(readings):
            _log_changes(self._readings, readings)
        shares.adopt(readings)
        self._readings = readings

    def _record_reference(self) -> None:
        now = _Reference(self._recorded.reset, self._shares.closed, len(self._shares.reference))
        if now.closed != self._recorded.closed or now.reviews >= self._recorded.reviews + WINDOW:
            self._control.put(REFERENCE, now, msgspec.json.encode(self._shares.reference))
            self._recorded = now

    def _report(self) -> None:
        found = self._terms.commonest(_LEAST_TOPIC_COUNT)
        topics = [Topic(term, count) for term, count in found if not STOP_WORDS.issuperset(term.split())]
        write_status(self._store, Drift(len(self._shares.reference), self._readings, topics[:_TOPICS]))

    def _save(self) -> None:
        if self._unsaved:
            alarms = Drift(readings=self._readings).alarms
            checkpoint = _Checkpoint(self._recorded.reset, list(self._shares.window), alarms, self._terms)
            self._store.place(self._store.key("drift"), msgspec.json.encode(checkpoint))
        self._unsaved, self._save_at = False, time.monotonic() + _SAVE_SECONDS

    def _last_reset(self) -> float:
        return self._control.get(RESET, float) or 0


def _log_changes(before: list[Reading], after: list[Reading]) -> None:
    alarmed = {(one.category, one.measure) for one in before if one.since}
    for one in after:
        facts = {"category": one.category, "measure": one.measure}
        if one.since and (one.category, one.measure) not in alarmed:
            log.warning(
                "drift alarm", **facts, reference=round(one.reference, 3), recent=round(one.recent, 3)
            )
        elif not one.since and (one.category, one.measure) in alarmed:
            log.info("drift alarm ended", **facts)
