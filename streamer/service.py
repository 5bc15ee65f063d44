"""One `absa run` process: its start-up checks, and a thread for each of its jobs."""

import ctypes
import gc
import platform
import sys
import threading
from collections.abc import Callable
from functools import partial

import structlog

from absa_model.tagger import Tagger
from streamer import outcomes
from streamer.broker import Topics, create_service_topics, keep_connected
from streamer.health import Health, Pulse
from streamer.learning.feedback import vet_feedback
from streamer.learning.gauges import show_status
from streamer.learning.glimpses import Glimpses
from streamer.learning.role import lead, report_expiring_topics, restore_decisions
from streamer.live_model import LiveModel
from streamer.settings import Settings
from streamer.stopping import Job, run_together
from streamer.store import Store
from streamer.tagger import Observer, tag_stream

log = structlog.get_logger()

_START_SECONDS = 30
_M_ARENA_MAX = -8


def run(settings: Settings, stop: threading.Event) -> None:
    """Work until `stop` is set, or until a job fails for good."""
    _share_one_heap()
    health = Health(settings.stall_seconds)
    port = health.serve(settings.metrics_host, settings.metrics_port)
    store = Store(settings)
    base = Tagger.load(settings.model, pipeline=settings.spacy_pipeline)
    if learns := settings.role in ("all", "learner"):
        _ = base.model.knowledge  # Read now, while the folder is the one that was loaded.
    Topics(settings).close()  # No answer at all is a wrong setting, but one broker of several may be down.
    keep_connected(partial(_prepare, settings, store, learns), stop, _START_SECONDS)
    model = LiveModel(base, store)

    jobs: list[Job] = [model.follow, partial(show_status, store)]
    observers: list[Observer] = [outcomes.count, outcomes.DeadLetterLog()]
    if settings.role in ("all", "tagger"):
        observers.append(glimpses := Glimpses(store, settings.self_label_share))
        jobs.append(glimpses.send_all)
        jobs.append(
            _connected(partial(tag_stream, settings, store, model, observers), health.pulse("tagger"))
        )
    if learns:
        leading = threading.Event()
        jobs.append(_connected(partial(vet_feedback, settings, leading), health.pulse("feedback")))
        jobs.append(_connected(partial(lead, settings, store, model, leading), health.pulse("learner")))

    _tune_interpreter()
    log.info("started", role=settings.role, group=settings.group, metrics=f"{settings.metrics_host}:{port}")
    run_together(jobs, stop)
    log.info("stopped")


def _prepare(settings: Settings, store: Store, learns: bool) -> None:
    create_service_topics(settings)
    if learns:
        report_expiring_topics(settings)
        restore_decisions(settings, store)


def _share_one_heap() -> None:
    """glibc gives each thread a heap, and what one frees is no use to the others. Ours take turns anyway."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _tune_interpreter() -> None:
    # The model's objects live for ever, so the collector is spared from going over them again and again.
    gc.freeze()
    gc.set_threshold(20_000)
    # The tagger lets go of the GIL many times a batch, and a busy learner keeps it this long each time.
    sys.setswitchinterval(0.0002)


def _connected(session: Callable[[Pulse, threading.Event], None], pulse: Pulse) -> Job:
    """A job that runs `session` again after each passing Kafka failure, and is not ready in between."""

    def attempt(stop: threading.Event) -> None:
        try:
            session(pulse, stop)
        finally:
            pulse.beat(ready=False)

    return lambda stop: keep_connected(partial(attempt, stop), stop)
