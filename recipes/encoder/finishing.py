"""Gives the trained student general dimensions, for domains that no lesson covers, and exports it."""

import random
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModel

from absa_model.fine_tuning.network import POLARITY, TAGS, export
from absa_model.wordpieces import NETWORK_FILE, WordPieces
from recipes.encoder.quantise import quantise
from recipes.encoder.student import Student

CONTEXT = 48  # Principal components of the student's last layer.
TOPICS = 112  # Those of what its base model makes of each piece alone.
_COMMON = 2e-3  # A piece with this share of all text counts for half.
# ROAST leaves many terms unmarked and MAMS is rich in neutral ones, so both "no term" and "neutral" are
# likelier in the lessons than in reviews. This much comes off their logits.
_TILT = 0.9


@torch.no_grad()
def finish(student: Student, base: str, pieces: WordPieces, sentences: list[list[str]], out: Path) -> None:
    student.cpu()
    passes = [pieces.windows(words)[0][0] for words in sentences]
    by_length = defaultdict(list)
    for spelled in random.Random(0).sample(passes, min(len(passes), 1200)):
        by_length[len(spelled)].append(spelled)
    usual = [torch.tensor(rows) for rows in by_length.values()]
    centre, view = _components(
        torch.cat([student.hidden(rows)[:, 1:-1].flatten(0, 1) for rows in usual]), CONTEXT, 0.15
    )
    student.head.bias[[TAGS.start, POLARITY.stop - 1]] -= _TILT
    student.widen(view.T, -centre @ view)

    model = AutoModel.from_pretrained(base, dtype=torch.float32).eval()
    layout, size = pieces.layout, student.pieces.num_embeddings
    alone = torch.tensor([[*layout.opening, piece, *layout.closing] for piece in range(size)])
    vectors = torch.cat([model(rows)[0].mean(dim=1) for rows in alone.split(512)])
    centre, view = _components(vectors, TOPICS, 0.25)
    shares = torch.from_numpy(np.bincount(np.concatenate(passes), minlength=size) / sum(map(len, passes)))
    topics = (vectors - centre) @ view * (_COMMON / (_COMMON + shares.float()))[:, None]
    student.topics = torch.nn.Embedding.from_pretrained(topics)

    export(student, pieces, out)
    quantise(out / NETWORK_FILE, [rows.numpy() for rows in usual])


def _components(vectors: Tensor, count: int, spread: float) -> tuple[Tensor, Tensor]:
    """A centre and a projection, half whitened so that the smaller components count too."""
    centre = vectors.mean(dim=0)
    variances, axes = torch.linalg.eigh(torch.cov(vectors.T))
    view = axes[:, -count:] / variances[-count:] ** 0.25
    return centre, view * spread / ((vectors - centre) @ view).std()
