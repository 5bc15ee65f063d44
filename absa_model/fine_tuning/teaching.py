"""Teaches a network from lessons."""

import random
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import get_linear_schedule_with_warmup

from absa_model.fine_tuning.lesson import Lesson
from absa_model.fine_tuning.network import (
    DEVICE,
    FIRST_CONCEPT,
    OPINION,
    POLARITY,
    TAGS,
    Network,
    by_concept,
    by_word,
)
from absa_model.wordpieces import WordPieces

_UNKNOWN = -100
_POLARITIES: dict[str, list[float]] = {
    "positive": [1, 0, 0],
    "negative": [0, 1, 0],
    "neutral": [0, 0, 1],
    "mixed": [0.5, 0.5, 0],
}
_HEAD_RATE = 1e-3
# Without a price on each word that shows a concept, all the words of a sentence would show it.
_SPARSITY = 0.1
# People disagree over a user's categories, and a network that is taught to be sure of them learns the noise.
_EMPHASIS, _DOUBT = 2.0, 0.05


def teach(
    network: Network,
    lessons: Sequence[Lesson],
    *,
    epochs: int,
    rate: float,
    batch_words: int,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> None:
    rng = random.Random(seed)
    plan = [batch for _ in range(epochs) for batch in shuffled_batches(lessons, batch_words, rng)]
    network.to(DEVICE).train()
    groups = [
        {"params": [one for one in network.body.parameters() if one.requires_grad], "lr": rate},
        {"params": list(network.head.parameters()), "lr": _HEAD_RATE},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    schedule = get_linear_schedule_with_warmup(optimiser, len(plan) // 12, len(plan))  # type: ignore[no-untyped-call]
    for step, batch in enumerate(plan, 1):
        lesson_loss(network, network.pieces, batch, _EMPHASIS, _DOUBT).backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        if progress:
            progress(step, len(plan))
    network.eval()


def lesson_loss(
    network: torch.nn.Module,
    pieces: WordPieces,
    batch: Sequence[Lesson],
    emphasis: float = 1,
    doubt: float = 0,
) -> Tensor:
    """`emphasis` weighs the concepts against all else, and `doubt` draws their labels from 0 and 1."""
    logits, real = by_word(network, pieces, [lesson.sentences for lesson in batch])
    return _loss(logits, real, _targets(batch, pieces.layout.concepts), emphasis, doubt)


def shuffled_batches(lessons: Sequence[Lesson], words: int, rng: random.Random) -> Iterator[list[Lesson]]:
    """Batches of like lengths, to spare padding, in random order."""
    batches: list[list[Lesson]] = [[]]
    size = 0
    for lesson in sorted(lessons, key=lambda lesson: lesson.size * rng.uniform(0.85, 1.15)):
        if size >= words:
            batches.append([])
            size = 0
        batches[-1].append(lesson)
        size += lesson.size
    rng.shuffle(batches)
    return iter(batches)


def _targets(batch: Sequence[Lesson], concepts: list[str]) -> dict[str, Tensor]:
    by_words, by_concepts = (len(batch), max(lesson.size for lesson in batch)), (len(batch), len(concepts))
    tags, opinions, presence = (
        np.full(by_words, _UNKNOWN),
        np.full(by_words, _UNKNOWN),
        np.full(by_concepts, _UNKNOWN),
    )
    word_polarity, polarity = np.zeros((*by_words, 3), np.float32), np.zeros((*by_concepts, 3), np.float32)
    candidates = np.zeros((*by_words, len(concepts)), bool)
    for at, lesson in enumerate(batch):
        presence[at, [concepts.index(name) for name in lesson.absent]] = 0
        for name, side in lesson.present.items():
            presence[at, concepts.index(name)] = 1
            polarity[at, concepts.index(name)] = _POLARITIES.get(side or "", 0)
        for marks, target, first, later, weight in (
            (lesson.opinions, opinions, 1, 1, 0.5),
            (lesson.terms, tags, 1, 2, 1.0),
        ):
            if marks is not None:
                target[at, : lesson.size] = 0
                for start, end, side, _ in marks:
                    target[at, start:end] = [first] + [later] * (end - start - 1)
                    word_polarity[at, start:end] = _POLARITIES.get(side or "", 0)
                    word_polarity[at, start:end] *= weight / (end - start)
        for start, end, _, names in lesson.terms or []:
            candidates[at, start:end, [concepts.index(name) for name in names]] = True
        word_polarity[at, :, 2] *= lesson.neutral_weight
        polarity[at, :, 2] *= lesson.neutral_weight
    arrays = {
        "tags": tags,
        "opinions": opinions,
        "word_polarity": word_polarity,
        "candidates": candidates,
        "presence": presence,
        "polarity": polarity,
    }
    return {name: torch.from_numpy(array).to(DEVICE) for name, array in arrays.items()}


def _loss(logits: Tensor, real: Tensor, targets: dict[str, Tensor], emphasis: float, doubt: float) -> Tensor:
    concepts = targets["presence"].shape[1]
    presence, polarity = by_concept(logits, real, concepts)
    own = logits[..., FIRST_CONCEPT : FIRST_CONCEPT + concepts]
    likeliest = own.masked_fill(~targets["candidates"], -1e4).amax(dim=-1)
    total = (
        _binary(presence, targets["presence"], doubt) * emphasis
        - (targets["polarity"] * polarity.log_softmax(-1)).sum()
        - (targets["word_polarity"] * logits[..., POLARITY].log_softmax(-1)).sum() / 2
        + functional.cross_entropy(logits[..., TAGS].transpose(1, 2), targets["tags"], reduction="sum") / 2
        + _binary(logits[..., OPINION], targets["opinions"]) / 4
        - (functional.logsigmoid(likeliest) * targets["candidates"].any(dim=-1)).sum() / 4
        + (own.sigmoid() * real[..., None]).sum() * _SPARSITY / 4
    )
    return total / real.sum() * 16


def _binary(logits: Tensor, targets: Tensor, doubt: float = 0) -> Tensor:
    known = (targets != _UNKNOWN).float()
    chances = (targets * known).clamp(doubt, 1 - doubt)
    return functional.binary_cross_entropy_with_logits(logits, chances, known, reduction="sum")
