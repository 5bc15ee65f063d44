"""The leader's loop: follow the operator, read feedback, refresh, and keep the right version live."""

import threading
import time
from collections.abc import Callable

import structlog
from msgspec.structs import replace

from absa_model.errors import ModelError
from absa_model.matrix import Matrix
from absa_model.model import Model
from streamer import metrics
from streamer.errors import StoreError
from streamer.learning.bases import Base, current_base
from streamer.learning.control import HOLD, Control
from streamer.learning.intake import Intake
from streamer.learning.learner import Learner
from streamer.learning.status import Learning, Live, Refused, read_status, write_status
from streamer.learning.stream import Stream
from streamer.learning.versions import make_live
from streamer.settings import Settings
from streamer.store import Store

log = structlog.get_logger()

_RETRY_SECONDS = 2
_VERIFY_SECONDS = 15


class _Stopped(Exception):
    """Abandons the batch in hand, which the next leader will read again."""


class Refresher:
    def __init__(
        self, settings: Settings, store: Store, control: Control, intake: Intake, own: Model, stream: Stream
    ) -> None:
        self._settings, self._store, self._control = settings, store, control
        self._intake, self._own, self._stream = intake, own, stream
        self._verify_at = self._stream_at = 0.0
        self._status = Learning()
        self._troubled = False

    def run(self, beat: Callable[[], None], stop: threading.Event) -> None:
        def beat_or_stop() -> None:
            beat()
            if stop.is_set():
                raise _Stopped

        while not stop.is_set():
            try:
                self._control.catch_up()
                self._serve_base(beat_or_stop, stop)
            except _Stopped:
                return
            except StoreError as error:
                if not self._troubled:
                    log.warning("learning is interrupted, and will catch up", cause=str(error))
                self._troubled = True
                beat()
                stop.wait(_RETRY_SECONDS)

    def _serve_base(self, beat: Callable[[], None], stop: threading.Event) -> None:
        """Until the base model changes, or the state in Redis has to be opened again."""
        published = self._control.published
        base = current_base(self._own, self._control, self._intake.topic_id)
        self._status = read_status(self._store).learning
        learner = self._start(base)
        while self._control.published == published:
            if learner is None:
                self._announce(base.model.matrix, None)
                stop.wait(1)
            elif learner.is_current():
                self._publish(learner)
                self._step(learner, beat)
            else:
                return
            self._troubled = False
            beat()
            self._control.follow()

    def _start(self, base: Base) -> Learner | None:
        try:
            base.model.check(base.model.matrix)
            base.model.require_incremental()
        except ModelError as error:
            log.error("this process cannot learn; feedback waits in its topic", cause=str(error))
            return None
        learner = Learner(self._settings, self._store, self._control, base, self._stream)
        self._intake.start(learner.state.head.marks, self._control.judged(self._intake.topic_id))
        return learner

    def _step(self, learner: Learner, beat: Callable[[], None]) -> None:
        if (batch := self._intake.next_batch()) is None:
            return
        if batch or self._intake.marks != learner.state.head.marks:
            with metrics.REFRESH_SECONDS.time():
                learner.learn(batch, self._intake.marks, beat)
                self._publish(learner)
        elif not self._intake.replaying and time.monotonic() > self._stream_at:
            so_far = learner.state.self_labelled.examples
            if (
                counts := self._stream.self_labelled(so_far, learner.matrix().categories)
            ) and counts.examples:
                learner.learn_from_stream(counts)
                self._stream_at = time.monotonic() + self._settings.refresh_seconds

    def _publish(self, learner: Learner) -> None:
        if self._intake.replaying:
            self._announce(None, learner)
        else:
            learner.list_version()
            self._announce(learner.matrix(), learner)

    def _announce(self, newest: Matrix | None, learner: Learner | None) -> None:
        """Point the taggers at the held version, or else at `newest`. Without either they keep their own."""
        hold, published = self._control.hold, self._control.published
        wanted = hold.version if hold else newest
        if wanted and wanted.version != self._store.live_version():
            self._control.catch_up()  # A command records its decision before it moves the pointer.
            if (hold, published) != (self._control.hold, self._control.published):
                return
        live = self._status.live
        if wanted:
            verify = time.monotonic() > self._verify_at
            held_or_newest = (lambda: newest) if newest and not hold else self._held_matrix
            make_live(self._store, wanted.version, held_or_newest, verify=verify)
            self._verify_at = time.monotonic() + _VERIFY_SECONDS if verify else self._verify_at
            since = live.since if live and live.version == wanted.version else time.time()
            live = Live(wanted.name, wanted.version, since, wanted.categories, held=bool(hold))
        self._report(replace(self._status, live=live), learner if newest else None)

    def _held_matrix(self) -> Matrix:
        return Matrix.from_bytes(self._control.attachment(HOLD))

    def _report(self, status: Learning, up_to_date: Learner | None) -> None:
        refusals = self._control.refusals(self._intake.topic_id)
        refused = [Refused(one.reason, one.detail, one.time, one.examples) for one in refusals[-1:]]
        status = replace(
            status, refusal=refused[0] if refused else None, set_aside=sum(one.examples for one in refusals)
        )
        if up_to_date:
            status = replace(
                status, examples=up_to_date.state.feedback.counts.examples, refreshed=time.time()
            )
        write_status(self._store, status)
        self._status = status
