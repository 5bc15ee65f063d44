"""Everything that the page shows, and the jobs that keep it up to date."""

import threading
import time
from collections.abc import Callable
from typing import Any

from absa_model.errors import AbsaError
from streamer.dashboard.feed import Card, card, feed
from streamer.dashboard.following import EventFollower, Follower
from streamer.dashboard.learning import Learning
from streamer.dashboard.selection import Selection
from streamer.dashboard.summary import products, summarise
from streamer.dashboard.window import Window
from streamer.settings import Settings
from streamer.store import Store


class ReviewGone(AbsaError):
    """The window no longer holds a review that a page showed."""


class Board:
    def __init__(self, settings: Settings) -> None:
        self.window = window = Window(settings.dashboard_reviews, settings.dashboard_product_field)
        self.events = EventFollower(settings, window)
        self.feedback = Follower(settings, settings.feedback_topic, window, window.take_feedback)
        self.learning = Learning(Store(settings))
        self._started = time.time()

    @property
    def jobs(self) -> list[Callable[[threading.Event], None]]:
        return [self.events.follow, self.feedback.follow, self.learning.follow]

    def revision(self) -> str:
        """Changes whenever a page might, and each minute, since a period such as the last hour moves."""
        state = self.window.revision, self.events.progress, self.learning.report
        return f"{hash((self._started, time.time() // 60, repr(state))):x}"

    def view(self, selection: Selection, typed: str = "") -> dict[str, Any]:
        """`typed` is the key of a review that the visitor is waiting for."""
        window, revision, progress = self.window, self.revision(), self.events.progress
        with window.lock:
            scope = selection.scope(window, time.time())
            returned = window.rows(window.archive.with_key(typed.encode())).tolist() if typed else []
            return {
                "revision": revision,
                "progress": progress,
                "learning": self.learning.report,
                "latest_model": window.latest_model,
                "selection": selection,
                "summary": summarise(window, selection, scope),
                "feed": feed(window, selection, scope),
                "categories": sorted(window.categories, key=str.casefold),
                "products": products(window),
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
        with self.window.lock:
            return sorted({*self.window.categories, *self.learning.report.categories}, key=str.casefold)
