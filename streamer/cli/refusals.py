"""`absa model set-aside` and `accept`"""

import json

import click

from streamer.cli.options import with_settings
from streamer.cli.terminal import note
from streamer.cli.versions import DEPLOYMENT, operate
from streamer.settings import Settings


@click.command("set-aside")
@click.argument("refusal", required=False)
@with_settings(*DEPLOYMENT)
def set_aside(settings: Settings, refusal: str | None) -> None:
    """Print the feedback of one REFUSAL, or of all, as JSON Lines.

    `absa model list` names the refusals. Put the labels right, and `absa send --feedback` the file.
    """
    from streamer.payload import decode_object

    with operate(settings) as operator:
        if not operator.refusals() and refusal is None:
            note("No feedback is set aside.")
        for record in operator.set_aside(refusal):
            fields = decode_object(record)
            if fields.get("id") is None and record.key:
                fields["id"] = record.key.decode(errors="replace")
            click.echo(json.dumps(fields))  # In ASCII, so that no text can steer a terminal.


@click.command()
@click.argument("refusal")
@with_settings(*DEPLOYMENT)
def accept(settings: Settings, refusal: str) -> None:
    """Overrule the gate: learn the feedback that was set aside as REFUSAL."""
    with operate(settings) as operator:
        accepted = operator.accept(refusal)
    note(f"Examples accepted: {accepted.examples:,}. The learner now counts the feedback topic again.")
