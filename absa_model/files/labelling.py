"""The labels of one record: categories, polarities and terms, in the shapes that people write them."""

import ast
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from absa_model.errors import DataError
from absa_model.example import Example, Term
from absa_model.files.fields import as_text, is_blank, plain
from absa_model.labels import MAX_CHARACTERS, Polarity, sum_up

POLARITIES: dict[str, Polarity] = {
    **dict.fromkeys(("positive", "pos", "+"), "positive"),
    **dict.fromkeys(("negative", "neg"), "negative"),
    **dict.fromkeys(("neutral", "neu"), "neutral"),
    **dict.fromkeys(("mixed", "conflict"), "mixed"),
}

Label = tuple[str, Polarity | None]

_WITH_POLARITY = re.compile(r"(.*?\S)\s*(?:[:=#(]| - )\s*(\w+)\)?", re.DOTALL)
_LONGEST_NAME = 200


def parse_example(fields: Mapping[str, Any]) -> Example:
    """Read a labelled example in its JSON shape. A corrected labelled event is one too."""
    if not isinstance(fields, Mapping):
        raise DataError("an example should be a JSON object with a text and categories")
    text, categories, aspects = fields.get("text"), fields.get("categories"), fields.get("aspects")
    if not isinstance(text, str) or not text.strip():
        raise DataError("the example has no text")
    if len(text) > MAX_CHARACTERS:
        raise DataError(f"the text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}")
    if categories is None and aspects is None:
        raise DataError('the example has no "categories"; give an empty list if none applies')
    if aspects is not None and not (isinstance(aspects, list) and all(isinstance(a, dict) for a in aspects)):
        raise DataError('"aspects" should be a list of objects')
    if categories is None:
        categories = [aspect for aspect in aspects or () if aspect.get("category") is not None]
    terms = None if aspects is None else merge_terms(_term(text, a) for a in aspects if a.get("term"))
    return Example(text, merge_labels(parse_labels(categories)), terms, as_text(fields.get("id")).strip())


def parse_polarity(value: object) -> Polarity | None:
    if is_blank(value):
        return None
    if (polarity := POLARITIES.get(plain(as_text(value)))) is None:
        raise DataError(f"{as_text(value)[:40]!r} is not a polarity: positive, negative, neutral or mixed")
    return polarity


def parse_labels(value: Any) -> list[Label]:
    """Read a list of names or objects, a mapping from name to polarity, or a cell of several names."""
    if isinstance(value, Mapping):
        return [(_name(name), parse_polarity(polarity)) for name, polarity in value.items()]
    if isinstance(value, list | tuple):
        return [_listed_label(item) for item in value]
    if (literal := _literal(value)) is not None:
        return parse_labels(literal)
    return [_written_label(part) for part in split_cell(value)]


def split_cell(value: Any) -> list[str]:
    """Split at semicolons, bars and line breaks or, where there is none, at commas."""
    if isinstance(literal := _literal(value) or value, list | tuple):
        return list(map(as_text, literal))
    cell = as_text(value)
    parts = re.split(r"[;|\n]" if re.search(r"[;|\n]", cell) else ",", cell)
    return [part.strip() for part in parts if not is_blank(part)]


def merge_labels(labels: Iterable[Label]) -> dict[str, Polarity | None]:
    merged: dict[str, Polarity | None] = {}
    for name, polarity in labels:
        merged[name] = _both(merged.get(name), polarity)
    return merged


def merge_terms(terms: Iterable[Term]) -> list[Term]:
    merged: dict[tuple[int, int], Polarity | None] = {}
    for term in terms:
        merged[term.start, term.end] = _both(merged.get((term.start, term.end)), term.polarity)
    return [Term(start, end, polarity) for (start, end), polarity in merged.items()]


def _both(first: Polarity | None, second: Polarity | None) -> Polarity | None:
    return sum_up([first, second]) if first and second else first or second


def _literal(value: Any) -> Any:
    """Return the list or mapping that a data frame wrote into a cell, if it is one."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{")):
        return None
    try:
        literal = ast.literal_eval(re.sub(r"(?<=: )null\b", "None", value.strip()))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise DataError(f"{value[:40]!r} is not a list; write it like food; service") from None
    return list(literal) if isinstance(literal, set) else literal


def _name(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int) or not str(value).strip():
        raise DataError(f"{str(value)[:40]!r} is not a category name")
    if len(str(value)) > _LONGEST_NAME:
        raise DataError(f"the category name {str(value)[:40]!r}... is over {_LONGEST_NAME} characters")
    return str(value).strip()


def _listed_label(item: Any) -> Label:
    if isinstance(item, Mapping):
        name = item.get("name", item.get("category"))
        return _name(name), parse_polarity(item.get("polarity", item.get("sentiment")))
    if isinstance(item, list | tuple) and len(item) == 2:
        return _name(item[0]), parse_polarity(item[1])
    return _name(item), None


def _written_label(part: str) -> Label:
    found = _WITH_POLARITY.fullmatch(_name(part))
    if found and plain(found[2]) in POLARITIES:
        return found[1], parse_polarity(found[2])
    return part, None


def _term(text: str, aspect: Mapping[str, Any]) -> Term:
    term = aspect["term"] if isinstance(aspect["term"], Mapping) else {"text": aspect["term"]}
    start, end = _offset(term.get("start")), _offset(term.get("end"))
    polarity, words = parse_polarity(aspect.get("polarity")), as_text(term.get("text")).strip()
    if not words:
        if not 0 <= start < end <= len(text):
            raise DataError(f"a term's offsets, {start} to {end}, are not inside the text")
        return Term(start, end, polarity)
    composed = (unicodedata.normalize("NFC", words), unicodedata.normalize("NFD", words))
    words = next((form for form in (words, *composed) if form in text), words)
    if not text.startswith(words, start):  # Offsets drift when a text is edited, so the words decide.
        start = _nearest(words, text, start)
    elif is_blank(term.get("start")):
        start = _nearest(words, text, 0)
    return Term(start, start + len(words), polarity)


def _offset(value: object) -> int:
    if is_blank(value):
        return 0
    if not re.fullmatch(r"[0-9]{1,9}", as_text(value).strip()):
        raise DataError(f"{as_text(value)[:40]!r} is not a term's offset")
    return int(as_text(value))


def _nearest(words: str, text: str, start: int) -> int:
    pattern = re.sub(r"\\\s", r"\\s", re.escape(words))
    for form in (rf"(?<!\w){pattern}(?!\w)", pattern):
        if starts := [found.start() for found in re.finditer(form, text, re.IGNORECASE)]:
            return min(starts, key=lambda found: abs(found - start))
    raise DataError(f"the term {words[:40]!r} is not in the text")
