"""The sample dialect as a wheel."""

import shutil

import pytest

from feedstock.wheels import catalogue
from mlir_linkcheck import check_paths
from support import DEFAULT, ROOT
from wheels.venvs import WHEEL_VERSION, tag_of

pytestmark = pytest.mark.slow


def test_it_is_built_with_conda_and_runs_in_a_plain_venv(environment, base_python, venv, drivers, tmp_path):
    python = f"python 3.{tag_of(base_python).removeprefix('cp3')}.*"
    tools = "cxx-compiler", "cmake", "ninja", "nanobind <2.13", "pip", "scikit-build-core"
    author = environment("wheel-author", "mlir", python, *tools)
    sample = shutil.copytree(ROOT / "examples/dialect", tmp_path / "dialect")
    project = sample / "pyproject.toml"
    project.write_text(project.read_text().replace(catalogue.version(DEFAULT), WHEEL_VERSION))
    author.shell("pip wheel --no-build-isolation --no-deps --wheel-dir dist ./dialect", cwd=tmp_path)
    (wheel,) = tmp_path.glob("dist/mlir_fixed-*.whl")
    assert wheel.stat().st_size < 1_000_000
    shutil.rmtree(author.prefix)

    user = venv("dialect", "--no-compile", wheel)
    assert f"mlir-python=={WHEEL_VERSION}" in user.python("-m", "pip", "freeze").stdout
    for preloaded in ("", drivers / "lib/libMLIR.so.21.1"):
        assert "Ran 3 tests" in user.python(sample / "test_fixed.py", env={"LD_PRELOAD": preloaded}).stderr
    report = check_paths([user.prefix])
    assert (report.errors, report.warnings, len(report.copies["mlir"])) == ([], [], 1)
