"""`absa demo`"""

import signal
import tempfile
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path

import click

from streamer.cli.file_options import FileOptions, with_file_options
from streamer.cli.options import with_settings
from streamer.cli.send import FILE, RATE
from streamer.cli.terminal import note, print_table, progress
from streamer.settings import PORT, Settings

_SAMPLE_RATE = 100


@click.command("demo")
@click.argument("file", type=FILE, required=False)
@click.option("--exit", "then_exit", is_flag=True, help="End with a summary once all is labelled.")
@click.option("--rate", type=RATE, help="At most this many reviews a second.")
@click.option(
    "--dir",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the servers' data here, where `absa local --dir` can open it again.",
)
@click.option("--kafka-port", type=PORT, default=0, help="[default: any free port]")
@click.option("--redis-port", type=PORT, default=0, help="[default: any free port]")
@with_file_options("dates")
@with_settings("model", "fields", "metrics_port", "dashboard_port", "logs")
def command(
    settings: Settings,
    files: FileOptions,
    file: str | None,
    then_exit: bool,
    rate: float | None,
    folder: Path | None,
    kafka_port: int,
    redis_port: int,
) -> None:
    """Start Kafka, Redis, the service and the dashboard, and replay FILE or some made-up reviews.

    It runs until Ctrl-C, and leaves nothing behind. Java, Maven, Redis and Kafka are fetched into your cache
    folder the first time, if they are missing.
    """
    from streamer import sending
    from streamer.demo.sample import write_sample
    from streamer.demo.stage import Stage
    from streamer.demo.tally import HEADINGS, Tally
    from streamer.local import local_servers

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="absa-demo-")))
        if file is None:
            file = str(write_sample(scratch / "sample.jsonl", datetime.now(UTC)))
            rate = rate or (None if then_exit else _SAMPLE_RATE)  # Slowly, to be watched as it arrives.
        rows = sending.review_rows(files.source(file), files.date_order, settings)
        if rows.repeatable:
            next(iter(rows.messages()), None)  # A wrong column shows before anything starts.

        note("Starting Kafka and Redis.")
        servers = stack.enter_context(local_servers(folder or scratch, kafka_port, redis_port))
        note(f"Starting the service with the model {settings.model}.")
        stage = stack.enter_context(Stage(settings, servers))
        click.echo(servers.variables())
        note(f"Dashboard: {stage.dashboard_url}")
        note(f"Metrics:   {stage.metrics_url}")

        with Tally(stage.settings) as tally, progress() as report:
            sent = sending.send(rows, stage.settings, rate, report)
            while (done := tally.poll()) < sent:
                stage.check()
                report("Labelling", done, sent)
        print_table(HEADINGS, tally.rows(), numeric=range(1, len(HEADINGS)))
        click.echo(f"Sent {sent:,}, labelled {tally.labelled:,}, dead letters {tally.dead:,}.")

        if not then_exit:
            note(f"Open {stage.dashboard_url} to explore them. Ctrl-C stops everything.")
            with suppress(KeyboardInterrupt):
                stage.watch()
