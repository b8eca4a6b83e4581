"""What an engine supplies to compiled code, and what it leaves alone."""

import ctypes
import gc
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
import ml_dtypes
import numpy as np
import pytest
from mlir.execution_engine import ExecutionEngine

C = "attributes {llvm.emit_c_interface}"
WIDE = "%a = arith.extsi %x : i64 to i128  %w = arith.muli %a, %a : i128  %b = arith.extsi %y : i64 to i128"
NAMES = {np.int64: "i64", np.int32: "i32", np.float64: "f64", np.float32: "f32", np.float16: "f16"}
NAMES[ml_dtypes.bfloat16] = "bf16"
BIG = np.int64(2**62 + 1)
HELPERS = [
    ("%r = arith.truncf %x : f64 to f16", np.float64(1.5), np.int32(0), np.float16(1.5)),
    ("%r = arith.truncf %x : f64 to bf16", np.float64(1.5), np.int32(0), ml_dtypes.bfloat16(1.5)),
    ("%r = arith.truncf %x : f32 to bf16", np.float32(-3), np.int32(0), ml_dtypes.bfloat16(-3)),
    ("%r = math.fpowi %x, %y : f32, i32", np.float32(2), np.int32(-2), np.float32(0.25)),
    ("%r = math.fpowi %x, %y : f64, i32", np.float64(3), np.int32(4), np.float64(81)),
    *(
        (f"{WIDE}  %q = arith.{op} %w, %b : i128  %r = arith.trunci %q : i128 to i64", BIG, BIG - 1, np.int64(result))
        for op, result in (("divsi", 2**62 + 2), ("divui", 2**62 + 2), ("remsi", 1), ("remui", 1))
    ),
    (f"{WIDE}  %r = arith.sitofp %w : i128 to f64", BIG, BIG, np.float64(2.0**124)),
    ("%q = arith.fptoui %x : f64 to i128  %r = arith.trunci %q : i128 to i64", np.float64(9), BIG, np.int64(9)),
    (
        "%q = arith.extf %x : f64 to f128  %s = arith.mulf %q, %q : f128  %r = arith.truncf %s : f128 to f64",
        *(np.float64(3), BIG, np.float64(9)),
    ),
]


@pytest.mark.parametrize(("body", "x", "y", "expected"), HELPERS)
def test_the_compilers_helpers_need_no_library(body, x, y, expected):
    a, b, c = (f"memref<{NAMES[type(value)]}>" for value in (x, y, expected))
    engine = harness.jit(f"""func.func @f(%xs: {a}, %ys: {b}, %rs: {c}) {C} {{
      %x = memref.load %xs[] : {a}
      %y = memref.load %ys[] : {b}
      {body}
      memref.store %r, %rs[] : {c}
      return
    }}""")
    result = np.zeros((), type(expected))
    harness.call(engine, "f", np.array(x), np.array(y), result)
    assert result == expected
    assert "libmlir_" not in Path("/proc/self/maps").read_text()


def lifetime(call):
    return f"""
    func.func private @note(i32) {C}
    func.func @f() {C} {{ return }}
    func.func @start() {{ %c = arith.constant 1 : i32  {call}(%c) : (i32) -> ()  return }}
    func.func @end() {{ %c = arith.constant 2 : i32  {call}(%c) : (i32) -> ()  return }}
    func.func private @putchar(i32)"""


def with_constructor(source):
    module = str(harness.lower(source)).rstrip().removesuffix("}")
    lists = (
        f"llvm.mlir.global_{kind} {kind} = [@{name}], priorities = [0 : i32], data = [#llvm.zero]\n"
        for kind, name in (("ctors", "start"), ("dtors", "end"))
    )
    return harness.jit(f"{module}{''.join(lists)}}}")


def test_a_constructor_uses_a_registered_symbol():
    engine, notes = with_constructor(lifetime("call @note")), []
    engine.register_runtime("note", ctypes.CFUNCTYPE(None, ctypes.c_int)(notes.append))
    for _ in range(2):
        engine.invoke("f")
        assert notes == [1]
    del engine
    assert notes == [1, 2]


def test_a_constructor_that_lacks_nothing_runs_when_upstream_runs_it(capfd):
    engine = with_constructor(lifetime("call @putchar").replace(f"@note(i32) {C}", "@note(i32)"))
    if hasattr(engine, "initialize"):  # From MLIR 22.
        ctypes.CDLL(None).fflush(None)
        assert capfd.readouterr().out == ""
        engine.initialize()
    ctypes.CDLL(None).fflush(None)
    assert capfd.readouterr().out == "\1"
    del engine
    ctypes.CDLL(None).fflush(None)
    assert capfd.readouterr().out == "\2"


def test_a_constructor_whose_symbol_never_comes():
    with pytest.raises(RuntimeError, match="_mlir_ciface_note"):
        with_constructor(lifetime("call @note")).invoke("f")
    with_constructor(lifetime("call @note"))
    gc.collect()


def test_a_dump_needs_no_symbols_and_leaves_the_engine_and_signals_alone(tmp_path):
    def caught():
        return [line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("SigCgt")]

    engine, notes, before = with_constructor(lifetime("call @note")), [], caught()
    engine.dump_to_object_file(str(tmp_path / "early.o"))
    engine.register_runtime("note", ctypes.CFUNCTYPE(None, ctypes.c_int)(notes.append))
    engine.invoke("f")
    engine.dump_to_object_file(tmp_path / "late.o")
    assert (tmp_path / "early.o").read_bytes() == (tmp_path / "late.o").read_bytes()
    assert b".init_array" in (tmp_path / "late.o").read_bytes()
    assert (notes, caught()) == ([1], before)


