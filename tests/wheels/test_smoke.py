"""The one test of the wheels that runs without --all."""

from support import HARNESS, ROOT
from wheels.venvs import pin

PROGRAMS = ROOT / "tests/wheels/programs"


def test_pip_installs_them_and_they_compile_and_run(venv, tmp_path):
    user = venv("smoke", "--no-compile", pin("tools"))
    user.python(HARNESS)
    user.python(ROOT / "recipe/tests/mlir-jit/run.py", cwd=tmp_path)
    user.python(PROGRAMS / "runtimes.py")
    assert "llvm.func @f" in user.run("mlir-opt", "--convert-to-llvm", input="func.func @f() { return }").stdout
