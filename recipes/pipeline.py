"""Trains the compact spaCy pipeline on the parses that larger pipelines give the licensed text."""

import json
import random
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
import numpy as np
import spacy
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize
from spacy.cli.init_config import fill_config
from spacy.cli.train import train
from spacy.language import Language
from spacy.lookups import load_lookups
from spacy.tokens import Doc, DocBin

from absa_model.analysis import WORD_CLASSES_FILE
from absa_model.shipped import PIPELINE
from absa_model.text import CleanText
from recipes.corpora import licensed_texts

FOLDER = click.Path(path_type=Path)


def sentences(data: Path, split: str) -> list[str]:
    return sorted(
        {text for review in licensed_texts(data, split) for _, text in CleanText(review).sentences()}
    )


def parse(teacher: str, texts: list[str], out: Path) -> None:
    """Store a teacher's parses, unless an earlier run already has."""
    if not out.exists():
        docs = spacy.load(teacher, exclude=["ner"]).pipe(texts)
        DocBin(["ORTH", "TAG", "LEMMA", "HEAD", "DEP"], docs=docs).to_disk(out)


def roughen(docs: list[Doc], nlp: Language, rng: random.Random) -> Iterator[Doc]:
    """Rewrite a share of the parses as hurried people type: no capitals, no marks, sentences run together."""
    for doc in docs:
        if rng.random() > 0.25:
            yield doc
            continue
        parts = [doc, rng.choice(docs)] if len(doc) < 12 and rng.random() < 0.4 else [doc]
        recase = rng.choice([str, str.lower, str.lower, str.lower, str.capitalize, str.upper])
        dropped = rng.choice([".!?", ".!?,;"])
        kept = [
            token
            for part in parts
            for token in part
            if token.text not in dropped or token.n_lefts or token.n_rights or token.head == token
        ]
        place = {(id(token.doc), token.i): at for at, token in enumerate(kept)}
        if kept and len(place) == len(kept):
            yield Doc(
                nlp.vocab,
                words=[recase(token.text) for token in kept],
                tags=[token.tag_ for token in kept],
                heads=[place[id(token.doc), token.head.i] for token in kept],
                deps=[token.dep_ for token in kept],
            )


def lemma_table(docs: list[Doc]) -> dict[str, str]:
    """One lemma per word: the teachers' commonest in reviews, else the one in spaCy's own table."""
    general = load_lookups("en", ["lemma_lookup"]).get_table("lemma_lookup")
    seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for doc in docs:
        for token in doc:
            if token.is_alpha and token.tag_ != "NNP":
                seen[token.norm_][token.lemma_.lower()] += 1
    table = dict(general)
    for word, lemmas in seen.items():
        if lemmas.total() >= 6:
            table[spacy.strings.hash_string(word)] = lemmas.most_common(1)[0][0]
    return table


def word_classes(teacher: str, docs: list[Doc]) -> dict[str, dict[str, str]]:
    """Cluster a teacher's word vectors, broadly and narrowly. A class is named for its commonest word."""
    vocab = spacy.load(teacher).vocab
    counts = Counter(token.norm_ for doc in docs for token in doc)
    listed = [vocab.strings[key] for key in vocab.vectors.key2row]  # The commonest come first.
    plain = [word for word in listed if word.isalpha() and word.islower()]
    words = [word for rank, word in enumerate(plain) if rank < 60_000 or counts[word]]
    words.sort(key=lambda word: -counts[word])
    points = normalize(PCA(100, random_state=0).fit_transform(normalize(vocab.vectors.data)))
    rows = vocab.vectors.find(keys=words)
    broad, narrow = (
        KMeans(size, init="random", n_init=1, random_state=0)
        .fit(points[np.unique(rows)])
        .predict(points)[rows]
        for size in (150, 2000)
    )
    broad_names, narrow_names = (
        {int(at): word for at, word in zip(own[::-1], words[::-1], strict=True)} for own in (broad, narrow)
    )
    classes: dict[str, dict[str, list[str]]] = {}
    for word, outer, inner in zip(words, broad, narrow, strict=True):
        classes.setdefault(broad_names[outer], {}).setdefault(narrow_names[inner], []).append(word)
    return {
        name: {inner: " ".join(own) for inner, own in members.items()} for name, members in classes.items()
    }


def ship(trained: Path, docs: list[Doc], teacher: str) -> None:
    nlp = spacy.load(trained)
    nlp.vocab.lookups.add_table("lemma_lookup", lemma_table(docs))
    nlp.meta.update(name="reviews", version="1.0.0", license="Apache-2.0", performance={})
    nlp.config["paths"].update(train=None, dev=None)
    shutil.rmtree(PIPELINE, ignore_errors=True)
    PIPELINE.parent.mkdir(exist_ok=True)
    nlp.to_disk(PIPELINE)
    (PIPELINE / WORD_CLASSES_FILE).write_text(json.dumps(word_classes(teacher, docs)))
    # The store lists every word of the training text, and the pipeline needs only its labels.
    labels = sorted({label for own in nlp.pipe_labels.values() for label in own})
    (PIPELINE / "vocab" / "strings.json").write_text(json.dumps(labels))


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.argument("work", type=FOLDER)
@click.option("--teacher", "teachers", multiple=True, default=["en_core_web_md", "en_core_web_sm"])
def main(data: Path, work: Path, teachers: tuple[str, ...]) -> None:
    work.mkdir(parents=True, exist_ok=True)
    parses = [work / f"{Path(teacher).name}.spacy" for teacher in teachers]
    with ProcessPoolExecutor() as pool:
        list(pool.map(parse, teachers, [sentences(data, "train")] * len(teachers), parses))
    parse(teachers[-1], sentences(data, "dev")[::3], work / "dev.spacy")

    blank = spacy.blank("en")
    docs = [doc for path in parses for doc in DocBin().from_disk(path).get_docs(blank.vocab)]
    DocBin(docs=roughen(docs, blank, random.Random(0))).to_disk(work / "train.spacy")
    paths = {"paths.train": str(work / "train.spacy"), "paths.dev": str(work / "dev.spacy")}
    fill_config(work / "config.cfg", Path(__file__).with_suffix(".cfg"), silent=True)
    train(work / "config.cfg", work, overrides=paths)

    ship(work / "model-best", docs, teachers[0])


if __name__ == "__main__":
    main()
