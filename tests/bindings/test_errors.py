"""An engine that cannot be made or called says why."""

import sys
from pathlib import Path

import harness
import pytest
from mlir import ir
from mlir.distribution import runtime_libs
from mlir.execution_engine import ExecutionEngine

UNRESOLVED = """
func.func private @first_missing()
func.func private @second_missing()
func.func @f() attributes {llvm.emit_c_interface} {
  call @first_missing() : () -> ()
  call @second_missing() : () -> ()
  return
}"""


@pytest.mark.parametrize("entry", ["/nowhere/liba.so", "liba.so", "./text.so", "text.so", "folder"])
def test_a_bad_library_is_named(entry, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("text.so").write_text("hello")
    Path("folder").mkdir()
    with pytest.raises(RuntimeError, match=f"could not load the shared library '{entry}'"):
        harness.jit(harness.SQUARE, [*runtime_libs(), entry])
    harness.check_square(runtime_libs())


def test_bare_names_need_no_links_and_may_repeat(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert not Path(sys.prefix, "lib/libmlir_runner_utils.so").exists()
    names = [Path(path).name for path in runtime_libs()]
    harness.check_square([*names, *(name.partition(".")[0] + ".so" for name in names), "libm.so.6"])


def test_unresolved_symbols_are_named_every_time():
    engine = harness.jit(UNRESOLVED)
    for _ in range(2):
        with pytest.raises(RuntimeError, match=r"Cannot call f: (?=.*first_missing)(?=.*second_missing)"):
            engine.invoke("f")
    with pytest.raises(RuntimeError, match="Unknown function g"):
        engine.invoke("g")


def test_unresolved_symbols_in_a_constructor():
    source = """
    llvm.func @absent()
    llvm.func @start() {
      llvm.call @absent() : () -> ()
      llvm.return
    }
    llvm.mlir.global_ctors ctors = [@start], priorities = [0 : i32], data = [#llvm.zero]"""
    with pytest.raises(RuntimeError, match="absent"):
        # MLIR 21 runs constructors, and so raises, as it makes the engine.
        harness.jit(source).initialize()


def test_a_module_that_is_not_lowered():
    with pytest.raises(RuntimeError, match=r"func\.func"):
        ExecutionEngine(ir.Module.parse(harness.SQUARE, ir.Context()))


def test_an_optimisation_level_that_does_not_exist():
    with pytest.raises(RuntimeError, match="invalid optimization"):
        ExecutionEngine(harness.lower(harness.SQUARE), opt_level=7)
