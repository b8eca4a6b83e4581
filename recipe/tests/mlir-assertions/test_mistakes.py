"""What the release build lets pass, or cannot tell."""

import re
import signal
import subprocess
import sys

import pytest

SOURCE = """
func.func @f(%x: i32) -> i32 {
  %0 = arith.addi %x, %x : i32
  %1 = arith.addi %x, %x : i32
  %2 = arith.muli %0, %1 : i32
  return %2 : i32
}
"""
PRELUDE = f"""
from mlir import ir
from mlir.passmanager import PassManager
context = ir.Context()
module = ir.Module.parse({SOURCE!r}, context)
"""


def python(program, *options):
    command = [sys.executable, *options, "-c", PRELUDE + program]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def opt(*options):
    return subprocess.run(["mlir-opt", *options], input=SOURCE, capture_output=True, text=True, check=True).stderr


def test_erasing_an_op_that_has_uses_stops_there():
    done = python("module.body.operations[0].regions[0].blocks[0].operations[0].erase()", "-X", "faulthandler")
    assert done.returncode == -signal.SIGABRT
    assert "'arith.addi' op operation destroyed but still has uses" in done.stderr
    assert re.search(r"#\d+ .* mlir::Operation::~Operation\(\)", done.stderr)
    # Python's own stack follows.
    assert 'File "<string>", line 6' in done.stderr


@pytest.mark.parametrize(
    ("options", "conversion", "rewriter"),
    [
        ([], False, False),
        (["--debug"], True, True),
        (["--debug-only=dialect-conversion"], True, False),
        (["--debug-only=greedy-rewriter"], False, True),
        (["--debug-only=dialect-conversion,greedy-rewriter"], True, True),
        (["--debug-only=dialect-conversion", "--debug-only=greedy-rewriter"], True, True),
    ],
)
def test_debug_output_is_chosen_by_type(options, conversion, rewriter):
    said = opt("--canonicalize", "--convert-arith-to-llvm", *options)
    assert ("Legalizing operation" in said, "Processing operation" in said) == (conversion, rewriter)


def test_python_chooses_it_too():
    said = python("""
ir._GlobalDebug.flag = True
ir._GlobalDebug.set_types("dialect-conversion")
PassManager.parse("builtin.module(canonicalize, convert-arith-to-llvm)", context).run(module.operation)
""").stderr
    assert ("Legalizing operation" in said, "Processing operation" in said) == (True, False)


def test_statistics_have_counts():
    assert re.search(r"\(S\) +[1-9] num-cse'd", opt("--cse", "--mlir-pass-statistics"))
