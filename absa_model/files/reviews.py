"""Unlabelled reviews, one at a time."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any

from msgspec import Struct

from absa_model.errors import DataError
from absa_model.files.fields import ID, MISSING, RATING, TEXT, TIME, Field, as_text, is_blank, look_up
from absa_model.files.records import read_records, text_of
from absa_model.files.source import Record, Source, as_source
from absa_model.files.times import AmbiguousDateError, DateOrder, parse_time
from absa_model.files.times import date_order as order_shown_by

_LOOK_AHEAD_ROWS = 10_000
_CLOCK = re.compile(r"\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([ap]m)?", re.IGNORECASE)
_DAY = Field("date", ("date", "review_date"))


class Review(Struct, frozen=True):
    """One row. `fields` is the whole row as the file has it, and `place` names it in messages."""

    id: str
    text: str
    time: datetime | None
    fields: dict[str, Any]
    place: str

    def meta(self, names: Iterable[str]) -> dict[str, Any]:
        """Pick fields by name or dotted path, whatever their case. A rating comes as a number."""
        picked = {name: look_up(self.fields, name) for name in names}
        return {
            name: _rating(value) if RATING.matches(name) else _cell(value)
            for name, value in picked.items()
            if not is_blank(value)
        }


def read_reviews(
    path: str | Path | Source,
    text_field: str | None = None,
    id_field: str | None = None,
    time_field: str | None = None,
    *,
    date_order: DateOrder | None = None,
) -> Iterator[Review]:
    """Stream the reviews of a file, or of standard input for "-".

    A field that is not named is found by its usual names; "none" turns the id or the time off.
    """
    source, text = as_source(path), TEXT.named(text_field)
    identifier, time = ID.named(id_field), TIME.named(time_field)
    timed = _with_times(read_records(source, text, (identifier, time)), source, text, time, date_order)
    for number, (record, moment) in enumerate(timed, 1):
        given = as_text(identifier.value(record.fields)).strip()
        words = text_of(record, text)
        given = given or row_id(number, words, moment, as_text(look_up(record.fields, "product")))
        yield Review(given, words, moment, *record)


def _with_times(
    records: Iterator[Record], source: Source, text: Field, time: Field, order: DateOrder | None
) -> Iterator[tuple[Record, datetime | None]]:
    while record := next(records, None):
        written = _written_time(record.fields, time)
        order = order or order_shown_by([written])
        try:
            yield record, parse_time(written, order)
        except AmbiguousDateError as error:
            # Later rows may settle it. A file is read again; a pipe can only be held for so long.
            held = [] if source.rereadable else list(islice(records, _LOOK_AHEAD_ROWS))
            later = read_records(source, text) if source.rereadable else held
            order = order_shown_by(_written_time(row.fields, time) for row in later)
            if order is None:
                raise DataError(
                    f"{record.place}: {error}; use --date-order day-first or month-first"
                ) from None
            records = chain([record], held, records)
        except DataError as error:
            raise DataError(f"{record.place}: {error}, or ignore the times with --time-field none") from None


def _written_time(fields: Mapping[str, Any], time: Field) -> Any:
    """Return the time's cell, joined to the date's where the two have a column each."""
    written = time.value(fields)
    if not time.names or not (is_blank(written) or _CLOCK.fullmatch(str(written).strip())):
        return written
    day = _DAY.value(fields)
    if day is MISSING:
        return written
    return day if is_blank(day) or is_blank(written) else f"{day} {written}"


def row_id(number: int, text: str, time: datetime | None = None, product: str = "") -> str:
    """Stand in for a missing id. It does not change with how the file is saved, or when columns are added."""
    content = unicodedata.normalize("NFC", f"{number}\0{text.strip()}\0{time}\0{product.strip()}")
    return hashlib.blake2b(content.encode(), digest_size=10).hexdigest()


def _cell(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value.strip() if isinstance(value, str) else value


def _rating(value: Any) -> Any:
    try:
        number = float(re.sub(r"^(\d+),(\d\d?)$", r"\1.\2", str(value).strip()))
    except ValueError:
        return _cell(value)
    return _cell(number) if math.isfinite(number) else str(value)
