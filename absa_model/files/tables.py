"""Rows of cells become records: the header is found below any title, and empty rows are passed over."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from absa_model.errors import DataError
from absa_model.files.fields import USUAL, Field, as_text, plain
from absa_model.files.source import Record

HEADER_SEARCH_ROWS = 30

Cells = Sequence[Any]

_UNIT = re.compile(r"-|\(.*\)|\[.*\]")
_TOTALS = re.compile(r"(grand )?(totals?|sum|average):?( [-+\d.,eE]+)+", re.IGNORECASE)


def width(cells: Cells) -> int:
    """Count the cells up to the last one that holds something."""
    size = len(cells)
    while size and not str(cells[size - 1]).strip():
        size -= 1
    return size


def header_rank(cells: Cells, text: Field) -> tuple[int, int]:
    """Rank a row as a header, by its known names and then its width. (0, 0) lacks the text column."""
    if not any(map(text.matches, cells)):
        return 0, 0
    return sum(any(map(field.matches, cells)) for field in (text, *USUAL[1:])), width(cells)


def table_records(rows: Iterable[tuple[int, Cells]], text: Field, where: str, unit: str) -> Iterator[Record]:
    """Turn numbered rows into records. `unit` is what the numbers count: "line" or "row"."""
    filled = ((number, cells) for number, cells in rows if width(cells))
    top = list(islice(filled, HEADER_SEARCH_ROWS))
    if not top:
        return
    start = max(range(len(top)), key=lambda index: header_rank(top[index][1], text))
    header = top[start][1]
    if not any(map(text.matches, header)):
        widest = max((cells for _, cells in top), key=width)
        raise text.not_found(where, filter(None, map(as_text, widest)))
    names = _column_names(header, text, where)
    below = top[start + 1 :]
    if below and _holds_units(below[0][1], names, text):
        del below[0]
    for number, cells in _without_totals(chain(below, filled)):
        place = f"{where}, {unit} {number}"
        if width(cells) > len(names):
            raise DataError(
                f"{place} has {width(cells)} cells but the header has {len(names)}; "
                "put quotes around text that holds the separator"
            )
        if cells != header:  # Exports that were joined end to end repeat it.
            yield Record(dict(zip(names, chain(cells, [""] * len(names)), strict=False)), place)


def _column_names(header: Cells, text: Field, where: str) -> list[str]:
    names: dict[str, str] = {}
    for number, cell in enumerate(header, 1):
        name = as_text(cell).strip() or f"column {number}"
        if plain(name) in names:
            if any(field.matches(name) for field in (text, *USUAL)):
                raise DataError(f"{where} has two columns named {name!r}; rename one")
            name = f"{name} {number}"
        names[plain(name)] = name
    return list(names.values())


def _holds_units(cells: Cells, names: Sequence[str], text: Field) -> bool:
    """Tell whether a row has no text, and nothing but dashes and units such as "(1-5)"."""
    filled = {name: note for name, cell in zip(names, cells, strict=False) if (note := as_text(cell).strip())}
    return not any(map(text.matches, filled)) and all(map(_UNIT.fullmatch, filled.values()))


def _without_totals(rows: Iterator[tuple[int, Cells]]) -> Iterator[tuple[int, Cells]]:
    """Drop the last row if it holds nothing but a word such as "Total" and numbers."""
    held = None
    for row in rows:
        if held:
            yield held
        held = row if _TOTALS.fullmatch(" ".join(filter(None, map(as_text, row[1])))) else None
        if not held:
            yield row
