"""`absa dashboard`"""

import click

from streamer.cli.options import with_settings
from streamer.settings import Settings


@click.command("dashboard")
@with_settings("dashboard", "fields", "topics", "kafka", "redis", "logs")
def command(settings: Settings) -> None:
    """Serve a live page of what reviewers say, where labels can be corrected.

    Give it the same topics, group and field names as `absa run`.
    """
    from streamer.dashboard.server import serve
    from streamer.stopping import stop_on_signals

    serve(settings, stop_on_signals())
