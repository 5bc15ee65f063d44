"""The reviews that the page lists."""

from typing import NamedTuple

import numpy as np

from absa_model.labels import Aspect
from streamer.dashboard.columns import Array
from streamer.dashboard.corrections import Correction, handle_of
from streamer.dashboard.highlights import Run, runs
from streamer.dashboard.selection import Selection
from streamer.dashboard.window import Window, folded, pairs_of
from streamer.events import LabelledEvent

_EXCERPT = 600


class Card(NamedTuple):
    event: LabelledEvent
    handle: int
    time: int
    product: str
    correction: Correction | None
    runs: list[Run]
    cut_before: bool
    cut_after: bool


class Feed(NamedTuple):
    total: int
    cards: list[Card]


def feed(window: Window, selection: Selection, scope: Array) -> Feed:
    rows = np.flatnonzero(selection.listed(window, scope))
    total, times = len(rows), window.reviews[selection.order]
    if total > selection.shown:
        rows = rows[times[rows] >= np.partition(times[rows], -selection.shown)[-selection.shown]]
    newest = rows[np.argsort(times[rows], kind="stable")][::-1][: selection.shown]
    return Feed(total, [card(window, row, selection) for row in newest.tolist()])


def card(window: Window, row: int, selection: Selection) -> Card:
    """A long review is cut to the part that was asked about, unless it is the one review asked for."""
    event = window.event(row)
    handle, start, end = handle_of(event.id, event.text), 0, len(event.text)
    if end > _EXCERPT and selection.review is None:
        wanted = (each.sentence.start for each in event.aspects if _asked_about(each, selection))
        start = max(min(next(wanted, 0), end - _EXCERPT), 0)
        end = start + _EXCERPT
    return Card(
        event,
        handle,
        time=int(window.reviews["time"][row]),
        product=window.product_of(event),
        correction=window.corrections.of(handle),
        runs=list(runs(event.text, event.aspects, start, end)),
        cut_before=start > 0,
        cut_after=end < len(event.text),
    )


def _asked_about(aspect: Aspect, selection: Selection) -> bool:
    wanted_term, wanted_opinion = folded(selection.term), folded(selection.opinion)
    return (
        (selection.about or selection.category) in ("", aspect.category)
        and (selection.feeling or selection.polarity) in (None, aspect.polarity)
        and any(wanted_term in ("", term) and wanted_opinion in ("", word) for term, word in pairs_of(aspect))
    )
