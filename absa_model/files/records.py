"""Any file becomes a stream of records, each with its text."""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain

from absa_model.errors import DataError
from absa_model.files.delimited import delimited_records, has_header
from absa_model.files.fields import MISSING, TEXT, Field, as_text, paths
from absa_model.files.source import Format, Record, Source
from absa_model.files.tables import HEADER_SEARCH_ROWS

_SUFFIXES: dict[str, Format] = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), "csv"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls"), "xlsx"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    ".xml": "xml",
}
_JSON_START = re.compile(r'\s*(\{\s*("|$)|\[\s*(\{|"[^\n]*"\s*[,\]]|\]\s*$|$))')
_XML_START = re.compile(r"\s*<(\?xml|sentences|Reviews)")
_FIELD_SEARCH_RECORDS = 1000


def read_records(source: Source, text: Field, others: Sequence[Field] = ()) -> Iterator[Record]:
    """Yield the records, once each required field has been seen near the start."""
    records = _records(source, text)
    unseen = [field for field in (text, *others) if field.required]
    top = []
    for record in records:
        top.append(record)
        unseen = [field for field in unseen if field.value(record.fields) is MISSING]
        if not unseen or len(top) == _FIELD_SEARCH_RECORDS:
            break
    if top and unseen:
        raise unseen[0].not_found(source, paths(top[0].fields))
    yield from chain(top, records)


def text_of(record: Record, text: Field) -> str:
    value = text.value(record.fields)
    if isinstance(value, dict | list):
        choices = ", ".join(map(repr, paths(record.fields)))
        raise DataError(f"{record.place}: the text is not a string; pick one of {choices} with --text-field")
    return as_text(value)


def _records(source: Source, text: Field) -> Iterator[Record]:
    with source.open() as data:
        head = data.peek()
        if not head:
            return
        start = head.decode(source.codec, errors="ignore")
        chosen = source.format or _SUFFIXES.get(source.suffix) or _format_of(head, start, text)
        # Each format's library is imported when it is needed, so that commands start quickly.
        if chosen == "xlsx":
            from absa_model.files.workbooks import workbook_records

            yield from workbook_records(data, source, text)
        elif chosen == "xml":
            from absa_model.files.semeval import semeval_records

            yield from semeval_records(data, source)
        else:
            with io.TextIOWrapper(data, source.codec, newline="") as stream:
                yield from _text_records(stream, start, chosen, source, text)


def _text_records(
    stream: io.TextIOWrapper, start: str, chosen: Format, source: Source, text: Field
) -> Iterator[Record]:
    if start.count("\0") > len(start) / 4:
        raise UnicodeError  # UTF-16 without its mark passes for UTF-8 with a NUL beside each letter.
    if chosen in ("json", "jsonl"):
        from absa_model.files.json_files import json_records

        return json_records(stream, start, source, text)
    if chosen == "text":
        return (
            Record({text.names[0]: line.strip()}, f"{source}, line {number}")
            for number, line in enumerate(stream, 1)
            if line.strip()
        )
    return delimited_records(stream, source, text)


def _format_of(head: bytes, start: str, text: Field) -> Format:
    if head.startswith(b"PK\x03\x04"):
        return "xlsx"
    if _JSON_START.match(start):
        return "json"
    if _XML_START.match(start):
        return "xml"
    lines = start.lstrip().splitlines()[:HEADER_SEARCH_ROWS]
    return "csv" if text is not TEXT or has_header(lines, text) else "text"
