"""How the templates write numbers, times and charts."""

from typing import Any

from streamer.dashboard.selection import MOST_SHOWN, PAGE, PERIODS
from streamer.dashboard.summary import MOST_PRODUCTS, Trend
from streamer.dashboard.timeline import Timeline, moment
from streamer.dashboard.window import POLARITIES
from streamer.learning.status import WINDOW


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


def chart(trend: Trend, timeline: Timeline) -> dict[str, Any]:
    """Numbers and dates only: Plotly reads markup in its text, so it is given none from a review."""
    bars = range(len(timeline.edges) - 1)
    return {
        "bars": trend.bars,
        "edges": timeline.edges,
        "labels": [timeline.label(bar) for bar in bars],
        "ticks": [timeline.tick(bar) for bar in bars],
        "rise": trend.rise.bar if trend.rise else None,
    }


FILTERS: dict[str, Any] = {
    "number": "{:,}".format,
    "counted": counted,
    "percent": percent,
    "day": lambda milliseconds: moment(milliseconds).strftime("%-d %b %Y"),
    "minute": lambda milliseconds: moment(milliseconds).strftime("%-d %b %Y, %H:%M"),
}

GLOBALS: dict[str, Any] = {
    "chart": chart,
    # Shapes, so that nothing rests on colour alone.
    "SIGNS": {"positive": "▲", "negative": "▼", "mixed": "◆", "neutral": "●"},
    "POLARITIES": POLARITIES,
    "PERIODS": PERIODS,
    "PAGE": PAGE,
    "MOST_SHOWN": MOST_SHOWN,
    "MOST_PRODUCTS": MOST_PRODUCTS,
    "WINDOW": WINDOW,
    "MOST_CHARTS": 8,
}
