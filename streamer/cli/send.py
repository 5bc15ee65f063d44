"""`absa send`"""

import click

from streamer.cli.file_options import FileOptions, with_file_options
from streamer.cli.options import with_settings
from streamer.cli.terminal import note, progress
from streamer.settings import Settings

FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)
RATE = click.FloatRange(min=0, min_open=True)


@click.command("send")
@click.argument("file", type=FILE)
@click.option("--feedback", is_flag=True, help="The rows are labelled examples, for the feedback topic.")
@click.option("--rate", type=RATE, help="At most this many rows a second.")
@with_file_options("dates", "labels")
@with_settings("fields", "topics", "kafka", "logs")
def command(settings: Settings, files: FileOptions, file: str, feedback: bool, rate: float | None) -> None:
    """Publish the rows of FILE (or - for standard input) as events.

    A file is checked first, so that one with a bad row sends nothing.
    """
    from streamer import sending

    if feedback:
        rows = sending.feedback_rows(files.examples([file], settings), settings)
    else:
        rows = sending.review_rows(files.source(file), files.date_order, settings)
    with progress() as report:
        sent = sending.send(rows, settings, rate, report)
    note(f"Sent to {rows.topic}: {sent:,}.")
    if feedback:
        note("After the learner's next refresh, `absa model list` shows what became of it.")
