"""Everything that the page shows, and the jobs that keep it up to date."""

import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from absa_model.errors import AbsaError
from streamer.dashboard.columns import Array
from streamer.dashboard.feed import Card, card, feed
from streamer.dashboard.following import EventFollower, Follower
from streamer.dashboard.learning import StatusFollower
from streamer.dashboard.selection import Selection
from streamer.dashboard.summary import Summary, products, summarise
from streamer.dashboard.window import Window
from streamer.settings import Settings
from streamer.store import Store

_MOST_REMEMBERED = 16
_REST = 5  # Figures are not counted again for this many times as long as counting them took.


class ReviewGone(AbsaError):
    """The window no longer holds a review that a page showed."""


class Figures(NamedTuple):
    summary: Summary | None
    products: list[str]
    revision: str
    good_until: float


class Board:
    def __init__(self, settings: Settings) -> None:
        self.window = window = Window(settings.dashboard_reviews, settings.dashboard_product_field)
        self.events = EventFollower(settings, window)
        self.feedback = Follower(settings, settings.feedback_topic, window, window.take_feedback)
        self.learner = StatusFollower(Store(settings))
        self._started = time.time()
        self._remembered: dict[Selection, Figures] = {}

    @property
    def jobs(self) -> list[Callable[[threading.Event], None]]:
        return [self.events.follow, self.feedback.follow, self.learner.follow]

    def revision(self) -> str:
        """Changes whenever a page might, and each minute, since a period such as the last hour moves."""
        state = self.window.revision, self.events.progress, self.learner.status, self.learner.problem
        return f"{hash((self._started, time.time() // 60, repr(state))):x}"

    def view(self, selection: Selection, typed: str = "") -> dict[str, Any]:
        """`typed` is the key of a review that the visitor is waiting for."""
        # The revision is taken first, so that a page is never older than it claims.
        revision, window = self.revision(), self.window
        progress, status = self.events.progress, self.learner.status
        with window.lock:
            scope = selection.scope(window, time.time())
            figures = self._figures(selection.filters, scope, revision)
            returned = window.rows(window.archive.with_key(typed.encode())).tolist() if typed else []
            return {
                "revision": figures.revision,
                "progress": progress,
                "learning": status.learning,
                "drift": status.drift,
                "redis_problem": self.learner.problem,
                "model": status.learning.live or window.latest_model,
                "selection": selection,
                "summary": figures.summary,
                "feed": feed(window, selection, scope),
                "categories": sorted(window.categories, key=str.casefold),
                "products": figures.products,
                "empty": not window.reviews["kept"].any(),
                "partial": window.partial,
                "unreadable": window.unreadable,
                "typed": typed,
                "returned": card(window, returned[0], Selection()) if returned else None,
            }

    def review(self, handle: int) -> Card:
        with self.window.lock:
            for row in self.window.rows(self.window.archive.with_handle(handle)).tolist():
                return card(self.window, row, Selection())
        raise ReviewGone("This review has since been edited or removed.")

    def categories(self) -> list[str]:
        """Those of the live model, and any other that a review has."""
        live = self.learner.status.learning.live
        with self.window.lock:
            return sorted({*self.window.categories, *(live.categories if live else ())}, key=str.casefold)

    def _figures(self, filters: Selection, scope: Array, revision: str) -> Figures:
        """Shared between visitors and clicks, so that a full window leaves time to read Kafka."""
        figures, started = self._remembered.pop(filters, None), time.monotonic()
        if figures is None or (figures.revision != revision and started > figures.good_until):
            counted = summarise(self.window, filters, scope), products(self.window)
            figures = Figures(*counted, revision, started + (time.monotonic() - started) * (1 + _REST))
        self._remembered[filters] = figures
        if len(self._remembered) > _MOST_REMEMBERED:
            del self._remembered[next(iter(self._remembered))]
        return figures
