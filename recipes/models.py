"""Rebuilds the shipped models, each with its `-fast` twin, from the licensed data."""

import random
from collections.abc import Iterator
from pathlib import Path

import click
from msgspec.structs import replace

from absa_model import Example, Tagger, shipped
from absa_model.evaluation import evaluate
from absa_model.labels import sum_up
from absa_model.training import train
from recipes import corpora
from recipes.alignment import align
from recipes.domains import roast_category
from recipes.restaurants import restaurant_examples, restaurant_test
from recipes.short_reviews import short_reviews

DOMAINS = ["restaurants", "hotels", "phones", "courses"]
# These two keep eight models well inside the wheel.
_MOST_FEATURES = 30_000
_CALIBRATION = 2000

_CREDIT = {
    "restaurants": (
        "MAMS (Jiang et al., 2019) and CEBaB (Abraham et al., 2022), model-labelled sentence by sentence, "
        "and model-labelled sentences made for this project",
        "Apache-2.0; learned from data under Apache-2.0 (MAMS, ROAST) and CC BY 4.0 (CEBaB)",
    ),
    "roast": (
        "ROAST {domain} (Chebolu et al., 2024), with its categories merged, "
        "and model-labelled short reviews made for this project",
        "Apache-2.0; learned from data under Apache-2.0 (MAMS, ROAST) and CC BY 4.0 (CEBaB)",
    ),
}


def _example(domain: str, text: str, quads: list[corpora.Quad]) -> Example:
    sides: dict[str, list[str]] = {}
    for quad in quads:
        sides.setdefault(roast_category(domain, quad), []).append(quad.polarity)
    return Example(text, {name: sum_up(own) for name, own in sides.items()})


def roast_sentences(data: Path, domain: str, split: str) -> Iterator[Example]:
    for review in corpora.roast(data, domain, split):
        for sentence in align(review):
            yield _example(domain, sentence.text, [label.quad for label in sentence.labels])


def whole_reviews(data: Path, domain: str, split: str) -> list[Example]:
    """A domain's examples as their authors labelled them, under our category names."""
    if domain == "restaurants":
        return restaurant_test(data, split)
    return [_example(domain, review.text, review.quads) for review in corpora.roast(data, domain, split)]


def build(data: Path, domain: str) -> Iterator[Tagger]:
    if domain == "restaurants":
        training, development = (restaurant_examples(data, split) for split in ("train", "dev"))
    else:
        training, development = (list(roast_sentences(data, domain, split)) for split in ("train", "dev"))
    random.Random(0).shuffle(development)
    short = short_reviews(data, domain)
    for name, preset in ((domain, "accurate"), (f"{domain}-fast", "fast")):
        yield train(
            training + development[_CALIBRATION:] + short[::2],
            calibrate_on=development[:_CALIBRATION] + short[1::2],
            preset=preset,
            name=name,
            most_features=_MOST_FEATURES,
        )


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.argument("domains", nargs=-1, type=click.Choice(DOMAINS))
def main(data: Path, domains: tuple[str, ...]) -> None:
    for domain in domains or DOMAINS:
        source, licence = _CREDIT.get(domain, _CREDIT["roast"])
        for tagger in build(data, domain):
            result = evaluate(tagger, whole_reviews(data, domain, "test"))
            scores = {
                "on": "the test split of " + ("CEBaB" if domain == "restaurants" else "ROAST"),
                "category_f1": round((result.micro_shared or result.micro).f1, 1),
                "polarity_accuracy": round(result.polarity.accuracy, 1),
            }
            model = tagger.model
            model.card = replace(
                model.card, data=source.format(domain=domain), licence=licence, scores=scores
            )
            model.save(shipped.MODELS / tagger.name, self_contained=False)
            click.echo(f"{tagger.name}: {scores}")


if __name__ == "__main__":
    main()
