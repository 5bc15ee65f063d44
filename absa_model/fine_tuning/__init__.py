"""Trains an encoder. Needs the `fine-tune` extra, which is imported only when training starts."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from absa_model.errors import ModelError
from absa_model.progress import Progress

if TYPE_CHECKING:
    from absa_model.example import Example
    from absa_model.tagger import Tagger

DEFAULT_BASE = "FacebookAI/roberta-base"


def fine_tune(
    examples: "Iterable[Example]",
    *,
    base: str = DEFAULT_BASE,
    name: str = "custom",
    progress: Progress | None = None,
    pipeline: str | Path | None = None,
    epochs: int | None = None,
    seed: int = 0,
) -> "Tagger":
    """Train an `accurate` model with an encoder of its own, from a Hugging Face model's name or folder."""
    if not all(map(find_spec, ["torch", "transformers", "onnx"])):
        raise ModelError("Fine-tuning needs PyTorch. Install absa-streamer with its `fine-tune` extra.")
    from absa_model.fine_tuning.job import run

    return run(list(examples), base, name, progress, pipeline, epochs, seed)
