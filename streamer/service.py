"""One `absa run` process: its start-up checks, and a thread for each of its jobs."""

import threading
from collections.abc import Callable
from functools import partial

import structlog

from absa_model.tagger import Tagger
from streamer import outcomes
from streamer.broker import create_service_topics, keep_connected
from streamer.health import Health, Pulse
from streamer.live_model import LiveModel
from streamer.settings import Settings
from streamer.stopping import Job, run_together
from streamer.store import Store
from streamer.tagger import Observer, tag_stream

log = structlog.get_logger()


def run(settings: Settings, stop: threading.Event) -> None:
    """Work until `stop` is set, or until a job fails for good."""
    health = Health(settings.stall_seconds)
    port = health.serve(settings.metrics_host, settings.metrics_port)
    store = Store(settings)
    base = Tagger.load(settings.model, pipeline=settings.spacy_pipeline)
    create_service_topics(settings)
    model = LiveModel(base, store)

    jobs: list[Job] = [model.follow]
    observers: list[Observer] = [outcomes.count, outcomes.DeadLetterLog()]
    if settings.role in ("all", "tagger"):
        jobs.append(_connected(partial(tag_stream, settings, model, observers), health.pulse("tagger")))

    log.info("started", role=settings.role, group=settings.group, metrics=f"{settings.metrics_host}:{port}")
    run_together(jobs, stop)
    log.info("stopped")


def _connected(session: Callable[[Pulse, threading.Event], None], pulse: Pulse) -> Job:
    """A job that runs `session` again after each passing Kafka failure, and is not ready in between."""

    def attempt(stop: threading.Event) -> None:
        try:
            session(pulse, stop)
        finally:
            pulse.beat(ready=False)

    return lambda stop: keep_connected(partial(attempt, stop), stop)
