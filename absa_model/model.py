"""A model and its folder: a card, a matrix, the counts behind it, a spaCy pipeline and maybe an encoder."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec.structs import replace

from absa_model import shipped
from absa_model.analyser import Analyser
from absa_model.counts import Counts
from absa_model.errors import ModelError
from absa_model.example import Example
from absa_model.fitting import Fit, Knowledge, fit
from absa_model.matrix import Matrix
from absa_model.observation import Observation, sample
from absa_model.observing import observe
from absa_model.packing import FORMAT, pack, require_format, unpack
from absa_model.presets import Preset

CARD_FILE = "model.json"
_MATRIX_FILE = "matrix.safetensors"
_KNOWLEDGE_FILE = "counts.safetensors"


class Card(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    name: str
    preset: str
    settings: Preset
    categories: dict[str, int]  # With the number of examples of each.
    data: str
    licence: str = "As the training data's"
    scores: dict[str, Any] = {}
    # For an exported model, the feedback that its counts hold: by topic id, each partition's next offset.
    absorbed: dict[str, dict[int, int]] = {}


class _Format(msgspec.Struct):
    format: int


class Model:
    """What was trained. Nothing here changes; live learning makes new matrices from it."""

    def __init__(self, card: Card, analyser: Analyser, matrix: Matrix, knowledge: Knowledge | Path) -> None:
        self.card = card
        self.analyser = analyser
        self.matrix = matrix
        self._knowledge = knowledge

    @classmethod
    def load(cls, name_or_folder: str | Path, pipeline: str | Path | None = None) -> Self:
        is_shipped = name_or_folder in shipped.shipped_names()
        folder = (
            shipped.MODELS / name_or_folder if is_shipped else Path(name_or_folder).expanduser().absolute()
        )
        if not (folder / CARD_FILE).is_file():
            raise ModelError(
                f"There is no model {str(name_or_folder)!r}. Give a folder that `absa train` wrote, "
                f"or one of: {', '.join(shipped.shipped_names())}."
            )
        try:
            stored = (folder / CARD_FILE).read_bytes()
            require_format(msgspec.json.decode(stored, type=_Format).format, f"The model in {folder}")
            card = msgspec.json.decode(stored, type=Card)
            matrix = Matrix.from_bytes((folder / _MATRIX_FILE).read_bytes())
        except (OSError, msgspec.DecodeError, UnicodeError) as error:
            raise ModelError(f"The model in {folder} is damaged: {error}") from error
        home = shipped.PIPELINE.parent if is_shipped else folder
        analyser = Analyser(card.settings, pipeline or home / "pipeline", home / "encoder")
        if pipeline:
            matrix = replace(matrix, made_for=analyser.fingerprint)
        model = cls(card, analyser, matrix, folder / _KNOWLEDGE_FILE)
        model.check(matrix)
        return model

    def check(self, matrix: Matrix) -> None:
        """Refuse a matrix whose features this model does not produce."""
        if (matrix.made_for, matrix.families) != (self.analyser.fingerprint, self.analyser.preset.families):
            raise ModelError(
                f"The matrix of {matrix.name!r} was made for another encoder, spaCy pipeline or preset "
                f"than {self.card.name!r} has. Run with the model that it was made from."
            )

    @cached_property
    def knowledge(self) -> Knowledge:
        """The base counts. Only learning needs them, so they are read on first use."""
        if isinstance(self._knowledge, Knowledge):
            return self._knowledge
        try:
            return unpack(self._knowledge.read_bytes(), Knowledge)
        except OSError as error:
            raise ModelError(f"The model {self.card.name!r} is damaged: {error}") from error

    def observe(self, examples: Iterable[Example]) -> Iterator[Observation | None]:
        """Analyse examples for counting; None stands for one without words. No live matrix has a say."""
        return observe(self.analyser, self.matrix, examples)

    def refit(self, feedback: Knowledge, self_labelled: Counts | None = None) -> Fit:
        """A new matrix from the base counts and those gathered since."""
        self.require_incremental()
        preset = self.analyser.preset
        return fit(self.card.name, self.analyser.fingerprint, preset, self.knowledge, feedback, self_labelled)

    def require_incremental(self) -> None:
        if self.card.settings.dense:
            raise ModelError(
                "A model of the dense preset cannot learn live. Train it again, or use another preset."
            )

    def absorb(self, feedback: Knowledge, matrix: Matrix, offsets: dict[str, dict[int, int]]) -> Self:
        """A model whose base holds the feedback too, with the matrix that was made from it."""
        self.check(matrix)
        counts = self.knowledge.counts + feedback.counts
        card = replace(
            self.card,
            categories={name: counts.examples_of(name) for name in counts.categories},
            data=f"{self.card.data}; {feedback.counts.examples:,} examples of feedback",
            scores={},
            absorbed=self.card.absorbed | offsets,
        )
        knowledge = Knowledge(counts, sample([*self.knowledge.sample, *feedback.sample]))
        return type(self)(card, self.analyser, matrix, knowledge)

    def save(self, folder: str | Path, *, self_contained: bool = True) -> None:
        """Write the folder whole or not at all. It replaces a model, and nothing else."""
        folder = Path(folder).resolve()
        require_replaceable(folder)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}-") as scratch:
            draft = Path(scratch, "new")
            draft.mkdir()
            (draft / CARD_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(self.card)) + b"\n")
            (draft / _MATRIX_FILE).write_bytes(self.matrix.to_bytes())
            (draft / _KNOWLEDGE_FILE).write_bytes(pack(self.knowledge))
            if self_contained:
                shutil.copytree(self.analyser.parser.folder, draft / "pipeline")
                if self.analyser.encoder:
                    shutil.copytree(self.analyser.encoder.folder, draft / "encoder")
            if folder.exists():
                folder.rename(Path(scratch, "old"))
            draft.rename(folder)


def require_replaceable(folder: Path) -> None:
    """Refuse a place that holds anything but a model."""
    if not folder.exists():
        return
    own = {CARD_FILE, _MATRIX_FILE, _KNOWLEDGE_FILE, "pipeline", "encoder"}
    found = {path.name for path in folder.iterdir()} if folder.is_dir() else {""}
    if found and not {CARD_FILE, _MATRIX_FILE} <= found <= own:
        raise ModelError(
            f"{folder} holds something that is not part of a model. Choose a new or empty folder."
        )
