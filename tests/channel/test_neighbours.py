"""Other LLVMs in the same process."""

import pytest

from mlir_linkcheck import check_paths
from support import OTHER_LLVM, PROGRAMS, SOVERSION

LOAD_FIRST = (
    "import ctypes, sys; ctypes.CDLL(sys.argv[1], getattr(ctypes, sys.argv[2])); import harness; harness.check_square()"
)


@pytest.fixture(scope="module")
def foreign(environment):
    specs = "libllvm19", f"libllvm{OTHER_LLVM}", f"libclang13 {OTHER_LLVM}.*", "libmlir19"
    return environment("foreign", *specs, ours=False).prefix / "lib"


@pytest.fixture(scope="module")
def crowded(environment):
    shared = environment("crowded", "mlir-python", "llvm-openmp", "pip")
    shared.python("-m", "pip", "install", "numba", "jax")
    report = check_paths([shared.prefix])
    shared.python("-m", "pip", "install", "triton", "tensorflow-cpu", "eudsl-python-extras")
    shared.python("-m", "pip", "install", "--no-deps", "--pre", "torch-mlir")
    return shared, report


def refusal(user, library, scope):
    done = user.python("-c", LOAD_FIRST, library, scope, check=False)
    assert done.returncode == 1, done.stderr
    return done.stderr.partition("ImportError: ")[2]


@pytest.mark.parametrize("scope", ["RTLD_LOCAL", "RTLD_GLOBAL"])
@pytest.mark.parametrize("name", [f"libLLVM.so.{OTHER_LLVM}.1", "libclang.so.13"])
def test_another_llvm_may_be_loaded_first(user, foreign, name, scope):
    user.python("-c", LOAD_FIRST, foreign / name, scope)


def test_another_mlir_is_refused_only_when_global(user, foreign):
    library = foreign / "libMLIR.so.19.1"
    assert f"{library} is loaded globally" in refusal(user, library, "RTLD_GLOBAL")
    user.python("-c", LOAD_FIRST, library, "RTLD_LOCAL")


def test_conda_forges_llvm_may_stand_in_for_ours_unless_it_shares_its_data(user, developer, foreign):
    stock, other = developer.prefix / f"lib/libLLVM.so.{SOVERSION}", foreign / "libLLVM.so.19.1"
    user.python("-c", LOAD_FIRST, stock, "RTLD_LOCAL")
    program = f"import ctypes; ctypes.CDLL({str(other)!r}); {LOAD_FIRST}"
    assert f"STB_GNU_UNIQUE data with {other}" in user.python("-c", program, stock, "RTLD_LOCAL", check=False).stderr


def test_another_build_of_our_libmlir_is_refused(user, stock):
    library = stock.prefix / f"lib/libMLIR.so.{SOVERSION}"
    assert str(library) in refusal(user, library, "RTLD_LOCAL")


def test_a_private_mlir_is_refused_only_when_global(user, developer, tmp_path):
    developer.shell("$CC -shared -xc - -o libprivate.so", input="void mlirContextCreate(void) {}", cwd=tmp_path)
    assert "Load it with RTLD_LOCAL" in refusal(user, tmp_path / "libprivate.so", "RTLD_GLOBAL")
    user.python("-c", LOAD_FIRST, tmp_path / "libprivate.so", "RTLD_LOCAL")


def test_the_check_can_be_turned_off(user, developer, tmp_path):
    # Nothing of ours calls this function, so the refusal is needless.
    developer.shell("$CC -shared -xc - -o libidle.so", input="void mlirContextCreate(void) {}", cwd=tmp_path)
    assert "MLIR_SKIP_LIBRARY_CHECK=1" in refusal(user, tmp_path / "libidle.so", "RTLD_GLOBAL")
    user.python("-c", LOAD_FIRST, tmp_path / "libidle.so", "RTLD_GLOBAL", env={"MLIR_SKIP_LIBRARY_CHECK": "1"})


@pytest.mark.parametrize("name", ["libLLVM", "libMLIR-C"])
def test_our_own_libraries_may_be_loaded_first(user, name):
    user.python("-c", LOAD_FIRST, user.prefix / f"lib/{name}.so.{SOVERSION}", "RTLD_GLOBAL")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["numba", "jax", "triton", "torch_mlir", "tensorflow"])
def test_a_neighbour_works_in_either_order(crowded, name):
    for order in ((name, "mlir"), ("mlir", name)):
        assert "already registered" not in crowded[0].python(PROGRAMS / "neighbour.py", *order).stderr


@pytest.mark.slow
def test_linkcheck_finds_numba_and_jax_harmless(crowded):
    report = crowded[1]
    assert (report.errors, report.unreadable) == ([], [])
    assert len(report.copies["llvm"]) >= 3


@pytest.mark.slow
def test_eudsl_finds_the_runtime_libraries(crowded):
    program = """
import harness
from mlir.extras.runtime import refbackend as r
harness.check_square([r.ASYNC_RUNTIME_LIB_PATH, r.C_RUNNER_UTILS_LIB_PATH, r.RUNNER_UTILS_LIB_PATH])
"""
    crowded[0].python("-c", program)
