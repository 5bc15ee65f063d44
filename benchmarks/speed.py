"""Our models beside their peers, on the same reviews, per CPU-second on one thread.

python -m benchmarks.speed DATA_FOLDER --peers PYTHON, where PYTHON has `setfit[absa]` and `en_core_web_sm`.
"""

import json
import os
import subprocess
import time
from pathlib import Path

import click

from absa_model import Tagger
from absa_model.evaluation import Score
from absa_model.files import read_reviews
from absa_model.labels import MAX_CHARACTERS
from absa_model.text import CleanText
from benchmarks.tasks import semeval
from streamer.events import Model, Review, encode, labelled_event

OURS = ["restaurants", "restaurants-fast"]
SPACY, SETFIT, BERT = "en_core_web_sm, parse only", "SetFit ABSA", "BERT-base, one bare pass"
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
WARM_UP, TIMED, TIMED_FOR_SLOW_PEERS = 1000, 2000, 100


def distinct_reviews(data):
    return list(dict.fromkeys(row.text for row in read_reviews(data / "raw" / "restaurants.csv") if row.text))


def sentences(reviews):
    return [sentence for review in reviews for _, sentence in CleanText(review).sentences()]


def event_seconds(tagger, texts):
    """CPU seconds from text to encoded event."""
    started, model = time.process_time(), Model(tagger.name, tagger.version)
    for text, labels in zip(texts, tagger.tag_many(texts), strict=True):
        encode(labelled_event(Review("id", text, None, {}), labels, model))
    return time.process_time() - started


def run_peer(python, work, **job):
    (work / "job.json").write_text(json.dumps({**job, "work": str(work)}))
    command = [python, Path(__file__).with_name("peers.py"), work / "job.json"]
    environment = os.environ | ONE_THREAD | {"TOKENIZERS_PARALLELISM": "false"}
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(output.splitlines()[-1])


def term_scores(examples, answers):
    """F1 on terms by their text, since SetFit gives no offsets: alone, then with their polarity."""

    def score(width):
        return Score.of(
            (
                [(one.text[term.start : term.end], term.polarity)[:width] for term in one.terms],
                [pair[:width] for pair in found],
            )
            for one, found in zip(examples, answers, strict=True)
        ).f1

    return score(1), score(2)


def setfit_rows(examples):
    return [
        {
            "text": one.text,
            "span": span,
            "label": term.polarity,
            "ordinal": one.text[: term.start].count(span),
        }
        for one in examples
        for term in one.terms
        for span in [one.text[term.start : term.end]]
    ]


def against_peers(data, reviews, python, pipeline, work):
    """Sentences per CPU-second, and term scores on SemEval's test set, by name."""
    warm_up, timed = reviews[:WARM_UP], reviews[WARM_UP : WARM_UP + TIMED]
    task = semeval(data)
    tests = [one.text for one in task.test]
    rates, scores = {}, {}
    for name in OURS:
        tagger = Tagger.load(name)
        event_seconds(tagger, warm_up)
        rates[name] = len(sentences(timed)) / event_seconds(tagger, timed)
        found = [[(a.term.text, a.polarity) for a in one.aspects if a.term] for one in tagger.tag_many(tests)]
        scores[name] = term_scores(task.test, found)
    result = run_peer(python, work, peer="spacy", pipeline=pipeline, warm_up=warm_up, timed=timed)
    rates[SPACY] = len(sentences(timed)) / result["seconds"]

    some = sentences(timed[:: TIMED // TIMED_FOR_SLOW_PEERS])
    job = {"pipeline": pipeline, "warm_up": sentences(warm_up[:5]), "timed": some}
    rates[BERT] = len(some) / run_peer(python, work, peer="bert", **job)["seconds"]
    result = run_peer(python, work, peer="setfit", train=setfit_rows(task.train[::6]), test=tests, **job)
    rates[SETFIT] = len(some) / result["seconds"]
    found = [[(term["span"], term["polarity"]) for term in one] for one in result["answers"]]
    scores[SETFIT] = term_scores(task.test, found)
    return rates, scores


def by_size(reviews):
    """Microseconds per character, for each shape of input. No text is met twice by one tagger."""
    usual, rest = reviews[WARM_UP : WARM_UP + 300], reviews[WARM_UP + 300 :]
    joined = "\n".join(rest[4500:])
    shapes = {
        "one line each": list(dict.fromkeys(sentences(rest[3000:4500]))),
        "300 usual reviews": usual,
        "3,000 usual reviews": rest[:3000],
        "100,000 characters each": [
            joined[at : at + MAX_CHARACTERS] for at in range(0, 400_000, MAX_CHARACTERS)
        ],
    }
    taggers = [Tagger.load(name) for name in OURS]
    click.echo(f"\n| Microseconds per character | {' | '.join(OURS)} |\n|---|---|---|")
    for tagger in taggers:
        event_seconds(tagger, reviews[:WARM_UP])
    for shape, texts in shapes.items():
        costs = [1e6 * event_seconds(tagger, texts) / sum(map(len, texts)) for tagger in taggers]
        click.echo(f"| {shape} | {' | '.join(f'{cost:.1f}' for cost in costs)} |")


def plot(rates, scores, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, (_, f1) in scores.items():
        axes.scatter(rates[name], f1, s=70, color="#1f5fa8" if name in OURS else "#666666")
        axes.annotate(name, (rates[name], f1), xytext=(0, 9), textcoords="offset points", ha="center")
    for name in (BERT, SPACY):
        axes.axvline(rates[name], color="#999999", linestyle=":")
        axes.text(rates[name], 84, f"{name} ", ha="right", va="top", color="#666666", size=8, wrap=True)
    axes.set(xscale="log", xlim=(3, 8000), ylim=(30, 85), xlabel="Sentences per CPU-second")
    axes.set_ylabel("F1, term with polarity, SemEval-2014")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.option("--peers", "python", required=True, help="The Python of the peers' environment.")
@click.option("--pipeline", default="en_core_web_sm", help="Where that Python finds en_core_web_sm.")
@click.option("--work", type=Path, default="build/peers", help="Keeps the trained SetFit model.")
@click.option("--plot", "picture", type=Path, help="Draw accuracy against speed. Needs matplotlib.")
def main(data, python, pipeline, work, picture):
    work.mkdir(parents=True, exist_ok=True)
    reviews = distinct_reviews(data)
    rates, scores = against_peers(data, reviews, python, pipeline, work)
    click.echo(
        "| | Sentences per CPU-second | Times SetFit | Times the spaCy parse | Term F1 | With polarity |"
    )
    click.echo("|---|---|---|---|---|---|")
    for name, rate in rates.items():
        terms, polar = scores.get(name, ("", ""))
        ratios = f"{rate / rates[SETFIT]:.1f} | {rate / rates[SPACY]:.2f}"
        click.echo(f"| {name} | {rate:,.0f} | {ratios} | {terms} | {polar} |")
    by_size(reviews)
    if picture:
        plot(rates, scores, picture)


if __name__ == "__main__":
    main()
