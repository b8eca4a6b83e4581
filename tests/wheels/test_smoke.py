"""The one test of the wheels that runs without --all."""

import zipfile

from support import HARNESS, ROOT
from wheels.venvs import INSTALL, pin

PROGRAMS = ROOT / "tests/wheels/programs"


def earlier_release(folder):
    """An mlir-python that owns the files in mlir/jit/, as those before mlir-jit did."""
    info = "mlir_python-1.dist-info"
    files = {f"mlir/jit/{name}.py": "raise SystemExit('old')" for name in ("__init__", "__main__", "errors")}
    files[f"{info}/METADATA"] = "Metadata-Version: 2.1\nName: mlir-python\nVersion: 1\n"
    files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[f"{info}/RECORD"] = "".join(f"{name},,\n" for name in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(folder / "mlir_python-1-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    return wheel.filename


def test_pip_upgrades_to_them_and_they_compile_and_run(venv, tmp_path):
    user = venv("smoke", earlier_release(tmp_path))
    user.python("-m", "pip", *INSTALL, "--no-compile", pin("tools"))
    user.python(HARNESS)
    user.python(ROOT / "recipe/tests/mlir-jit/run.py", cwd=tmp_path)
    user.python(PROGRAMS / "runtimes.py")
    assert "llvm.func @f" in user.run("mlir-opt", "--convert-to-llvm", input="func.func @f() { return }").stdout
