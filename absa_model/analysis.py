"""Runs a spaCy pipeline over sentences and hands on what it found as plain lists."""

import gc
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from numpy.typing import NDArray

from absa_model.arithmetic import speed_up
from absa_model.errors import ModelError

# Beside a pipeline's own files: classes of words that are used alike, as {broad: {narrow: "word word"}}.
WORD_CLASSES_FILE = "word-classes.json"

_COLUMNS = [
    spacy.attrs.IDS[name] for name in ("NORM", "LEMMA", "TAG", "DEP", "ENT_TYPE", "HEAD", "IDX", "LENGTH")
]
# spaCy remembers every word it meets. Loading it afresh costs far less than `memory_zone`, which
# turns off the tokenizer's cache and rebuilds each word in every batch.
_MOST_STRINGS = 60_000


@dataclass(slots=True)
class Sentence:
    """One list entry per token. Words are spaCy's norms: lower case, with contractions spelled out."""

    words: list[str]
    lemmas: list[str]
    classes: list[tuple[str, str] | None]  # The broad and the narrow class of the lemma.
    tags: list[str]  # Penn Treebank
    relations: list[str]
    entities: list[str]  # The entity's type, or "".
    heads: list[int]
    starts: list[int]  # In the sentence's own text.
    lengths: list[int]
    encoding: NDArray[np.float32] | None = None  # A row per token, where the model has an encoder.


class _Memo(dict[int, str]):
    def __init__(self, find: Callable[[int], str]) -> None:
        self._find = find

    def __missing__(self, key: int) -> str:
        value = self[key] = self._find(key)
        return value


class Parser:
    """A spaCy pipeline, by package name or folder, whose memory stays flat on an endless stream."""

    def __init__(self, pipeline: str | Path) -> None:
        try:
            self._load(pipeline)
            self.folder = Path(self._nlp.path)
            self._classes = _word_classes(self.folder / WORD_CLASSES_FILE)
        except Exception as error:  # A damaged folder fails in whichever reader meets it first.
            cause = str(error).strip().partition("\n")[0]
            raise ModelError(
                f"Cannot load the spaCy pipeline {pipeline}: name an installed one or a folder. {cause}"
            ) from error
        if not {"tagger", "parser"} <= set(self._nlp.pipe_names):
            raise ModelError(f"The spaCy pipeline {pipeline} needs a tagger and a parser.")

    def _load(self, pipeline: str | Path) -> None:
        nlp = spacy.load(pipeline)
        speed_up(nlp)
        strings = nlp.vocab.strings
        table = nlp.vocab.lookups.get_table("lemma_lookup", {})
        nlp.tokenizer.max_cache_size = _MOST_STRINGS  # type: ignore[union-attr]
        self._nlp = nlp
        self._names = _Memo(strings.__getitem__)
        self._lemmas = _Memo(lambda key: str(table.get(key) or strings[key]).lower())
        self._string_limit = len(strings) + _MOST_STRINGS

    def parse(self, texts: Sequence[str]) -> list[Sentence]:
        if not texts:
            return []
        if len(self._nlp.vocab.strings) > self._string_limit:
            self._load(self.folder)
            gc.collect()  # The old layers are in cycles.
        nlp, name, lemma = self._nlp, self._names.__getitem__, self._lemmas.__getitem__
        arrays = [
            doc.to_array(_COLUMNS)
            for doc in nlp.pipe(texts, batch_size=256, component_cfg={"parser": {"batch_size": 512}})
        ]
        sizes = np.array([len(array) for array in arrays])
        ends = sizes.cumsum()
        norms, lemmas, tags, relations, entities, heads, starts, lengths = np.concatenate(arrays).T
        columns: tuple[list[Any], ...] = (
            list(map(name, norms.tolist())),
            spelled := list(map(lemma, np.where(lemmas, lemmas, norms).tolist())),
            list(map(self._classes.get, spelled)),
            *(list(map(name, column.tolist())) for column in (tags, relations, entities)),
            (heads.astype(np.int64) + np.arange(ends[-1]) - (ends - sizes).repeat(sizes)).tolist(),
            starts.tolist(),
            lengths.tolist(),
        )
        stretches = list(map(slice, (ends - sizes).tolist(), ends.tolist()))
        return list(map(Sentence, *(map(column.__getitem__, stretches) for column in columns)))


def _word_classes(path: Path) -> dict[str, tuple[str, str]]:
    classes: dict[str, tuple[str, str]] = {}
    for broad, members in json.loads(path.read_bytes()).items() if path.exists() else ():
        for narrow, words in members.items():
            classes.update(dict.fromkeys(words.split(), (f"broadly like {broad}", f"like {narrow}")))
    return classes
