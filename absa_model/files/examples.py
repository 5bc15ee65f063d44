"""Labelled examples from a file: labels in one cell, one row each, or one column each."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from absa_model.errors import DataError
from absa_model.example import Example
from absa_model.files import fields
from absa_model.files.fields import MISSING, Field, as_text, is_blank, look_up, paths, plain
from absa_model.files.labelling import (
    Label,
    merge_labels,
    merge_terms,
    parse_example,
    parse_labels,
    parse_polarity,
    split_cell,
)
from absa_model.files.records import read_records, text_of
from absa_model.files.source import Source, as_source

Note = Callable[[str], None]

_START = Field("start", ("from", "start"))
_PRESENT = {"1", "x", "y", "yes", "true", "✓", "✔"}
_ABSENT = {"0", "n", "no", "false", "unknown", "absent", "notmentioned"}


def read_examples(
    path: str | Path | Source,
    text_field: str | None = None,
    id_field: str | None = None,
    *,
    category_field: str | None = None,
    polarity_field: str | None = None,
    term_field: str | None = None,
    category_columns: Sequence[str] = (),
    note: Note = lambda message: None,
) -> list[Example]:
    """Read a labelled file. `note` is told of whatever was passed over or put together."""
    source, text, identifier = as_source(path), fields.TEXT.named(text_field), fields.ID.named(id_field)
    columns = _LabelColumns(category_field, polarity_field, term_field, category_columns)
    examples: dict[object, Example] = {}
    textless = []
    for record in read_records(source, text, (identifier, columns.category, columns.polarity, columns.term)):
        if not (words := text_of(record, text)).strip():
            textless.append(record.place)
            continue
        try:
            labels, whole = columns.labels(record.fields)
            example = parse_example({"id": identifier.value(record.fields), "text": words, **labels})
        except DataError as error:
            raise DataError(f"{record.place}: {error}") from None
        key = len(examples) if whole else words
        examples[key] = _joined(examples[key], example) if key in examples else example
    if not examples:
        raise DataError(f"{source} holds no labelled text")
    if textless:
        note(f"Rows without text are passed over: {len(textless):,}, the first at {textless[0]}.")
    return unify_spellings(_with_terms_throughout(list(examples.values())), note)


def category_key(name: str) -> str:
    """Reduce a category's name to what stays the same however it is typed."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")


def unify_spellings(examples: list[Example], note: Note) -> list[Example]:
    """Give each category its commonest spelling, where "Food" and "food" both occur."""
    usual: dict[str, str] = {}
    renamed = {}
    for name, _ in Counter(name for example in examples for name in example.categories).most_common():
        if usual.setdefault(category_key(name), name) != name:
            renamed[name] = usual[category_key(name)]
            note(f"The category {name!r} is read as {renamed[name]!r}.")
    return rename_categories(examples, renamed) if renamed else examples


def in_known_spellings(examples: Sequence[Example], known: Iterable[str]) -> list[Example]:
    """A slip such as "Food" for "food" must not found a category."""
    exact = set(known)
    usual = {category_key(name): name for name in sorted(exact)}
    names = dict.fromkeys(name for example in examples for name in example.categories if name not in exact)
    return rename_categories(examples, {name: usual.setdefault(category_key(name), name) for name in names})


def rename_categories(examples: Iterable[Example], names: Mapping[str, str]) -> list[Example]:
    return [
        replace(
            e, categories=merge_labels((names.get(n, n), polarity) for n, polarity in e.categories.items())
        )
        for e in examples
    ]


class _LabelColumns:
    """Brings a row's label columns into the labelled-example shape."""

    def __init__(
        self, category: str | None, polarity: str | None, term: str | None, one_each: Sequence[str]
    ) -> None:
        self.category = fields.CATEGORY.named(category)
        self.polarity = fields.POLARITY.named(polarity)
        self.term = fields.TERM.named(term)
        self.one_each = one_each
        self.prefers_categories = category is None

    def labels(self, row: Mapping[str, Any]) -> tuple[dict[str, Any], bool]:
        """Return the labels, and whether they are all of the text's: other rows may hold more."""
        if self.one_each:
            return {"categories": [label for name in self.one_each for label in _ticked(row, name)]}, True
        cell = look_up(row, "categories") if self.prefers_categories else MISSING
        aspects = look_up(row, "aspects")
        if isinstance(aspects, list) and all(isinstance(aspect, dict) for aspect in aspects):
            cell = cell if self.prefers_categories else self.category.value(row)
            return {"categories": None if cell is MISSING else cell, "aspects": aspects}, True
        cell, term = self.category.value(row) if cell is MISSING else cell, self.term.value(row)
        if cell is MISSING and term is MISSING:
            error = self.category.not_found("it", paths(row))
            raise DataError(
                f"{error}, or list one column per category with --category-columns; "
                "for reviews without labels, see absa discover"
            )
        polarities = self._polarities(row)
        categories = _paired(parse_labels(cell), polarities)
        labels: dict[str, Any] = {"categories": categories}
        if term is not MISSING:
            start = _START.value(row)
            spans = [{"text": words, "start": start} for words in _terms(term)]
            labels["aspects"] = [
                {"term": span, "polarity": polarity}
                for span, polarity in _paired([(span, None) for span in spans], polarities, strict=False)
            ]
        return labels, isinstance(cell, list | dict)

    def _polarities(self, row: Mapping[str, Any]) -> list[Any]:
        try:
            return [parse_polarity(part) for part in split_cell(self.polarity.value(row))]
        except DataError as error:
            raise DataError(f"{error}; --polarity-field none ignores that column") from None


def _terms(cell: Any) -> list[str]:
    parts = cell if isinstance(cell, list) else as_text(cell).split(";")
    return [as_text(part) for part in parts if not is_blank(part)]


def _paired(labels: Sequence[tuple[Any, Any]], polarities: list[Any], *, strict: bool = True) -> list[Any]:
    """Give the labels one polarity for all, or one each in order. A label's own polarity wins."""
    if len(polarities) == 1:
        polarities = polarities * len(labels)
    if len(polarities) != len(labels):
        if strict and polarities and labels:
            raise DataError(f"the row has {len(labels)} categories but {len(polarities)} polarities")
        return list(labels)
    return [(name, own or given) for (name, own), given in zip(labels, polarities, strict=True)]


def _ticked(row: Mapping[str, Any], column: str) -> list[Label]:
    cell = look_up(row, column)
    if cell is MISSING:
        raise DataError(f"it has no column {column!r}, only {', '.join(map(repr, paths(row)))}")
    mark = plain(as_text(cell).removesuffix(".0"))
    if is_blank(cell) or mark in _ABSENT:
        return []
    present = mark in _PRESENT and not as_text(cell).lstrip().startswith(("-", "−"))
    return [(column, None if present else parse_polarity(cell))]


def _joined(first: Example, second: Example) -> Example:
    categories = merge_labels([*first.categories.items(), *second.categories.items()])
    terms = None if first.terms is None else merge_terms([*first.terms, *(second.terms or ())])
    return replace(first, categories=categories, terms=terms)


def _with_terms_throughout(examples: list[Example]) -> list[Example]:
    """A file labels terms or it does not. Where it does, a text without any has none."""
    terms_labelled = any(example.terms for example in examples)
    return [replace(e, terms=(e.terms or []) if terms_labelled else None) for e in examples]
