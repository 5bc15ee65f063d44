"""A pretrained transformer with one linear head that answers every question for every word."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from absa_model.errors import ModelError
from absa_model.wordpieces import NETWORK_FILE, Layout, WordPieces

# The head's columns. The exported network gives the same less the first, as probabilities.
TAGS = slice(0, 3)  # Outside a term, its first word, a later word.
OPINION = 3
POLARITY = slice(4, 7)
FIRST_CONCEPT = 7

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_WINDOW = 128


def half_precision() -> torch.autocast:
    """Only where the hardware has it: a CPU that emulates it is slower than in full precision."""
    native = DEVICE.type == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=native)


def word_pieces(base: str, concepts: Sequence[str]) -> WordPieces:
    source: Any = _pretrained(AutoTokenizer, base)
    tokenizer = Tokenizer.from_str(source.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    sample = tokenizer.encode("a")
    special = sample.special_tokens_mask
    opening, closing = sample.ids[: special.index(0)], sample.ids[len(special) - special[::-1].index(0) :]
    return WordPieces(tokenizer, Layout(opening, closing, _WINDOW, list(concepts)))


def _pretrained(kind: Any, base: str, **options: Any) -> Any:
    try:
        return kind.from_pretrained(base, **options)
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise ModelError(
            f"Cannot load the base model {base!r} from Hugging Face or a folder: {cause}"
        ) from error


class Network(nn.Module):
    def __init__(self, base: str, concepts: Sequence[str], general: int = 0) -> None:
        """`general` adds dimensions that nothing trains: a random view of the words, for later categories."""
        super().__init__()
        self.pieces = word_pieces(base, concepts)
        self.body = _pretrained(AutoModel, base, use_safetensors=True, dtype=torch.float32)
        self.body.get_input_embeddings().requires_grad_(False)
        self.dropout = nn.Dropout(0.1)
        self.head = nn.Linear(self.body.config.hidden_size, FIRST_CONCEPT + len(concepts) + general)
        nn.init.constant_(self.head.bias[FIRST_CONCEPT : FIRST_CONCEPT + len(concepts)], -2.0)

    def forward(self, pieces: Tensor, mask: Tensor | None = None) -> Tensor:
        logits: Tensor = self.head(self.dropout(self.body(input_ids=pieces, attention_mask=mask)[0]))
        return logits


def by_word(
    network: nn.Module, pieces: WordPieces, texts: Sequence[Sequence[list[str]]]
) -> tuple[Tensor, Tensor]:
    """Run texts, each a list of sentences. Gives the outputs by text and word, and which words are real."""
    passes = [[one for words in text for one in pieces.windows(words)] for text in texts]
    flat = [spelled for text in passes for spelled, _ in text]
    length = max(map(len, flat))
    ids = np.full((len(flat), length), -1)
    for row, spelled in zip(ids, flat, strict=True):
        row[: len(spelled)] = spelled
    places = np.full((len(texts), max(sum(map(len, text)) for text in texts)), -1)
    rows = iter(range(0, ids.size, length))
    for own, text in zip(places, passes, strict=True):
        firsts = [row + first for (_, starts), row in zip(text, rows, strict=False) for first in starts]
        own[: len(firsts)] = firsts
    given, wanted = torch.from_numpy(ids).to(DEVICE), torch.from_numpy(places).to(DEVICE)
    with half_precision():
        # Any piece would do as padding, but RoBERTa numbers positions by its own, which is 1.
        outputs = network(given.abs(), given >= 0)
    return outputs.flatten(0, 1)[wanted].float(), wanted >= 0


def by_concept(logits: Tensor, real: Tensor, concepts: int) -> tuple[Tensor, Tensor]:
    """Each text's logit for each concept and its polarity logits, both taken from the words that show it."""
    own = logits[..., FIRST_CONCEPT : FIRST_CONCEPT + concepts]
    attention = own.masked_fill(~real[..., None], -1e4).softmax(dim=1)
    return (attention * own).sum(dim=1), torch.einsum("bwk,bwp->bkp", attention, logits[..., POLARITY])


class _Exported(nn.Module):
    def __init__(self, network: nn.Module, concepts: int, general: int) -> None:
        super().__init__()
        self.network = network
        self.general = general
        self.concepts = concepts

    def forward(self, pieces: Tensor) -> Tensor:
        logits = self.network(pieces)
        tags, opinion, polarity, concepts, general = logits.split(
            [3, 1, 3, self.concepts, self.general], dim=-1
        )
        parts = [
            tags.softmax(-1)[..., 1:],
            opinion.sigmoid(),
            polarity.softmax(-1),
            concepts.sigmoid(),
            general,
        ]
        return torch.cat(parts, dim=-1)


def export(network: nn.Module, pieces: WordPieces, folder: Path) -> None:
    """Write an encoder's folder."""
    folder.mkdir(parents=True, exist_ok=True)
    pieces.save(folder)
    example = torch.tensor([pieces.windows(["some", "plain", "words"])[0][0]] * 2)
    concepts = len(pieces.layout.concepts)
    general = network.cpu()(example).shape[-1] - FIRST_CONCEPT - concepts
    axes = {0: "passes", 1: "pieces"}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Exported(network, concepts, general).eval(),
            (example,),
            folder / NETWORK_FILE,
            input_names=["pieces"],
            output_names=["words"],
            dynamic_axes={"pieces": axes, "words": axes},
            opset_version=17,
            dynamo=False,
        )
