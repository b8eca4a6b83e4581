"""A profile charges time to the layers or lines of the source, and perf learns the functions' names."""

import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from kit import same, sample, slow
from mlir import jit

MODEL = """!x = tensor<64x64xf32>
func.func @f(%x: !x, %turns: index) -> !x {
  %w = arith.constant dense_resource<w> : !x
  %0 = linalg.matmul ins(%x, %w : !x, !x) outs(%x : !x) -> !x loc("encoder.0")
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %1 = scf.for %turn = %zero to %turns step %one iter_args(%y = %0) -> !x {
    %2 = linalg.matmul ins(%y, %w : !x, !x) outs(%x : !x) -> !x loc("decoder \\"1\\"")
    %3 = math.tanh %2 : !x
    %4 = linalg.matmul ins(%3, %w : !x, !x) outs(%x : !x) -> !x
    scf.yield %4 : !x
  }
  return %1 : !x
}"""
W, X = sample("f32", 64, 64) / 64, sample("f32", 64, 64, seed=1)


@pytest.mark.parametrize("threads", [1, slow(2)])
def test_layers_that_share_a_kernel_are_told_apart(threads):
    program = jit.compile(MODEL, weights={"w": W}, threads=threads)
    idle, busy = (program.f.profile(X, turns, repeat=3) for turns in (0, 2))
    looped = {'decoder "1"', "<source>:10 linalg.matmul"}  # the tanh is a part of the kernel before it
    assert {layer.name for layer in busy.layers} - {layer.name for layer in idle.layers} >= looped
    assert "encoder.0" in {layer.name for layer in idle.layers}
    assert busy.calls == 3
    assert list(busy.layers) == sorted(busy.layers, key=lambda layer: -layer.seconds)
    assert sum(layer.share for layer in busy.layers) == pytest.approx(1)
    assert re.search(r"(?m)^ +\d+\.\d{3} +\d+\.\d%  encoder\.0$", str(busy))
    assert f"({len(busy.layers) - 1} more)" in busy.table(1)
    assert "jit.enter_layer" not in program.lowered
    same(program.f(X, 1), np.tanh((X @ W + X) @ W + X) @ W + X)


def test_a_profile_checks_as_a_call_does():
    f = jit.compile("func.func @f(%x: i32) -> i32 { %r = arith.divsi %x, %x : i32 return %r : i32 }").f
    with pytest.raises(jit.ExecutionError, match="division by zero"):
        f.profile(0)
    with pytest.raises(TypeError, match="takes 1 arguments"):
        f.profile()
    with pytest.raises(ValueError, match="repeat must be a positive integer"):
        f.profile(1, repeat=0)
    assert f.profile(1, repeat=2).calls == 2


@pytest.mark.skipif(sys.platform != "linux", reason="perf is Linux's")
def test_perf_is_given_names_only_when_it_runs(tmp_path, monkeypatch):
    path = Path(f"/tmp/perf-{os.getpid()}.map")
    for name in ("PERF_BUILDID_DIR", "PYTHONPERFSUPPORT"):
        monkeypatch.delenv(name, raising=False)
    jit.compile(MODEL, weights={"w": W}, cache=tmp_path)
    assert not path.exists()
    monkeypatch.setenv("PERF_BUILDID_DIR", str(tmp_path))
    try:
        program = jit.compile(MODEL, weights={"w": W}, cache=tmp_path)
        starts = {
            name: int(start, 16) for start, _, name in (line.split(" ", 2) for line in path.read_text().splitlines())
        }
    finally:
        path.unlink(missing_ok=True)
    assert starts["mlir:jit.entry0"] == program.f._code.entry(0)
    assert "mlir:encoder.0 and 1 more [jit.contract0]" in starts
