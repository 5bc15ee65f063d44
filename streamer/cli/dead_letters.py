"""`absa dead-letters`"""

from collections import Counter

import click

from streamer.cli.options import with_settings
from streamer.cli.terminal import note, print_table, progress
from streamer.settings import Settings


@click.group("dead-letters")
def command() -> None:
    """List or replay the records that could not be used."""


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="One JSON object per reason.")
@with_settings("topics", "kafka", "logs")
def list_(settings: Settings, as_json: bool) -> None:
    """Count dead letters by reason, with the latest of each."""
    from streamer.events import encode
    from streamer.replay import by_reason

    reasons = by_reason(settings)
    if not reasons:
        note(f"No dead letters in {settings.dead_topic}.")
    elif as_json:
        for each in reasons:
            click.echo(encode(each))
    else:
        rows = [(each.reason, each.waiting, each.replayed, each.latest, each.detail) for each in reasons]
        print_table(("reason", "waiting", "replayed", "latest", "detail"), rows, numeric=range(1, 3))


@command.command()
@with_settings("topics", "kafka", "guarantee", "logs")
def replay(settings: Settings) -> None:
    """Send each waiting review back to the input topic, once.

    Fix the cause first: a record that fails again becomes a new dead letter.
    """
    from streamer.replay import replay, waiting_by_topic

    waiting = waiting_by_topic(settings)
    total: Counter[str] = Counter()
    if own := waiting.pop(settings.input_topic, 0):
        with progress() as report:
            for batch in replay(settings):
                total += batch
                report("Replaying", total.total(), own)
    note(f"Resent {total['resent']:,}.")
    if total["skipped"]:
        note(f"Skipped {total['skipped']:,}: empty, too large, gone from their source, or not reviews.")
    for topic, count in waiting.items():
        note(f"Still waiting: {count:,} from {topic}. To replay them, give --input-topic {topic}.")
