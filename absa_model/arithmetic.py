"""Quick arithmetic that no batch can change: ONNX Runtime on one thread, for the encoder and for spaCy."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from spacy.language import Language
from spacy.pipeline import DependencyParser
from spacy.tokens import Doc
from thinc.api import NumpyOps

from absa_model.shipped import PRODUCT


def session(path: Path) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()  # In case a program imported it before us.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Cores are used by processes, which scale better.
    options.enable_mem_pattern = False  # It would keep a plan for every shape of batch.
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


class _RuntimeOps(NumpyOps):  # type: ignore[misc]
    """Three times as fast as spaCy's own products, and unlike NumPy's, the same for a row in any batch."""

    def __init__(self) -> None:
        super().__init__()
        self._product = session(PRODUCT)

    def gemm(self, x: Any, y: Any, out: Any = None, trans1: bool = False, trans2: bool = False) -> Any:
        x, y = x.T if trans1 else x, y if trans2 else y.T
        rows = np.vstack([x, x]) if len(x) == 1 else x  # A lone row would be summed in another order.
        product = self._product.run(None, {"x": rows, "y": y})[0][: len(x)]
        if out is not None:
            out[:] = product
        return product


class _SteppingParser(DependencyParser):  # type: ignore[misc]
    """spaCy's own loop takes and frees the GIL for each move that it considers, which is most of its cost.

    This one makes the same moves, a step of the whole batch at a time, and keeps the GIL.
    """

    def predict(self, docs: list[Doc]) -> Any:
        states = self.moves.init_batch(docs)
        if unfinished := [state for state in states if not state.is_final()]:
            model = self.model.predict(docs)
            weights, bias = model.vec2scores.get_param("W"), model.vec2scores.get_param("b").copy()
            bias[list(self.model.attrs["unseen_classes"])] = -np.inf
            while unfinished:
                hidden = model.state2vec.predict(model.get_token_ids(unfinished))
                unfinished = self.transition_states(unfinished, np.matvec(weights, hidden) + bias)
            model.clear_memory()  # It is in a cycle, and would keep its arrays until a full collection.
        return states


def speed_up(nlp: Language) -> None:
    ops = _RuntimeOps()
    for _, component in nlp.pipeline:
        if model := getattr(component, "model", None):
            for layer in model.walk():
                layer.ops = ops
    for at, (name, usual) in enumerate(nlp.components):
        if (
            isinstance(usual, DependencyParser)
            and usual.model.attrs["has_upper"]
            and usual.cfg["beam_width"] == 1
        ):
            nlp._components[at] = name, _SteppingParser(usual.vocab, usual.model, name, usual.moves)
