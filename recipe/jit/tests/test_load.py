"""What jit.load does around an importer. A stand-in takes the importer's place; tests/models has the real ones."""

import io
import os
import pty
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from kit import same, sample
from mlir import jit
from mlir.jit.__main__ import main

WEIGHTS, X = sample("f32", 1, 2048), sample("f32", 3, 2048)
TOSA = """
!t = tensor<?x2048xf32>
func.func @main(%x: !t {tf_saved_model.index_path = ["x"]}, \
%y: !t {tf_saved_model.index_path = ["gr\\C3\\B6\\C3\\9Fe"]}) \
-> (!t {tf_saved_model.index_path = ["sum"]}, !t {tf_saved_model.index_path = ["a/b"]}) \
attributes {tf.entry_function = {inputs = "x:0,y:0", outputs = "out:0,out:1"}} {
  %w = "tosa.const"() <{values = dense<"0xHEX"> : tensor<1x2048xf32>}> : () -> tensor<1x2048xf32>
  %a = tosa.add %x, %w : (!t, tensor<1x2048xf32>) -> !t loc("first layer")
  %b = tosa.sub %a, %y : (!t, !t) -> !t loc("second layer")
  return %a, %b : !t, !t
}""".replace("HEX", WEIGHTS.tobytes().hex())
# It runs the rest of the model's file as Python.
CONVERTER = """
import enum
TosaConverterOutputFormat, TosaConverterDebugInfo = enum.Enum("F", "Text"), enum.Enum("D", "Enable")
def tflite_flatbuffer_to_tosa_mlir(path, output, *options):
    exec(open(path).read()[8:])
"""
CONVERT = f"open(output, 'w').write({TOSA!r})"


@pytest.fixture
def model_file(tmp_path, monkeypatch):
    (tmp_path / "tosa_converter_for_tflite.py").write_text(CONVERTER)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)

    def write(script=CONVERT):
        Path("my model.TFLITE").write_text(f"....TFL3{script}")
        return "my model.TFLITE"

    return write


def test_inputs_and_outputs_go_by_position_or_by_name(model_file):
    model = jit.load(model_file())
    assert (model.inputs, model.outputs) == (("x", "größe"), ("sum", "a/b"))
    for outputs in (
        model(X, 2 * X),
        model(größe=2 * X, x=X),
        model(X, **{"y:0": 2 * X}),
        model({"x": X, "größe": 2 * X}),
    ):
        same(outputs[0], X + WEIGHTS)
        same(outputs["a/b"], WEIGHTS - X)
    for args, kwargs, message in [
        ([X], {}, "lacks the input 'größe'"),
        ([X, X, X], {}, "got 3 inputs"),
        ([X, X], {"z": X}, r"has no input 'z'; it takes \(x, größe\)"),
        ([X, X], {"x": X}, "got 'x' twice"),
        ([X, X.astype(float)], {}, "my model.TFLITE, input 'größe': .*float64"),
    ]:
        with pytest.raises(TypeError, match=message):
            model(*args, **kwargs)
    with pytest.raises(ValueError, match="second layer"):
        model(X, X[:2])


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("import os; os.write(2, b'last words'); os.abort()", r"the importer crashed \(Aborted\)\nlast words"),
        ("import os; os._exit(3)", r"the importer crashed \(exit status 3\)"),
        ("raise RuntimeError('no such op')", "the importer failed with RuntimeError: no such op"),
    ],
)
def test_an_importer_fails_alone(model_file, script, message, capfd):
    with pytest.raises(jit.CompileError, match=f"my model.TFLITE: {message}"):
        jit.load(model_file(script))
    assert capfd.readouterr() == ("", "")


def test_the_cache_needs_no_importer_until_the_file_changes(model_file, tmp_path):
    jit.load(path := model_file(), cache=tmp_path / "cache")
    (tmp_path / "tosa_converter_for_tflite.py").write_text("raise RuntimeError('imported')")
    same(jit.load(path, cache=tmp_path / "cache")(x=X, größe=X)["sum"], X + WEIGHTS)
    with pytest.raises(jit.CompileError, match="imported"):
        jit.load(model_file(CONVERT + "\n"), cache=tmp_path / "cache")


def test_from_a_shell(model_file, monkeypatch, capsys):
    np.save("x.npy", X)
    np.save("y.npy", 2 * X)
    words = [model_file(), "größe=y.npy", "x=x.npy", "-o", "out", "--compare", "--profile"]
    monkeypatch.setattr(sys, "argv", ["mlir.jit", *words])
    monkeypatch.setitem(sys.modules, "ai_edge_litert.interpreter", None)
    assert main() == 0
    same(np.load("out/a_b.npy"), WEIGHTS - X)
    output = capsys.readouterr().out
    assert all(part in output for part in ("pip install ai-edge-litert", "mlir.jit: ", "second layer"))


