"""The page's figures. Each counts reviews, so that it equals the length of the list behind it."""

from typing import NamedTuple

import numpy as np

from absa_model.labels import Polarity, is_catch_all
from streamer.dashboard.columns import Array
from streamer.dashboard.rises import Rise, find_rise
from streamer.dashboard.selection import Selection, labelled
from streamer.dashboard.timeline import Timeline, timeline_of
from streamer.dashboard.window import POLARITIES, Window, pairs_of

MOST_PRODUCTS = 100
_MOST_PAIRS = 8
_MOST_FINDINGS = 3
_NEGATIVE = POLARITIES.index("negative")


class Trend(NamedTuple):
    category: str
    totals: dict[Polarity, int]
    bars: dict[Polarity, list[int]]
    rise: Rise | None

    @property
    def total(self) -> int:
        return sum(self.totals.values())


class Finding(NamedTuple):
    """A rise in complaints, and the product that has most of them, if one stands out."""

    category: str
    rise: Rise
    product: str
    product_share: float


class Pair(NamedTuple):
    term: str
    opinion: str
    reviews: int


class Summary(NamedTuple):
    reviews: int
    unhappy: int
    first: int
    last: int
    timeline: Timeline
    off_chart: int
    trends: list[Trend]  # Most complaints first, and general ones after the rest.
    findings: list[Finding]
    complaints: list[Pair]
    praise: list[Pair]


def summarise(window: Window, selection: Selection, scope: Array) -> Summary | None:
    """None if no review is in scope."""
    times = window.reviews["time"][scope]
    if not len(times):
        return None
    timeline = timeline_of(times)
    places = timeline.places(window.reviews["time"])
    per_place = np.bincount(places[scope], minlength=len(timeline.edges) + 1)
    trends = _trends(window, selection, scope, places, per_place)
    rising = [(trend.category, trend.rise) for trend in trends if trend.rise]
    rising = [each for each in rising if not is_catch_all(each[0])] or rising
    rising.sort(key=lambda each: each[1].before - each[1].after)
    return Summary(
        reviews=len(times),
        unhappy=int(Selection(selection.category, "negative").listed(window, scope).sum()),
        first=int(times.min()),
        last=int(times.max()),
        timeline=timeline,
        off_chart=int(per_place[0] + per_place[-1]),
        trends=trends,
        findings=[
            _finding(window, category, rise, scope & (places > rise.bar))
            for category, rise in rising[:_MOST_FINDINGS]
        ],
        complaints=_pairs(window, selection, scope, "negative"),
        praise=_pairs(window, selection, scope, "positive"),
    )


def products(window: Window) -> list[str]:
    """The commonest, by name. There is one more than `MOST_PRODUCTS` if some are left out."""
    column, kept = window.reviews["product"], window.reviews["kept"]
    named = kept & (column != hash(""))
    commonest = _commonest(column[named], MOST_PRODUCTS + 1)
    return sorted((_product_name(window, each, named) for each, _ in commonest), key=str.casefold)


def _trends(
    window: Window, selection: Selection, scope: Array, places: Array, per_place: Array
) -> list[Trend]:
    verdicts, shape = window.verdicts, (len(window.categories), len(POLARITIES), len(per_place))
    series = verdicts["category"].astype(np.int32) * len(POLARITIES) + verdicts["polarity"]
    cells = (series * len(per_place) + places[verdicts["review"]])[scope[verdicts["review"]]]
    counts = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
    shown = [(at, each) for at, each in enumerate(POLARITIES) if selection.polarity in (None, each)]

    def rise(name: str, complaints: Array) -> Rise | None:
        if find_rise(complaints, per_place[1:-1]) is None:
            return None
        # Reviews that were labelled before the model had the category say nothing of its share.
        able = scope & window.could_have(name)
        among = Selection(name, "negative").listed(window, able), able
        return find_rise(*(np.bincount(places[rows], minlength=len(per_place))[1:-1] for rows in among))

    trends = [
        Trend(
            name,
            totals={each: int(counts[code, at].sum()) for at, each in shown},
            bars={each: counts[code, at, 1:-1].tolist() for at, each in shown},
            rise=rise(name, counts[code, _NEGATIVE, 1:-1]),
        )
        for name, code in window.categories.items()
        if selection.category in ("", name) and counts[code].any()
    ]
    return sorted(trends, key=_rank)


def _rank(trend: Trend) -> tuple[bool, int, int, str]:
    complaints = trend.totals.get("negative", 0)
    return is_catch_all(trend.category) or not complaints, -complaints, -trend.total, trend.category


def _finding(window: Window, category: str, rise: Rise, since: Array) -> Finding:
    column, complaining = window.reviews["product"], Selection(category, "negative").listed(window, since)
    ((product, count),) = _commonest(column[complaining], 1)
    share, share_of_reviews = count / int(complaining.sum()), np.mean(column[since] == product)
    stands_out = share > max(0.5, share_of_reviews + 0.15)
    return Finding(category, rise, _product_name(window, product, complaining) if stands_out else "", share)


def _pairs(window: Window, selection: Selection, scope: Array, polarity: Polarity) -> list[Pair]:
    if selection.polarity not in (None, polarity):
        return []
    mentions = window.mentions
    rows = labelled(window, mentions, selection.category, polarity) & (mentions["pair"] != 0)
    rows = np.flatnonzero(rows if selection.category else rows & ~mentions["repeat"])
    rows = rows[scope[mentions["review"][rows]]]
    hashes, pairs = mentions["pair"][rows], []
    for pair, count in _commonest(hashes, _MOST_PAIRS):
        event = window.event(mentions["review"][rows[np.argmax(hashes == pair)]])
        words = {hash(each): each for aspect in event.aspects for each in pairs_of(aspect)}
        pairs.append(Pair(*words[pair], count))
    return sorted(pairs, key=lambda each: (-each.reviews, each))


def _commonest(values: Array, most: int) -> list[tuple[int, int]]:
    distinct, counts = np.unique(values, return_counts=True)
    return [(int(distinct[at]), int(counts[at])) for at in np.argsort(-counts, kind="stable")[:most]]


def _product_name(window: Window, product: int, among: Array) -> str:
    row = np.argmax((window.reviews["product"] == product) & among)
    return window.product_of(window.event(int(row)))
