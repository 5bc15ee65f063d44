"""Step 2: trains the encoder on the lessons, pruning it on the way, and exports it in int8."""

import random
from pathlib import Path

import click
import torch
from transformers import AutoModel

from absa_model.fine_tuning.lesson import Lesson
from absa_model.fine_tuning.network import FIRST_CONCEPT, word_pieces
from absa_model.fine_tuning.teaching import lesson_loss, shuffled_batches
from recipes.domains import CONCEPTS
from recipes.encoder.finishing import finish
from recipes.encoder.lessons import read_lessons
from recipes.encoder.pruning import SIZES, train_and_prune
from recipes.encoder.student import Student

BASE = "sentence-transformers/all-MiniLM-L6-v2"
# Epochs, learning rate, sizes, and how often a source is shown in each epoch. CEBaB's edits repeat one
# another, and MAMS is the only source of restaurant terms. The second round leans further to restaurants.
_ROUNDS = [
    (4, 3e-4, SIZES, {"mams": 1.6, "cebab-edit": 0.4, "synthetic": 0.5, "groceries": 0.4, "courses": 0.8}),
    (
        2,
        2e-4,
        [(*SIZES[-1][:2], 1.0)],
        {"mams": 1.6, "cebab-edit": 0.5, "synthetic": 0.5, "groceries": 0.3}
        | {"courses": 0.55, "hotels": 0.7, "phones": 0.75},
    ),
]


def _epoch(
    lessons: list[tuple[str, Lesson]], shares: dict[str, float], rng: random.Random
) -> list[list[Lesson]]:
    shown = [one for source, one in lessons for _ in range(int(shares.get(source, 1) + rng.random()))]
    return list(shuffled_batches(shown, 450, rng))


@click.command(help=__doc__)
@click.argument("work", type=Path)
@click.argument("out", type=Path)
def main(work: Path, out: Path) -> None:
    torch.manual_seed(0)
    rng = random.Random(0)
    lessons = read_lessons(work)
    pieces = word_pieces(BASE, CONCEPTS)
    base = AutoModel.from_pretrained(BASE, dtype=torch.float32)
    student = Student(base, FIRST_CONCEPT + len(CONCEPTS), pieces.layout.window)
    for epochs, rate, sizes, shares in _ROUNDS:
        batches = [batch for _ in range(epochs) for batch in _epoch(lessons, shares, rng)]
        train_and_prune(student, batches, lambda batch: lesson_loss(student, pieces, batch), sizes, rate)
    finish(student, BASE, pieces, [words for _, one in lessons for words in one.sentences], out)


if __name__ == "__main__":
    main()
