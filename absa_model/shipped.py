"""Where the models inside the wheel are. They share one spaCy pipeline and one encoder."""

from pathlib import Path

DEFAULT_MODEL = "restaurants"

_HOME = Path(__file__).with_name("assets")
MODELS = _HOME / "models"
PIPELINE = _HOME / "pipeline"
ENCODER = _HOME / "encoder"
PRODUCT = _HOME / "product.onnx"


def shipped_names() -> list[str]:
    return sorted(folder.name for folder in MODELS.iterdir())
