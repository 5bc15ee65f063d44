"""`absa discover`"""

from pathlib import Path

import click

from absa_model.errors import DataError
from streamer.cli.file_options import FileOptions, with_file_options
from streamer.cli.options import with_settings
from streamer.cli.terminal import note, print_table, progress
from streamer.cli.train import sample_option
from streamer.settings import Settings


@click.command("discover")
@click.argument("file")
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="The file to write; else print it."
)
@click.option(
    "--groups", type=click.IntRange(1, 200), default=20, show_default=True, help="How many to keep."
)
@sample_option
@with_settings("text_field", "spacy_pipeline")
@with_file_options()
def command(
    settings: Settings, files: FileOptions, file: str, out: Path | None, groups: int, sample: int
) -> None:
    """Propose categories from the unlabelled reviews in FILE, for you to edit and train on."""
    if out and out.exists() and out.stat().st_size:
        raise DataError(f"{out} exists and may hold your edits. Delete it, or choose another name.")
    if out and not out.parent.is_dir():
        raise DataError(f"There is no folder {out.parent} to write {out.name} in.")
    from absa_model.unlabelled.category_file import format_topics
    from absa_model.unlabelled.discovery import discover
    from absa_model.unlabelled.reading import sample_texts

    texts = sample_texts(files.texts(file, settings), sample)
    with progress() as report:
        topics = discover(texts, groups=groups, pipeline=settings.spacy_pipeline, progress=report)
    written = format_topics(
        topics, f"Proposed from {len(texts):,} distinct reviews; the counts are among those."
    )
    if out is None:
        click.echo(written.encode(), nl=False)
        return
    try:
        out.write_text(written, encoding="utf-8")
    except OSError as error:
        raise DataError(f"Cannot write {out}: {error.strerror}.") from None
    rows = [[name, f"{topic.reviews:,}", ", ".join(topic.words)] for name, topic in topics.items()]
    print_table(["category", "reviews", "words"], rows, numeric=range(1, 2))
    note(f"Edit {out}, then run: absa train {out} --unlabelled {file} --out my-model")
