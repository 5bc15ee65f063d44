"""Writes the one-step ONNX graph behind `absa_model.arithmetic`."""

import onnx

from absa_model.shipped import PRODUCT

GRAPH = """
<ir_version: 8, opset_import: ["": 17]>
product (float[rows, inner] x, float[columns, inner] y) => (float[rows, columns] z) {
    z = Gemm <transB = 1> (x, y)
}
"""

if __name__ == "__main__":
    onnx.save(onnx.parser.parse_model(GRAPH), PRODUCT)
