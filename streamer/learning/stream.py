"""What the learner takes from the stream of reviews: recent ones for the gate, and confident labels."""

import threading
import time
from collections import deque
from collections.abc import Iterable
from functools import partial
from itertools import accumulate, takewhile

from absa_model.analyser import Analyser
from absa_model.counts import Counts
from absa_model.example import Example
from absa_model.model import Model
from absa_model.observation import Observation
from absa_model.observing import observe
from streamer.learning.turns import in_turns

_RECENT_REVIEWS = 200
_RECENT_CHARACTERS = 20_000
_CHARACTERS_EACH = 400  # So that long reviews leave room for enough others.
_RECENT_SECONDS = 300
# A batch of lessons is a quarter of all so far, within these bounds, so refreshes soon become rare.
_LEAST_LESSONS, _MOST_LESSONS = 100, 3000


class Stream:
    """The drift watcher's thread adds to it, and the learner's takes from it."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._lock = threading.Lock()
        self._texts: deque[str] = deque(maxlen=_RECENT_REVIEWS)
        self._lessons: deque[Example] = deque(maxlen=_MOST_LESSONS)
        self._recent: list[Observation] = []
        self._recent_until = 0.0

    def add(self, texts: Iterable[str], lessons: Iterable[Example]) -> None:
        with self._lock:
            self._texts.extend(texts)
            self._lessons.extend(lessons)

    def recent_reviews(self) -> list[Observation]:
        if time.monotonic() > self._recent_until:
            with self._lock:
                texts = [text[:_CHARACTERS_EACH] for text in reversed(self._texts)]
            room = len(list(takewhile(lambda size: size <= _RECENT_CHARACTERS, accumulate(map(len, texts)))))
            self._recent = _observe(self._model.analyser, (Example(text, {}) for text in texts[:room]))
            if len(texts) == _RECENT_REVIEWS:
                self._recent_until = time.monotonic() + _RECENT_SECONDS
        return self._recent

    def self_labelled(self, so_far: int, categories: Iterable[str]) -> Counts | None:
        """The counts of the lessons that have gathered, once there are enough."""
        with self._lock:
            if len(self._lessons) < min(max(so_far // 4, _LEAST_LESSONS), _MOST_LESSONS):
                return None
            lessons = list(self._lessons)
            self._lessons.clear()
        known = set(categories)
        usable = (one for one in lessons if known.issuperset(one.categories))
        counts = Counts.of(_observe(self._model.analyser.without_encoder(), usable))
        return Counts(totals=counts.totals, features=counts.features)


def _observe(analyser: Analyser, examples: Iterable[Example]) -> list[Observation]:
    return list(
        filter(None, in_turns(partial(observe, analyser, None), examples, lambda example: example.text))
    )
