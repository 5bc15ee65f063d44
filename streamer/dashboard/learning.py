"""What the learner reports through Redis: the live model, drift alarms and emerging topics."""

import threading
import time
from typing import NamedTuple

from streamer.errors import StoreError
from streamer.store import Store

_CHECK_SECONDS = 1


class Report(NamedTuple):
    problem: str = ""
    name: str = ""
    version: str = ""
    since: float = 0
    categories: tuple[str, ...] = ()
    held: bool = False
    refusal: None = None
    alarms: tuple[()] = ()
    topics: tuple[()] = ()


class Learning:
    """`report` is replaced on a thread of its own, so that no page waits for Redis."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.report = Report()

    def follow(self, stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                version = self._store.live_version() or ""
                if version != self.report.version or self.report.problem:
                    self.report = Report(version=version, since=time.time())
            except StoreError as error:
                self.report = self.report._replace(problem=str(error))
            stop.wait(_CHECK_SECONDS)
