"""Trains from a few words per category: raw sentences are labelled by those words and by their meaning."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from absa_model.analyser import Analyser
from absa_model.analysis import Sentence
from absa_model.encoder import meanings
from absa_model.errors import DataError
from absa_model.example import Example
from absa_model.presets import DEFAULT_PRESET, Preset
from absa_model.progress import Progress
from absa_model.semantics import Floats
from absa_model.tagger import Tagger
from absa_model.training import train
from absa_model.unlabelled import SAMPLE_SIZE
from absa_model.unlabelled.category_file import Topic
from absa_model.unlabelled.reading import analysed, sample_texts, semantic_analyser, sentence_texts

_ROUNDS = 4
# A sentence without a seed word must be nearer to a category than this share of those with one.
_NEAR = 0.2
# Directions with less than this many times the mean variance are left nearly as they are.
_STRONG = 3.0


def train_from_seeds(
    topics: Mapping[str, Topic],
    texts: Iterable[str],
    *,
    preset: str = DEFAULT_PRESET,
    settings: Preset | None = None,
    name: str = "custom",
    progress: Progress | None = None,
    pipeline: str | Path | None = None,
    sample_size: int = SAMPLE_SIZE,
    note: Callable[[str], None] = lambda message: None,
) -> Tagger:
    sample = sample_texts(texts, sample_size)
    examples = label_by_seeds(topics, sample, semantic_analyser(pipeline), progress, note)
    tagger = train(
        examples, preset=preset, settings=settings, name=name, progress=progress, pipeline=pipeline
    )
    about = f"{len(examples):,} sentences of {len(sample):,} reviews, model-labelled from seed words"
    tagger.model.card = replace(tagger.model.card, data=about)
    return tagger


def label_by_seeds(
    topics: Mapping[str, Topic],
    texts: list[str],
    analyser: Analyser,
    progress: Progress | None,
    note: Callable[[str], None],
) -> list[Example]:
    """One example per sentence. The fallback's words only keep sentences away from other categories."""
    seeds = _Seeds(topics, analyser)
    sentences: list[str] = []
    vectors: list[NDArray[np.float32]] = []
    matches: list[list[bool]] = []
    for review in analysed(analyser, texts, progress):
        sentences += sentence_texts(review)
        vectors += [meanings([sentence]).mean(axis=0) for sentence in review.sentences]
        matches += map(seeds.match, review.sentences)
    if not sentences:
        raise DataError("None of the reviews has English text. Check which field holds it.")
    seeds.report_unseen(note)

    fallback = np.array([topic.fallback for topic in topics.values()])
    matched = np.array(matches)
    named = matched & ~fallback
    matched &= ~fallback | ~named.any(axis=1, keepdims=True)
    centred = np.array(vectors, np.float64) - np.mean(vectors, axis=0)
    with threadpool_limits(1):
        view = _evening_out(centred)
        labels = (named | _nearest(_unit(centred @ view), seeds.centres(view), matched)) & ~fallback
    labels |= fallback & ~labels.any(axis=1, keepdims=True)
    names = np.array(list(topics), object)
    return [Example(text, dict.fromkeys(names[row])) for text, row in zip(sentences, labels, strict=True)]


def _evening_out(centred: Floats) -> Floats:
    """A projection that damps the strongest directions, such as tone and length, so that topic decides."""
    variances, axes = np.linalg.eigh(centred.T @ centred)
    view: Floats = axes / np.sqrt(variances + _STRONG * variances.mean() + 1e-9)
    return view


def _nearest(sentences: Floats, seed_centres: Floats, matched: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """k-means, with each centre held halfway to its seed words, and far sentences left out."""
    members = matched
    for _ in range(_ROUNDS):
        cosines = sentences @ _unit(seed_centres + _unit(members.T @ sentences)).T
        bars = [
            np.quantile(column[own], _NEAR) if own.any() else np.inf
            for column, own in zip(cosines.T, matched.T, strict=True)
        ]
        members = (cosines > bars) & (cosines == cosines.max(axis=1, keepdims=True))
    return members


def _unit(rows: Floats) -> Floats:
    units: Floats = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)
    return units


class _Seeds:
    """Finds seed words and phrases in sentences, and gathers what they mean there."""

    def __init__(self, topics: Mapping[str, Topic], analyser: Analyser) -> None:
        self._topics = topics
        written = [(at, word) for at, topic in enumerate(topics.values()) for word in topic.words]
        self._by_first: defaultdict[str, list[tuple[list[str], tuple[int, str]]]] = defaultdict(list)
        parsed = analyser.parser.parse([word.lower() for _, word in written])
        for seed, phrase in zip(written, parsed, strict=True):
            for form in (phrase.lemmas, phrase.words):
                self._by_first[form[0]].append((form, seed))
        self._sums: dict[tuple[int, str], Floats] = {}
        self._counts: Counter[tuple[int, str]] = Counter()
        self._total: Floats | float = 0.0
        self._tokens = 0

    def match(self, sentence: Sentence) -> list[bool]:
        vectors = meanings([sentence]).astype(np.float64)
        self._total = self._total + vectors.sum(axis=0)
        self._tokens += len(vectors)
        found = [False] * len(self._topics)
        for seed, place in self._find(sentence):
            found[seed[0]] = True
            self._sums[seed] = self._sums.get(seed, 0.0) + vectors[place].mean(axis=0)
            self._counts[seed] += 1
        return found

    def _find(self, sentence: Sentence) -> Iterator[tuple[tuple[int, str], slice]]:
        for tokens in (sentence.lemmas, sentence.words):
            for start, token in enumerate(tokens):
                for form, seed in self._by_first.get(token, ()):
                    if tokens[(place := slice(start, start + len(form)))] == form:
                        yield seed, place

    def report_unseen(self, note: Callable[[str], None]) -> None:
        for at, (name, topic) in enumerate(self._topics.items()):
            unseen = [word for word in topic.words if (at, word) not in self._sums]
            if unseen == topic.words and not topic.fallback:
                raise DataError(f"No review holds any word of {name!r}. Give it words that reviewers use.")
            if unseen:
                note(f"Not in the reviews, and so of no use to {name!r}: {', '.join(unseen)}.")

    def centres(self, view: Floats) -> Floats:
        """A unit vector per category, to which each of its words adds as much, however rare it is."""
        average = np.divide(self._total, self._tokens)
        centres = np.zeros((len(self._topics), len(average)))
        for seed, total in self._sums.items():
            centres[seed[0]] += _unit((total / self._counts[seed] - average) @ view)
        return _unit(centres)
