"""`absa tag`"""

import gc
import os
import select
import sys
from collections.abc import Iterable, Iterator
from itertools import chain

import click

from absa_model.errors import AbsaError, DataError
from absa_model.files import Review as Row
from absa_model.files import read_reviews
from absa_model.files.reviews import row_id
from absa_model.labels import MAX_CHARACTERS
from streamer.cli.file_options import FileOptions, with_file_options
from streamer.cli.options import with_settings
from streamer.cli.terminal import note, progress
from streamer.events import Review, decode_labelled
from streamer.offline import rendering
from streamer.offline.summary import print_summary
from streamer.settings import Settings


@click.command("tag")
@click.argument("file", required=False)
@click.option("--text", multiple=True, help="A review to tag in place of a file. May be repeated.")
@click.option(
    "--output",
    type=click.Choice(["jsonl", "view", "csv", "summary"]),
    envvar="ABSA_OUTPUT",
    show_envvar=True,
    help="By default, view on a terminal and jsonl elsewhere. summary ranks the categories by complaints.",
)
@click.option(
    "--workers",
    type=click.IntRange(min=1),
    envvar="ABSA_WORKERS",
    show_envvar=True,
    help="Processes for a large file. By default, one per core.",
)
@with_settings("model", "fields")
@with_file_options("dates")
def command(
    settings: Settings,
    files: FileOptions,
    file: str | None,
    text: tuple[str, ...],
    output: str | None,
    workers: int | None,
) -> None:
    """Label the reviews in FILE (or - for standard input), in order. Needs no services."""
    if (file is None) == (not text):
        raise click.UsageError('Give either a file, or - for standard input, or --text "a review".')
    too_long: list[str] = []
    reviews = _reviews(_rows(file, text, settings, files), settings, too_long)
    _write(
        reviews, settings, output or ("view" if sys.stdout.isatty() else "jsonl"), workers, piped=file == "-"
    )
    if too_long:
        raise DataError(
            f"Texts over {MAX_CHARACTERS:,} characters were left out, the first at {too_long[0]}."
        )


def _rows(file: str | None, texts: Iterable[str], settings: Settings, files: FileOptions) -> Iterator[Row]:
    if file is None:
        for number, typed in enumerate(texts, 1):
            text = os.fsencode(typed).decode(errors="replace")
            yield Row(row_id(number, text), text, None, {}, "--text")
        return
    source = files.source(file)
    fields = settings.text_field, settings.id_field, settings.time_field
    row = None
    for row in read_reviews(source, *fields, date_order=files.date_order):
        yield row
    if row is None:
        note(f"There are no reviews in {source}.")


def _reviews(rows: Iterable[Row], settings: Settings, too_long: list[str]) -> Iterator[Review]:
    meta_names = settings.meta_names
    for row in rows:
        if len(row.text) > MAX_CHARACTERS:
            note(f"{row.place} has {len(row.text):,} characters and is left out.")
            too_long.append(row.place)
        else:
            yield Review(row.id, row.text, row.time, row.meta(meta_names))


def _write(
    reviews: Iterator[Review], settings: Settings, output: str, workers: int | None, *, piped: bool
) -> None:
    first = next(reviews, None)  # A file that cannot be read is refused before the model is loaded.
    if first is None:
        return
    from streamer.offline.workers import Job, load_tagger, run

    tagger = load_tagger(settings.model, settings.spacy_pipeline)
    gc.freeze()  # The collector need not walk the model again, nor make each worker copy its pages.
    sheet = rendering.Spreadsheet(tagger.categories, settings.meta_names)
    renderers: dict[str, rendering.Render] = {"csv": sheet, "view": rendering.highlighted}
    job = Job(settings.model, settings.spacy_pipeline, renderers.get(output, rendering.json_lines))
    chunks = _counted(
        run(job, chain([first], reviews), workers, lambda: piped and _input_is_idle()),
        output == "summary" or not sys.stdout.isatty(),
    )
    if output == "summary":
        print_summary(decode_labelled(line) for chunk in chunks for line in chunk.splitlines())
        return
    if output == "csv":
        _print(sheet.header())
    for chunk in chunks:
        _print(chunk.decode() if output == "view" else chunk)


def _counted(chunks: Iterable[tuple[int, bytes]], shown: bool) -> Iterator[bytes]:
    done = 0
    with progress() as report:
        for size, chunk in chunks:
            done += size
            if shown and done > 1:
                report("Tagging", done, None)
            yield chunk


def _input_is_idle() -> bool:
    return os.name == "posix" and not select.select([sys.stdin], [], [], 0)[0]


def _print(output: str | bytes) -> None:
    try:
        click.echo(output, nl=False, color=False if os.environ.get("NO_COLOR") else None)
    except BrokenPipeError:
        raise  # click ends quietly.
    except OSError as error:
        raise AbsaError(f"Cannot write the output: {error.strerror}.") from None
