"""Wheels and our conda packages in one environment."""

import shutil

import pytest

from support import HARNESS, ROOT, SOVERSION, run
from wheels.venvs import INSTALL, WHEEL_VERSION, built, pin

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("system_python")]
WHICH = "import harness; harness.check_square(); print('w.so' in open('/proc/self/maps').read())"


def test_each_step_from_conda_to_the_wheels_works_or_says_why_not(environment, tmp_path):
    minor = built("mlir_python")[0].name.split("-")[3].removeprefix("cp3")
    mixed = environment("mixed", "mlir-python", f"python 3.{minor}.*", "pip")
    (modules,) = mixed.prefix.glob(f"lib/python3.{minor}/site-packages/mlir/_mlir_libs")
    (module,) = modules.glob("_mlirAsyncPasses.*.so")
    from_conda = shutil.copy(module, tmp_path)

    mixed.python("-m", "pip", *INSTALL, f"mlir-tools=={WHEEL_VERSION}")
    assert mixed.python("-c", WHICH).stdout == "False\n"
    assert SOVERSION in run(mixed.prefix / "bin/mlir-opt", "--version").stdout

    mixed.python("-m", "pip", *INSTALL, pin())
    assert mixed.python("-c", WHICH).stdout == "True\n"
    mixed.python(ROOT / "tests/wheels/programs/runtimes.py")

    # As a dialect from a conda package would be.
    module.unlink()
    shutil.copy(from_conda, module)
    done = mixed.python("-c", "import mlir._mlir_libs._mlirAsyncPasses", check=False)
    assert f"ImportError: {module} was built for conda" in done.stderr


def test_a_wheel_written_over_the_conda_package_is_refused(environment):
    minor = built("mlir_python")[0].name.split("-")[3].removeprefix("cp3")
    mixed = environment("overwritten", "mlir-python", f"python 3.{minor}.*", "pip")
    mixed.python("-m", "pip", *INSTALL, "--ignore-installed", "--no-deps", pin(), f"mlir-libs=={WHEEL_VERSION}")
    done = mixed.python(HARNESS, check=False)
    assert (done.returncode, "is from a wheel, but mlir-python is from conda" in done.stderr) == (1, True)


def test_the_bindings_without_their_libraries_say_so(venv):
    alone = venv("alone", "--no-compile", "--no-deps", pin())
    assert "it needs mlir-libs" in alone.python("-c", "import mlir.ir", check=False).stderr
