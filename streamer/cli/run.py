"""`absa run`"""

import click

from streamer.cli.options import with_settings
from streamer.settings import Settings


@click.command("run")
@with_settings("model", "fields", "topics", "kafka", "redis", "service", "learning", "logs")
def command(settings: Settings) -> None:
    """Run the service: reviews in from Kafka, labelled events out.

    To scale, start more of these with the same --group. Ctrl-C or SIGTERM finishes the batch in hand first.
    """
    from streamer import service
    from streamer.stopping import stop_on_signals

    service.run(settings, stop_on_signals())
