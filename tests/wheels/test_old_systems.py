"""The wheels on glibc 2.28 and GCC 8's libstdc++."""

import signal

import pytest

from support import ROOT
from wheels.projects import wheel_of
from wheels.venvs import INSTALL

pytestmark = pytest.mark.slow
PROGRAMS = ROOT / "tests/wheels/programs"
ERRORS = """
import os, re
from mlir import ir
from mlir.passmanager import PassManager

assert os.confstr("CS_GNU_LIBC_VERSION") == "glibc 2.28"
assert set(re.findall(r"libstdc\\+\\+\\.so\\S*", open("/proc/self/maps").read())) == {"libstdc++.so.6.0.25"}
with ir.Context():
    module = ir.Module.parse("".join(f"func.func @f{n}() {{ return }}" for n in range(50)))
    PassManager.parse("builtin.module(func.func(cse))").run(module.operation)
    for fail in (lambda: ir.Module.parse("nonsense"), lambda: module.operation.walk(lambda op: 1 / 0)):
        try:
            fail()
        except Exception as error:
            print("nonsense" in str(error) or "division by zero" in str(error))
"""


def test_the_bindings_compile_raise_and_run_on_threads(old_system):
    user, run = old_system
    assert run(user.prefix / "bin/python", "-c", ERRORS).stdout == "True\nTrue\n"
    run(user.prefix / "bin/python", PROGRAMS / "runtimes.py")


def test_every_tool_starts(old_system):
    user, run = old_system
    run(user.mlir / "bin/count", "0", input="")
    for program in {file.name for file in user.mlir.glob("bin/*")} - {"count", "not"}:
        assert "USAGE" in run(user.mlir / "bin" / program, "--help").stdout, program


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_recent_gccs_code_runs_once_it_is_repaired(old_system, author, developer, tmp_path, level):
    """It is linked against the conda packages, too."""
    user, run = old_system
    (tmp_path / "tree/new").mkdir(parents=True)
    flags = f"$CPPFLAGS -UNDEBUG $LDFLAGS {level} -fPIC -pthread"
    developer.shell(f"$CXX {flags} '{PROGRAMS}/new_cxx.cpp' -lMLIR-C -o tree/new/program", cwd=tmp_path)
    for symbol in (b"__cxa_call_terminate", b"_M_replace_cold", b"_M_addref"):
        assert symbol in (tmp_path / "tree/new/program").read_bytes()
    repaired = author.run("mlir-repair-wheel", wheel_of(tmp_path / "tree"), cwd=tmp_path).stdout.strip()
    user.python("-m", "pip", *INSTALL, "--force-reinstall", "--no-deps", tmp_path / repaired)
    program = user.site / "new/program"
    for start in (run, user.run):
        assert start(program).stdout == "refused 0234563456789"
        ended = start(program, "terminate", check=False)
        assert (ended.returncode, "std::out_of_range" in ended.stderr) == (-signal.SIGABRT, True)
