"""JSON and JSON Lines. The content decides which, because each is often saved under the other's name."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

import ijson

from absa_model.errors import DataError
from absa_model.files.fields import MISSING, Field
from absa_model.files.source import Record, Source

_SPANS_LINES = re.compile(r"\s*\{[^\r\n]*(?<![}\s])[ \t]*[\r\n]|\s*\{[ \t]*[\r\n]")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def json_records(stream: io.TextIOWrapper, start: str, source: Source, text: Field) -> Iterator[Record]:
    """`start` is the beginning of what `stream` holds."""
    if start.lstrip().startswith("["):
        values = _streamed(stream, "item", source)
    elif _SPANS_LINES.match(start):
        values = _streamed(stream, "", source)
    else:
        values = _lines(stream, source)
    for value, place in values:
        yield from _records(value, place, text)


def _lines(stream: io.TextIOWrapper, source: Source) -> Iterator[tuple[Any, str]]:
    for number, line in enumerate(stream, 1):
        if not line.strip():
            continue
        place = f"{source}, line {number}"
        try:
            value = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise DataError(f"{place} is not valid JSON: {getattr(error, 'msg', error)}") from None
        if _SURROGATE.search(line):  # Half of an emoji, left by a cut, cannot be written out again.
            value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        yield value, place


def _streamed(stream: io.TextIOWrapper, prefix: str, source: Source) -> Iterator[tuple[Any, str]]:
    chunks = ijson.from_iter(iter(lambda: stream.read(1 << 16).encode(), b""))
    number = 0
    try:
        for number, value in enumerate(ijson.items(chunks, prefix, multiple_values=True, use_float=True), 1):
            yield value, f"{source}, record {number}"
    except ijson.JSONError as error:
        cause = " ".join(str(error).split("\n")[:2]).split()
        raise DataError(f"{source}, record {number + 1} is not valid JSON: {' '.join(cause)}") from None


def _records(value: Any, place: str, text: Field) -> Iterator[Record]:
    if isinstance(value, str):
        yield Record({text.names[0]: value}, place)
    elif not isinstance(value, dict):
        raise DataError(f"{place} should be a JSON object with a text, not {json.dumps(value)[:40]}")
    elif (wrapped := _wrapped(value, text)) is not None:
        for number, inner in enumerate(wrapped, 1):
            yield from _records(inner, f"{place}, item {number}", text)
    else:
        yield Record(value, place)


def _wrapped(value: dict[str, Any], text: Field) -> list[Any] | None:
    """Return the list in an envelope such as {"count": 2, "reviews": [...]}."""
    if isinstance(text.value(value), str):
        return None
    if isinstance(value.get("reviews"), list):
        return list(value["reviews"])
    lists = [
        items
        for items in value.values()
        if isinstance(items, list)
        and any(isinstance(i, dict) and text.value(i) is not MISSING for i in items)
    ]
    return lists[0] if len(lists) == 1 else None
