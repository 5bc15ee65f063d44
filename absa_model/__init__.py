"""Aspect-based sentiment analysis: text in, labels out."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from absa_model.example import Example
    from absa_model.labels import Labels
    from absa_model.tagger import Tagger

__all__ = ["Example", "Labels", "Tagger"]

# ONNX Runtime reports to its makers, and stores a device id, unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> Any:
    # Importing spaCy takes most of a second, which `absa --help` and the dashboard should not pay.
    if name in __all__:
        return getattr(import_module(f"{__name__}.{name.lower()}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
