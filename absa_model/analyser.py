"""The part of a model that never changes live: from texts to analysed sentences and their features."""

import copy
import hashlib
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from absa_model.analysis import Parser, Sentence
from absa_model.encoder import Encoder, meanings
from absa_model.errors import DataError
from absa_model.features import Keys, bag_keys
from absa_model.labels import MAX_CHARACTERS, Status
from absa_model.language import is_english
from absa_model.mentions import Reader
from absa_model.presets import Preset
from absa_model.readout import Readout
from absa_model.rules import EXTRACTORS, Rules
from absa_model.semantics import pool
from absa_model.text import CleanText

T = TypeVar("T")

_BATCH_CHARACTERS = 60_000
_BATCH_TEXTS = 1000


@dataclass(slots=True)
class Review:
    clean: CleanText
    status: Status
    starts: list[int]  # Of each sentence, in the clean text.
    sentences: list[Sentence]


class Analyser:
    def __init__(self, preset: Preset, pipeline: str | Path, encoder: Path) -> None:
        self.preset = preset
        self.parser = Parser(pipeline)
        self.encoder = Encoder(encoder) if preset.semantic else None
        self.reader: Reader = (
            Readout(self.encoder.layout) if self.encoder else Rules(EXTRACTORS[preset.terms])
        )
        self.fingerprint = _fingerprint(self.parser.folder, *([encoder] if self.encoder else []))
        self._parsing = threading.Lock()  # Threads may share a model, but not the inside of spaCy.

    def without_encoder(self) -> Self:
        """Gives the same counted features at a third of the cost, and no vectors or mentions."""
        plain = copy.copy(self)
        plain.encoder = None
        return plain

    def analyse(self, texts: Sequence[str], *, any_language: bool = False) -> list[Review]:
        reviews = []
        pieces: list[str] = []
        for text in texts:
            if len(text) > MAX_CHARACTERS:
                raise DataError(f"A text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
            clean = CleanText(text)
            found = list(clean.sentences())
            if found and (any_language or is_english(clean.text)):
                reviews.append(Review(clean, "ok", [start for start, _ in found], []))
                pieces += [piece for _, piece in found]
            else:
                reviews.append(Review(clean, "unsupported_language" if found else "empty", [], []))
        with self._parsing:
            sentences = self.parser.parse(pieces)
        if self.encoder:
            self.encoder.encode(sentences)
        taken = 0
        for review in reviews:
            review.sentences = sentences[taken : (taken := taken + len(review.starts))]
        return reviews

    def features(self, bags: Sequence[Sequence[Sentence]]) -> tuple[Keys, NDArray[np.int8] | None]:
        """The keys of bags of sentences, none of them empty, and a vector for each if there is an encoder."""
        keys = bag_keys(bags, self.preset.families)
        if not self.encoder:
            return keys, None
        sizes = [sum(len(sentence.words) for sentence in bag) for bag in bags]
        tokens = meanings([sentence for bag in bags for sentence in bag])
        return keys, pool(tokens, np.cumsum([0, *sizes[:-1]]).tolist())


def batches(items: Iterable[T], text: Callable[[T], str], room: int = _BATCH_CHARACTERS) -> Iterator[list[T]]:
    """Group items so that a batch's memory is bounded by its characters, not by how many it has."""
    batch: list[T] = []
    characters = 0
    for item in items:
        batch.append(item)
        characters += len(text(item))
        if characters >= room or len(batch) >= _BATCH_TEXTS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _fingerprint(*folders: Path) -> str:
    """Changes with the weights alone: the notes and settings beside them may be rewritten harmlessly."""
    digest = hashlib.sha256()
    for folder in folders:
        for path in sorted([*folder.glob("*/model"), *folder.glob("*.onnx")]):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
