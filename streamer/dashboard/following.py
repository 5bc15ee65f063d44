"""Keeps the window in step with the output and feedback topics."""

import sqlite3
import threading
from collections.abc import Callable, Mapping
from functools import partial
from typing import Literal, NamedTuple

from streamer.broker import Reader, keep_connected
from streamer.dashboard.window import Window
from streamer.errors import BrokerError, SettingsError
from streamer.records import Record
from streamer.settings import Settings

_BUSY_BATCH = 100
_NOTICEABLE_BACKLOG = 5000


class Progress(NamedTuple):
    state: Literal["connecting", "loading", "live", "disconnected"]
    percent: int = 0
    cause: str = ""


class Follower:
    """Reads one topic outside any group, and resumes where it was after a failure."""

    def __init__(
        self, settings: Settings, topic: str, window: Window, take: Callable[[list[Record]], None]
    ) -> None:
        self.progress = Progress("connecting")
        self._settings = settings
        self._topic = topic
        self._window = window
        self._take = take
        self._topic_id: str | None = None
        self._positions: dict[int, int] = {}

    def follow(self, stop: threading.Event) -> None:
        try:
            keep_connected(partial(self._session, stop), stop)
        except sqlite3.OperationalError as error:
            raise SettingsError(
                f"Cannot keep the reviews in a temporary file: {error}. "
                "Set TMPDIR to a folder with room, or lower --dashboard-reviews."
            ) from error

    def begin(self, reader: Reader) -> None:
        """Start on a topic that was not read before."""

    def _session(self, stop: threading.Event) -> None:
        try:
            with Reader(self._settings, self._topic) as reader:
                if reader.topic_id == self._topic_id:
                    for partition, offset in self._positions.items():
                        reader.seek(partition, offset)
                else:
                    self.begin(reader)
                    self._topic_id, self._positions = reader.topic_id, reader.positions()
                self._read(reader, stop)
        except BrokerError as error:
            self.progress = Progress("disconnected", cause=str(error))
            raise

    def _read(self, reader: Reader, stop: threading.Event) -> None:
        ends = reader.ends()
        backlog = _left(ends, self._positions)
        self.progress = Progress("loading")
        while not stop.is_set():
            if records := reader.poll():
                with self._window.lock:
                    self._take(records)
            self._positions |= reader.positions()
            left = _left(ends, self._positions)
            if not left:
                self.progress = Progress("live")
                if len(records) >= _BUSY_BATCH:
                    ends = reader.ends()
                    backlog = _left(ends, self._positions)
            elif self.progress.state == "loading" or left > _NOTICEABLE_BACKLOG:
                self.progress = Progress("loading", 100 * (backlog - left) // max(backlog, 1))


class EventFollower(Follower):
    def __init__(self, settings: Settings, window: Window) -> None:
        super().__init__(settings, settings.output_topic, window, window.take_events)

    def begin(self, reader: Reader) -> None:
        """Of a topic far larger than the window, read only the same last share of each partition."""
        beginnings, ends = reader.beginnings(), reader.ends()
        # At worst, every second offset is a transaction's marker.
        share = 2 * self._settings.dashboard_reviews / max(_left(ends, beginnings), 1)
        if share < 1:
            for partition, end in ends.items():
                reader.seek(partition, end - round((end - beginnings[partition]) * share))
        with self._window.lock:
            self._window.clear()
            self._window.partial = share < 1


def _left(ends: Mapping[int, int], positions: Mapping[int, int]) -> int:
    return sum(max(end - positions.get(partition, 0), 0) for partition, end in ends.items())
