"""Real LLVMs and real packages, ours included: the verdicts that docs/linkcheck.md records."""

import os
import shutil
import signal
import sys

import pytest

from mlir_linkcheck import check_imports, check_paths
from support import BUILD, CHANNEL, MAJOR, RECIPE, SOVERSION, VERSION, run

OPENCL = """
import pyopencl as cl
cl.Program(cl.Context(cl.get_platforms()[0].get_devices()[:1]), "kernel void k() {}").build()
"""
CONDA_FLAGS = (
    '-std=c++17 -shared -DNDEBUG -I"$CONDA_PREFIX/include" -L"$CONDA_PREFIX/lib" -Wl,-rpath,"$CONDA_PREFIX/lib"'
)


PLUGIN = """
#include "llvm/IR/PrintPasses.h"
bool verbose() { return llvm::shouldPrintAfterAll(); }
"""


def kinds(report, severity="error"):
    return sorted(found.kind for found in report.findings if found.severity == severity)


def files(report, kind, severity="error"):
    chosen = (found for found in report.findings if (found.kind, found.severity) == (kind, severity))
    return {file.rpartition("/")[2] for found in chosen for file in found.files}


def loading(developer, plugin):
    """Python that loads `plugin` as a tool would, with libLLVM already in the global scope."""
    llvm = developer.prefix / f"lib/libLLVM.so.{SOVERSION}"
    return f"import ctypes; ctypes.CDLL('{llvm}', ctypes.RTLD_GLOBAL); ctypes.CDLL('{plugin}')"


@pytest.fixture(scope="module")
def compile_(developer):
    def build(output, source, flags):
        developer.shell(f'$CXX -fPIC -x c++ - -x none -o "{output}" {flags}', input=source)
        return output

    return build


@pytest.fixture(scope="module")
def static_support(compile_, tmp_path_factory):
    flags = f"{CONDA_FLAGS} -lLLVMCore -lLLVMSupport -lLLVMDemangle -Wl,--no-as-needed -lLLVM -s"
    return compile_(tmp_path_factory.mktemp("static") / "libplugin.so", PLUGIN, flags)


def test_the_same_plugin_on_libllvm_alone_loads_and_is_clean(compile_, developer, tmp_path):
    plugin = compile_(tmp_path / "libplugin.so", PLUGIN, f"{CONDA_FLAGS} -lLLVM")
    run(sys.executable, "-c", loading(developer, plugin))
    assert check_paths([plugin]).exit_status == 0


def test_static_support_beside_libllvm_aborts_and_is_flagged(static_support, developer):
    done = run(sys.executable, "-c", loading(developer, static_support), check=False)
    assert done.returncode == -signal.SIGABRT
    assert "registered more than once" in done.stderr

    report = check_paths([static_support])
    (finding,) = (found for found in report.findings if found.kind == "duplicate-llvm")
    assert (report.exit_status, finding.severity) == (1, "error")
    assert [[os.path.basename(file) for file in chain] for chain in finding.chains] == [
        ["libplugin.so"],
        ["libplugin.so", f"libLLVM.so.{SOVERSION}"],
    ]


def test_an_import_that_aborts_is_explained(static_support, developer, tmp_path, monkeypatch):
    (tmp_path / "plugin.py").write_text(loading(developer, static_support))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    report = check_imports(["json", "plugin"])
    assert report.exit_status == 1
    assert {"duplicate-llvm", "import-failed"} <= set(kinds(report))
    assert {os.path.basename(file) for file in report.copies["llvm"]} == {"libplugin.so", f"libLLVM.so.{SOVERSION}"}


def test_a_hidden_stripped_mlir_inside_a_c_api_library(compile_, upstream, tmp_path):
    source = f"""
    #include "{upstream}/mlir/lib/IR/Verifier.cpp"
    extern "C" __attribute__((visibility("default"))) bool mlirOperationVerify(Operation *op) {{
      return succeeded(verify(op));
    }}"""
    flags = f"{CONDA_FLAGS} -fvisibility=hidden -s -lMLIR -lLLVM"
    report = check_paths([compile_(tmp_path / "libMyCAPI.so", source, flags)])
    assert (report.exit_status, kinds(report)) == (1, ["duplicate-mlir"])


def test_a_package_of_ours_is_clean_without_its_dependencies():
    (package,) = CHANNEL.glob(f"*/libmlir-c{MAJOR}-{VERSION}-{BUILD}.conda")
    report = check_paths([package])
    assert (report.exit_status, set(kinds(report, "note")), list(report.copies)) == (0, {"missing-library"}, ["c-api"])


