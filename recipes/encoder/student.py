"""The shipped network: a small BERT that gives up most of its heads and neurons as it learns."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from absa_model.fine_tuning.network import FIRST_CONCEPT

HEAD_WIDTH = 32


class Layer(nn.Module):
    def __init__(self, source: nn.Module) -> None:
        super().__init__()
        attention = source.attention.self
        parts = [attention.query, attention.key, attention.value]
        self.project = _linear(
            torch.cat([one.weight for one in parts]), torch.cat([one.bias for one in parts])
        )
        self.merge, self.first_norm = source.attention.output.dense, source.attention.output.LayerNorm
        self.expand, self.contract = source.intermediate.dense, source.output.dense
        self.second_norm = source.output.LayerNorm

    def forward(self, hidden: Tensor, mask: Tensor | None) -> Tensor:
        heads = self.merge.in_features // HEAD_WIDTH
        projected = self.project(hidden).reshape(hidden.shape[0], -1, 3 * heads, HEAD_WIDTH).transpose(1, 2)
        query, key, value = projected.split(heads, dim=1)
        attended = functional.scaled_dot_product_attention(query, key, value, mask).transpose(1, 2)
        hidden = self.first_norm(
            hidden + self.merge(attended.reshape(hidden.shape[0], -1, heads * HEAD_WIDTH))
        )
        # ReLU in place of BERT's GELU costs nothing once the next step has rounded to unsigned integers.
        return self.second_norm(hidden + self.contract(self.expand(hidden).relu()))

    def salience(self) -> Tensor:
        """How much the loss depends on each input of `merge`, then of `contract`, by the last gradients."""
        return torch.cat(
            [(one.weight * one.weight.grad).sum(dim=0) for one in (self.merge, self.contract)]
        ).detach()

    def shrink(self, heads: Tensor, neurons: Tensor) -> None:
        """Keep only these heads and neurons."""
        width = self.merge.in_features
        columns = torch.arange(width, device=heads.device).view(-1, HEAD_WIDTH)[heads].flatten()
        rows = torch.cat([columns, columns + width, columns + 2 * width])
        self.project = _linear(self.project.weight[rows], self.project.bias[rows])
        self.merge = _linear(self.merge.weight[:, columns], self.merge.bias)
        self.expand = _linear(self.expand.weight[neurons], self.expand.bias[neurons])
        self.contract = _linear(self.contract.weight[:, neurons], self.contract.bias)


class Student(nn.Module):
    def __init__(self, source: nn.Module, outputs: int, window: int) -> None:
        super().__init__()
        embeddings = source.embeddings
        self.pieces, self.norm = embeddings.word_embeddings, embeddings.LayerNorm
        self.pieces.requires_grad_(False)  # So that words which no lesson has keep their place.
        places = embeddings.position_embeddings.weight[:window] + embeddings.token_type_embeddings.weight[0]
        self.places = nn.Parameter(places.detach())
        self.layers = nn.ModuleList(map(Layer, source.encoder.layer))
        self.head = nn.Linear(source.config.hidden_size, outputs)
        nn.init.constant_(self.head.bias[FIRST_CONCEPT:], -2.0)
        self.topics: nn.Embedding | None = None  # Given after training.

    def hidden(self, pieces: Tensor, mask: Tensor | None = None) -> Tensor:
        hidden = self.norm(self.pieces(pieces) + self.places[: pieces.shape[1]])
        hidden = functional.dropout(hidden, 0.05, self.training)
        for layer in self.layers:
            hidden = layer(hidden, None if mask is None else mask[:, None, None])
        return hidden

    def forward(self, pieces: Tensor, mask: Tensor | None = None) -> Tensor:
        logits = self.head(self.hidden(pieces, mask))
        return logits if self.topics is None else torch.cat([logits, self.topics(pieces)], dim=-1)

    def widen(self, weight: Tensor, bias: Tensor) -> None:
        """Add outputs to the head."""
        self.head = _linear(torch.cat([self.head.weight, weight]), torch.cat([self.head.bias, bias]))


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    linear = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    linear.weight, linear.bias = nn.Parameter(weight.detach().clone()), nn.Parameter(bias.detach().clone())
    return linear
