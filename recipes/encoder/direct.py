"""Steps 2 to 4 in one, for a machine without a GPU: trains the student on the lessons themselves."""

import random
from pathlib import Path

import click
import torch
from transformers import AutoModel

from absa_model.fine_tuning.network import FIRST_CONCEPT, word_pieces
from absa_model.fine_tuning.teaching import lesson_loss, shuffled_batches
from recipes.domains import CONCEPTS
from recipes.encoder import workbench
from recipes.encoder.finishing import finish
from recipes.encoder.pruning import train_and_prune
from recipes.encoder.student import Student

# How often a source is shown in each epoch. CEBaB's edits repeat one another.
_SHARES = {"mams": 1.6, "cebab-edit": 0.4, "synthetic": 0.5, "groceries": 0.4, "courses": 0.8}


@click.command(help=__doc__)
@click.argument("work", type=Path)
@click.argument("out", type=Path)
@click.option("--epochs", default=4.0)
def main(work: Path, out: Path, epochs: float) -> None:
    torch.manual_seed(0)
    rng = random.Random(0)
    lessons = workbench.read_lessons(work, "train")
    plan = []
    for _ in range(int(epochs + 0.99)):
        shown = [one for source, _, one in lessons for _ in range(int(_SHARES.get(source, 1) + rng.random()))]
        plan += shuffled_batches(shown, 450, rng)
    pieces = word_pieces(workbench.STUDENT, CONCEPTS)
    base = AutoModel.from_pretrained(workbench.STUDENT, dtype=torch.float32)
    student = Student(base, FIRST_CONCEPT + len(CONCEPTS), pieces.layout.window)
    student.pieces.requires_grad_(False)
    torch.nn.init.constant_(student.head.bias[FIRST_CONCEPT:], -2.0)
    batches = iter(plan)
    steps = int(len(plan) * epochs / int(epochs + 0.99)) - 8
    train_and_prune(student, lambda: lesson_loss(student, pieces, next(batches)), steps, 3e-4)
    torch.save(student, work / "student.pt")
    finish(
        student, workbench.STUDENT, pieces, [words for _, _, one in lessons for words in one.sentences], out
    )


if __name__ == "__main__":
    main()
