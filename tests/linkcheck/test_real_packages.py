"""The verdicts that docs/linkcheck.md records."""

import shutil

import pytest

from support import RECIPE

pytestmark = pytest.mark.slow


def wheels(user, folder, *names):
    user.python(
        "-m", "pip", "download", "--no-deps", "--only-binary=:all:", "--python-version=3.12", "--dest", folder, *names
    )
    return sorted(folder.glob("*.whl"))


def files(report, kind):
    return {file.rpartition("/")[2] for found in report.findings if found["kind"] == kind for file in found["files"]}


def test_conda_forges_bindings(environment, linkcheck):
    report = linkcheck(environment("bindings19", "mlir-python-bindings ==19.1.7", ours=False).prefix)
    assert report.status == 1
    assert {"libMLIR.so.19.1", "libMLIRPythonCAPI.so.19.1"} <= files(report, "duplicate-mlir")


def test_xtc(user, linkcheck, tmp_path):
    names = (f"xtc-{name}==21.1.2.*" for name in ("mlir-python-bindings", "mlir-tools", "llvm-tools"))
    report = linkcheck(*wheels(user, tmp_path, *names))
    assert {"libLLVM.so", "mlir-pdll", "_mlir.cpython-312-x86_64-linux-gnu.so"} <= files(report, "duplicate-llvm")
    assert files(report, "duplicate-mlir") == {"libMLIR.so", "libMLIR-C.so", "libMLIRPythonCAPI.so"}


def test_finch(user, linkcheck, tmp_path):
    report = linkcheck(*wheels(user, tmp_path, "finch-mlir==0.0.2"))
    assert report.errors == ["shared-unique-symbols"]
    assert files(report, "shared-unique-symbols") == {"libFinchCAPITestLib.so", "libFinchPythonCAPI.so"}


def test_pip_installs_the_checker(user, tmp_path):
    folder = shutil.copytree(RECIPE.folder / "linkcheck", tmp_path / "linkcheck")
    user.python("-m", "pip", "install", "--target", tmp_path / "site", folder)
    done = user.python(tmp_path / "site/bin/mlir-linkcheck", user.prefix, env={"PYTHONPATH": tmp_path / "site"})
    assert "errors: 0" in done.stdout
