"""What MLIR 22 adds."""

import re

import pytest

from support import CLANG, FROM_22, PROGRAMS, ROOT

pytestmark = FROM_22

GUEST = """
import pathlib, re, guest
from mlir import ir
from mlir.dialects import llvm
with ir.Context():
    byte = guest.Byte.get()
    assert isinstance(byte, ir.Type) and byte == ir.IntegerType.get_signless(8)
    module = ir.Module.parse("%0 = arith.constant 1 : i8")
    assert guest.count_results(module.body.operations[0]) == 1
files = set(re.findall(r"/.*", pathlib.Path("/proc/self/maps").read_text()))
print([sum(name in file for file in files) for name in ("/libMLIRPythonSupport", "/libnanobind")])
"""
SMALL_FLOATS = """
import ctypes
from mlir import ir
from mlir.distribution import runtime_libs
from mlir.execution_engine import ExecutionEngine
from mlir.passmanager import PassManager

with ir.Context():
    module = ir.Module.parse('''func.func @f(%x: f32) -> f32 attributes {llvm.emit_c_interface} {
      %small = arith.truncf %x : f32 to f8E4M3FN
      %square = arith.mulf %small, %small : f8E4M3FN
      %y = arith.extf %square : f8E4M3FN to f32
      return %y : f32
    }''')
    PassManager.parse("builtin.module(convert-arith-to-apfloat, convert-to-llvm)").run(module.operation)
    x, y = (ctypes.c_float * 1)(2.2), (ctypes.c_float * 1)()
    ExecutionEngine(module, shared_libs=runtime_libs()).invoke("f", x, y)
    print(y[0])
"""


@pytest.mark.parametrize("compiler", ["$CXX", CLANG], ids=["gcc", "clang"])
def test_an_extension_shares_the_support_libraries(developer, tmp_path, compiler):
    options = f'-G Ninja -DCMAKE_CXX_COMPILER="{compiler}"'
    developer.shell(f"cmake -S '{PROGRAMS}/python_support' -B . {options}; ninja", cwd=tmp_path)
    assert developer.python("-c", GUEST, cwd=tmp_path).stdout == "[1, 1]\n"


def test_the_manuals_pass_and_pattern_run_and_pass_mypy(user, tmp_path):
    *_, program = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert user.python("-c", program).stdout == program.rpartition("# ")[2]
    user.python("-m", "mypy", "-c", program, cwd=tmp_path)


def test_arithmetic_on_floats_that_no_processor_has(user):
    # 2.2 rounds to 2.25, and its square, 5.0625, to 5.
    assert user.python("-c", SMALL_FLOATS).stdout == "5.0\n"
