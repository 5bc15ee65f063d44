"""Step 4: trains the student on the teacher's answers, pruning it on the way, and exports it in int8."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModel

from absa_model.fine_tuning import network as net
from absa_model.wordpieces import WordPieces
from recipes.domains import CONCEPTS
from recipes.encoder import workbench
from recipes.encoder.finishing import finish
from recipes.encoder.pruning import train_and_prune
from recipes.encoder.student import Student

TAUGHT = net.FIRST_CONCEPT + len(CONCEPTS)


@dataclass
class Shelf:
    """Sentences of one length in pieces, which therefore need no padding."""

    pieces: Tensor
    firsts: Tensor  # Whether a word starts at each piece.
    targets: Tensor


@torch.no_grad()
def shelve(teacher: net.Network, pieces: WordPieces, sentences: list[list[str]]) -> list[Shelf]:
    by_length = defaultdict(list)
    for words in sentences:
        if len(passes := pieces.windows(words)) == 1:
            by_length[len(passes[0][0])].append((words, *passes[0]))
    shelves = []
    for length, rows in by_length.items():
        firsts = np.zeros((len(rows), length), bool)
        for own, (_, _, starts) in zip(firsts, rows, strict=True):
            own[starts] = True
        ids = torch.tensor([spelled for _, spelled, _ in rows], device=net.DEVICE)
        targets = torch.zeros((*ids.shape, TAUGHT), dtype=torch.half, device=net.DEVICE)
        shelf = Shelf(ids, torch.from_numpy(firsts).to(net.DEVICE), targets)
        for at in range(0, len(rows), 1024):
            part = slice(at, at + 1024)
            logits, real = net.by_word(teacher, teacher.pieces, [[words] for words, _, _ in rows[part]])
            targets[part][shelf.firsts[part]] = logits[real].half()
        shelves.append(shelf)
    return shelves


def draw(shelves: list[Shelf], size: int, rng: random.Random) -> Iterator[Shelf]:
    weights = [shelf.pieces.numel() for shelf in shelves]
    while True:
        (shelf,) = rng.choices(shelves, weights)
        count, length = shelf.pieces.shape
        rows = torch.randint(count, (max(1, size // length),), device=net.DEVICE)
        yield Shelf(shelf.pieces[rows], shelf.firsts[rows], shelf.targets[rows].float())


def loss_of(student: Student, batch: Shelf) -> Tensor:
    with net.half_precision():
        logits = student(batch.pieces).float()
    wanted, real = batch.targets, batch.firsts
    concepts = slice(net.FIRST_CONCEPT, TAUGHT)

    def choice(given: Tensor, target: Tensor) -> Tensor:
        return -(target.softmax(-1) * given.log_softmax(-1)).sum(-1)

    def binary(given: Tensor, target: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(given, target.sigmoid(), reduction="none")

    in_term = 1 - wanted[..., net.TAGS].softmax(-1)[..., 0]
    by_word = (
        2 * choice(logits[..., net.TAGS], wanted[..., net.TAGS])
        + 0.5 * binary(logits[..., net.OPINION], wanted[..., net.OPINION])
        + (0.4 + 2 * in_term) * choice(logits[..., net.POLARITY], wanted[..., net.POLARITY])
        + 0.4 * binary(logits[..., concepts], wanted[..., concepts]).sum(-1)
    )
    presence, polarity = net.by_concept(logits, real, len(CONCEPTS))
    wanted_presence, wanted_polarity = net.by_concept(wanted, real, len(CONCEPTS))
    by_text = binary(presence, wanted_presence) + wanted_presence.sigmoid() * choice(
        polarity, wanted_polarity
    )
    return (by_word * real).sum() / real.sum() + 0.3 * by_text.sum(-1).mean()


@click.command(help=__doc__)
@click.argument("work", type=Path)
@click.argument("out", type=Path)
@click.option("--teacher", "teacher_base", default=workbench.TEACHER)
@click.option("--student", "student_base", default=workbench.STUDENT)
@click.option("--steps", default=14_000)
@click.option("--batch-pieces", default=24_000)
@click.option("--rate", default=6e-4)
def main(
    work: Path, out: Path, teacher_base: str, student_base: str, steps: int, batch_pieces: int, rate: float
) -> None:
    torch.manual_seed(0)
    rng = random.Random(0)
    teacher = net.Network(teacher_base, CONCEPTS)
    teacher.load_state_dict(torch.load(work / "teacher.pt", net.DEVICE, weights_only=True))
    pieces = net.word_pieces(student_base, CONCEPTS)
    real = [words for _, _, lesson in workbench.read_lessons(work, "train") for words in lesson.sentences]
    varied = [text.split() for text in workbench.read(work, "variations") if text.strip()]
    shelves = shelve(teacher.to(net.DEVICE).eval(), pieces, 2 * real + varied)
    click.echo(f"student: {sum(len(shelf.pieces) for shelf in shelves):,} sentences labelled")

    student = Student(
        AutoModel.from_pretrained(student_base, dtype=torch.float32), TAUGHT, pieces.layout.window
    )
    batches = draw(shelves, batch_pieces, rng)
    train_and_prune(student, lambda: loss_of(student, next(batches)), steps, rate)
    finish(student, student_base, pieces, real, out)


if __name__ == "__main__":
    main()
