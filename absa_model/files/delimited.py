"""CSV and TSV, with whichever separator makes sense of the header."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from absa_model.errors import DataError
from absa_model.files.fields import Field
from absa_model.files.source import Record, Source
from absa_model.files.tables import HEADER_SEARCH_ROWS, header_rank, table_records, width

_SEPARATORS = ",\t;|"
_ONE_COLUMN = "\x1f"  # A separator that text never holds, so that a lone column keeps its commas.
_LONGEST_CELL = 20_000_000


def has_header(lines: Sequence[str], text: Field) -> bool:
    """Tell whether the lines start a table rather than a list of reviews."""
    if not lines:
        return False
    # Prose can hold the word "review" between commas, so below the first line one known name is too few.
    return any(_rank(lines[:1], mark, text)[0] or _rank(lines, mark, text)[0] > 1 for mark in _SEPARATORS)


def delimited_records(lines: Iterator[str], source: Source, text: Field) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    top = list(islice(lines, HEADER_SEARCH_ROWS))
    if top and re.fullmatch(r"sep=.\s*", top[0]):
        top[0] = "\n"
    rows = _rows(chain(top, lines), _separator(top, source, text), source)
    return table_records(rows, text, str(source), "line")


def _split(lines: Iterable[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _rank(lines: Sequence[str], separator: str, text: Field) -> tuple[int, int]:
    return max((header_rank(cells, text) for cells in _split(lines, separator)), default=(0, 0))


def _separator(top: Sequence[str], source: Source, text: Field) -> str:
    if source.format == "tsv-unquoted":
        return "\t"
    best = max(_SEPARATORS, key=lambda mark: _rank(top, mark, text))
    if _rank(top, best, text) == (0, 0):  # No text column: split well enough to list the others.
        return max(_SEPARATORS, key=lambda mark: width(_split(top[:1], mark)[0]) if top else 0)
    if _rank(top, best, text)[1] > 1:
        return best
    header = next(line for line in top if _rank([line], best, text)[0])
    return next((mark for mark in _SEPARATORS if mark in header), _ONE_COLUMN)


def _rows(lines: Iterable[str], separator: str, source: Source) -> Iterator[tuple[int, list[str]]]:
    # Strict, because a lenient reader lets one stray quote swallow the rows after it.
    reader = csv.reader(
        lines,
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_NONE if source.format == "tsv-unquoted" else csv.QUOTE_MINIMAL,
    )
    start = 1
    try:
        for cells in reader:
            if not (len(cells) == 1 and re.fullmatch(r"```\w*", cells[0])):  # A Markdown code fence.
                yield start, cells
            start = reader.line_num + 1
    except csv.Error:
        other = {"\t": "tsv-unquoted", _ONE_COLUMN: "text"}.get(separator)
        advice = f", or use --format {other} if quotes are part of the text" if other else ""
        raise DataError(
            f"{source}, line {start}: a cell opens a quote and does not end with one; "
            f'write a quote inside a quoted cell as ""{advice}'
        ) from None
