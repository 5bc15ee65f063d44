"""Trains the student while cutting it down, a stage at a time, to the size that fits the speed bar."""

from collections.abc import Callable

import click
import torch
from torch import Tensor

from absa_model.fine_tuning.network import DEVICE
from recipes.encoder.student import HEAD_WIDTH, Student

# Heads and neurons per layer, and the share of the steps spent at each size.
SIZES = [
    (12, 1536, 0.03),
    (10, 1100, 0.02),
    (8, 800, 0.03),
    (7, 600, 0.03),
    (6, 450, 0.04),
    (5, 340, 0.05),
    (4, 256, 0.8),
]


def train_and_prune(student: Student, next_loss: Callable[[], Tensor], steps: int, rate: float) -> None:
    student.to(DEVICE).train()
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
                group["lr"] = rate * group["share"] * min(1, (step + 1) / 40, 1.3 * (1 - done / (steps + 9)))
            loss = next_loss()
            loss.backward()
            if step >= count - 50:
                salience = [
                    own + layer.salience().abs() for own, layer in zip(salience, student.layers, strict=True)
                ]
            torch.nn.utils.clip_grad_norm_(student.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            if (done := done + 1) % max(1, steps // 20) == 0:
                click.echo(f"student: step {done} of {steps}, loss {loss.item():.3f}")
    student.eval()
