"""A model with an old opset, external weights, a dynamic batch and length, and a cumulative sum."""

import numpy as np
import onnx.parser
from mlir import jit

proto = onnx.parser.parse_model("""
<ir_version: 7, opset_import: ["" : 11]>
tiny (float[batch, length, 16] x) => (float[batch, length, 80] y) <int64 axis = {1}> {
  product = MatMul(x, w)
  positive = Relu(product)
  y = CumSum(positive, axis)
}""")
random = np.random.default_rng(0)
w, x = random.standard_normal((16, 80), np.float32), random.standard_normal((3, 5, 16), np.float32)
proto.graph.initializer.append(onnx.numpy_helper.from_array(w, "w"))
onnx.save(proto, "tiny.onnx", save_as_external_data=True)
np.testing.assert_allclose(jit.load("tiny.onnx")(x=x), np.maximum(x @ w, 0).cumsum(1), atol=1e-4)
