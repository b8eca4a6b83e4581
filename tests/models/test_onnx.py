"""ONNX files against ONNX Runtime."""

import re
import subprocess
import sys

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest
from kit import same, sample
from mlir import jit
from onnxruntime import quantization

W, X = sample("f32", 16, 80), sample("f32", 3, 16)
LAYER = "g (float[n, 16] x) => (float[n, 80] y) { [product] p = MatMul(x, w) y = Softmax(p) }"


def save(path, graph, opset=17, external=False, **weights):
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}]> {graph}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in weights.items())
    onnx.save(model, path, save_as_external_data=external, location="weights.data", size_threshold=0)
    return path


def check(path, *inputs, tolerance=1e-5, **options):
    model, session = jit.load(path, **options), onnxruntime.InferenceSession(path)
    for values in inputs:
        results, expected = model(*values), session.run(None, dict(zip(model.inputs, values, strict=True)))
        for pair in zip(results if len(expected) > 1 else [results], expected, strict=True):
            same(*pair, tolerance)
    return model


def test_an_old_opset_keeps_its_meaning(tmp_path):
    graph = "g (float[n, 3, 4] x) => (float[n, 3, 4] y) { c = Clip<min = -0.5>(x) y = Softmax<axis = 1>(c) }"
    check(save(tmp_path / "m.onnx", graph, opset=9), [sample("f32", 2, 3, 4)])


def test_sizes_that_are_computed(tmp_path):
    graph = """g (float[b, n, 8] x) => (float[n, b, 2, 4] y, float[b, n, 8] z)
      <int64[2] swap = {1, 0}, int64[2] rest = {-1, 4}, int64 axis = {1}> {
      s = Shape(x) t = Gather(s, swap) u = Concat<axis = 0>(t, rest) y = Reshape(x, u) z = CumSum(x, axis) }"""
    path, x = save(tmp_path / "m.onnx", graph), sample("f32", 2, 3, 8)
    check(path, [x], [sample("f32", 5, 1, 8)])
    with pytest.raises(ValueError, match=r"input 'x': .*2x3x8"):
        check(path, [x], example_inputs=x)(x[:1])


def test_a_branch_with_weights(tmp_path):
    graph = """g (bool c, float[3, 16] x) => (float[3, 80] y) { y = If(c) <
      then_branch = a () => (float[3, 80] p) { p = MatMul(x, w) },
      else_branch = b () => (float[3, 80] r) { q = Neg(x) r = MatMul(q, w) }> }"""
    check(save(tmp_path / "m.onnx", graph, w=W), [np.array(True), X], [np.array(False), X])


def test_external_weights(tmp_path):
    path, data = save(tmp_path / "m.onnx", LAYER, external=True, w=W), tmp_path / "weights.data"
    before = check(path, [X], cache=tmp_path / "cache")(X)
    data.write_bytes((-W).tobytes())
    after = check(path, [X], cache=tmp_path / "cache")(X)
    assert not np.allclose(before, after)
    data.rename(tmp_path / "blob")
    with pytest.raises(jit.CompileError, match=r"weights\.data, which is missing"):
        jit.load(path)
    data.symlink_to("blob")
    same(jit.load(path)(X), after)
    data.write_bytes(bytes(8))
    with pytest.raises(jit.CompileError, match="too short"):
        jit.load(path)


def test_weights_outside_the_folder_are_not_read(tmp_path):
    model = onnx.load(save(tmp_path / "m.onnx", LAYER, external=True, w=W), load_external_data=False)
    model.graph.initializer[0].external_data[0].value = "../weights.data"
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/m.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(jit.CompileError, match="outside the model's folder"):
        jit.load(tmp_path / "inner/m.onnx")


@pytest.mark.parametrize("form", ["QDQ", "QOperator"])
@pytest.mark.parametrize("per_channel", [False, True])
def test_a_quantized_network(tmp_path, form, per_channel):
    graph = """g (float[1, 4, 6, 6] x) => (float[1, 80] y) {
      c = Conv<strides = [4, 4], pads = [1, 1, 1, 1]>(x, k, b) r = Relu(c) f = Flatten(r) y = MatMul(f, w) }"""
    path, x = save(tmp_path / "m.onnx", graph, k=sample("f32", 4, 4, 3, 3), b=X[0, :4], w=W), sample("f32", 1, 4, 6, 6)
    samples = iter([{"x": x}, None])
    reader = type("Reader", (), {"get_next": lambda _: next(samples)})()
    # With the full range, ONNX Runtime's sums saturate on some processors.
    options = {"reduce_range": True, "quant_format": quantization.QuantFormat[form], "per_channel": per_channel}
    quantization.quantize_static(path, tmp_path / "q.onnx", reader, **options)
    if per_channel and form == "QOperator":
        with pytest.raises(jit.CompileError, match="QLinearConv wrong with a scale for each channel"):
            jit.load(tmp_path / "q.onnx")
    else:
        check(tmp_path / "q.onnx", [x], tolerance=2e-2)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("[noise] y = RandomNormalLike(x)", 'layer "noise": .*RandomNormalLike'),
        ("[mine] y = my.Op(x)", 'layer "mine": torch-mlir lacks the op my.Op'),
    ],
)
def test_refusals(tmp_path, body, message):
    graph = f'<ir_version: 8, opset_import: ["" : 17, "my" : 1]> g (float[2] x) => (float[2] y) {{ {body} }}'
    onnx.save(onnx.parser.parse_model(graph), tmp_path / "m.onnx")
    with pytest.raises(jit.CompileError, match=message):
        jit.load(tmp_path / "m.onnx")


def test_a_file_that_is_cut_short(tmp_path):
    path = save(tmp_path / "m.onnx", LAYER, w=W)
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(jit.CompileError, match="damaged or cut short"):
        jit.load(path)


def test_compare_and_profile(tmp_path):
    command = [sys.executable, "-m", "mlir.jit", save(tmp_path / "m.onnx", LAYER, w=W), "--compare", "--profile"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert float(re.search(r"largest error in y: (\S+)", output)[1]) < 1e-5
    assert re.search(r"mlir.jit: \S+ ms\nONNX Runtime \S+: \S+ ms.*%  product\n", output, re.DOTALL)
