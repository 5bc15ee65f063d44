"""Finding a column or a key by its name, however it is spelled."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from absa_model.errors import DataError

NO_FIELD = "none"
MISSING: Any = object()

_LONGEST_NAME = 100
_BLANKS = {"", "-", "n/a", "#n/a", "na", "nan", "nat", "null", "none"}


def plain(name: str) -> str:
    """Reduce a name to its letters and digits, so that "Review Text" is `review_text` and `reviewText`."""
    return _plain(name) if len(name) <= _LONGEST_NAME else name


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(c for c in folded if unicodedata.category(c)[0] in "LMN") or folded.strip()


def look_up(fields: Mapping[str, Any], path: str) -> Any:
    """Return the value under a name or a dotted path, or `MISSING`."""
    if path in fields:
        return fields[path]
    head, dot, rest = path.partition(".")
    if dot and isinstance(inner := look_up(fields, head), Mapping):
        return look_up(inner, rest)
    wanted = plain(path)
    return next((value for name, value in fields.items() if plain(name) == wanted), MISSING)


def is_blank(value: object) -> bool:
    """Tell whether a cell is empty, or holds what exports write for an empty cell."""
    return value is MISSING or (not isinstance(value, list | dict) and str(value).strip().lower() in _BLANKS)


def as_text(value: object) -> str:
    """Write a cell as it was typed: spreadsheets store 7 as 7.0."""
    if value is None or value is MISSING or value != value:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


class Field:
    """What a column is for, and the names that it goes by, likeliest first."""

    def __init__(self, role: str, names: Sequence[str], *, required: bool = False) -> None:
        self.role, self.names, self.required = role, names, required
        self._ranks = {plain(name): rank for rank, name in enumerate(names)}

    def named(self, name: str | None) -> "Field":
        """Narrow the field to the name that the user gave. The role's own name is the default setting."""
        if not name or name == self.role:
            return self
        if name == NO_FIELD and not self.required:
            return Field(self.role, ())
        return Field(self.role, (name,), required=True)

    def matches(self, name: object) -> bool:
        return isinstance(name, str) and plain(name) in self._ranks

    def value(self, fields: Mapping[str, Any]) -> Any:
        """Return the field's value in a record, or `MISSING`."""
        if len(self.names) == 1:
            return look_up(fields, self.names[0])
        found = [name for name in fields if plain(name) in self._ranks]
        return fields[min(found, key=lambda name: self._ranks[plain(name)])] if found else MISSING

    def not_found(self, where: object, columns: Iterable[str]) -> DataError:
        wanted = repr(self.names[0]) if len(self.names) == 1 else f"for the {self.role}"
        listed = ", ".join(repr(name[:40]) for name in list(columns)[:40])
        return DataError(f"{where} has no column {wanted}; pick one of {listed} with --{self.role}-field")


def _usual(role: str, others: str, *, required: bool = False) -> Field:
    return Field(role, (role, *others.split()), required=required)


TEXT = _usual(
    "text",
    "review_text review_body review_content sentence review reviews body content comment comments "
    "comment_text feedback message description",
    required=True,
)
ID = _usual("id", "review_id sentence_id comment_id uuid")
TIME = _usual(
    "time",
    "timestamp datetime created_at created published_at unix_review_time review_time review_date date",
)
CATEGORY = _usual(
    "category",
    "categories aspect_category aspect_categories labels label aspect aspects topics topic tags tag",
)
POLARITY = _usual("polarity", "polarities aspect_polarity aspect_sentiment sentiment sentiments")
TERM = _usual("term", "aspect_term aspect_terms terms target")
RATING = _usual("rating", "stars star_rating score overall")

USUAL = (TEXT, ID, TIME, CATEGORY, POLARITY, TERM, RATING)


def paths(fields: Mapping[str, Any], depth: int = 5) -> Iterator[str]:
    """List a record's dotted paths, for messages."""
    for name, value in fields.items():
        if value and isinstance(value, Mapping) and depth > 1:
            yield from (f"{name[:40]}.{rest}" for rest in paths(value, depth - 1))
        else:
            yield name[:40]
