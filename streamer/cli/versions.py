"""`absa model list`, `publish`, `rollback`, `release` and `export`"""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from streamer.cli.options import with_settings
from streamer.cli.terminal import note, print_table, progress
from streamer.settings import Settings

if TYPE_CHECKING:
    from streamer.learning.decisions import Refusal, Version
    from streamer.learning.operating import Operator

DEPLOYMENT = ("group", "feedback_topic", "kafka", "redis", "logs")
_ENOUGH_TO_SCORE = 20  # A few corrections disagree with the model by nature, and would score nothing.


def operate(settings: Settings) -> "Operator":
    from streamer.learning.operating import Operator

    return Operator(settings)


def moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M:%SZ")


@click.command("list")
@click.option("--json", "as_json", is_flag=True, help="One JSON object per version.")
@with_settings(*DEPLOYMENT)
def list_(settings: Settings, as_json: bool) -> None:
    """Show the versions in Redis, newest first, and the feedback that is set aside.

    The scores are micro F1, on training data and on feedback, with each example left out in turn.
    """
    with operate(settings) as operator:
        live, versions, refusals = operator.live_version(), operator.versions()[::-1], operator.refusals()
        state = "held" if operator.control.hold else "live"
    if as_json:
        for one in versions:
            is_live = one.version == live.version
            flags = {"live": is_live, "held": is_live and state == "held"}
            click.echo(msgspec.json.encode(msgspec.to_builtins(one) | flags))
        return
    header = (
        "",
        "version",
        "name",
        "made",
        "from",
        "feedback",
        "self-labelled",
        "training F1",
        "feedback F1",
    )
    rows = [(state if one.version == live.version else "", *_cells(one)) for one in versions]
    print_table(header, rows, numeric=range(5, 9))
    if refusals:
        click.echo()
        _print_refusals(refusals[::-1])


@click.command()
@click.argument("folder")
@click.option(
    "--keep-feedback/--skip-feedback",
    default=None,
    help="Learn the feedback so far on top of it, or only what comes later. By default it is kept, unless "
    "FOLDER lacks a category of the model that it replaces.",
)
@click.option("--force", is_flag=True, help="Even if running workers cannot use it until they are restarted.")
@with_settings("spacy_pipeline", *DEPLOYMENT)
def publish(settings: Settings, folder: str, keep_feedback: bool | None, force: bool) -> None:
    """Make a trained FOLDER, or a shipped model, the base of the running service.

    It takes the place of every worker's --model, and ends a rollback.
    """
    from absa_model.model import Model

    model = Model.load(folder, settings.spacy_pipeline)
    with operate(settings) as operator:
        published = operator.publish(model, keep_feedback=keep_feedback, force=force)
    note(f"Published {published.version.name} as version {published.version.version}.")
    if any(published.starts.offsets.values()):
        note("Feedback for an earlier model is skipped; publish with --keep-feedback to learn it as well.")


@click.command()
@click.argument("version", required=False)
@with_settings(*DEPLOYMENT)
def rollback(settings: Settings, version: str | None) -> None:
    """Go back to VERSION, or to the one before the latest feedback or publish.

    It stays live, through restarts and a wipe of Redis, until `absa model release`.
    """
    with operate(settings) as operator:
        held = operator.roll_back(version)
    note(f"Version {held.version} of {held.name} is live, and held until `absa model release`.")


@click.command()
@click.option("--set-aside", is_flag=True, help="Leave out the feedback that came after the held version.")
@with_settings(*DEPLOYMENT)
def release(settings: Settings, set_aside: bool) -> None:
    """End a rollback, so that the learner's newest version goes live."""
    with operate(settings) as operator:
        refusal = operator.release(set_aside=set_aside)
    note("Released: the learner's newest version goes live.")
    if refusal:
        note(f"Examples set aside as {refusal.id}: {refusal.examples:,}.")


@click.command()
@click.argument("folder", type=click.Path(path_type=Path), required=False)
@click.option("--out", type=click.Path(path_type=Path), help="The folder, if not given as an argument.")
@with_settings("model", *DEPLOYMENT)
def export(settings: Settings, folder: Path | None, out: Path | None) -> None:
    """Write the live version to FOLDER, as a model that holds its feedback.

    --model must be the one that the service runs with.
    """
    if (target := folder or out) is None or (folder and out):
        raise click.UsageError("Give one folder, as in: absa model export my-model")
    from absa_model.model import Model
    from streamer.learning.exporting import export

    with operate(settings) as operator, progress() as report:
        version = export(operator, Model.load(settings.model, settings.spacy_pipeline), target, report)
    note(f"Wrote version {version.version} of {version.name} to {target}.")


def _cells(one: "Version") -> Sequence[str]:
    measured = one.base_f1, one.feedback_f1 if one.examples >= _ENOUGH_TO_SCORE else None
    scores = ("" if score is None else f"{100 * score:.1f}" for score in measured)
    made = moment(one.time) if one.time else ""
    return one.version, one.name, made, one.source, f"{one.examples:,}", f"{one.self_labelled:,}", *scores


def _print_refusals(refusals: Sequence["Refusal"]) -> None:
    rows = [(one.id, moment(one.time), f"{one.examples:,}", one.reason, one.detail) for one in refusals]
    print_table(("set aside as", "when", "examples", "reason", "detail"), rows, numeric=range(2, 3))
