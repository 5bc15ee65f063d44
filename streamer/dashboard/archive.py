"""The events themselves, on disk, for the few that a page shows."""

import sqlite3
from collections.abc import Iterable

import zstandard

from streamer.events import LabelledEvent, decode_labelled

_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -65536;
CREATE TABLE events (serial INTEGER PRIMARY KEY, key INTEGER, id INTEGER, handle INTEGER, event BLOB);
CREATE INDEX by_key ON events (key, id);
CREATE INDEX by_handle ON events (handle);
"""


class Archive:
    """A database without a name: SQLite unlinks its file at once, so no review outlives the process.

    Keys and ids are held as hashes, which need to agree within this process only.
    """

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(_SCHEMA)
        self._packer = zstandard.ZstdCompressor(level=1)

    def add(self, serial: int, key: bytes, identifier: str, handle: int, event: bytes) -> list[int]:
        """Returns the serial of the earlier version that this one replaces, if any."""
        identity = hash(key), hash(identifier)
        replaced = self._serials("DELETE FROM events WHERE key = ? AND id = ? RETURNING serial", *identity)
        row = serial, *identity, handle, self._packer.compress(event)
        self._database.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?)", row)
        return replaced

    def remove_key(self, key: bytes) -> list[int]:
        return self._serials("DELETE FROM events WHERE key = ? RETURNING serial", hash(key))

    def remove(self, serials: Iterable[int]) -> None:
        self._database.executemany("DELETE FROM events WHERE serial = ?", zip(serials))

    def with_key(self, key: bytes) -> list[int]:
        return self._serials("SELECT serial FROM events WHERE key = ?", hash(key))

    def with_handle(self, handle: int) -> list[int]:
        return self._serials("SELECT serial FROM events WHERE handle = ?", handle)

    def event(self, serial: int) -> LabelledEvent:
        (packed,) = self._database.execute("SELECT event FROM events WHERE serial = ?", (serial,)).fetchone()
        return decode_labelled(zstandard.decompress(packed))

    def commit(self) -> None:
        self._database.commit()

    def close(self) -> None:
        self._database.close()

    def _serials(self, statement: str, *values: int) -> list[int]:
        return [serial for (serial,) in self._database.execute(statement, values)]
