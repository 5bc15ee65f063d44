"""Cuts a period into a chart's bars, on the calendar's own boundaries, in UTC."""

from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from streamer.dashboard.columns import Array

MOST_BARS = 92
_FEWEST_BARS = 12
_STRAY_SHARE = 0.005
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EARLIEST = -30_000_000_000_000  # The year 1019, which leaves room to round down.


class Step(NamedTuple):
    name: str
    unit: Any  # As numpy.datetime64 names it.
    size: int
    tick: str
    label: str
    shift: int = 0


_STEPS = (
    Step("minute", "m", 1, "%H:%M", "%-d %b, %H:%M"),
    Step("10 minutes", "m", 10, "%H:%M", "%-d %b, %H:%M"),
    Step("hour", "h", 1, "%-d %b %H:%M", "%-d %b, %H:%M"),
    Step("6 hours", "h", 6, "%-d %b %H:%M", "%-d %b, %H:%M"),
    Step("day", "D", 1, "%-d %b", "%-d %b %Y"),
    Step("week", "D", 7, "%-d %b %y", "the week of %-d %b %Y", shift=4),  # Day 4 was a Monday.
    Step("month", "M", 1, "%b %Y", "%B %Y"),
    Step("year", "Y", 1, "%Y", "%Y"),
    Step("50 years", "Y", 50, "%Y", "%Y"),
)


def moment(milliseconds: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=max(milliseconds, _EARLIEST))


class Timeline(NamedTuple):
    """Bar n runs from `edges[n]` up to `edges[n + 1]`."""

    step: Step
    edges: list[int]

    def places(self, times: Array) -> Array:
        """0 for a time before the first bar, n + 1 for one in bar n, and len(edges) after the last."""
        return np.searchsorted(self.edges, times, side="right")

    def label(self, bar: int) -> str:
        return moment(self.edges[bar]).strftime(self.step.label)

    def tick(self, bar: int) -> str:
        return moment(self.edges[bar]).strftime(self.step.tick)


def timeline_of(times: Array) -> Timeline:
    """The finest bars that span the times. A few strays, such as a date of 1970, do not flatten the rest."""
    first, last = int(times.min()), int(times.max())
    low, high = map(int, np.quantile(times, [_STRAY_SHARE, 1 - _STRAY_SHARE], method="nearest"))
    reach = max(high - low, 86_400_000)
    if first < low - reach or last > high + reach:
        near = times[(times >= low - reach) & (times <= high + reach)]
        first, last = int(near.min()), int(near.max())
    for step in _STEPS:
        start, end = (_number(max(each, _EARLIEST), step) for each in (first, last))
        if end - start < MOST_BARS:
            break
    numbers = np.arange(min(start, end + 1 - _FEWEST_BARS), end + 2) * step.size + step.shift
    edges = numbers.astype(f"datetime64[{step.unit}]").astype("datetime64[ms]").astype(np.int64)
    return Timeline(step, edges.tolist())


def _number(milliseconds: int, step: Step) -> int:
    units = np.datetime64(milliseconds, "ms").astype(f"datetime64[{step.unit}]").astype(np.int64)
    return (int(units) - step.shift) // step.size
