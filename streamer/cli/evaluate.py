"""`absa evaluate`"""

import click
import msgspec

from absa_model.evaluation import Accuracy, Evaluation, Mistake, Score, evaluate
from absa_model.files.examples import category_key, rename_categories
from streamer.cli.file_options import FileOptions, with_file_options
from streamer.cli.options import with_settings
from streamer.cli.terminal import note, print_table, printable, progress
from streamer.settings import Settings

_CHARACTERS_SHOWN = 300


@click.command("evaluate")
@click.argument("data", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--worst", type=click.IntRange(min=0), default=5, show_default=True, help="Errors to list.")
@click.option(
    "--rename",
    multiple=True,
    metavar="DATA=MODEL",
    help="Score a category of the data as one of the model's. May be repeated.",
)
@with_settings("model", "text_field", "id_field")
@with_file_options("labels")
def command(
    settings: Settings,
    files: FileOptions,
    data: tuple[str, ...],
    as_json: bool,
    worst: int,
    rename: tuple[str, ...],
) -> None:
    """Score a model on the labelled examples in DATA, by SemEval's rules."""
    examples = files.examples(data, settings)
    examples = rename_categories(examples, _renamed(rename, {n for e in examples for n in e.categories}))
    from absa_model.tagger import Tagger

    tagger = Tagger.load(settings.model, settings.spacy_pipeline)
    with progress() as report:
        result = evaluate(tagger, examples, worst=worst, progress=report)
    if as_json:
        model = {"name": tagger.name, "version": tagger.version}
        click.echo(msgspec.json.format(msgspec.json.encode({"model": model, **msgspec.to_builtins(result)})))
    else:
        click.echo(f"{printable(tagger.name)} ({tagger.version}) on {result.examples:,} examples\n")
        _print(result)
    for message in result.notes:
        note(message)


def _renamed(pairs: tuple[str, ...], categories: set[str]) -> dict[str, str]:
    known = {category_key(name): name for name in categories}
    names = {}
    for old, _, new in (pair.partition("=") for pair in pairs):
        if category_key(old) not in known or not new.strip():
            raise click.UsageError(
                f"--rename takes DATA=MODEL, where DATA is one of {sorted(categories)[:40]}."
            )
        names[known[category_key(old)]] = new.strip()
    return names


def _print(result: Evaluation) -> None:
    scores = [
        *result.categories.items(),
        ("All categories (micro)", result.micro),
        ("Shared categories (micro)", result.micro_shared),
        ("Terms, by exact span", result.terms),
        ("Terms with polarity", result.terms_with_polarity),
    ]
    rows = [[name, *_cells(score)] for name, score in scores if score]
    print_table(["", "precision", "recall", "F1", "labelled", "found"], rows, numeric=range(1, 6))
    click.echo()
    _print_accuracy("Polarity accuracy, given the category", result.polarity)
    if result.polarity_with_mixed != result.polarity:
        _print_accuracy("The same, with the labels that are mixed", result.polarity_with_mixed)
    if result.calibration_error is not None:
        click.echo(f"Calibration error of the scores: {result.calibration_error:.3f}")
    if result.worst_errors:
        click.echo("\nWorst errors")
    for mistake in result.worst_errors:
        shown = mistake.text[:_CHARACTERS_SHOWN] + ("..." if len(mistake.text) > _CHARACTERS_SHOWN else "")
        click.echo("  " + printable(f"{mistake.id}: {shown}" if mistake.id else shown))
        click.echo("    " + printable(_described(mistake)))


def _cells(score: Score) -> list[str]:
    shares = [f"{share:.1f}" for share in (score.precision, score.recall, score.f1)]
    return [*shares, f"{score.labelled:,}", f"{score.found:,}"]


def _print_accuracy(title: str, measured: Accuracy | None) -> None:
    if measured:
        click.echo(f"{title}: {measured.accuracy:.1f} ({measured.labelled:,} labels)")


def _described(mistake: Mistake) -> str:
    return "; ".join(
        [
            *(f"missed {name}" for name in mistake.missed),
            *(f"added {name} ({score:.2f})" for name, score in mistake.spurious.items()),
            *(f"{name} is {wanted}, not {given}" for name, (wanted, given) in mistake.wrong_polarity.items()),
        ]
    )
