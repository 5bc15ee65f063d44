"""The categories file: what `absa discover` writes, people edit and `absa train` reads."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import tomli_w

from absa_model.errors import DataError
from absa_model.files.examples import category_key
from absa_model.files.source import Source

FORMAT = 1

_ADVICE = """\
# Rename, merge, add and delete categories, and move words between them. Then:
#   absa train THIS_FILE --unlabelled REVIEWS --out my-model
# A sentence that holds one of a category's words gets that category, so drop words with other meanings.
# Add `fallback = true` to the group for the product as a whole: it then takes only what fits no other.
# `reviews` and `examples` are for you; training does not read them.
"""


class Topic(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A category, described by its seed words."""

    words: list[str] = []
    fallback: bool = False
    reviews: int = 0
    examples: list[str] = []


def read_topics(source: Source) -> dict[str, Topic]:
    """Read `[categories.NAME]` tables, or lines of `NAME = ["word", ...]`."""
    with source.open() as data:
        written = unicodedata.normalize("NFC", data.read().decode(source.codec))
    try:
        document = tomllib.loads(re.sub(r"\r\n?", "\n", written))
    except tomllib.TOMLDecodeError as error:
        raise DataError(f"{source} is not valid TOML: {error}") from None
    if str(document.get("format")).isdecimal() and (found := int(document.pop("format"))) != FORMAT:
        raise DataError(f"{source} has format {found} and this release reads {FORMAT}: upgrade absa-streamer")
    entries = list(document.items())
    if isinstance(document.get("categories"), dict):
        entries = [*document.pop("categories").items(), *document.items()]
    topics = {name.strip(): _topic(entry, f"{source}, category {name!r}") for name, entry in entries}
    if len({category_key(name) for name in topics} - {""}) < len(entries):
        raise DataError(f"{source}: each category needs a name of its own")
    if all(topic.fallback for topic in topics.values()):
        raise DataError(
            f'{source} has no category with words; write one like battery = ["battery", "backup"]'
        )
    if sum(topic.fallback for topic in topics.values()) > 1:
        raise DataError(f"{source}: only one category can be the fallback")
    return topics


def _topic(entry: Any, place: str) -> Topic:
    given = entry if isinstance(entry, dict) else {"words": entry}
    fields = {"words" if key.lower() == "seeds" else key.lower(): value for key, value in given.items()}
    if isinstance(fields.get("words"), str):
        fields["words"] = re.split("[,;]", fields["words"])
    try:
        topic = msgspec.convert(fields, Topic, strict=False)
    except msgspec.ValidationError as error:
        raise DataError(f"{place}: {error}; it takes words = [...] and fallback = true") from None
    words = [word.strip() for word in topic.words if any(map(str.isalnum, word))]
    if not words and not topic.fallback:
        raise DataError(f"{place} has no words; give it some, or make it the catch-all with fallback = true")
    return msgspec.structs.replace(topic, words=words)


def format_topics(topics: Mapping[str, Topic], about: str) -> str:
    """`about` is one line for the top of the file."""
    sections = [f"# {about}\n{_ADVICE}format = {FORMAT}\n"]
    for name, topic in topics.items():
        fields = msgspec.to_builtins(topic)
        fields.pop("words", None)
        header, _, rest = tomli_w.dumps({"categories": {name: fields}}).partition("\n")
        sections.append(f"{header}\nwords = {_on_one_line(topic.words)}\n{rest}")
    return "\n".join(sections)


def _on_one_line(words: Sequence[str]) -> str:
    quoted = (tomli_w.dumps({"word": word}).removeprefix("word = ").rstrip() for word in words)
    return f"[{', '.join(quoted)}]"
