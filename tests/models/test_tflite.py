"""TFLite files against LiteRT."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from kit import same, sample
from mlir import jit


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("tflite")
    subprocess.run([sys.executable, Path(__file__).with_name("make_tflite.py"), made], check=True)
    return made


@pytest.mark.parametrize(
    "name", ["small_f32", "small_f16", "small_int8", "small_uint8", "two_f32", "mobilenet_v2_f32", "mobilenet_v2_int8"]
)
def test_a_model(folder, name):
    """LiteRT's reference kernels define the integers, and its fast ones round otherwise."""
    path = folder / f"{name}.tflite"
    runner = Interpreter(str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_REF).get_signature_runner()
    element, batch = {"int8": "i8", "uint8": "ui8"}.get(name.rpartition("_")[2], "f32"), 1 if "mobile" in name else 3
    inputs = {key: sample(element, batch, *each["shape"][1:]) for key, each in runner.get_input_details().items()}
    model, expected = jit.load(path), runner(**inputs)
    results = model(**inputs)
    assert sorted(model.outputs) == sorted(expected)
    for key, wanted in expected.items():
        assert len(np.unique(wanted)) > 2
        same(results[key] if len(expected) > 1 else results, wanted, 1e-3)


def test_compare(folder):
    command = [sys.executable, "-m", "mlir.jit", folder / "two_f32.tflite", "--compare"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert float(re.search(r"largest error in score: (\S+)", output)[1]) < 1e-5
    assert re.search(r"mlir.jit: \S+ ms\nLiteRT \S+: \S+ ms", output)


def test_a_file_that_is_cut_short(folder, tmp_path):
    (tmp_path / "cut.tflite").write_bytes((folder / "small_f32.tflite").read_bytes()[:2000])
    with pytest.raises(jit.CompileError, match=r"cut\.tflite: the importer"):
        jit.load(tmp_path / "cut.tflite")
