"""The wheels beside other LLVMs."""

import re

import pytest

from channel.test_gpu import lower
from support import PROGRAMS, ROOT
from wheels.venvs import INSTALL, pin

pytestmark = pytest.mark.slow
OURS = ROOT / "tests/wheels/programs"
LOAD = """
import ctypes, sys
if sys.argv[3] == "mlir-first":
    import harness
ctypes.CDLL(sys.argv[1], getattr(ctypes, sys.argv[2]))
import harness
from mlir.distribution import runtime_libs
harness.check_square(runtime_libs())
"""


@pytest.fixture(scope="module")
def crowded(venv):
    shared = venv("crowded", "--no-compile", pin(), "jax", "numba", "pyopencl", "triton")
    shared.python("-m", "pip", *INSTALL, "--no-compile", "--no-deps", "--pre", "torch-mlir")
    return shared


@pytest.mark.parametrize("order", ["mlir driver", "driver mlir"])
def test_pocl_works_in_either_order(crowded, drivers, order):
    variables = {"OCL_ICD_VENDORS": drivers / "etc/OpenCL/vendors", "POCL_KERNEL_CACHE": 0, "PYOPENCL_NO_CACHE": 1}
    crowded.python(OURS / "beside_opencl.py", *order.split(), env=variables)


def test_lavapipe_works_in_the_process_of_an_engine(venv, environment, tmp_path):
    user = venv("vulkan", "--no-compile", pin("vulkan", "tools"))
    mesa = environment("lavapipe", "mesa-lavapipe", "libvulkan-loader", ours=False).prefix
    # Where the test's program seeks it. A driver's installer puts it on the loader's path.
    (user.prefix / "lib/libvulkan.so.1").symlink_to(mesa / "lib/libvulkan.so.1")
    variables = {"VK_DRIVER_FILES": mesa / "share/vulkan/icd.d", "MESA_SHADER_CACHE_DISABLE": "true"}
    variables["LD_LIBRARY_PATH"] = user.prefix / "lib"
    source = ROOT / "recipe/tests/libmlir-vulkan-runtime/squares.mlir"
    (tmp_path / "lowered.mlir").write_text(lower(user, source))
    neighbours = PROGRAMS / "gpu/neighbours.py"
    for program in (
        (neighbours, "engine"),
        (neighbours, "driver", "engine"),
        ("-m", "mlir.jit", "--target=vulkan", source),
    ):
        printed = user.python(*program, env=variables, cwd=tmp_path).stdout
        assert "[0,1,16,81,256,625,1296,2401]" in printed.replace(" ", "")


@pytest.mark.parametrize("name", ["numba", "jax", "triton", "torch_mlir"])
def test_a_neighbour_from_pypi_works_in_either_order(crowded, name):
    for order in ((name, "mlir"), ("mlir", name)):
        assert "already registered" not in crowded.python(PROGRAMS / "neighbour.py", *order).stderr


@pytest.mark.parametrize("name", ["libLLVM.so.19.1", "libLLVM.so.21.1", "libLLVM.so.22.1", "libMLIR.so.21.1"])
def test_conda_forges_libraries_work_in_any_order_and_scope(pip_user, drivers, name):
    for scope in ("RTLD_LOCAL", "RTLD_GLOBAL"):
        for order in ("mlir-first", "mlir-last"):
            pip_user.python("-c", LOAD, drivers / "lib" / name, scope, order)


@pytest.mark.parametrize("allocator", ["libtcmalloc_minimal.so", "libmimalloc.so"])
def test_a_preloaded_allocator(pip_user, drivers, allocator):
    assert pip_user.python(OURS / "runtimes.py", env={"LD_PRELOAD": drivers / "lib" / allocator}).stderr == ""


def test_the_loader_takes_nothing_of_ours_from_a_global_mlir(pip_user, drivers, tmp_path):
    """conda-forge's has most of our names, and no symbol versions."""
    foreign = drivers / "lib/libMLIR.so.21.1"
    variables = {"LD_DEBUG": "bindings", "LD_DEBUG_OUTPUT": tmp_path / "log", "LD_BIND_NOW": 1}
    pip_user.python("-c", LOAD, foreign, "RTLD_GLOBAL", "mlir-last", env=variables)
    log = "".join(file.read_text(errors="replace") for file in tmp_path.glob("log.*"))
    bindings = re.findall(r"binding file (.*?) \[0\] to (.*?) \[0\]: normal symbol `(.*?)'", log)
    ours = [(source, name) for user, source, name in bindings if user.startswith(str(pip_user.mlir))]
    assert len(ours) > 5000
    assert {(source, name) for source, name in ours if re.search(r"/lib(LLVM|MLIR)\.so", source)} == set()


def test_only_a_global_library_with_no_version_table_is_refused(pip_user, developer, tmp_path):
    (tmp_path / "rival.c").write_text("void abort(void); void mlirContextCreateWithThreading(void) { abort(); }")
    developer.shell("$CC -shared rival.c -o usual.so && $CC -shared -nostdlib rival.c -o bare.so", cwd=tmp_path)
    pip_user.python("-c", LOAD, tmp_path / "usual.so", "RTLD_GLOBAL", "mlir-last")
    pip_user.python("-c", LOAD, tmp_path / "bare.so", "RTLD_LOCAL", "mlir-last")

    harmful = "-c", LOAD, tmp_path / "bare.so", "RTLD_GLOBAL", "mlir-last"
    assert f"{tmp_path}/bare.so is loaded globally" in pip_user.python(*harmful, check=False).stderr
    assert pip_user.python(*harmful, env={"MLIR_SKIP_LIBRARY_CHECK": 1}, check=False).returncode < 0
