"""What a Python-first project gets from mlir-python and its extra `tools`."""

import json

import pytest

from support import ROOT, SOVERSION

pytestmark = pytest.mark.slow
PATTERN = '#include "mlir/Dialect/Arith/IR/ArithOps.td"\nPattern => replace op<arith.addi>(x: Value, y: Value) with x;'


def test_lits_helpers(pip_user):
    pip_user.run("bash", ROOT / "recipe/tests/mlir-test-tools/run.sh", cwd=pip_user.prefix)


def test_llc_and_opt_are_of_our_version(pip_user):
    for tool in ("llc", "opt"):
        assert f"LLVM version {SOVERSION}." in pip_user.run(tool, "--version").stdout
    assert "$42, %eax" in pip_user.run("llc", "-mtriple=x86_64", input="define i32 @f() { ret i32 42 }").stdout


def test_mlir_pdll_finds_its_includes_after_the_users(pip_user, tmp_path):
    (tmp_path / "rule.pdll").write_text(PATTERN)
    for arguments in (["rule.pdll"], ["--", "rule.pdll"]):
        assert '"arith.addi"' in pip_user.run("mlir-pdll", "-x", "mlir", *arguments, cwd=tmp_path).stdout
    own = tmp_path / "own/mlir/Dialect/Arith/IR/ArithOps.td"
    own.parent.mkdir(parents=True)
    own.write_text('include "only/the/users/file/has/this.td"')
    assert "only/the/users" in pip_user.run("mlir-pdll", "-Iown", "rule.pdll", cwd=tmp_path, check=False).stderr


@pytest.mark.parametrize("options", [[], ["-no-pie", "-fno-pic"]], ids=["default", "no-pie"])
def test_a_c_program_links_with_the_folders_that_the_bindings_name(pip_user, system_compiler, tmp_path, options):
    ask = "import json, mlir._mlir_libs as m; print(json.dumps([m.get_include_dirs(), m.get_lib_dirs()]))"
    includes, libraries = json.loads(pip_user.python("-c", ask).stdout)
    flags = [f"-I{folder}" for folder in includes]
    flags += [option + folder for folder in libraries for option in ("-L", "-Wl,-rpath,")]
    source = ROOT / "tests/wheels/programs/c_api.c"
    pip_user.run("gcc", *options, source, *flags, "-lMLIRPythonCAPI", "-lmlir_c_runner_utils", cwd=tmp_path)
    done = pip_user.run(tmp_path / "a.out")
    assert (done.stdout, "arith.constant 42" in done.stderr) == ("7", True)
