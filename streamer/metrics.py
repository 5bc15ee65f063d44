"""Every metric, defined once. The metrics page is made from this file."""

from collections.abc import Iterable
from typing import get_args

from prometheus_client import Counter, Gauge, Histogram

from absa_model.labels import Polarity

OUTCOMES = ("labelled", "dead_letter", "tombstone")
NO_CATEGORY = "(none)"
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)

# Tagging
EVENTS = Counter(
    "absa_events_total",
    "Input records committed, by outcome: labelled, dead_letter or tombstone.",
    ["outcome"],
)
ASPECTS = Counter(
    "absa_aspects_total",
    f"Mentions in committed events. A term that fits no category counts under {NO_CATEGORY}.",
    ["category", "polarity"],
)
DEAD_LETTERS = Counter("absa_dead_letters_total", "Dead letters committed, by reason.", ["reason"])
EVENT_LATENCY = Histogram(
    "absa_event_latency_seconds", "From a record's timestamp to the commit of its outcome.", buckets=_SECONDS
)
BATCH_SECONDS = Histogram(
    "absa_batch_seconds", "Time per batch in each step: tag or commit.", ["step"], buckets=_SECONDS
)
LOOP_READY = Gauge(
    "absa_loop_ready", "1 while a loop is connected to Kafka: tagger, feedback or learner.", ["loop"]
)

# Kafka
CONSUMER_LAG = Gauge(
    "absa_consumer_lag", "Offsets not yet read, for each partition this process owns.", ["topic", "partition"]
)
CONSUMER_POSITION = Gauge(
    "absa_consumer_position",
    "The next offset to read. One that stands still while there is lag is a stalled partition.",
    ["topic", "partition"],
)
GAPS = Counter("absa_gaps_total", "Times that Kafka had discarded records before they were read.", ["topic"])
GAP_OFFSETS = Counter("absa_gap_offsets_total", "Offsets in those gaps, where Kafka can tell.", ["topic"])
RECONNECTS = Counter("absa_kafka_reconnects_total", "Failures after which the Kafka clients were made anew.")

# The model
MODEL_INFO = Gauge("absa_model_info", "1 for the model that this process tags with.", ["name", "version"])
MODEL_LOADED = Gauge("absa_model_loaded_timestamp_seconds", "When this process took up its model.")
MODEL_REFUSED = Gauge(
    "absa_model_refused", "1 while the live version in Redis is damaged or does not fit this process's model."
)
REDIS_UP = Gauge("absa_redis_up", "1 if Redis answered the last request for the live version.")

# Learning and drift
CATEGORY_SHARE = Gauge(
    "absa_category_share", "Share of recent reviews that mention a category.", ["category"]
)
CATEGORY_NEGATIVE = Gauge(
    "absa_category_negative_share", "Share of those reviews that are negative about it.", ["category"]
)
CATEGORY_DRIFT = Gauge(
    "absa_category_drift",
    "How far either share has moved from its reference; an alarm starts at 1.",
    ["category"],
)
DRIFT_ALARM = Gauge(
    "absa_drift_alarm", "1 during an alarm. The measure is share or negative.", ["category", "measure"]
)
FEEDBACK_EXAMPLES = Gauge("absa_feedback_examples", "Feedback, by state: learned or set_aside.", ["state"])
ROLLBACK_HELD = Gauge("absa_rollback_held", "1 while a rollback keeps new versions from going live.")
REFRESHED = Gauge(
    "absa_refresh_timestamp_seconds", "When the learner was last up to date, even with nothing to learn."
)
LEADING = Gauge("absa_learner_leading", "1 in the process that refreshes. Only it adds to the next three.")
CANDIDATES = Counter("absa_candidates_total", "Candidates, by outcome: accepted or refused.", ["outcome"])
CANDIDATES_REFUSED = Counter("absa_candidates_refused_total", "Refused candidates, by reason.", ["reason"])
REFRESH_SECONDS = Histogram(
    "absa_refresh_seconds", "From a batch of feedback to its version in Redis.", buckets=_SECONDS
)

for _outcome in OUTCOMES:
    EVENTS.labels(_outcome)
for _outcome in ("accepted", "refused"):
    CANDIDATES.labels(_outcome)
for _reason in ("noise", "worse", "polarity", "upends", "categories", "full"):
    CANDIDATES_REFUSED.labels(_reason)


def show_model(name: str, version: str, categories: Iterable[str]) -> None:
    """Name the model in use, and start each of its categories' series."""
    MODEL_INFO.clear()
    MODEL_INFO.labels(name, version).set(1)
    MODEL_LOADED.set_to_current_time()
    for category in categories:
        CATEGORY_SHARE.labels(category)
        CATEGORY_NEGATIVE.labels(category)
        CATEGORY_DRIFT.labels(category)
        for measure in ("share", "negative"):
            DRIFT_ALARM.labels(category, measure)
        for polarity in get_args(Polarity):
            ASPECTS.labels(category, polarity)
