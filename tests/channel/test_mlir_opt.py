"""Our patches and flags change no result of mlir-opt."""

import pytest

from support import PROGRAMS, run


def test_dead_code_goes_from_isolated_and_capturing_regions(user):
    result = run(user.prefix / "bin/mlir-opt", "--canonicalize", PROGRAMS / "dead_code.mlir").stdout
    assert (result.count("arith.muli"), result.count("arith.addi")) == (0, 2)


@pytest.mark.parametrize("instruction", ["nvvm.read.ptx.sreg.laneid", "llvm.mlir.undef"])
def test_each_dialects_inliner_is_registered(user, instruction):
    source = f"""llvm.func @inner() -> i32 {{ %x = {instruction} : i32  llvm.return %x : i32 }}
    llvm.func @outer() -> i32 {{ %x = llvm.call @inner() : () -> i32  llvm.return %x : i32 }}"""
    assert run(user.prefix / "bin/mlir-opt", "--inline", input=source).stdout.count(instruction) == 2


def test_a_value_from_outside_an_isolated_op_is_named(user):
    program = """
from mlir import ir, passmanager
from mlir.dialects import arith, func
with ir.Context(), ir.Location.unknown():
    module, i32 = ir.Module.create(), ir.IntegerType.get_signless(32)
    with ir.InsertionPoint(module.body):
        outside = arith.constant(i32, 7)
        block = func.FuncOp("f", ([i32], [i32])).add_entry_block()
    with ir.InsertionPoint(block):
        func.return_([arith.addi(block.arguments[0], outside)])
    passmanager.PassManager.parse("builtin.module(canonicalize)").run(module.operation)
"""
    assert "using value defined outside the region" in user.python("-c", program, check=False).stderr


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
