"""Trains every preset on the public tasks and prints the scores beside the baselines, as Markdown.

python -m benchmarks.accuracy DATA [--part semeval] [--preset fast] [--tuning]
"""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import click
from msgspec.structs import replace

from absa_model import shipped
from absa_model.analysis import Parser
from absa_model.evaluation import Score, evaluate
from absa_model.example import Example
from absa_model.presets import PRESETS
from absa_model.published.chunks import noun_chunks, tag_patterns
from absa_model.rules import EXTRACTORS
from absa_model.tagger import Tagger
from absa_model.training import train
from absa_model.unlabelled.seeding import train_from_seeds
from benchmarks import baselines, tasks
from benchmarks.tasks import Task

Rows = Iterator[Sequence[object]]  # The header first.


@dataclass(frozen=True)
class Run:
    data: Path
    presets: Sequence[str]
    tuning: bool
    pipeline: str | None

    def split(self, task: Task) -> Task:
        return task.for_tuning() if self.tuning else task

    @property
    def semeval(self) -> Task:
        return self.split(tasks.semeval(self.data))

    def train(self, examples: Sequence[Example], preset: str, **changes: object) -> Tagger:
        settings = replace(PRESETS[preset], **changes)
        return train(examples, preset=preset, settings=settings, pipeline=self.pipeline)


def category_f1(tagger: Tagger, task: Task) -> float:
    found = tagger.tag_many(one.text for one in task.test)
    names = ([category.name for category in labels.categories] for labels in found)
    return Score.of(zip((one.categories for one in task.test), names, strict=True)).f1


def single_label_scores(tagger: Tagger, task: Task) -> tuple[float, float]:
    """The best label alone: its F1 with a sentence repeated per category, and how often it is right."""
    best = [
        [category.name for category in sorted(labels.categories, key=lambda one: -one.score)[:1]]
        for labels in tagger.tag_many(one.text for one in task.test)
    ]
    pairs = [(one.categories, given) for one, given in zip(task.test, best, strict=True)]
    repeated = Score.of(([name], given) for wanted, given in pairs for name in wanted)
    return repeated.f1, 100 * Score.of(pairs).correct / len(pairs)


def semeval(run: Run) -> Rows:
    """SemEval-2014 restaurants"""
    task = run.semeval
    yield (
        "",
        "Categories, official F1",
        "F1, sentences repeated",
        "Best label is right",
        "Polarity",
        "Terms, F1",
    )
    yield "TF-IDF + linear SVM", baselines.tfidf_svm(task).f1, "", "", "", ""
    if vader := baselines.vader(task):
        yield "VADER on the sentence", "", "", "", vader.accuracy, ""
    for preset in run.presets:
        tagger = run.train(task.train, preset)
        result = evaluate(tagger, task.test)
        assert result.micro and result.polarity and result.terms
        single = single_label_scores(tagger, task)
        yield f"`{preset}`", result.micro.f1, *single, result.polarity.accuracy, result.terms.f1


def families(run: Run) -> Rows:
    """What each feature family adds, on SemEval-2014 restaurants"""
    task = run.semeval
    yield "Families", "Categories, official F1"
    own = PRESETS["fast"].families[1:]
    alone = [(family,) for family in (*own, "bi-tagged", "selected-pairs")]
    for added in ((), *alone, own, (*own, "bi-tagged")):
        tagger = run.train(task.train, "fast", families=("lemma", *added))
        yield " + ".join(["lemma", *added]), category_f1(tagger, task)
    tagger = run.train(task.train, "paper-hybrid", families=(*PRESETS["paper-hybrid"].families, "bi-tagged"))
    yield "`paper-hybrid` + bi-tagged", category_f1(tagger, task)


