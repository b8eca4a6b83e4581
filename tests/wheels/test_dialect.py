"""Dialects as wheels: the sample, and upstream's standalone example."""

import re
import shutil

import pytest

from feedstock.cache import WHEELHOUSE
from feedstock.wheels import catalogue
from mlir_linkcheck import check_paths
from support import CLANG, DEFAULT, MAJOR, PLATFORM, ROOT
from wheels.projects import metadata
from wheels.venvs import DEVELOPMENT, INSTALL, WHEEL_VERSION, pin, tag_of

pytestmark = pytest.mark.slow
WHEEL = "-m", "pip", "wheel", "--quiet", "--no-deps", "--find-links", WHEELHOUSE, "--wheel-dir=dist"
# Before MLIR 22 the example has no pyproject.toml, and installs its package in python_packages/standalone.
AROUND_STANDALONE = """
[project]
name = "standalone"
version = "1"

[tool.scikit-build]
cmake.source-dir = "{source}"
build.targets = ["StandalonePythonModules"]
install.components = ["StandalonePythonModules"]
"""
BESIDE_OURS = """
import harness
from mlir_standalone import ir
from mlir_standalone.dialects import standalone_nanobind as standalone
with ir.Context():
    standalone.register_dialects() if hasattr(standalone, "register_dialects") else standalone.register_dialect()
    module = ir.Module.parse('%0 = arith.constant 2 : i32  %1 = standalone.foo %0 : i32')
harness.check_square()
print(module.body.operations[1].name)
"""


@pytest.fixture
def sample(tmp_path):
    folder = shutil.copytree(ROOT / "examples/dialect", tmp_path / "dialect")
    project = folder / "pyproject.toml"
    project.write_text(project.read_text().replace(catalogue.version(DEFAULT), WHEEL_VERSION))
    return folder


def check(user, sample, drivers):
    assert pin() in user.python("-m", "pip", "freeze").stdout
    for preloaded in ("", drivers / "lib/libMLIR.so.21.1"):
        assert "Ran 3 tests" in user.python(sample / "test_fixed.py", env={"LD_PRELOAD": preloaded}).stderr
    user.python("-m", "pip", *INSTALL, "--no-compile", pin("tools"), "lit")
    assert re.findall(r"Passed *: (\d+)", user.run("lit", "--verbose", sample / "test").stdout) == ["3"]
    report = check_paths([user.prefix])
    assert (report.errors, report.warnings, len(report.copies["mlir"])) == ([], [], 1)


def test_pip_builds_the_sample_with_the_systems_gcc(venv, system_compiler, sample, drivers):
    check(venv("dialect-pip", "--no-compile", sample), sample, drivers)


def test_uv_builds_the_sample_with_clang(venv, environment, developer, sample, drivers, tmp_path):
    user, compiler = venv("dialect-uv"), developer.prefix / "bin" / CLANG
    uv = environment("uv", "uv", ours=False).prefix / "bin/uv"
    variables = {"VIRTUAL_ENV": user.prefix, "UV_CACHE_DIR": tmp_path / "cache"}
    user.run(uv, "pip", *INSTALL, sample, env={**variables, "CXX": compiler, "CC": str(compiler).removesuffix("++")})
    check(user, sample, drivers)


def test_a_conda_environments_compiler_builds_a_manylinux_2_28_wheel(environment, base_python, venv, sample, drivers):
    python = f"python 3.{tag_of(base_python).removeprefix('cp3')}.*"
    author = environment(
        "wheel-author", "mlir", python, "cxx-compiler", f"sysroot_{PLATFORM} 2.28.*", "cmake", "ninja", "pip"
    )
    # As a later sysroot marks its programs.
    mark = 'export LDFLAGS="$LDFLAGS -Wl,-z,x86-64-v2"; ' * (PLATFORM == "linux-64")
    author.shell(f"{mark}pip wheel --no-deps --find-links '{WHEELHOUSE}' --wheel-dir dist ./dialect", cwd=sample.parent)
    (wheel,) = sample.parent.glob("dist/mlir_fixed-*.whl")
    assert wheel.stat().st_size < 1_000_000
    assert min(map(int, re.findall(r"manylinux_2_(\d+)", wheel.name))) <= 28
    shutil.rmtree(author.prefix)
    check(venv("dialect-conda", "--no-compile", wheel), sample, drivers)


def test_static_dependencies_must_have_the_pin(author, tmp_path):
    """uv reads them from pyproject.toml. This project also has upstream's names, in an editable install."""
    (tmp_path / "a.c").write_text("#include <mlir-c/IR.h>\nint main(void) { mlirContextCreate(); }")
    (tmp_path / "CMakeLists.txt").write_text("""cmake_minimum_required(VERSION 3.20)
        project(a C)
        find_package(MLIR REQUIRED CONFIG)
        add_executable(a a.c)
        target_link_libraries(a MLIRCAPIIR LLVMSupport)
        install(TARGETS a DESTINATION "${SKBUILD_SCRIPTS_DIR}")""")
    project = f"""build-system = {{requires = ["{DEVELOPMENT}"], build-backend = "mlir_dev.build"}}
        [project]
        name = "a"
        version = "1"
    """
    (tmp_path / "pyproject.toml").write_text(project + 'dependencies = ["numpy"]')
    install = "-m", "pip", *INSTALL, "--no-build-isolation", "--editable", tmp_path
    assert f"add 'mlir-libs=={WHEEL_VERSION}'" in author.python(*install, check=False).stderr
    (tmp_path / "pyproject.toml").write_text(project + f'dependencies = ["numpy", "mlir-libs=={WHEEL_VERSION}"]')
    author.python(*install)
    author.run("a")


def test_upstreams_standalone_example(author, venv, upstream, tmp_path):
    source = upstream / "mlir/examples/standalone"
    project, path = source, ""
    if int(MAJOR) < 22:
        project, path = tmp_path, "python_packages/standalone"
        (project / "pyproject.toml").write_text(
            'build-system = {requires = [], build-backend = "scikit_build_core.build"}'
            + AROUND_STANDALONE.format(source=source)
        )
    author.python(*WHEEL, "--no-build-isolation", f"-Cbuild-dir={tmp_path}/build", project, cwd=tmp_path, timeout=3600)
    suite = "cmake", "--build", "build", "--target=check-standalone"
    # From MLIR 22, its pyproject.toml hides every symbol, the plug-in's entry points too.
    variables = {"PYTHONPATH": tmp_path / "build", **({} if path else {"LIT_FILTER_OUT": "plugin"})}
    lit = author.run(*suite, env=variables, cwd=tmp_path, timeout=2400).stdout
    assert int(re.findall(r"Passed *: (\d+)", lit)[-1]) >= (7 if path else 5)

    wheel = tmp_path / author.run("mlir-repair-wheel", *tmp_path.glob("dist/*"), cwd=tmp_path).stdout.strip()
    shutil.rmtree(tmp_path / "build")
    assert wheel.stat().st_size < 10_000_000
    assert f"mlir-libs=={WHEEL_VERSION}" in metadata(wheel).get_all("Requires-Dist")
    user = venv("standalone", "--no-compile", wheel, pin())
    (user.site / "standalone.pth").write_text(path)
    assert user.python("-c", BESIDE_OURS).stdout == "standalone.foo\n"
    report = check_paths([user.prefix])
    assert (report.errors, len(report.copies["mlir"])) == ([], 1)
