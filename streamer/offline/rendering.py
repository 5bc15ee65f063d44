"""Labelled events as JSON Lines, as CSV, and for reading on a terminal."""

import csv
import io
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

import click

from absa_model.labels import Aspect
from streamer.cli.terminal import printable
from streamer.events import LabelledEvent, encode

Render = Callable[[Sequence[LabelledEvent]], bytes]

_COLOURS = {"positive": "green", "negative": "red", "neutral": "blue", "mixed": "yellow"}
_UNLABELLED = {"ok": "no category", "empty": "empty", "unsupported_language": "not English"}


def json_lines(events: Sequence[LabelledEvent]) -> bytes:
    return b"".join([encode(event) + b"\n" for event in events])


@dataclass(frozen=True)
class Spreadsheet:
    """One row per review. Its `categories` column can be corrected and trained on."""

    categories: Sequence[str]
    meta_names: Sequence[str]

    def header(self) -> bytes:
        own = ["id", "time", "status", "text", "categories", "mentions"]
        meta = [f"meta.{name}" if name.lower() in own else name for name in self.meta_names]
        names = [*own, *(f"category: {name}" for name in self.categories), *meta]
        return "\ufeff".encode() + _csv([names])  # Without the mark, Excel does not read UTF-8.

    def __call__(self, events: Sequence[LabelledEvent]) -> bytes:
        return _csv(map(self._row, events))

    def _row(self, event: LabelledEvent) -> list[object]:
        polarities = {category.name: category.polarity for category in event.categories}
        return [
            event.id,
            event.time and event.time.isoformat().replace("+00:00", "Z"),
            event.status,
            event.text,
            "; ".join(f"{name}:{polarity}" for name, polarity in polarities.items()),
            "; ".join(f"{_mention(aspect)}:{aspect.polarity}" for aspect in event.aspects if aspect.term),
            *map(polarities.get, self.categories),
            *map(event.meta.get, self.meta_names),
        ]


def _csv(rows: Iterable[Sequence[object]]) -> bytes:
    # Text is always quoted, so that a spreadsheet that splits at semicolons cannot find a formula inside it.
    out = io.StringIO()
    csv.writer(out, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_inert, row) for row in rows)
    return out.getvalue().encode()


def _inert(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(cell, dict | list):
        return encode(cell).decode()
    if not isinstance(cell, str):
        return cell
    first = unicodedata.normalize("NFKC", printable(cell).lstrip()[:1])
    return f"'{cell}" if first.startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell


def highlighted(events: Sequence[LabelledEvent]) -> bytes:
    return "".join(f"{_marked_text(event)}\n{_verdicts(event)}\n" for event in events).encode()


def _marked_text(event: LabelledEvent) -> str:
    """Terms are bold and opinion words plain, each in its polarity's colour."""
    text = printable(event.text)
    styles: list[tuple[str, bool] | None] = [None] * len(text)
    spans = [(aspect, span, False) for aspect in event.aspects for span in aspect.opinions]
    spans += [(aspect, aspect.term, True) for aspect in event.aspects if aspect.term]
    for aspect, span, is_term in spans:
        styles[span.start : span.end] = [(_COLOURS[aspect.polarity], is_term)] * (span.end - span.start)
    pieces = []
    for style, run in groupby(zip(styles, text, strict=True), key=lambda pair: pair[0]):
        piece = "".join(character for _, character in run)
        pieces.append(click.style(piece, fg=style[0], bold=style[1], underline=style[1]) if style else piece)
    return "".join(pieces)


def _verdicts(event: LabelledEvent) -> str:
    if not event.categories:
        return click.style(f"  ({_UNLABELLED[event.status]})", dim=True) + "\n"
    width = max(len(category.name) for category in event.categories)
    lines = []
    for category in event.categories:
        mentions = [_mention(aspect) for aspect in event.aspects if aspect.category == category.name]
        polarity = click.style(f"{category.polarity:8}", fg=_COLOURS[category.polarity])
        said = printable(", ".join(dict.fromkeys(filter(None, mentions))))
        lines.append(
            f"  {printable(category.name):{width}}  {polarity}  {category.score:.2f}  {said}".rstrip()
        )
    return "\n".join(lines) + "\n"


def _mention(aspect: Aspect) -> str:
    opinions = ", ".join(span.text for span in aspect.opinions)
    if not aspect.term:
        return opinions
    return f"{aspect.term.text} ({opinions})" if opinions else aspect.term.text
