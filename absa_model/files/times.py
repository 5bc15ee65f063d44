"""Times as files and events write them. A time without a zone is in UTC."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta, timezone
from typing import Literal

from absa_model.errors import DataError
from absa_model.files.fields import as_text, is_blank

DateOrder = Literal["day-first", "month-first"]

_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d{1,2})([-./]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?![\d:])")
_NUMBER = re.compile(r"\d+([.,]\d+)?([eE]\+?\d+)?")
_SPREADSHEET_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LONGEST = 80


class AmbiguousDateError(DataError):
    """A date such as 01/02/2024 was met, and no order of day and month was given."""


def parse_time(value: object, order: DateOrder | None = None) -> datetime | None:
    """Read ISO 8601, a written date, a Unix time (s, ms, µs or ns) or a spreadsheet's day number.

    Return the instant in UTC, or None for a blank.
    """
    if is_blank(value):
        return None
    try:
        moment = _moment(value, order)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, ArithmeticError):
        kind = f"{order} date" if order and _YEAR_LAST.search(str(value)) else "date"
        raise DataError(f"{str(value)[:40]!r} is not a {kind}; write it like 2026-05-25T15:54:00Z") from None


def date_order(values: Iterable[object]) -> DateOrder | None:
    """Return the order shown by the first date that can be read only one way."""
    for value in values:
        if found := _YEAR_LAST.search(as_text(value)):
            first, second = int(found[1]), int(found[3])
            if (first > 12) != (second > 12):
                return "day-first" if first > 12 else "month-first"
    return None


def _moment(value: object, order: DateOrder | None) -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day)
    written = as_text(value).strip()
    if len(written) > _LONGEST:
        raise ValueError(written)
    if _NUMBER.fullmatch(written) and len(written.partition(".")[0]) not in (8, 14):  # Not 20260525.
        return _from_number(float(written.replace(",", ".")))
    written = _YEAR_LAST.sub(lambda found: _year_first(found, order), written, count=1)
    try:
        return datetime.fromisoformat(written)
    except ValueError:
        return _from_words(written)


def _from_number(number: float) -> datetime:
    if 20_000 < number < 80_000:
        return _SPREADSHEET_ZERO + timedelta(seconds=round(number * 86_400))
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 <= number / per_second < 1e10:
            return _EPOCH + timedelta(seconds=number / per_second)
    raise ValueError(number)


def _year_first(found: re.Match[str], order: DateOrder | None) -> str:
    first, second, year = int(found[1]), int(found[3]), int(found[4])
    order = order or date_order([found[0]])
    if order is None and first != second and first <= 12:
        raise AmbiguousDateError(f"{found[0]!r} could have the day or the month first")
    day, month = (first, second) if order == "day-first" else (second, first)
    century = 0 if year > 99 else 1900 if year >= 69 else 2000
    return date(century + year, month, day).isoformat()


def _from_words(written: str) -> datetime:
    from dateutil import parser

    # dateutil reads GMT+2 the POSIX way, as two hours behind. People mean ahead.
    written = re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)| \([\w ]+\)$", "", written)
    readings = {
        parser.parse(written, default=default, tzinfos=_zone)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
    }
    if len(readings) > 1:  # The day, the month or the year came from the default.
        raise ValueError(written)
    return readings.pop()


def _zone(name: str | None, offset: int | None) -> timezone:
    if name and offset is None:  # An abbreviation such as CST names several zones.
        raise ValueError(name)
    return timezone(timedelta(seconds=offset or 0))
