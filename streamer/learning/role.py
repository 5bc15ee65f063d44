"""The learner role: its start-up checks, and what a process does while it leads."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import structlog

from absa_model.matrix import Matrix
from streamer import metrics
from streamer.broker import Reader, Topics
from streamer.errors import BrokerError, SettingsError, StoreError
from streamer.health import Pulse
from streamer.learning.bases import published_matrix
from streamer.learning.control import HOLD, Control
from streamer.learning.intake import Intake
from streamer.learning.refreshing import Refresher
from streamer.learning.stream import Stream
from streamer.learning.watcher import Watcher
from streamer.live_model import LiveModel
from streamer.settings import Settings
from streamer.stopping import Job, run_together
from streamer.store import Store

log = structlog.get_logger()

_CHECK_SECONDS = 0.5
_RETRY_SECONDS = 30


def report_expiring_topics(settings: Settings) -> None:
    """Redis is rebuilt from these two topics, so neither may forget."""
    with Topics(settings) as topics:
        for topic in (settings.feedback_topic, settings.control_topic):
            try:
                config = topics.config(topic)
            except BrokerError as error:
                log.warning("cannot tell whether this topic's records expire", topic=topic, cause=str(error))
                continue
            limits = {
                name: config[name] for name in ("retention.ms", "retention.bytes") if int(config[name]) >= 0
            }
            if limits and "delete" in config["cleanup.policy"]:
                log.warning(
                    "records can expire here, and a rebuild would miss them; set cleanup.policy=compact",
                    topic=topic,
                    **limits,
                )


def restore_decisions(settings: Settings, store: Store) -> None:
    """After a wipe, put the operator's choice back before this process tags anything with `--model`."""
    with suppress(StoreError):
        if store.live_version() is None:
            with Control(settings) as control:
                if control.hold:
                    store.publish(Matrix.from_bytes(control.attachment(HOLD)))
                elif control.published:
                    store.publish(published_matrix(control))


def lead(
    settings: Settings,
    store: Store,
    model: LiveModel,
    leading: threading.Event,
    pulse: Pulse,
    stop: threading.Event,
) -> None:
    """Refresh and watch for drift whenever `leading` is set."""

    def until_deposed(term_over: threading.Event) -> None:
        while leading.is_set() and not stop.is_set() and not term_over.wait(_CHECK_SECONDS):
            pass

    beat = partial(pulse.beat, ready=True)
    while not stop.is_set():
        beat()
        if not leading.wait(_CHECK_SECONDS):
            continue
        try:
            _term(settings, store, model, beat, until_deposed)
        except (BrokerError, SettingsError):
            raise
        except Exception:  # Whatever is wrong with learning, tagging goes on.
            log.exception("learning failed, and will start again")
            stop.wait(min(_RETRY_SECONDS, settings.stall_seconds / 4))


def _term(settings: Settings, store: Store, model: LiveModel, beat: Callable[[], None], until: Job) -> None:
    own = model.base.model
    with Control(settings) as control, Reader(settings, settings.feedback_topic) as reader:
        log.info("leading the learners")
        stream, intake = Stream(own), Intake(reader, settings.refresh_seconds)
        refresher = Refresher(settings, store, control, intake, own, stream)
        watcher = Watcher(store, control, model, stream)
        with metrics.LEADING.track_inprogress():
            run_together([partial(refresher.run, beat), watcher.run, until], threading.Event())
