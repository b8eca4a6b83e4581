"""What would abort raises, and an error can be sent to another process."""

import ctypes
import platform
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import harness
import pytest
from mlir import ir
from mlir.passmanager import PassManager

C = "llvm.emit_c_interface"
UNCOMPILABLE = {
    "another target's instruction": (
        f"""func.func @f() -> i32 attributes {{{C}}} {{
          %x = llvm.call_intrinsic "llvm.nvvm.read.ptx.sreg.tid.x"() : () -> i32
          return %x : i32
        }}""",
        "nvvm",
    ),
    "bad assembly": (
        f"""func.func @f() attributes {{{C}}} {{
          llvm.inline_asm has_side_effects "nonsense", "" : () -> ()
          return
        }}""",
        "nonsense",
    ),
}
if platform.machine() == "x86_64":
    UNCOMPILABLE["a 32-bit processor"] = (
        """llvm.func @_mlir_ciface_f()
          attributes {target_cpu = "i386", target_features = #llvm.target_features<["+cx8"]>} { llvm.return }""",
        "64-bit code",
    )


@pytest.mark.parametrize("case", UNCOMPILABLE)
def test_code_that_the_host_cannot_compile(case, tmp_path):
    source, word = UNCOMPILABLE[case]
    for use in (lambda engine: engine.lookup("f"), lambda engine: engine.dump_to_object_file(tmp_path / "f.o")):
        with pytest.raises(RuntimeError, match=f"(?s)compiling failed: .*{word}"):
            use(harness.jit(source))
        harness.check_square()
    assert not (tmp_path / "f.o").exists()


def test_a_symbol_that_is_registered_twice():
    engine, callback = harness.jit(harness.SQUARE), ctypes.CFUNCTYPE(None)(print)
    engine.register_runtime("callback", callback)
    with pytest.raises(ValueError, match="callback is already registered"):
        engine.register_runtime("callback", callback)


def test_module_scope_printing_needs_one_thread(capfd):
    with ir.Context() as context:
        module, manager = ir.Module.parse(harness.SQUARE), PassManager.parse("builtin.module(func.func(cse))")
        with pytest.raises(ValueError, match=r"enable_multithreading\(False\)"):
            manager.enable_ir_printing(print_module_scope=True)
        context.enable_multithreading(False)
        manager.enable_ir_printing(print_module_scope=True)
        manager.run(module.operation)
        assert "module {" in capfd.readouterr().err
        context.enable_multithreading(True)
        with pytest.raises(ValueError, match="needs one thread"):
            manager.run(module.operation)


def test_a_detached_op_cannot_be_moved():
    with ir.Context():
        module = ir.Module.parse(harness.SQUARE)
        with pytest.raises(ValueError, match="in a block"):
            ir.Operation.parse("module {}").move_before(module.body.operations[0])


def test_a_list_of_an_erased_op():
    with ir.Context():
        function = ir.Module.parse(harness.SQUARE).body.operations[0].operation
        regions = function.regions
        function.erase()
        with pytest.raises(RuntimeError, match="invalidated"):
            regions[0]


def test_a_worker_reports_its_error():
    source = "func.func private @f()\nfunc.func private @f()"
    with pytest.raises(ir.MLIRError) as here:
        harness.lower(source)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool, pytest.raises(ir.MLIRError) as there:
        pool.submit(harness.lower, source).result()
    assert str(there.value) == str(here.value)
    (error,) = there.value.error_diagnostics
    assert (error.severity, error.location) == (ir.DiagnosticSeverity.ERROR, 'loc("-":2:1)')
    assert error.notes[-1].location == 'loc("-":1:1)'
