"""The wheels in a plain venv."""

import json
import os
import shutil

import pytest

from channel.excuses import FAILED, Excuses
from channel.lit_report import run_lit
from channel.test_upstream import SUITES
from feedstock.cache import WHEELHOUSE
from mlir_linkcheck import check_paths
from support import MAJOR, PLATFORM, PROGRAMS, ROOT, SOVERSION, VERSION, run
from wheels.venvs import INSTALL, WHEEL_VERSION, built, pin, tag_of

pytestmark = pytest.mark.slow
RUNTIMES = ROOT / "tests/wheels/programs/runtimes.py"


def listing(folder):
    return sorted(path for path in folder.rglob("*") if "__pycache__" not in path.parts or "mlir" in path.parts)


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_install_run_and_uninstall(venv, environment, tmp_path, installer):
    user = venv(installer)
    python = user.prefix / "bin/python"
    if installer == "uv":
        uv = environment("uv", "uv", ours=False).prefix / "bin/uv"
        variables = {"VIRTUAL_ENV": user.prefix, "UV_CACHE_DIR": tmp_path}
        command, yes = (uv, "pip"), ()
    else:
        command, yes, variables = (python, "-m", "pip"), ("--yes",), {}
    user.run(*command, *INSTALL, "numpy", "pyyaml", "lief", "zstandard", env=variables)
    before = listing(user.prefix)
    user.run(*command, *INSTALL, pin("tools", "linkcheck", "openmp", "vulkan", "cuda"), env=variables)
    user.python(RUNTIMES, env={"PYTHONDONTWRITEBYTECODE": ""})
    assert SOVERSION in user.run("mlir-opt", "--version", env={"PYTHONDONTWRITEBYTECODE": ""}).stdout
    names = sorted({wheel.name.partition("-")[0] for wheel in built()} - {"mlir_dev"})
    user.run(*command, "uninstall", *yes, *names, env=variables)
    assert listing(user.prefix) == before


def test_a_strangers_newer_project_is_not_taken(pip_user, tmp_path):
    for name in {wheel.name.partition("-")[0] for wheel in built()}:
        for version in ("99", VERSION):
            (tmp_path / f"{name}-{version}-py3-none-any.whl").touch()
    plan = "--dry-run", "--ignore-installed", "--report", "-", "--find-links", tmp_path
    report = json.loads(pip_user.python("-m", "pip", *INSTALL, *plan, pin("tools", "cuda", "linkcheck")).stdout)
    ours = [item["download_info"]["url"] for item in report["install"] if item["metadata"]["name"].startswith("mlir")]
    assert len(ours) == 6
    assert all(url.startswith(WHEELHOUSE.as_uri()) for url in ours)


def test_the_release_workflows_check_passes_on_the_systems_python(system_python, tmp_path):
    if not system_python:
        pytest.skip("the Python that ran build-locally.py has no wheel, or no ensurepip")
    for name in ("channel", "wheelhouse", "bin"):
        (tmp_path / name).mkdir()
    for wheel in built():
        (tmp_path / "wheelhouse" / wheel.name).symlink_to(wheel)
    (tmp_path / "bin/python3").symlink_to(system_python)
    run(ROOT / ".github/scripts/pack.sh", "channel", "dist", "wheelhouse", env={"MLIR_MAJOR": MAJOR}, cwd=tmp_path)
    path = {"PATH": f"{tmp_path}/bin:{os.defpath}"}
    assert SOVERSION in run(ROOT / ".github/scripts/verify_wheels.sh", "dist", env=path, cwd=tmp_path).stdout


def test_the_conda_packages_own_tests(pip_user, tmp_path):
    shutil.copytree(ROOT / "recipe/tests", tmp_path / "tests")
    options = {"env": {"PKG_VERSION": WHEEL_VERSION, "SHLIB_EXT": ".so"}, "cwd": tmp_path}
    for package in ("mlir-jit", "mlir-linkcheck"):
        pip_user.python(f"tests/{package}/run.py", **options)
    for package in ("mlir-tools", "libmlir-runtime"):
        pip_user.run("bash", f"tests/{package}/run.sh", **options)


def test_openmp_is_an_extra(pip_user):
    # libomp reports its settings once compiled code has called it.
    assert "OPENMP DISPLAY ENVIRONMENT" in pip_user.python(RUNTIMES, env={"OMP_DISPLAY_ENV": "true"}).stderr


