"""Copies the learner's status into this process's metrics, so that every worker shows the same figures."""

import threading
from contextlib import suppress

from streamer import metrics
from streamer.errors import StoreError
from streamer.learning.status import Drift, Learning, read_status
from streamer.store import Store

_SECONDS = 1


def show_status(store: Store, stop: threading.Event) -> None:
    shown: set[str] = set()
    while not stop.wait(_SECONDS):
        with suppress(StoreError):
            status = read_status(store)
            if status.learning.live:
                _show_learning(status.learning)
            if status.drift.readings:
                shown = _show_drift(status.drift, shown)


def _show_learning(learning: Learning) -> None:
    metrics.REFRESHED.set(learning.refreshed)
    metrics.ROLLBACK_HELD.set(bool(learning.live and learning.live.held))
    metrics.FEEDBACK_EXAMPLES.labels("learned").set(learning.examples)
    metrics.FEEDBACK_EXAMPLES.labels("set_aside").set(learning.set_aside)


def _show_drift(drift: Drift, shown: set[str]) -> set[str]:
    """Returns the categories that it showed. Those that the model no longer has are taken away."""
    moved: dict[str, float] = {}
    for one in drift.readings:
        share = metrics.CATEGORY_SHARE if one.measure == "share" else metrics.CATEGORY_NEGATIVE
        share.labels(one.category).set(one.recent)
        metrics.DRIFT_ALARM.labels(one.category, one.measure).set(one.since is not None)
        moved[one.category] = max(moved.get(one.category, 0), one.drift)
    for category, most in moved.items():
        metrics.CATEGORY_DRIFT.labels(category).set(most)
    gauges = (metrics.CATEGORY_SHARE, metrics.CATEGORY_NEGATIVE, metrics.CATEGORY_DRIFT, metrics.DRIFT_ALARM)
    for category in shown - moved.keys():
        for gauge in gauges:
            gauge.remove_by_labels({"category": category})
    return set(moved)
