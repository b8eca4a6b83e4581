import ctypes
import importlib
import importlib.metadata
import json
import os
import platform
import subprocess
import sys
from pathlib import Path

import harness
import numpy as np
import pytest
from mlir import _mlir_libs, ir
from mlir.distribution import runtime_libs

PACKAGE = Path(ir.__file__).parent
MODULES = sorted(
    ".".join(("mlir", *path.relative_to(PACKAGE).parent.parts, path.name.partition(".")[0])).removesuffix(".__init__")
    for pattern in ("*.py", "*.cpython-*.so")
    for path in PACKAGE.rglob(pattern)
    # mlir-jit's own modules, of which some need an importer.
    if not path.is_relative_to(PACKAGE / "_jit")
)


def test_every_module_imports():
    assert {"mlir.dialects.linalg", "mlir._mlir_libs._mlirExecutionEngine"} <= set(MODULES)
    # Upstream generates this one but never imports it: it repeats attribute builders of arith's.
    apart = "mlir.dialects._affine_enum_gen"
    subprocess.run([sys.executable, "-c", f"import {apart}"], check=True)
    for name in MODULES:
        if name != apart:
            importlib.import_module(name)


def test_kernel_on_numpy_arrays():
    harness.check_square()


def test_c_runner_utils_copy_a_strided_array():
    source = """
    func.func @gather(%x: memref<?xi64, strided<[?], offset: ?>>, %y: memref<?xi64>)
        attributes {llvm.emit_c_interface} {
      memref.copy %x, %y : memref<?xi64, strided<[?], offset: ?>> to memref<?xi64>
      return
    }"""
    y = np.zeros(4, np.int64)
    harness.call(harness.jit(source, runtime_libs()), "gather", np.arange(12)[::3], y)
    assert y.tolist() == [0, 3, 6, 9]


def test_float16_utils_round_to_bfloat16():
    # The result is in a floating-point register on x86-64 alone.
    bits = "f32" if platform.machine() == "x86_64" else "i16"
    source = f"""
    func.func private @__truncsfbf2(f32) -> {bits}
    func.func @narrow(%x: memref<f32>, %y: memref<{bits}>) attributes {{llvm.emit_c_interface}} {{
      %wide = memref.load %x[] : memref<f32>
      %narrow = call @__truncsfbf2(%wide) : (f32) -> {bits}
      memref.store %narrow, %y[] : memref<{bits}>
      return
    }}"""
    y = np.array(0, np.uint32)
    harness.call(harness.jit(source, runtime_libs()), "narrow", np.array(np.pi, np.float32), y)
    assert y & 0xFFFF == 0x4049


def test_async_runtime_runs_a_task():
    source = """
    func.func @later(%x: memref<i64>) attributes {llvm.emit_c_interface} {
      %done = async.execute {
        %value = memref.load %x[] : memref<i64>
        %square = arith.muli %value, %value : i64
        memref.store %square, %x[] : memref<i64>
        async.yield
      }
      async.await %done : !async.token
      return
    }"""
    x = np.array(3, np.int64)
    for _ in range(2):
        harness.call(harness.jit(source, runtime_libs()), "later", x)
    assert x == 81


def test_value_survives_its_capsule():
    module = ir.Module.parse(harness.SQUARE, ir.Context())
    function = module.body.operations[0]
    value = function.arguments[1]
    copy = ir.Value._CAPICreate(value._CAPIPtr)
    assert copy == value
    assert copy != function.arguments[0]


def test_pip_knows_the_package():
    assert importlib.metadata.version("mlir-python") == os.environ["PKG_VERSION"]
    subprocess.run([sys.executable, "-m", "pip", "check"], check=True)


def test_links_for_code_written_for_wheels():
    (folder,) = map(Path, _mlir_libs.get_lib_dirs())
    suffix = os.environ["SHLIB_EXT"]
    files = folder / f"libMLIRPythonCAPI{suffix}", _mlir_libs._mlir.__file__
    assert len({ctypes.cast(ctypes.CDLL(file).mlirContextCreate, ctypes.c_void_p).value for file in files}) == 1
    harness.check_square(folder / f"libmlir_{name}{suffix}" for name in ("c_runner_utils", "runner_utils"))


@pytest.mark.parametrize("component", ["llvm", "mlir", "execution-engine", "c-api"])
def test_process_maps_one_copy(component, mapped_copies):
    assert len(mapped_copies[component]) == 1


@pytest.fixture(scope="module")
def mapped_copies(tmp_path_factory):
    """What a process maps once it has imported everything and JIT-run with every runtime library."""
    folder = tmp_path_factory.mktemp("user")
    (folder / "user.py").write_text(
        "import harness, test_bindings as t\nt.test_every_module_imports()\nt.test_async_runtime_runs_a_task()\n"
    )
    done = subprocess.run(
        ["mlir-linkcheck", "--json", "--python", sys.executable, "--import", "user"],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, (folder, Path(__file__).parent)))},
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout)["copies"]
