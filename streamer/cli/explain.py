"""`absa model explain`"""

from itertools import groupby

import click
import msgspec

from streamer.cli.options import with_settings
from streamer.cli.terminal import note, print_table, printable
from streamer.cli.versions import DEPLOYMENT, operate
from streamer.settings import Settings


@click.command("explain")
@click.argument("review", required=False)
@click.option("--text", help="The review, if not given as an argument.")
@click.option("--category", help="Explain this category, whether it was given or not.")
@click.option(
    "--top", type=click.IntRange(min=1), default=6, show_default=True, help="Features per category."
)
@click.option("--json", "as_json", is_flag=True, help="Print every category and feature as JSON Lines.")
@click.option(
    "--version", help="A version in the running service: `live`, or the start of one that an event names."
)
@with_settings("model", *DEPLOYMENT)
def command(
    settings: Settings,
    review: str | None,
    text: str | None,
    category: str | None,
    top: int,
    as_json: bool,
    version: str | None,
) -> None:
    """Show the features behind the labels of a REVIEW.

    For each sentence: the categories that it was given, and the best one that it was not. Without --version
    it explains --model as it was trained, and needs no services.
    """
    if (review is None) == (text is None):
        raise click.UsageError('Give one review, as in: absa model explain "Great pasta."')
    from absa_model.tagger import Tagger

    tagger = Tagger.load(settings.model, settings.spacy_pipeline)
    if version:
        with operate(settings) as operator:
            wanted = operator.live_version() if version == "live" else operator.named(version)
            tagger = tagger.with_matrix(operator.matrix(wanted))
    if category is not None and category not in tagger.categories:
        raise click.UsageError(f"{tagger.name} has no category {category!r}: {', '.join(tagger.categories)}.")
    explanations = [one for one in tagger.explain(review or text or "") if category in (None, one.category)]
    if not explanations:
        note("The review is empty or not English, so it has no labels.")
    if as_json:
        click.echo(msgspec.json.Encoder().encode_lines(explanations), nl=False)
        return
    if not version:
        note(f"This is {tagger.name} as trained. For what the service has learned, add --version live.")
    for sentence, group in groupby(explanations, key=lambda one: one.sentence):
        ranked = list({one.category: one for one in group}.values())
        shown = [one for one in ranked if one.given] + [one for one in ranked if not one.given][:1]
        rows: list[list[str]] = []
        for one in shown:
            reasons = [[f"{r.weight:+.2f}", r.family, r.feature] for r in one.reasons[:top]] or [["", "", ""]]
            rows.append([one.category, "yes" if one.given else "no", f"{one.score:.2f}", *reasons[0]])
            rows += [["", "", "", *reason] for reason in reasons[1:]]
        click.echo(printable(sentence))
        print_table(["category", "given", "score", "weight", "family", "feature"], rows, numeric=range(2, 4))
        click.echo()