def test_our_channel_is_read_and_has_no_errors():
    report = check_paths([CHANNEL])
    assert (kinds(report), report.unreadable) == ([], [])
    assert sorted(report.copies) == ["c-api", "execution-engine", "llvm", "mlir"]


@pytest.fixture(scope="module")
def pip(environment):
    return environment("pip", "python 3.12.*", "pip", ours=False)


@pytest.fixture
def wheels(pip, tmp_path):
    def download(*arguments):
        pip.python("-m", "pip", "download", "--no-deps", "--only-binary=:all:", "--dest", tmp_path, *arguments)
        return sorted(tmp_path.glob("*.whl"))

    return download


@pytest.mark.slow
def test_conda_forges_bindings(environment):
    report = check_paths([environment("bindings19", "mlir-python-bindings ==19.1.7", ours=False).prefix])
    assert report.exit_status == 1
    assert {"libMLIR.so.19.1", "libMLIRPythonCAPI.so.19.1"} <= files(report, "duplicate-mlir")


@pytest.mark.slow
def test_xtc(wheels):
    names = (f"xtc-{name}==21.1.2.*" for name in ("mlir-python-bindings", "mlir-tools", "llvm-tools"))
    report = check_paths(wheels(*names))
    assert files(report, "duplicate-llvm") == {"libLLVM.so", "mlir-pdll", "mlir-pdll-lsp-server"}
    assert "_mlir.cpython-312-x86_64-linux-gnu.so" in files(report, "duplicate-llvm", "warning")
    assert files(report, "duplicate-mlir") == {"libMLIR.so", "libMLIR-C.so", "libMLIRPythonCAPI.so"}


@pytest.mark.slow
def test_finch(wheels):
    report = check_paths(wheels("finch-mlir==0.0.2"))
    assert kinds(report) == ["shared-unique-symbols"]
    assert files(report, "shared-unique-symbols") == {"libFinchCAPITestLib.so", "libFinchPythonCAPI.so"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "platform", "holder", "warnings"),
    [
        ("triton==3.9.0", "manylinux_2_28_x86_64", "libtriton.so", {"duplicate-llvm", "missing-library"}),
        ("jaxlib==0.12.2", "manylinux_2_27_x86_64", "libjax_common.so", set()),
        ("jaxlib==0.12.2", "win_amd64", "jax_common.dll", set()),
        ("llvmlite==0.50.0", "macosx_12_0_arm64", "libllvmlite.dylib", set()),
        ("llvmlite==0.50.0", "win_amd64", "llvmlite.dll", set()),
    ],
)
def test_a_wheel_that_works_has_no_errors(wheels, name, platform, holder, warnings):
    report = check_paths(wheels(name, f"--platform={platform}"))
    assert (report.exit_status, set(kinds(report, "warning"))) == (0, warnings)
    assert holder in map(os.path.basename, report.copies["llvm"])


@pytest.mark.slow
def test_the_verdict_on_conda_forges_llvm_beside_pocl_is_the_loaders(environment):
    both = environment("pocl", f"libllvm{MAJOR}", "pocl-cpu 7.1.*", "pyopencl", ours=False)
    llvm = both.prefix / f"lib/libLLVM.so.{SOVERSION}"
    first = f"import ctypes; ctypes.CDLL('{llvm}')\n"
    uncached = {"POCL_KERNEL_CACHE": 0, "PYOPENCL_NO_CACHE": 1}
    assert both.python("-c", first + OPENCL, env=uncached, check=False).returncode < 0
    apart = "import subprocess, sys; subprocess.run([sys.executable, '-c', sys.argv[1]], check=True)"
    both.python("-c", first + apart, OPENCL, env=uncached)

    report = check_paths([both.prefix])
    assert files(report, "shared-unique-symbols", "warning") == {"libLLVM.so.19.1", llvm.name}
    (finding,) = (found for found in report.findings if found.kind == "shared-unique-symbols")
    assert report.exit_status == 0
    assert "libpocl.so" in finding.message
    assert "separate processes" in finding.fix


@pytest.mark.slow
def test_pip_installs_the_checker(pip, tmp_path):
    folder = shutil.copytree(RECIPE.folder / "linkcheck", tmp_path / "linkcheck")
    pip.python("-m", "pip", "install", "--target", tmp_path / "site", folder)
    done = pip.python(tmp_path / "site/bin/mlir-linkcheck", pip.prefix, env={"PYTHONPATH": tmp_path / "site"})
    assert "errors: 0" in done.stdout
    assert not list(tmp_path.glob("site/**/fakes.py"))