def test_a_dump_that_cannot_be_written(tmp_path):
    with pytest.raises(FileNotFoundError):
        harness.jit(harness.SQUARE).dump_to_object_file(tmp_path / "absent/f.o")
    with pytest.raises(OSError, match="No space"):
        harness.jit(harness.SQUARE).dump_to_object_file("/dev/full")
    with pytest.raises(RuntimeError, match="disabled"):
        ExecutionEngine(harness.lower(harness.SQUARE), enable_object_dump=False).dump_to_object_file(tmp_path / "f.o")


def test_other_threads_run_while_an_engine_compiles():
    module = harness.lower("".join(harness.SQUARE.replace("@square", f"@f{n}") for n in range(20)))
    ticks, stop, interval = [], threading.Event(), sys.getswitchinterval()

    def tick():
        while not stop.is_set():
            ticks.append(time.sleep(0.001))

    # No thread now loses the GIL unless it gives it up.
    sys.setswitchinterval(1000)
    threading.Thread(target=tick).start()
    try:
        counts = [len(ticks)]
        engine = ExecutionEngine(module)
        counts.append(len(ticks))
        engine.lookup("f0")
        counts.append(len(ticks))
    finally:
        stop.set()
        sys.setswitchinterval(interval)
    assert counts[0] < counts[1] < counts[2]


def test_threads_share_a_module_and_an_engine():
    module, x = harness.lower(harness.SQUARE), np.arange(4, dtype=np.float32)
    module.context.enable_multithreading(False)
    shared = ExecutionEngine(module)

    def square(own):
        y = np.zeros_like(x)
        harness.call(ExecutionEngine(module) if own else shared, "square", x, y)
        return y.tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(square, 4 * [False] + 12 * [True])) == 16 * [[0, 1, 4, 9]]


def test_another_thread_empties_the_module_while_it_compiles():
    module, interval = harness.lower(harness.SQUARE), sys.getswitchinterval()
    starting = threading.Event()

    def empty():
        starting.wait()
        for op in list(module.body.operations):
            op.operation.erase()

    editor = threading.Thread(target=empty)
    editor.start()
    # The editor now runs when the engine first gives up the GIL.
    sys.setswitchinterval(1000)
    try:
        starting.set()
        engine = ExecutionEngine(module)
    finally:
        sys.setswitchinterval(interval)
    editor.join()
    x, y = np.arange(4, dtype=np.float32), np.zeros(4, np.float32)
    harness.call(engine, "square", x, y)
    assert (len(module.body.operations), y.tolist()) == (0, [0, 1, 4, 9])


def test_a_failed_compile_is_reported_to_every_thread_and_every_time(tmp_path):
    engine = harness.jit(f"""func.func @f() -> i32 {C} {{
      %x = llvm.call_intrinsic "llvm.amdgcn.workitem.id.x"() : () -> i32
      return %x : i32
    }}""")
    uses = 2 * [lambda: engine.dump_to_object_file(tmp_path / "f.o"), lambda: engine.lookup("f")]
    with ThreadPoolExecutor(4) as pool:
        errors = [future.exception() for future in [pool.submit(use) for use in uses]]
    assert all("compiling failed" in str(error) and "amdgcn" in str(error) for error in errors), errors


@pytest.mark.skipif(hasattr(ExecutionEngine, "initialize"), reason="from MLIR 22 LLVM does this, and only on Arm")
def test_code_and_data_lie_together():
    """Arm code reaches no further than 4 GB. The system would map the large variable away from the small sections."""
    names = "code", "constant", "variable"
    stores = "".join(
        f"""%{name} = llvm.mlir.addressof @{name} : !llvm.ptr
        %at{n} = llvm.getelementptr %out[{n}] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
        llvm.store %{name}, %at{n} : !llvm.ptr, !llvm.ptr
        """
        for n, name in enumerate(names)
    )
    engine = harness.jit(f"""
    llvm.mlir.global constant @constant(7 : i64) {{alignment = 131072}} : i64
    llvm.mlir.global @variable() : !llvm.array<16777216 x i8> {{
      %zero = llvm.mlir.zero : !llvm.array<16777216 x i8>
      llvm.return %zero : !llvm.array<16777216 x i8>
    }}
    llvm.func @code(%out: !llvm.ptr) {{ {stores} llvm.return }}
    llvm.func @_mlir_ciface_f(%out: !llvm.ptr) {{ llvm.call @code(%out) : (!llvm.ptr) -> ()  llvm.return }}""")
    addresses = (ctypes.c_size_t * 3)()
    engine.invoke("f", ctypes.pointer(ctypes.pointer(addresses)))
    code, constant, variable = addresses
    assert code < constant < variable < code + 2**20
    assert (constant % 131072, ctypes.c_int64.from_address(constant).value) == (0, 7)

    def permissions(address):
        for line in Path("/proc/self/maps").read_text().splitlines():
            begin, end = (int(bound, 16) for bound in line.split()[0].split("-"))
            if begin <= address < end:
                return line.split()[1]

    assert list(map(permissions, addresses)) == ["r-xp", "r--p", "rw-p"]
