"""`absa model`"""

import click

from streamer.cli import explain


@click.group("model", commands=[explain.command])
def command() -> None:
    """Explain a model's labels, and manage its versions."""