@pytest.mark.parametrize(
    "scenario", ["any_order", "waits_for_its_own_tasks", "did_not_list_the_runtime", "alive_at_exit"]
)
def test_async_engines(pip_user, scenario):
    assert pip_user.python(PROGRAMS / "engines.py", scenario, timeout=120).stderr == ""


def test_upstreams_python_suite(venv, environment, upstream, tmp_path):
    user = venv("lit", "--no-compile", pin("tools"), "ml_dtypes")
    # lit's configuration expects a conda prefix: LLVM's test tools, and the runtime libraries in lib/.
    helpers = environment("filecheck", f"llvmdev {SOVERSION}.*", ours=False)
    (user.prefix / "libexec").symlink_to(helpers.prefix / "libexec")
    for library in user.mlir.glob("_mlir_libs/libmlir_*"):
        shutil.copy(library, user.prefix / "lib")
    for library in user.mlir.glob("lib/libmlir*"):
        (user.prefix / "lib" / library.name).symlink_to(library)
    files, excuses = run_lit(user, upstream, tmp_path, ["python"]), Excuses(upstream)
    assert {file.code for file in files} <= {"PASS", "FAIL", "UNSUPPORTED", "XFAIL"}
    failed = [file for file in files if file.code == "FAIL" and FAILED in excuses.verdicts(file)]
    assert not failed, "\n".join(line.describe() for file in failed for line in file.lines)
    assert sum(file.code == "PASS" for file in files) >= SUITES["python"]


def test_a_runtime_library_prints_without_llvm_on_the_systems_libstdcxx(pip_user):
    program = """
import ctypes, sys
from mlir.distribution import runtime_libs
value = ctypes.c_float(2.5)
descriptor = (ctypes.c_int64 * 3)(0, ctypes.addressof(value), 0)
(utilities,) = (path for path in runtime_libs() if "libmlir_runner_utils" in path)
ctypes.CDLL(utilities).printMemrefF32(ctypes.c_int64(0), descriptor)
assert "libLLVM" not in open("/proc/self/maps").read()
"""
    assert "[2.5]" in pip_user.python("-c", program).stdout


def test_every_tool_starts(pip_user):
    programs = [file.name for file in pip_user.mlir.glob("bin/*")]
    assert {"mlir-opt", "mlir-runner", "mlir-lsp-server"} <= set(programs)
    for program in set(programs) - {"count", "not"}:  # They have no options.
        assert "USAGE" in pip_user.run(program, "--help").stdout, program


def test_linkcheck_finds_them_clean(pip_user, base_python):
    wheels = [*built("mlir_python", tag_of(base_python)), *built("mlir_libs"), *built("mlir_tools"), *built("mlir_dev")]
    for checked in (wheels, [pip_user.prefix], ["--import", "harness"]):
        report = json.loads(pip_user.run("mlir-linkcheck", "--strict", "--json", *checked).stdout)
        assert {kind: len(files) for kind, files in report["copies"].items() if kind != "llvm"} == dict.fromkeys(
            ("mlir", "execution-engine", "c-api"), 1
        )
    assert check_paths([*wheels, *built("mlir_*_runtime")]).errors == []


def test_the_gpu_runtimes_are_extras(venv, drivers, environment):
    user = venv("gpu", "--no-compile", pin())
    ask = "import sys; from mlir.distribution import runtime_libs; runtime_libs(sys.argv[1])"
    assert "mlir-python[vulkan]" in user.python("-c", ask, "vulkan", check=False).stderr
    user.python("-m", "pip", *INSTALL, pin("vulkan", "cuda", "tools"))
    user.python(RUNTIMES)  # They need a driver, so they are loaded only on request.

    # Only what a GPU's driver would have installed is put on the loader's path.
    stub = environment("stub", "cuda-version 12.2.*", f"cuda-driver-dev_{PLATFORM}", ours=False)
    system = user.prefix / "system"
    system.mkdir()
    (system / "libcuda.so.1").symlink_to(next(stub.prefix.glob("targets/*/lib/stubs/libcuda.so")))
    (system / "libvulkan.so.1").symlink_to(drivers / "lib/libvulkan.so.1")
    load = """
import harness, sys
from mlir.distribution import runtime_libs
harness.check_square([f"libmlir_{sys.argv[1]}_runtime.so"])
harness.check_square(runtime_libs(sys.argv[1]))
"""
    for gpu in ("cuda", "vulkan"):
        user.python("-c", load, gpu, env={"LD_LIBRARY_PATH": system})
