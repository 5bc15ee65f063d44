"""The flags that say how a file was saved and where its labels are, for every command that reads one."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, get_args

import click

from absa_model.example import Example
from absa_model.files import Source, read_examples, read_reviews
from absa_model.files.examples import unify_spellings
from absa_model.files.fields import NO_FIELD
from absa_model.files.source import Format
from absa_model.files.times import DateOrder
from streamer.cli.options import Command, flag
from streamer.cli.terminal import note
from streamer.settings import Settings, variable

_FLAGS: dict[str, tuple[Any, str]] = {
    "format": (
        click.Choice(get_args(Format)),
        "The file's format, where its name and content do not show it.",
    ),
    "encoding": (str, "The file's encoding, if not UTF-8: cp1252, utf-16."),
    "sheet": (str, "The workbook's sheet, where several hold reviews."),
    "date_order": (
        click.Choice(get_args(DateOrder)),
        "How to read 01/02/2024, where no other row settles it.",
    ),
    "category_field": (str, "The column with the categories."),
    "polarity_field": (str, "The column with the polarities, or none."),
    "term_field": (str, "The column with the aspect terms, or none."),
    "category_columns": (str, "One column per category, with commas between: food,service."),
}
_GROUPS = {
    "format": ("format", "encoding", "sheet"),
    "dates": ("date_order",),
    "labels": ("category_field", "polarity_field", "term_field", "category_columns"),
}


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    format: Format | None = None
    encoding: str | None = None
    sheet: str | None = None
    date_order: DateOrder | None = None
    category_field: str | None = None
    polarity_field: str | None = None
    term_field: str | None = None
    category_columns: str | None = None

    def source(self, path: str) -> Source:
        return Source(path, self.format, self.encoding, self.sheet)

    def texts(self, path: str, settings: Settings) -> Iterator[str]:
        return (row.text for row in read_reviews(self.source(path), settings.text_field, NO_FIELD, NO_FIELD))

    def examples(self, paths: Sequence[str], settings: Settings) -> list[Example]:
        columns = [name.strip() for name in (self.category_columns or "").split(",") if name.strip()]
        read = functools.partial(
            read_examples,
            text_field=settings.text_field,
            id_field=settings.id_field,
            category_field=self.category_field,
            polarity_field=self.polarity_field,
            term_field=self.term_field,
            category_columns=columns,
            note=note,
        )
        return unify_spellings([example for path in paths for example in read(self.source(path))], note)


def with_file_options(*groups: str) -> Callable[[Command], Command]:
    """Give a command the format flags and those of "dates" or "labels", and pass it `files: FileOptions`."""
    names = [name for group in ("format", *groups) for name in _GROUPS[group]]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def call(**arguments: Any) -> Any:
            values = {
                each.name: arguments.pop(each.name) for each in fields(FileOptions) if each.name in names
            }
            return command(files=FileOptions(**values), **arguments)

        for name in reversed(names):
            kind, about = _FLAGS[name]
            click.option(flag(name), envvar=variable(name), show_envvar=True, type=kind, help=about)(call)
        return call

    return decorate
