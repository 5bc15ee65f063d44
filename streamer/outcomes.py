"""What became of each record, and how that reaches the metrics and the log."""

import time
from collections import Counter
from collections.abc import Sequence

import structlog
from msgspec import Struct

from streamer import metrics
from streamer.errors import BadRecord
from streamer.events import LabelledEvent
from streamer.records import Message, Record

log = structlog.get_logger()

Result = LabelledEvent | BadRecord | None  # None is a tombstone.

_LOG_SECONDS = 30
_ENOUGH_TO_JUDGE = 10
_NEARLY_ALL = 0.9


class Outcome(Struct, frozen=True):
    record: Record
    result: Result
    message: Message


def count(outcomes: Sequence[Outcome]) -> None:
    """Add a committed batch to the metrics."""
    now = time.time()
    for outcome in outcomes:
        if outcome.record.timestamp >= 0:
            metrics.EVENT_LATENCY.observe(max(now - outcome.record.timestamp / 1000, 0))
    events = [each.result for each in outcomes if isinstance(each.result, LabelledEvent)]
    reasons = [each.result.reason for each in outcomes if isinstance(each.result, BadRecord)]
    mentions = Counter((aspect.category, aspect.polarity) for event in events for aspect in event.aspects)
    for (category, polarity), number in mentions.items():
        metrics.ASPECTS.labels(category or metrics.NO_CATEGORY, polarity).inc(number)
    for reason in reasons:
        metrics.DEAD_LETTERS.labels(reason).inc()
    metrics.EVENTS.labels("labelled").inc(len(events))
    metrics.EVENTS.labels("dead_letter").inc(len(reasons))
    metrics.EVENTS.labels("tombstone").inc(len(outcomes) - len(events) - len(reasons))


class DeadLetterLog:
    """Logs each reason once a period, and says so when nearly every record fails, as with a wrong field."""

    def __init__(self) -> None:
        self._quiet_until: dict[str, float] = {}
        self._seen = 0
        self._dead: list[BadRecord] = []

    def __call__(self, outcomes: Sequence[Outcome]) -> None:
        for outcome in outcomes:
            if isinstance(problem := outcome.result, BadRecord):
                self._dead.append(problem)
                if self._due(problem.reason):
                    log.warning(
                        "dead letter", reason=problem.reason, detail=str(problem), at=outcome.record.place
                    )
        self._seen += len(outcomes)
        if self._seen >= _ENOUGH_TO_JUDGE:
            if len(self._dead) >= _NEARLY_ALL * self._seen and self._due("nearly all"):
                ((detail, _),) = Counter(map(str, self._dead)).most_common(1)
                log.error(
                    "nearly every record is a dead letter; fix the cause, then `absa dead-letters replay`",
                    dead=len(self._dead),
                    of=self._seen,
                    commonest=detail,
                )
            self._seen, self._dead = 0, []

    def _due(self, subject: str) -> bool:
        if time.monotonic() < self._quiet_until.get(subject, 0):
            return False
        self._quiet_until[subject] = time.monotonic() + _LOG_SECONDS
        return True
