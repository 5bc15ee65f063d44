"""A file or standard input, and how it was saved."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple, cast

from msgspec import Struct

from absa_model.errors import DataError

Format = Literal["csv", "tsv", "tsv-unquoted", "xlsx", "json", "jsonl", "text", "xml"]

_BUFFER_BYTES = 1 << 16


class Record(NamedTuple):
    """One row, line or object. `place` names it in messages: "reviews.csv, line 7"."""

    fields: dict[str, Any]
    place: str


class Source(Struct, frozen=True):
    """`path` is "-" for standard input. Without a `format`, the file's name or its start decides."""

    path: str | Path
    format: Format | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __str__(self) -> str:
        return "standard input" if self.path == "-" else str(self.path)

    @property
    def suffix(self) -> str:
        return Path(str(self.path).lower().removesuffix(".gz")).suffix

    @property
    def codec(self) -> str:
        return "utf-8-sig" if (self.encoding or "utf-8").lower() in ("utf-8", "utf8") else str(self.encoding)

    @property
    def rereadable(self) -> bool:
        return self.path != "-" and Path(self.path).is_file()

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """Give the bytes, and turn what goes wrong while they are read into a `DataError`."""
        try:
            io.TextIOWrapper(io.BytesIO(), self.codec)
        except LookupError:
            raise DataError(f"{self.encoding!r} is not an encoding; try utf-8, cp1252 or utf-16") from None
        try:
            with self._open_raw() as raw:
                yield io.BufferedReader(cast(io.RawIOBase, raw), _BUFFER_BYTES)
        except UnicodeError:
            raise DataError(
                f"{self} is not {self.encoding or 'UTF-8'} text; save it as UTF-8 or name its encoding, such "
                "as --encoding cp1252 (Excel's CSV) or --encoding utf-16 (Excel's Unicode text)"
            ) from None
        except (OSError, EOFError, zlib.error) as error:
            raise DataError(f"cannot read {self}: {getattr(error, 'strerror', None) or error}") from None

    def _open_raw(self) -> BinaryIO:
        if self.path == "-":
            return os.fdopen(sys.stdin.fileno(), "rb", buffering=0, closefd=False)
        if str(self.path).lower().endswith(".gz"):
            return cast(BinaryIO, gzip.open(self.path))
        return Path(self.path).open("rb", buffering=0)


def as_source(path: str | Path | Source) -> Source:
    return path if isinstance(path, Source) else Source(path)
