"""`absa model`"""

import click

from streamer.cli import drift, explain, refusals, versions

_COMMANDS = [
    explain.command,
    versions.list_,
    versions.publish,
    versions.rollback,
    versions.release,
    versions.export,
    refusals.set_aside,
    refusals.accept,
    drift.command,
]


@click.group("model", commands=_COMMANDS)
def command() -> None:
    """Explain a model's labels, and manage its versions."""
