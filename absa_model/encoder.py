"""Runs the ONNX encoder once over each sentence."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from absa_model.analysis import Sentence
from absa_model.arithmetic import session
from absa_model.errors import ModelError
from absa_model.wordpieces import MEANING, NETWORK_FILE, WordPieces

_PIECES_PER_RUN = 768  # Keeps a run's activations in the processor's cache.


class Encoder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self._pieces = WordPieces.load(folder)
            self._session = session(folder / NETWORK_FILE)
        except Exception as error:  # Neither library has an exception class of its own.
            raise ModelError(f"The encoder in {folder} is missing or damaged: {error}") from error
        self.layout = self._pieces.layout
        self._width: int = self._session.get_outputs()[0].shape[-1]

    def encode(self, sentences: Sequence[Sentence]) -> None:
        """Set each sentence's `encoding`.

        Only passes of one length run together. With no padding and no scale shared across a batch,
        a sentence's neighbours cannot change its result.
        """
        by_length: defaultdict[int, list[tuple[list[int], list[int], int]]] = defaultdict(list)
        words = 0
        for sentence in sentences:
            for pieces, firsts in self._pieces.windows(sentence.words):
                by_length[len(pieces)].append((pieces, firsts, words))
                words += len(firsts)
        encodings = np.empty((words, self._width), np.float32)
        for length, passes in by_length.items():
            size = max(1, _PIECES_PER_RUN // length)
            for at in range(0, len(passes), size):
                run = passes[at : at + size]
                (outputs,) = self._session.run(None, {"pieces": np.array([pieces for pieces, _, _ in run])})
                sources = [row * length + first for row, (_, firsts, _) in enumerate(run) for first in firsts]
                targets = [word for _, firsts, start in run for word in range(start, start + len(firsts))]
                encodings[targets] = outputs.reshape(-1, self._width)[sources]
        words = 0
        for sentence in sentences:
            sentence.encoding = encodings[words : (words := words + len(sentence.words))]


def meanings(sentences: Sequence[Sentence]) -> NDArray[np.float32]:
    """The semantic vector of every token, end to end."""
    return np.concatenate([one.encoding[:, MEANING] for one in sentences if one.encoding is not None])
