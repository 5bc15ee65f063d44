"""Follows what the learner reports: the live model, drift alarms and emerging topics."""

import threading

from msgspec.structs import replace

from streamer.errors import StoreError
from streamer.learning.status import Status, read_status
from streamer.store import Store

_CHECK_SECONDS = 0.5


class StatusFollower:
    """It has a thread of its own, so that no page waits for Redis. The last status outlasts an outage."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.status = Status()
        self.problem = ""

    def follow(self, stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                status = read_status(self._store)
                # The learner's heartbeat is not shown, and would have every page drawn again.
                self.status, self.problem = (
                    replace(status, learning=replace(status.learning, refreshed=0)),
                    "",
                )
            except StoreError as error:
                self.problem = str(error)
            stop.wait(_CHECK_SECONDS)
