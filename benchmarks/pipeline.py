"""The compact spaCy pipeline against en_core_web_sm, on reviews that it was not trained on."""

import time
from pathlib import Path

import click
import spacy

from absa_model import shipped
from absa_model.analysis import Parser
from benchmarks.speed import distinct_reviews, sentences
from recipes.corpora import licensed_texts

SENTENCES = 3000


def timed(parse, texts):
    parse(texts[SENTENCES : SENTENCES + 500])
    started = time.process_time()
    return parse(texts[:SENTENCES]), time.process_time() - started


def agreement(docs, parsed, keep=lambda token: True):
    """The share of words, punctuation aside, with the same head and relation. Ours saw what `keep` kept."""
    same = []
    for doc, ours in zip(docs, parsed, strict=True):
        places = {token.i: at for at, token in enumerate(filter(keep, doc))}
        if len(places) == len(ours.words):
            same += [
                (places.get(token.head.i), token.dep_) == (ours.heads[at], ours.relations[at])
                for token in doc
                if not token.is_punct and (at := places.get(token.i)) is not None
            ]
    return 100 * sum(same) / len(same)


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.option("--pipeline", default="en_core_web_sm")
def main(data, pipeline):
    stock, ours = spacy.load(pipeline, exclude=["ner"]), Parser(shipped.PIPELINE)
    sets = {
        "Licensed test splits": sentences(licensed_texts(data, "test"))[::3],
        "Raw restaurant reviews": sentences(distinct_reviews(data))[::10],
    }
    click.echo(
        "| Text | Arcs that agree | In lower case | Without marks | Times as fast |\n|---|---|---|---|---|"
    )
    for name, texts in sets.items():
        docs, theirs = timed(lambda some: list(stock.pipe(some)), texts)
        parsed, own = timed(ours.parse, texts)
        lower = ours.parse([doc.text.lower() for doc in docs])

        def unmarked(token):
            return token.text not in ".,!?;"

        bare = ours.parse([" ".join(token.text for token in doc if unmarked(token)) for doc in docs])
        shares = agreement(docs, parsed), agreement(docs, lower), agreement(docs, bare, unmarked)
        click.echo(f"| {name} | {' | '.join(f'{share:.1f}' for share in shares)} | {theirs / own:.1f} |")


if __name__ == "__main__":
    main()
