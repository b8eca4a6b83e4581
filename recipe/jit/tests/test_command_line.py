"""python -m mlir.jit"""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from kit import same, sample
from mlir.jit.__main__ import main

SCALE = """func.func @scale(%x: tensor<?x2xf32>, %by: f32) -> tensor<?x2xf32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      outs(%x : tensor<?x2xf32>) {
  ^bb0(%a: f32):
    %b = arith.mulf %a, %by : f32
    linalg.yield %b : f32
  } -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}"""
OTHERS = """
!csr = tensor<?x?xf64, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>>
func.func @dense(%a: !csr) -> tensor<?x?xf64> {
  %b = sparse_tensor.convert %a : !csr to tensor<?x?xf64>
  return %b : tensor<?x?xf64>
}
func.func @fill(%x: memref<3xi64, strided<[2]>>, %n: i64, %fine: i1) -> (i64, i1) {
  cf.assert %fine, "not fine"
  linalg.fill ins(%n : i64) outs(%x : memref<3xi64, strided<[2]>>)
  return %n, %fine : i64, i1
}
func.func @echo(%n: i64, %b: i1, %x: f32, %z: complex<f64>, %h: tensor<2xbf16>)
    -> (i64, i1, f32, complex<f64>, tensor<2xbf16>) {
  return %n, %b, %x, %z, %h : i64, i1, f32, complex<f64>, tensor<2xbf16>
}"""
X = sample("f32", 3, 2)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("scale.mlir").write_text(SCALE)
    Path("others.mlir").write_text(OTHERS)
    np.save("x.npy", X)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["mlir.jit", *line.split()])
        try:
            status = main()
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return run


def test_as_a_program(run):
    command = [sys.executable, "-m", "mlir.jit", "scale.mlir", "x.npy", "-2"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, f"result0:\n{-2 * X}\n", "")


def test_saving_and_timing(run):
    status, output, _ = run("scale.mlir x.npy 0.5 -o new/folder --time --threads 2")
    assert status == 0
    assert re.fullmatch(r"compile: [\d.]+ s\ncall: [\d.e-]+ ms .*\n", output)
    same(np.load("new/folder/result0.npy"), X / 2)


def test_exporting(run):
    assert run("scale.mlir --export net --cpu cortex-a72") == (0, "net.o\nnet.h\n", "")
    assert "tuned for cortex-a72" in Path("net.h").read_text()


def test_random_inputs_follow_the_seed(run):
    for folder, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert run(f"scale.mlir --size 5 --seed {seed} -o {folder}") == (0, "", "")
    a, b, c = (np.load(f"{folder}/result0.npy") for folder in "abc")
    assert a.shape == (5, 2)
    assert (a == b).all() and (a != c).all()


def test_each_kind_of_input(run):
    np.save("h.npy", np.array([1.5, 2], "bfloat16"))
    expected = "result0: -7\nresult1: True\nresult2: -inf\nresult3: (1+2j)\nresult4:\n[1.5 2]\n"
    assert run("others.mlir -f echo -- -7 true -inf 1+2j h.npy") == (0, expected, "")
    scipy.sparse.save_npz("a.npz", scipy.sparse.csr_array(np.eye(2)))
    assert run("others.mlir -f dense a.npz") == (0, f"result0:\n{np.eye(2)}\n", "")


@pytest.mark.parametrize(
    "real, z", [("-1e-3", "-1e3-2j"), ("-inf", "-infj"), ("-1.5e3", "-.5j"), ("-nan", "-1+nanj"), ("-Infinity", "-2")]
)
def test_negative_numbers_are_not_options(run, real, z):
    np.save("h.npy", np.zeros(2, "bfloat16"))
    status, output, _ = run(f"others.mlir -0x10 false {real} -f echo {z} h.npy")
    assert status == 0
    assert output.startswith(
        f"result0: -16\nresult1: False\nresult2: {float(np.float32(real))}\nresult3: {complex(z)}\n"
    )


def test_a_memref_is_shown_after_the_call(run):
    np.save("m.npy", np.zeros(3, int))
    assert run("others.mlir -f fill m.npy 4 true") == (0, "result0: 4\nresult1: True\nargument0:\n[4 4 4]\n", "")


@pytest.mark.parametrize(
    "line, message",
    [
        ("absent.mlir", "absent.mlir"),
        ("x.npy", "x.npy: this is a NumPy array"),
        ("others.mlir", "--function with one of: dense, fill, echo"),
        ("scale.mlir x.npy", "takes 2 inputs, got 1"),
        ("scale.mlir absent.npy 1", "absent.npy"),
        ("scale.mlir scale.mlir 1", "scale.mlir cannot be read as tensor"),
        ("scale.mlir x.npy two", "two cannot be read as f32"),
        ("scale.mlir 1 x.npy", "argument 0: expected tensor"),
        ("scale.mlir -o x.npy", "--output needs a folder, but x.npy is a file"),
        ("scale.mlir -o x.npy/results", "--output needs a folder, but x.npy is a file"),
        ("scale.mlir --size -1", "--size"),
        ("scale.mlir --seed -1", "--seed"),
        ("scale.mlir --cpu znver3", "--cpu needs --export"),
        ("scale.mlir --export net --time", "runs none"),
        ("absent.mlir --export net --cpu zen3", "unknown processor 'zen3'"),
        ("scale.mlir --threads 0", "threads"),
        ("scale.mlir --pipeline cse", "cannot be lowered"),
        ("others.mlir -f dense x.npy", "x.npy cannot be read as tensor"),
    ],
)
def test_bad_input(run, line, message):
    status, output, errors = run(line)
    assert status in (1, 2) and not output
    assert "error: " in errors and message in errors.rpartition("error: ")[2]
