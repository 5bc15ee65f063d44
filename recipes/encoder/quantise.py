"""Rewrites an exported network in int8, with scales that are fixed once and for all.

Scales taken from each batch would let a sentence's neighbours change its labels. Weights keep to seven
bits, because processors without VNNI add pairs of products in 16 bits, which eight would overflow.
ONNX Runtime's own quantiser also rounds the residual stream and leaves the biases apart, which is
slower and less exact.
"""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

_CLIPPED = 1e-5  # The share of activations that may fall outside the range on each side.


def quantise(path: Path, batches: list[np.ndarray]) -> None:
    model = onnx.load(path)
    graph = model.graph
    arrays = {one.name: numpy_helper.to_array(one) for one in graph.initializer}
    makers = {name: node for node in graph.node for name in node.output}
    products = {
        node.output[0]: node for node in graph.node if node.op_type == "MatMul" and node.input[1] in arrays
    }
    ranges = _ranges(model, [node.input[0] for node in products.values()], batches)

    def constant(name: str, array: np.ndarray) -> str:
        arrays[name] = np.asarray(array)
        return name

    nodes = []
    for node in graph.node:
        out = node.output[0]
        if node.op_type == "Add" and (product := products.get(node.input[1])) and node.input[0] in arrays:
            source, weights = product.input[0], arrays[product.input[1]]
            low, high = ranges[source]
            if makers[source].op_type == "Relu":  # Rounding to unsigned integers clips at zero anyway.
                source = makers[source].input[0]
            step = constant(f"{out}.step", np.float32((high - low) / 255))
            zero = constant(f"{out}.zero", np.uint8(round(-low / (high - low) * 255)))
            steps = np.abs(weights).max(axis=0).clip(1e-8) / 63
            rounded = constant(f"{out}.weights", np.rint(weights / steps).astype(np.int8))
            inputs = [f"{out}.in", rounded, step, constant(f"{out}.steps", steps), zero, "", node.input[0]]
            nodes.append(helper.make_node("QuantizeLinear", [source, step, zero], [f"{out}.in"]))
            nodes.append(helper.make_node("MatMulIntegerToFloat", inputs, [out], domain="com.microsoft"))
        elif node.op_type == "Gather" and node.input[1] == "pieces":
            table = arrays[node.input[0]]
            step = constant(f"{out}.step", np.float32(np.quantile(np.abs(table), 1 - _CLIPPED) / 127))
            rounded = constant(f"{out}.table", np.rint(table / arrays[step]).clip(-127, 127).astype(np.int8))
            nodes.append(helper.make_node("Gather", [rounded, "pieces"], [f"{out}.rows"]))
            nodes.append(helper.make_node("DequantizeLinear", [f"{out}.rows", step], [out]))
        else:
            nodes.append(node)

    needed = {graph.output[0].name}
    kept = []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.insert(0, node)
    constants = [numpy_helper.from_array(array, name) for name, array in arrays.items() if name in needed]
    opsets = [*model.opset_import, helper.make_opsetid("com.microsoft", 1)]
    rewritten = helper.make_graph(kept, "encoder", graph.input, graph.output, constants)
    onnx.save(helper.make_model(rewritten, opset_imports=opsets, ir_version=model.ir_version), path)


def _ranges(
    model: onnx.ModelProto, names: list[str], batches: list[np.ndarray]
) -> dict[str, tuple[float, float]]:
    probe = onnx.ModelProto()
    probe.CopyFrom(model)
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = onnxruntime.InferenceSession(probe.SerializeToString(), providers=["CPUExecutionProvider"])
    runs = [session.run(names, {"pieces": batch}) for batch in batches]
    ranges = {}
    for name, values in zip(names, zip(*runs, strict=True), strict=True):
        low, high = np.quantile(np.concatenate([one.ravel() for one in values]), [_CLIPPED, 1 - _CLIPPED])
        ranges[name] = (min(float(low), 0.0), max(float(high), 1e-3))
    return ranges
