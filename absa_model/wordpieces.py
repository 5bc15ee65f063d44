"""The contract between a trained network and its folder. It needs neither spaCy nor PyTorch."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

from tokenizers import Tokenizer

# The columns that the network gives each word.
TERM_BEGINS, TERM_GOES_ON, OPINION = range(3)
POLARITY = slice(3, 6)
MEANING = slice(6, None)  # A chance per concept, then any general dimensions.

NETWORK_FILE = "encoder.onnx"
_MOST_PIECES = 5  # Of one word; the rest of a longer one adds cost and no sense.


@dataclass(frozen=True)
class Layout:
    opening: list[int]
    closing: list[int]
    window: int  # The most pieces in one pass.
    concepts: list[str]
    taught_terms: bool = False  # It was trained on the very term labels that it should give.


class WordPieces:
    """Spells out words, already split and lowered, in a network's own vocabulary."""

    def __init__(self, tokenizer: Tokenizer, layout: Layout) -> None:
        self.layout = layout
        self._tokenizer = tokenizer
        self.spell = lru_cache(50_000)(self._spell)

    @classmethod
    def load(cls, folder: Path) -> Self:
        layout = Layout(**json.loads((folder / "encoder.json").read_bytes()))
        return cls(Tokenizer.from_file(str(folder / "tokenizer.json")), layout)

    def save(self, folder: Path) -> None:
        (folder / "encoder.json").write_text(json.dumps(asdict(self.layout)), encoding="utf-8")
        self._tokenizer.save(str(folder / "tokenizer.json"), pretty=False)

    def _spell(self, word: str) -> list[int]:
        for text in (word, "-"):  # A word of nothing but marks may have no piece at all.
            if pieces := self._tokenizer.encode(f" {text}", add_special_tokens=False).ids:
                break
        return list(pieces[:_MOST_PIECES])

    def windows(self, words: Sequence[str]) -> list[tuple[list[int], list[int]]]:
        """The pieces of each pass over a sentence, and where in them each word begins."""
        opening, closing = self.layout.opening, self.layout.closing
        room = self.layout.window - len(closing) - _MOST_PIECES
        passes = []
        pieces = opening.copy()
        firsts: list[int] = []
        for spelled in map(self.spell, words):
            if len(pieces) > room:
                passes.append((pieces + closing, firsts))
                pieces, firsts = opening.copy(), []
            firsts.append(len(pieces))
            pieces += spelled
        return [*passes, (pieces + closing, firsts)]
