"""The model that a process tags with, kept in step with the live version in Redis."""

import threading
import time
from contextlib import suppress

import structlog

from absa_model.errors import ModelError
from absa_model.tagger import Tagger
from streamer import metrics
from streamer.errors import SettingsError, StoreError, StoreRefused
from streamer.store import Store

log = structlog.get_logger()

_CHECK_SECONDS = 0.5
_RETRY_REFUSED_SECONDS = 10


class LiveModel:
    """`tagger` is replaced whole by `follow`, on a thread of its own, so tagging never waits for Redis."""

    def __init__(self, base: Tagger, store: Store) -> None:
        self.base = base
        self._store = store
        self._redis_up = True
        self._refused: str | None = None
        self._retry_at = 0.0
        try:
            self._seed()
        except StoreRefused:
            raise
        except StoreError as error:
            self._note_redis(error)
        self._use(base)
        self.refresh()

    def follow(self, stop: threading.Event) -> None:
        while not stop.wait(_CHECK_SECONDS):
            self.refresh()

    def refresh(self) -> None:
        try:
            self._take_up(self._store.live_version())
        except StoreError as error:
            self._note_redis(error)
        else:
            self._note_redis(None)

    def _take_up(self, version: str | None) -> None:
        if version is None or version == self.tagger.version:
            self._refused = None
        elif version != self._refused or time.monotonic() > self._retry_at:
            try:
                self._use(self.base.with_matrix(self._store.fetch(version)))
                self._refused = None
            except ModelError as error:
                if version != self._refused:
                    log.error(
                        "live model refused", version=version, kept=self.tagger.version, cause=str(error)
                    )
                self._refused, self._retry_at = version, time.monotonic() + _RETRY_REFUSED_SECONDS
        metrics.MODEL_REFUSED.set(self._refused is not None)

    def _use(self, tagger: Tagger) -> None:
        metrics.show_model(tagger.name, tagger.version, tagger.categories)
        self.tagger = tagger
        log.info("model in use", name=tagger.name, version=tagger.version)

    def _seed(self) -> None:
        seeded = self._store.seed(self.base.matrix)
        if seeded.version == self.base.version or self._live_name() == self.base.name != seeded.name:
            return
        if seeded.name != self.base.name:
            raise SettingsError(
                f"Redis was seeded with the model {seeded.name} for this group, not {self.base.name}. Run "
                "with that --model, install the new one with `absa model publish`, or choose another --group."
            )
        if not self._store.holds(self.base.version):  # It does once a learner has taken the upgrade up.
            log.warning(
                "Redis was seeded with another version of this model; a live version there takes precedence",
                name=seeded.name,
                seeded=seeded.version,
                ours=self.base.version,
            )

    def _live_name(self) -> str | None:
        if version := self._store.live_version():
            with suppress(ModelError):
                return self._store.fetch(version).name
        return None

    def _note_redis(self, error: StoreError | None) -> None:
        if error and self._redis_up:
            log.warning("Redis is unavailable; tagging goes on with the model in use", cause=str(error))
        elif not error and not self._redis_up:
            log.info("Redis is back")
        self._redis_up = error is None
        metrics.REDIS_UP.set(self._redis_up)
