"""The bindings give the right value or raise; they do not leak or abort."""

import shutil

import lief
import pytest

from support import HARNESS, PROGRAMS, Environment


def test_a_dumped_object_links_into_a_library(user, developer, tmp_path):
    source = """
    memref.global "private" constant @table : memref<2xi32> = dense<[40, 2]>
    func.func @f(%i: index) -> i32 {
      %table = memref.get_global @table : memref<2xi32>
      %copy = memref.alloc() : memref<2xi32>
      memref.copy %table, %copy : memref<2xi32> to memref<2xi32>
      %x = memref.load %copy[%i] : memref<2xi32>
      return %x : i32
    }"""
    dump = "import sys, harness as h; h.ExecutionEngine(h.lower(sys.argv[1]), 0).dump_to_object_file('f.o')"
    user.python("-c", dump, source, cwd=tmp_path)
    developer.shell("$CC -shared -Wl,-z,text f.o -o libf.so", cwd=tmp_path)
    assert not lief.ELF.parse(tmp_path / "libf.so").has(lief.ELF.DynamicEntry.TAG.TEXTREL)
    call = "import ctypes; print(ctypes.CDLL('./libf.so').f(ctypes.c_long(1)))"
    assert user.python("-c", call, cwd=tmp_path).stdout == "2\n"


@pytest.mark.slow
def test_a_prefix_that_was_copied_with_its_links_followed(environment, tmp_path):
    original = environment("original", "mlir-python")
    unneeded = shutil.ignore_patterns("python3.1", "terminfo", "include", "share")
    copy = Environment(shutil.copytree(original.prefix, tmp_path / "copy", ignore=unneeded))
    shutil.rmtree(original.prefix)
    copy.python(HARNESS)
    copy.python(PROGRAMS / "engines.py", "waits_for_its_own_tasks")


@pytest.mark.parametrize("module", ["ir", "dialects.arith", "dialects.func", "dialects.transform.structured"])
def test_numpy_waits_until_it_is_named(user, module):
    program = f"""
import sys
import mlir.{module} as module
assert "numpy" not in sys.modules
from mlir.{module} import *
assert np is module.np is sys.modules["numpy"]
"""
    user.python("-c", program)
