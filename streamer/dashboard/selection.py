"""What a visitor has asked to see. It lives in the page's address, so that any view can be shared."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, time
from typing import Annotated, Literal, Self
from urllib.parse import urlencode

import msgspec
import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from absa_model.errors import DataError
from absa_model.labels import Polarity
from streamer.dashboard.columns import Array, Columns
from streamer.dashboard.window import POLARITIES, Window, folded

PAGE = 20
MOST_SHOWN = 200
PERIODS = {
    "hour": ("Last hour", 1),
    "day": ("Last 24 hours", 24),
    "week": ("Last 7 days", 7 * 24),
    "month": ("Last 30 days", 30 * 24),
    "quarter": ("Last 90 days", 90 * 24),
    "year": ("Last 365 days", 365 * 24),
}

Milliseconds = Annotated[int, Meta(ge=-62_135_596_800_000, le=253_402_300_799_000)]
Handle = Annotated[int, Meta(ge=0, le=2**63 - 1)]

_UNKNOWN_CATEGORY = -2


class Selection(Struct, frozen=True, omit_defaults=True):
    # These narrow the whole page.
    category: str = ""
    polarity: Polarity | None = None
    product: str = ""
    period: str = ""
    since: date | None = None  # These two count when the period is "dates".
    until: date | None = None
    # These come from a click on a figure, and narrow only the feed.
    about: str = ""
    feeling: Polarity | None = None
    start: Milliseconds | None = None
    end: Milliseconds | None = None
    term: str = ""
    opinion: str = ""
    review: Handle | None = None
    shown: Annotated[int, Meta(ge=1, le=MOST_SHOWN)] = PAGE
    order: Literal["time", "arrived"] = "time"

    @classmethod
    def parse(cls, query: Mapping[str, str]) -> Self:
        try:
            selection = msgspec.convert(
                {name: text for name, text in query.items() if text}, cls, strict=False
            )
        except msgspec.ValidationError as error:
            raise DataError(f"The address has a filter that cannot be read: {error}") from None
        if selection.period not in ("", "dates", *PERIODS):
            raise DataError(f"The period must be one of {', '.join(PERIODS)} or dates.")
        return selection

    @property
    def filters(self) -> "Selection":
        """Without what was clicked."""
        page = self.category, self.polarity, self.product, self.period, self.since, self.until
        return Selection(*page, order=self.order)

    @property
    def filtered(self) -> bool:
        return self.filters != Selection(order=self.order)

    @property
    def clicked(self) -> bool:
        return replace(self, shown=PAGE) != self.filters

    def link(self, **changes: object) -> str:
        return "?" + urlencode(msgspec.to_builtins(replace(self, **changes)))

    def bounds(self, now: float) -> tuple[int | None, int | None]:
        """The period's first millisecond and its last, where it has them."""
        if self.period == "dates":
            return _moment(self.since, time.min), _moment(self.until, time(23, 59, 59, 999_000))
        return round((now - PERIODS[self.period][1] * 3600) * 1000) if self.period else None, None

    def scope(self, window: Window, now: float) -> Array:
        """Which reviews are of the chosen product and period."""
        reviews = window.reviews
        chosen = reviews["kept"] & _between(reviews["time"], *self.bounds(now))
        return chosen & (reviews["product"] == hash(self.product)) if self.product else chosen

    def listed(self, window: Window, scope: Array) -> Array:
        """Which of those belong in the feed."""
        chosen = scope & _between(
            window.reviews["time"], self.start, None if self.end is None else self.end - 1
        )
        if self.review is not None:
            chosen &= _marked(window, window.rows(window.archive.with_handle(self.review)))
        category, polarity = self.about or self.category, self.feeling or self.polarity
        table = window.mentions if self.term else window.verdicts
        if table is window.verdicts and not (category or polarity):
            return chosen
        rows = labelled(window, table, category, polarity)
        if self.term and self.opinion:
            rows &= table["pair"] == hash((folded(self.term), folded(self.opinion)))
        elif self.term:
            rows &= table["term"] == hash(folded(self.term))
        return chosen & _marked(window, table["review"][rows])


def labelled(window: Window, table: Columns, category: str, polarity: Polarity | None) -> Array:
    """Which verdicts or mentions have this category and polarity, where those are given."""
    rows = np.ones(len(table), bool)
    if category:
        rows &= table["category"] == window.categories.get(category, _UNKNOWN_CATEGORY)
    if polarity:
        rows &= table["polarity"] == POLARITIES.index(polarity)
    return rows


def _marked(window: Window, rows: Array) -> Array:
    marks = np.zeros(len(window.reviews), bool)
    marks[rows] = True
    return marks


def _between(times: Array, first: int | None, last: int | None) -> Array:
    inside = np.ones(len(times), bool) if first is None else times >= first
    return inside if last is None else inside & (times <= last)


def _moment(day: date | None, clock: time) -> int | None:
    return round(datetime.combine(day, clock, UTC).timestamp() * 1000) if day else None
