"""Our patches change no correct result of mlir-opt."""

import pytest

from support import PROGRAMS, run


def test_dead_code_goes_from_isolated_and_capturing_regions(user):
    result = run(user.prefix / "bin/mlir-opt", "--canonicalize", PROGRAMS / "dead_code.mlir").stdout
    assert (result.count("arith.muli"), result.count("arith.addi")) == (0, 2)


@pytest.mark.parametrize("threads", [[], ["--mlir-disable-threading"]], ids=["threads", "one-thread"])
def test_upstreams_inputs_give_conda_forges_output(user, stock, upstream, threads):
    files = sorted(upstream.glob("mlir/test/Dialect/*/canonicalize.mlir")) + sorted(
        upstream.glob("mlir/test/IR/invalid*")
    )
    assert len(files) > 25
    options = "--split-input-file", "--allow-unregistered-dialect", "--canonicalize", *threads
    for file in files:
        ours, theirs = (run(made.prefix / "bin/mlir-opt", file, *options, check=False) for made in (user, stock))
        assert (ours.returncode, ours.stdout, ours.stderr) == (theirs.returncode, theirs.stdout, theirs.stderr), file


def test_a_launchs_attributions_can_be_read_back(user):
    source = """func.func @f(%n: index) {
      gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n)
          workgroup(%w: memref<4xf32, 3>) private(%p: memref<2xf32, 5>, %q: memref<1xf32, 5>) {
        gpu.terminator
      }
      return
    }"""
    printed = run(user.prefix / "bin/mlir-opt", input=source).stdout
    assert "workgroup(%arg13 : memref<4xf32, 3>) private(%arg14 : memref<2xf32, 5>, %arg15 : " in printed
    assert run(user.prefix / "bin/mlir-opt", input=printed).stdout == printed
