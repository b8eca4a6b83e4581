"""Other people's C++, built against the `mlir` package."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from mlir_linkcheck import check_paths
from support import (
    ASSERTIONS_ONLY,
    BUILD,
    CHANNEL,
    CLANG,
    LINK,
    MAJOR,
    PLATFORM,
    PROGRAMS,
    RECIPE,
    RELEASE_ONLY,
    ROOT,
    SOVERSION,
    VERSION,
    run,
)

LIBMLIR = f"lib/libMLIR.so.{SOVERSION}"


def holders(*files):
    """Those of `files` that hold a copy of LLVM's option registry or of any part of MLIR."""
    reports = {file: check_paths([file]) for file in files}
    assert [finding for report in reports.values() for finding in report.errors] == []
    return {
        file.name for file, report in reports.items() if any(str(file) in found for found in report.copies.values())
    }


@pytest.mark.parametrize("visibility", ["default", "hidden"])
@pytest.mark.parametrize("compiler", ["$CXX", CLANG], ids=["gcc", "clang"])
def test_identities_agree(developer, tmp_path, compiler, visibility):
    build = f"{compiler} -std=c++17 -w -DNDEBUG -fvisibility={visibility} '{PROGRAMS}/identity.cpp' {LINK}"
    developer.shell(f"{build} && ./a.out", cwd=tmp_path)


@pytest.mark.slow
def test_our_shortcuts_do_not_reach_other_programs(developer, tmp_path):
    developer.shell(
        f"""{CLANG} -std=c++17 -w -DNDEBUG -fPIC -c '{PROGRAMS}/host.cpp' -I"$CONDA_PREFIX/include"
        {CLANG} host.o -pthread -o host {LINK}
        {CLANG} host.o -shared -o plugin.so {LINK}""",
        cwd=tmp_path,
    )
    plugin = developer.prefix / "bin/mlir-opt", f"--load-dialect-plugin={tmp_path}/plugin.so"
    for command in ([tmp_path / "host"], plugin):
        assert "alive at exit: 0" in run(*command, input='"host.counted"() : () -> ()').stdout
    run(tmp_path / "host", "--threads")


@RELEASE_ONLY  # The assertions' messages name types that conda-forge's build never does.
def test_every_type_name_has_its_gcc_twin(developer, stock):
    developer.python(PROGRAMS / "type_names.py", developer.prefix / LIBMLIR, stock.prefix / LIBMLIR)


@pytest.mark.parametrize(
    ("file", "passes"),
    [
        ("Dialect/Linalg/canonicalize.mlir", "--split-input-file --canonicalize --cse"),
        ("Integration/Dialect/SparseTensor/CPU/sparse_matmul.mlir", "--sparsifier"),
        ("Dialect/Tosa/ops.mlir", "--mlir-print-op-generic"),
    ],
)
def test_conda_forges_mlir_opt_runs_on_our_library(developer, stock, upstream, tmp_path, file, passes):
    # Its run path is relative, so a copy beside a link to our lib/ loads our libraries.
    (tmp_path / "bin").mkdir()
    (tmp_path / "lib").symlink_to(developer.prefix / "lib")
    moved = shutil.copy(stock.prefix / "bin/mlir-opt", tmp_path / "bin")
    assert str(developer.prefix / LIBMLIR) in check_paths([moved]).copies["mlir"]
    tools = stock.prefix / "bin/mlir-opt", moved, developer.prefix / "bin/mlir-opt"
    assert len({run(tool, upstream / "mlir/test" / file, *passes.split()).stdout for tool in tools}) == 1


def test_every_way_of_linking_ends_at_the_shared_libraries(developer, tmp_path):
    # Nothing but the prefix is given: its bin/ is not on PATH, and no flags are set.
    tools = developer.prefix / "bin"
    compilers = {"CC": next(tools.glob("*-conda-*-gcc")), "CXX": next(tools.glob("*-conda-*-g++"))}
    options = f"-DCMAKE_PREFIX_PATH={developer.prefix}", f"-DCMAKE_MAKE_PROGRAM={tools}/ninja", "-GNinja"
    run(tools / "cmake", "-S", PROGRAMS / "consumer", "-B", tmp_path, *options, env=compilers)
    run(tools / "cmake", "--build", tmp_path)

    out = tmp_path / "out"
    for name in ("plain", "static-llvm-first", "lists", "dialect-library", "mlir-link", "aggregate", "python-capi"):
        run(out / name)
    for name in ("my-tblgen", "my-ir-tblgen"):
        assert run(out / name, "--count", input="def a; def b;").stdout == "2\n"
    assert holders(*(file for file in out.iterdir() if file.suffix != ".a" and not file.is_symlink())) == {"my-tblgen"}


def test_the_package_has_its_version_and_respects_the_users_generator(developer, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.20)
        project(asker C)
        find_package(MLIR {VERSION} EXACT REQUIRED CONFIG)
        file(WRITE generator "${{MLIR_TABLEGEN_EXE}}")""")
    for option, expected in (("", f"{developer.prefix}/bin/mlir-tblgen"), ("-DMLIR_TABLEGEN_EXE=/mine", "/mine")):
        developer.shell(f"cmake -G Ninja -B build {option}", cwd=tmp_path)
        assert (tmp_path / "generator").read_text() == expected


def test_a_test_library_of_upstreams_stops_cmake(developer, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.20)
        project(asker C)
        find_package(MLIR REQUIRED CONFIG)
        add_executable(my-opt "{PROGRAMS}/consumer/c_api.c")
        target_link_libraries(my-opt PRIVATE MLIRCAPIIR MLIRTestDialect)""")
    done = developer.shell("cmake -G Ninja -B build", cwd=tmp_path, check=False)
    assert (done.returncode, "my-opt links MLIRTestDialect," in " ".join(done.stderr.split())) == (1, True)