def test_a_long_load_shows_its_progress_on_a_terminal(model_file):
    path = model_file("import sys, time\nwhile not __import__('os').path.exists('seen'): time.sleep(0.05)\n" + CONVERT)
    ours, theirs = pty.openpty()
    command = [sys.executable, "-c", f"from mlir import jit; jit.load({path!r})"]
    with subprocess.Popen(command, stderr=theirs, env={**os.environ, "TERM": "xterm"}) as process:
        os.close(theirs)
        try:
            while b" s: importing my model.TFLITE" not in os.read(ours, 1000):
                pass
        finally:
            Path("seen").touch()
    assert process.returncode == 0
    assert os.read(ours, 1 << 16).endswith(b"\r\x1b[K")
    os.close(ours)


def archive(name):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as made:
        made.writestr(name, "")
    return stream.getvalue()


ONNX, TFLITE = b"\x08\x08\x12\x07pytorch", b"\x1c\0\0\0TFL3"


@pytest.mark.parametrize("call", [jit.load, jit.compile])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (archive("model/data.pkl"), r"a PyTorch checkpoint.*jit.load\(module, example_inputs\)"),
        (archive("model/archive_format"), r"torch.export.load"),
        (archive("metadata.json"), "a Keras model: convert it"),
        (b'\x10\0\0\0\0\0\0\0{"a":{}}', "a safetensors file"),
        (b"version https://git-lfs", "git lfs pull"),
        (b"<!DOCTYPE html>", "a web page"),
    ],
)
def test_a_file_of_the_wrong_kind(tmp_path, call, data, message):
    (tmp_path / "model.onnx").write_bytes(data)
    with pytest.raises(jit.CompileError, match=f"model.onnx: this is .*{message}"):
        call(tmp_path / "model.onnx")


@pytest.mark.parametrize(
    ("call", "data", "message"),
    [
        (jit.compile, ONNX, "an ONNX model: call jit.load"),
        (jit.compile, TFLITE, "a TFLite model: call jit.load"),
        (jit.load, b"func.func @f() { return }", "MLIR text: call jit.compile"),
        (jit.load, b"ML\xefR", "MLIR bytecode: call jit.compile"),
        (jit.load, b"", "the file is empty"),
        (jit.load, b"hello", "neither an ONNX nor a TFLite model"),
    ],
)
def test_a_file_for_the_other_function(tmp_path, call, data, message):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(jit.CompileError, match=message):
        call(tmp_path / "file")


@pytest.mark.parametrize(
    ("call", "data", "projects"),
    [
        (jit.load, ONNX, "torch-mlir onnx"),
        (jit.load, TFLITE, "tosa-converter-for-tflite"),
        (jit.compile, b"func.func @f(%x: !torch.vtensor<[],f32>) { return }", "torch-mlir"),
        (jit.compile, b'%y = "stablehlo.abs"(%x)', "torch-mlir"),
    ],
)
def test_a_missing_importer_gives_its_command(tmp_path, monkeypatch, call, data, projects):
    for module in ("torch_mlir", "onnx", "tosa_converter_for_tflite"):
        monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(ImportError, match=f"pip install {projects}$"):
        call(tmp_path / "file")


def test_upstream_text_that_only_mentions_a_dialect_needs_no_importer(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch_mlir", None)
    text = """// from torch.aten.add %x
    func.func @f(%x: i32) -> i32 attributes {torch.assume_strict_symbolic_shapes, a = " stablehlo.add %x"} {
      return %x : i32 loc("torch.nn.Linear"("file":1:1))
    }"""
    other = type("Module", (), {"operation": SimpleNamespace(get_asm=lambda **_: text)})()
    assert jit.compile(text).f(3) == jit.compile(other).f(3) == 3


@pytest.mark.parametrize(
    ("source", "options", "error", "message"),
    [
        (3, {}, TypeError, "a path or a torch.nn.Module, not int"),
        ("absent.onnx", {}, FileNotFoundError, "absent.onnx"),
        ("absent.onnx", {"threads": 0}, ValueError, "threads must be"),
        ("absent.onnx", {"target": "tpu"}, ValueError, "target must be"),
        ("absent.onnx", {"dynamic_shapes": {}}, TypeError, "dynamic_shapes is for a torch.nn.Module"),
    ],
)
def test_wrong_arguments(source, options, error, message):
    with pytest.raises(error, match=message):
        jit.load(source, **options)
