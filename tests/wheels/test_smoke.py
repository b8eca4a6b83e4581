"""The tests of the wheels that run without --all."""

import re
import zipfile

from support import HARNESS, ROOT
from wheels.venvs import INSTALL, built, pin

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
    (tmp_path / "checks").write_text("CHECK: ret i32 3")
    folded = user.run("opt", "-O1", "-S", input="define i32 @f() { %a = add i32 1, 2 ret i32 %a }").stdout
    user.run("FileCheck", tmp_path / "checks", input=folded)


def test_none_needs_more_than_manylinux_2_28(system_python):
    assert {re.sub(r".*-(any|manylinux_2_\d+).*", r"\1", wheel.name) for wheel in built()} == {"any", "manylinux_2_28"}
