"""Text in, labels out."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Self

from absa_model.analyser import Review, batches
from absa_model.attribution import Scored, mentions_of, score
from absa_model.explanation import Explanation, explain
from absa_model.labelling import label
from absa_model.labels import Labels, Polarity
from absa_model.matrix import Matrix
from absa_model.mentions import strongest
from absa_model.model import Model
from absa_model.shipped import DEFAULT_MODEL


class Tagger:
    """A model with the matrix that it scores by: its own, or a later one."""

    def __init__(self, model: Model, matrix: Matrix | None = None) -> None:
        self.model = model
        self.matrix = matrix or model.matrix
        model.check(self.matrix)

    @classmethod
    def load(cls, name_or_folder: str | Path = DEFAULT_MODEL, pipeline: str | Path | None = None) -> Self:
        """Open a shipped model or a folder. `pipeline` names another spaCy pipeline than the model's own."""
        return cls(Model.load(name_or_folder, pipeline))

    @property
    def name(self) -> str:
        return self.matrix.name

    @property
    def version(self) -> str:
        return self.matrix.version

    @property
    def categories(self) -> tuple[str, ...]:
        return self.matrix.categories

    def with_matrix(self, matrix: Matrix) -> Self:
        return type(self)(self.model, matrix)

    def tag(self, text: str) -> Labels:
        return next(self.tag_many([text]))

    def tag_many(self, texts: Iterable[str]) -> Iterator[Labels]:
        """Label texts lazily, a batch at a time, in order."""
        reader = self.model.analyser.reader
        for batch in _batches(texts):
            with _collector_paused():
                labels = [label(reader, self.matrix, *pair) for pair in self._scored(batch)]
            yield from labels

    def polarities(self, texts: Iterable[str]) -> Iterator[dict[str, Polarity]]:
        """Each text's polarity towards every category, supposing that it mentions it. Never "mixed"."""
        reader, matrix = self.model.analyser.reader, self.matrix
        for _, sentences in chain.from_iterable(map(self._scored, _batches(texts))):
            yield {
                name: strongest(
                    [matrix.lean(one.leaning, one.cues) for one in mentions_of(reader, sentences, at)]
                )
                for at, name in enumerate(self.categories)
            }

    def explain(self, text: str) -> list[Explanation]:
        """The score of every category in every sentence, best first, with the features behind it."""
        return list(explain(self.model.analyser, self.matrix, text))

    def save(self, folder: str | Path) -> None:
        Model(self.model.card, self.model.analyser, self.matrix, self.model.knowledge).save(folder)

    def _scored(self, batch: list[str]) -> Iterator[tuple[Review, list[Scored]]]:
        reviews = self.model.analyser.analyse(batch)
        return zip(reviews, score(self.model.analyser, self.matrix, reviews), strict=True)


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    if isinstance(texts, str):
        raise TypeError("Give a list of texts, or call tag() for one.")
    return batches(texts, str)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A batch makes many lists and no cycles. Searching them for cycles would cost a tenth of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
