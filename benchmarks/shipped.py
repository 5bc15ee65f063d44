"""The shipped models on public test sets: python -m benchmarks.shipped DATA_FOLDER"""

import json
from pathlib import Path

import click

from absa_model import Tagger
from absa_model.evaluation import evaluate
from absa_model.files import read_examples, read_reviews
from absa_model.language import is_english
from absa_model.text import CleanText
from benchmarks.baselines import tfidf_svm
from benchmarks.tasks import Task
from recipes.models import DOMAINS, whole_reviews


def row(*cells):
    click.echo(
        "| " + " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |"
    )


def semeval(data, tuning):
    row("SemEval-2014", "Four categories, F1", "Polarity", "Terms, F1", "With polarity", "Calibration error")
    examples = read_examples(data / "semeval14" / f"restaurants-{'train' if tuning else 'test'}.xml")
    for name in ("restaurants", "restaurants-fast"):
        got = evaluate(Tagger.load(name), examples)
        scores = got.micro_shared.f1, got.polarity.accuracy, got.terms.f1, got.terms_with_polarity.f1
        row(name, *scores, f"{got.calibration_error:.3f}")
    laptops = read_examples(
        data / "semeval14" / ("laptops-train.xml" if tuning else "laptops-test-terms.xml")
    )
    row("phones, on laptops", "", "", evaluate(Tagger.load("phones"), laptops).terms.f1, "", "")


def own_domains(data, tuning):
    row("Own domain", "F1", "F1, fast", "F1, TF-IDF + SVM", "Polarity", "Polarity, fast", "Calibration error")
    for domain in DOMAINS:
        task = Task(*(whole_reviews(data, domain, split) for split in ("train", "dev" if tuning else "test")))
        both = [evaluate(Tagger.load(domain + twin), task.test) for twin in ("", "-fast")]
        f1 = [(got.micro_shared or got.micro).f1 for got in both]
        polarity = [got.polarity.accuracy for got in both]
        row(domain, *f1, tfidf_svm(task).f1, *polarity, f"{both[0].calibration_error:.3f}")


def language(data):
    for path in sorted((data / "raw").glob("*.csv")):
        refused = [not is_english(CleanText(review.text).text) for review in read_reviews(path)]
        click.echo(f"{path.name}: {sum(refused)} of {len(refused):,} taken for another language")


def hard_cases(path):
    tagger = Tagger.load("restaurants")
    cases = [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]
    failed = 0
    for case in cases:
        labels, expect = tagger.tag(case["text"]), case["expect"]
        found = {category.name: category.polarity for category in labels.categories}
        terms = [aspect.term.text for aspect in labels.aspects if aspect.term]
        wanted = expect.get("terms", [])
        if not (
            labels.status == expect.get("status", "ok")
            and all(found.get(name) in sides for name, sides in expect.get("has", {}).items())
            and found.keys().isdisjoint(expect.get("lacks", []))
            and all(terms.count(term) == wanted.count(term) for term in wanted)
        ):
            failed += 1
            click.echo(f"{case['id']}: {labels.status} {found} {terms}")
    click.echo(f"{len(cases) - failed} of {len(cases)} hard cases pass")


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.option(
    "--tuning", is_flag=True, help="Score on training and development splits, and leave the tests alone."
)
@click.option("--cases", type=Path, help="Also check a JSON Lines file of texts with what each must give.")
def main(data, tuning, cases):
    semeval(data, tuning)
    own_domains(data, tuning)
    language(data)
    if cases:
        hard_cases(cases)


if __name__ == "__main__":
    main()
