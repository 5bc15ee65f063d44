"""`absa model drift`"""

import click
import msgspec

from streamer.cli.options import with_settings
from streamer.cli.terminal import note, print_table
from streamer.cli.versions import DEPLOYMENT, moment, operate
from streamer.settings import Settings


@click.command("drift")
@click.option("--reset", is_flag=True, help="End the alarms, and take a new reference from the next reviews.")
@click.option("--json", "as_json", is_flag=True, help="One JSON object.")
@with_settings(*DEPLOYMENT)
def command(settings: Settings, reset: bool, as_json: bool) -> None:
    """Show each category's recent shares beside their reference, and the emerging topics."""
    if reset:
        with operate(settings) as operator:
            operator.reset_drift()
        note("The drift reference is reset.")
        return
    from streamer.learning.status import WINDOW, read_status
    from streamer.store import Store

    drift = read_status(Store(settings)).drift
    if as_json:
        click.echo(msgspec.json.encode(drift))
        return
    if not (compared := drift.reference_reviews >= WINDOW):
        note(f"There is no reference yet: it takes a learner and {2 * WINDOW:,} reviews.")
    rows = [
        (
            one.category,
            one.measure,
            f"{one.reference:.1%}" if compared else "",
            f"{one.recent:.1%}",
            f"{one.drift:.2f}" if compared else "",
            moment(one.since) if one.since else "",
        )
        for one in drift.readings
    ]
    if rows:
        header = ("category", "measure", "reference", "recent", "drift", "alarm since")
        print_table(header, rows, numeric=range(2, 5))
    if drift.topics:
        click.echo()
        print_table(
            ("emerging topic", "reviews"), [(t.term, t.count) for t in drift.topics], numeric=range(1, 2)
        )
