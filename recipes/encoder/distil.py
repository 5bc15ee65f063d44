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
from absa_model.wordpieces import NETWORK_FILE, WordPieces
from recipes.domains import CONCEPTS
from recipes.encoder import workbench
from recipes.encoder.quantise import quantise
from recipes.encoder.student import HEAD_WIDTH, Student

# Beside the teacher's concepts, the student keeps this many principal components of its own base's
# word vectors. They carry the topics of domains that no lesson covers.
GENERAL = 128
TAUGHT = net.FIRST_CONCEPT + len(CONCEPTS)
# Heads and neurons per layer, and the share of the steps spent at each size. The last fits the speed bar.
SIZES = [
    (12, 1536, 0.05),
    (10, 1100, 0.03),
    (8, 800, 0.04),
    (7, 600, 0.04),
    (6, 450, 0.05),
    (5, 340, 0.06),
    (4, 256, 0.73),
]


@dataclass
class Shelf:
    """Sentences of one length in pieces, which therefore need no padding."""

    pieces: Tensor
    firsts: Tensor  # Whether a word starts at each piece.
    targets: Tensor


@torch.no_grad()
def shelve(
    teacher: net.Network, base: torch.nn.Module, pieces: WordPieces, sentences: list[list[str]]
) -> list[Shelf]:
    by_length = defaultdict(list)
    for words in sentences:
        if len(passes := pieces.windows(words)) == 1:
            by_length[len(passes[0][0])].append((words, *passes[0]))
    some = random.Random(0).sample(sentences, min(len(sentences), 4000))
    vectors, real = net.by_word(_Vectors(base), pieces, [[words] for words in some])
    centre = vectors[real].mean(dim=0)
    _, spreads, axes = torch.linalg.svd(vectors[real] - centre, full_matrices=False)
    view = axes[:GENERAL].T / spreads[:GENERAL].sqrt()  # Half whitened, so that small components count too.
    view *= 0.25 / ((vectors[real] - centre) @ view).std()

    shelves = []
    for length, rows in by_length.items():
        firsts = np.zeros((len(rows), length), bool)
        for own, (_, _, starts) in zip(firsts, rows, strict=True):
            own[starts] = True
        ids = torch.tensor([spelled for _, spelled, _ in rows], device=net.DEVICE)
        targets = torch.zeros((*ids.shape, TAUGHT + GENERAL), dtype=torch.half, device=net.DEVICE)
        shelf = Shelf(ids, torch.from_numpy(firsts).to(net.DEVICE), targets)
        for at in range(0, len(rows), 1024):
            part = slice(at, at + 1024)
            logits, real = net.by_word(teacher, teacher.pieces, [[words] for words, _, _ in rows[part]])
            with net.half_precision():
                vectors = base(ids[part])[0][shelf.firsts[part]]
            targets[part][shelf.firsts[part]] = torch.cat(
                [logits[real], (vectors - centre) @ view], dim=1
            ).half()
        shelves.append(shelf)
    return shelves


class _Vectors(torch.nn.Module):
    def __init__(self, base: torch.nn.Module) -> None:
        super().__init__()
        self.base = base

    def forward(self, pieces: Tensor, mask: Tensor) -> Tensor:
        return self.base(input_ids=pieces, attention_mask=mask)[0]


def draw(shelves: list[Shelf], size: int, rng: random.Random) -> Iterator[Shelf]:
    weights = [shelf.pieces.numel() for shelf in shelves]
    while True:
        (shelf,) = rng.choices(shelves, weights)
        count, length = shelf.pieces.shape
        rows = torch.randint(count, (max(1, size // length),), device=net.DEVICE)
        yield Shelf(shelf.pieces[rows], shelf.firsts[rows], shelf.targets[rows].float())


def loss_of(logits: Tensor, batch: Shelf) -> Tensor:
    wanted, real = batch.targets, batch.firsts
    concepts, general = slice(net.FIRST_CONCEPT, TAUGHT), slice(TAUGHT, None)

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
        + 8 * (logits[..., general] - wanted[..., general]).square().mean(-1)
    )
    presence, polarity = net.by_concept(logits, real, len(CONCEPTS))
    wanted_presence, wanted_polarity = net.by_concept(wanted, real, len(CONCEPTS))
    by_text = binary(presence, wanted_presence) + wanted_presence.sigmoid() * choice(
        polarity, wanted_polarity
    )
    return (by_word * real).sum() / real.sum() + 0.3 * by_text.sum(-1).mean()


def distil(student: Student, batches: Iterator[Shelf], steps: int, rate: float) -> None:
    student.to(net.DEVICE).train()
    done = 0
    salience: list[Tensor] = []
    for heads, neurons, share in SIZES:
        for layer, own in zip(student.layers, salience, strict=False):
            by_head, by_neuron = own.split([layer.merge.in_features, layer.contract.in_features])
            layer.shrink(
                by_head.view(-1, HEAD_WIDTH).sum(1).topk(heads).indices, by_neuron.topk(neurons).indices
            )
        salience = [0] * len(student.layers)
        # Rare words keep their place among the common ones if the embeddings move slowly.
        rest = [one for one in student.parameters() if one is not student.pieces.weight]
        groups = [{"params": rest, "share": 1.0}, {"params": [student.pieces.weight], "share": 0.15}]
        optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
        count = max(1, round(steps * share))
        for step in range(count):
            for group in optimiser.param_groups:
                group["lr"] = rate * group["share"] * min(1, (step + 1) / 60, 1.4 * (1 - done / (steps + 9)))
            batch = next(batches)
            with net.half_precision():
                logits = student(batch.pieces)
            loss = loss_of(logits.float(), batch)
            loss.backward()
            if step >= count - 100:
                salience = [
                    own + layer.salience().abs() for own, layer in zip(salience, student.layers, strict=True)
                ]
            torch.nn.utils.clip_grad_norm_(student.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            if (done := done + 1) % 1000 == 0:
                click.echo(f"student: step {done} of {steps}, loss {loss.item():.3f}")
    student.eval()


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
    base = AutoModel.from_pretrained(student_base, dtype=torch.float32).to(net.DEVICE).eval()
    pieces = net.word_pieces(student_base, CONCEPTS)
    real = [words for _, _, lesson in workbench.read_lessons(work, "train") for words in lesson.sentences]
    varied = [text.split() for text in workbench.read(work, "variations") if text.strip()]
    shelves = shelve(teacher.to(net.DEVICE).eval(), base, pieces, 2 * real + varied)
    click.echo(f"student: {sum(len(shelf.pieces) for shelf in shelves):,} sentences labelled")

    student = Student(base, TAUGHT + GENERAL, pieces.layout.window)
    distil(student, draw(shelves, batch_pieces, rng), steps, rate)
    net.export(student, pieces, out)
    usual = draw(shelves, 500, rng)
    quantise(out / NETWORK_FILE, [next(usual).pieces.cpu().numpy() for _ in range(40)])


if __name__ == "__main__":
    main()