def terms(run: Run) -> Rows:
    """Terms by exact span, on SemEval-2014 restaurants"""
    task = run.semeval
    yield "", "Precision", "Recall", "F1"
    sentences = Parser(run.pipeline or shipped.PIPELINE).parse([one.text for one in task.test])
    alone = {
        "Runs of nouns": baselines.runs_of_nouns,
        "Tag patterns": tag_patterns,
        "Noun chunks": noun_chunks,
    }
    for name, extract in alone.items():
        score = Score.of(
            (
                [(term.start, term.end) for term in example.terms or ()],
                [
                    (one.starts[start], one.starts[end - 1] + one.lengths[end - 1])
                    for start, end in extract(one)
                ],
            )
            for example, one in zip(task.test, sentences, strict=True)
        )
        yield name, score.precision, score.recall, score.f1
    for name in EXTRACTORS:
        if found := evaluate(run.train(task.train, "fast", terms=name), task.test).terms:
            yield f"`fast --terms {name}`", found.precision, found.recall, found.f1


def seeds(run: Run) -> Rows:
    """SemEval-2014 restaurants from five seed words per category, with no labels"""
    task = run.semeval
    yield "", "Categories, official F1"
    for preset in (name for name in run.presets if name in ("accurate", "fast")):
        texts = (one.text for one in task.train)
        tagger = train_from_seeds(tasks.SEMEVAL_SEEDS, texts, preset=preset, pipeline=run.pipeline)
        yield f"`{preset}`", category_f1(tagger, task)


def domains(run: Run) -> Rows:
    """Whole reviews of other domains, micro F1"""
    named = {"Drug reviews": tasks.drugs(run.data)}
    named |= {f"ROAST {domain}": tasks.roast_entities(run.data, domain) for domain in ("hotels", "phones")}
    chosen = [run.split(task) for task in named.values()]
    yield "", *named
    yield "TF-IDF + linear SVM", *(baselines.tfidf_svm(task).f1 for task in chosen)
    for preset in run.presets:
        yield f"`{preset}`", *(category_f1(run.train(task.train, preset), task) for task in chosen)


def growth(run: Run) -> Rows:
    """Training time of `fast` on copies of SemEval, each with one word of each sentence made new"""
    examples, chance = run.semeval.train, random.Random(0)

    def varied(example: Example) -> Example:
        words = example.text.split()
        words[chance.randrange(len(words))] = "".join(chance.choices("abcdefghiklmnoprstu", k=6))
        return replace(example, text=" ".join(words), terms=None)

    yield "Data", "Sentences", "CPU seconds", "Against the first, per sentence"
    run.train(examples[:100], "fast")  # Imports are not part of the measure.
    first = None
    for times in (1, 10, 100):
        copies = [varied(example) for _ in range(times) for example in examples]
        started = time.process_time()
        run.train(copies, "fast")
        seconds = time.process_time() - started
        first = first or seconds
        yield f"{times} times", f"{len(copies):,}", seconds, f"{seconds / times / first:.2f}"


PARTS: dict[str, Callable[[Run], Rows]] = {
    part.__name__: part for part in (semeval, families, terms, seeds, domains, growth)
}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--part", "parts", multiple=True, type=click.Choice(list(PARTS)), help="By default, all.")
@click.option("--preset", "presets", multiple=True, type=click.Choice(list(PRESETS)), help="By default, all.")
@click.option(
    "--tuning", is_flag=True, help="Score a fifth of the training data, and leave the test splits alone."
)
@click.option("--pipeline", help="Another spaCy pipeline, such as one with entities.")
def main(
    data: Path, parts: Sequence[str], presets: Sequence[str], tuning: bool, pipeline: str | None
) -> None:
    run = Run(data, presets or list(PRESETS), tuning, pipeline)
    for name in parts or PARTS:
        click.echo(f"{PARTS[name].__doc__}\n")
        for number, row in enumerate(PARTS[name](run)):
            cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
            click.echo(f"| {' | '.join(cells)} |")
            if number == 0:
                click.echo("|---" + "|---:" * (len(row) - 1) + "|")
        click.echo()


if __name__ == "__main__":
    main()