def test_generated_checks_accept_their_source_and_no_other(developer, tmp_path):
    shutil.copy(ROOT / "recipe/tests/common/squares.mlir", tmp_path)
    developer.shell(
        """mlir-opt squares.mlir | "$CONDA_PREFIX/share/mlir/generate-test-checks.py" >checks
        mlir-opt squares.mlir | FileCheck checks
        mlir-opt squares.mlir --convert-scf-to-cf | not FileCheck checks""",
        cwd=tmp_path,
    )


@pytest.mark.slow
def test_a_c_program_becomes_a_package_with_overlinking_as_an_error(tmp_path):
    """Its recipe names only `mlir`, whose run_exports must cover all that the CMake targets link."""
    builder, channels = Path(sys.prefix, "bin/rattler-build"), ("-c", CHANNEL.as_uri(), "-c", "conda-forge")
    options = "--recipe", PROGRAMS / "c_package", "--output-dir", tmp_path
    run(builder, "build", *options, *channels, env={"MLIR_SPEC": f"mlir =={VERSION} {BUILD}"})
    (package,) = tmp_path.glob(f"{PLATFORM}/two-lines-*.conda")
    assert check_paths([package]).copies == {}


def check_standalone(author, upstream, folder):
    """CMake's warnings, and how many of the example's tests did not run."""
    # From MLIR 22, the example has a switch of its own for its tests.
    switch = "-DMLIR_INCLUDE_TESTS=ON" * (int(MAJOR) >= 22)
    script = f"cmake -G Ninja -S '{upstream}/mlir/examples/standalone' -B . {switch}; ninja -j2 check-standalone"
    done = author.shell(script, cwd=folder, timeout=2400)
    total, passed = (int(re.findall(rf"{label} *: (\d+)", done.stdout)[-1]) for label in ("Discovered Tests", "Passed"))
    assert total >= 7
    return done.stderr, total - passed


@pytest.mark.slow
def test_upstreams_standalone_example(environment, upstream, tmp_path):
    least = "mlir", "lit", "cxx-compiler", "cmake", "ninja", "python 3.12.*"
    author = environment("standalone", *least)
    warnings, skipped = check_standalone(author, upstream, tmp_path)
    assert ("Python bindings will not be built" in warnings, skipped) == (True, 1)

    # In the same prefix, so that only the bindings are left to compile.
    developer = environment("standalone", *least, "mlir-python", "nanobind <2.13", "pybind11")
    assert check_standalone(developer, upstream, tmp_path)[1] == 0

    plugin = f"--load-dialect-plugin={tmp_path}/lib/StandalonePlugin.so"
    assert "standalone" in run(developer.prefix / "bin/mlir-opt", plugin, "--show-dialects").stdout
    program = """
import harness
from mlir_standalone import ir
from mlir_standalone.dialects import standalone_nanobind as standalone
with ir.Context():
    standalone.register_dialects() if hasattr(standalone, "register_dialects") else standalone.register_dialect()
    module = ir.Module.parse('%0 = arith.constant 2 : i32  %1 = standalone.foo %0 : i32')
harness.check_square()
print(module.body.operations[1].name)
"""
    path = f"{tmp_path}/python_packages/standalone:{ROOT}/recipe/tests/mlir-python"
    assert developer.python("-c", program, env={"PYTHONPATH": path}).stdout == "standalone.foo\n"
    binaries = [*(tmp_path / "bin").glob("standalone-*"), *tmp_path.rglob("*.so")]
    assert len(binaries) > 7
    assert holders(*(file.resolve() for file in binaries)) == set()


@(ASSERTIONS_ONLY if RECIPE.assertions else pytest.mark.slow)
def test_the_sample_dialect_without_packaging(environment, tmp_path):
    tools = "cxx-compiler", "cmake", "ninja", "nanobind <2.13", "lit"
    author = environment("author", "mlir", "mlir-python", *tools)
    sample = ROOT / "examples/dialect"
    output = author.shell(
        f"""cmake -S '{sample}' -B build -G Ninja -DCMAKE_INSTALL_PREFIX="$CONDA_PREFIX"
        cmake --build build --target check-fixed install
        cp '{sample}/test_fixed.py' .
        python test_fixed.py""",
        cwd=tmp_path,
    ).stdout
    assert re.findall(r"Passed *: (\d+)", output) == ["4" if RECIPE.assertions else "3"]
    assert list(check_paths([author.prefix]).errors) == []
    (program,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/dialects.md").read_text(), re.DOTALL)
    assert "(i32)" in author.python("-c", program, cwd=tmp_path).stdout


@RELEASE_ONLY
@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "tools"), [("build", ["conda-build 26.*", "conda 26.*"]), ("mambabuild", ["boa 0.17.*"])]
)
def test_the_sample_dialect_becomes_a_small_package(environment, tmp_path, capsys, command, tools):
    builder = environment(command, *tools, ours=False)
    channels = (
        f"--override-channels -c '{CHANNEL.as_uri()}' -c conda-forge --variants 'mlir_version: [\"{SOVERSION}\"]'"
    )
    options = f"--error-overlinking --no-anaconda-upload --croot '{tmp_path}'"
    output = builder.shell(
        f"conda {command} '{ROOT}/examples/dialect/recipe' {channels} {options}", timeout=2400
    ).stdout
    (package,) = tmp_path.glob(f"{PLATFORM}/mlir-fixed-*")
    elapsed = output.partition("statistics from building")[2].partition("Time elapsed: ")[2].split()[0]
    with capsys.disabled():
        print(f"\nconda {command}: compiled in {elapsed}, {package.stat().st_size} bytes")
    assert package.stat().st_size < 1_000_000
    assert check_paths([package]).copies == {}
