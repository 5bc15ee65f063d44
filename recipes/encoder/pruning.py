"""Trains the student while cutting it down, a stage at a time, to the size that fits the speed bar."""

from collections.abc import Callable

import click
import torch
from torch import Tensor

from absa_model.fine_tuning.lesson import Lesson
from absa_model.fine_tuning.network import DEVICE
from recipes.encoder.student import HEAD_WIDTH, Student

# Heads and neurons per layer, and the share of the batches spent at each size.
SIZES = [
    (12, 1536, 0.03),
    (10, 1100, 0.02),
    (8, 800, 0.03),
    (7, 600, 0.03),
    (6, 450, 0.04),
    (5, 340, 0.05),
    (4, 256, 0.8),
]


def train_and_prune(
    student: Student,
    batches: list[list[Lesson]],
    loss_of: Callable[[list[Lesson]], Tensor],
    sizes: list[tuple[int, int, float]],
    rate: float,
) -> None:
    student.to(DEVICE).train()
    done = 0
    salience: list[Tensor] = []
    for heads, neurons, share in sizes:
        for layer, own in zip(student.layers, salience, strict=False):
            by_head, by_neuron = own.split([layer.merge.in_features, layer.contract.in_features])
            layer.shrink(
                by_head.view(-1, HEAD_WIDTH).sum(1).topk(heads).indices, by_neuron.topk(neurons).indices
            )
        salience = [0] * len(student.layers)
        optimiser = torch.optim.AdamW(student.parameters(), betas=(0.9, 0.98), fused=True)
        stage = batches[done : done + max(1, round(len(batches) * share))]
        for step, batch in enumerate(stage):
            optimiser.param_groups[0]["lr"] = rate * min(1, (step + 1) / 40, 1.3 * (1 - done / len(batches)))
            loss = loss_of(batch)
            loss.backward()
            if step >= len(stage) - 50:
                salience = [
                    own + layer.salience().abs() for own, layer in zip(salience, student.layers, strict=True)
                ]
            torch.nn.utils.clip_grad_norm_(student.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            if (done := done + 1) % 200 == 0:
                click.echo(f"Step {done:,} of {len(batches):,}, loss {loss.item():.3f}", err=True)
    student.eval()
