import re

import pytest

from support import PROGRAMS, ROOT, VERSION

EXAMPLES = sorted((ROOT / "examples").glob("*.py"))
SCENARIOS = [
    "any_order",
    "any_thread",
    "waits_for_its_own_tasks",
    "does_not_wait_for_a_neighbour",
    "destroyed_by_a_task",
    "alive_at_exit",
]


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_async_engines(user, scenario):
    assert user.python(PROGRAMS / "engines.py", scenario, timeout=120).stderr == ""


def test_errors_name_their_cause(user):
    user.python("-m", "pytest", "-c", "/dev/null", "--noconftest", "-p", "no:cacheprovider", PROGRAMS / "errors.py")


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_example(user, example):
    output = user.python(example).stdout
    assert example.stem != "parallel_loop" or "OpenMP: " in output


def test_readme_example(user):
    (program,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    assert user.python("-c", program).stdout == program.rpartition("# ")[2]


def test_mypy_accepts_the_examples_and_finds_a_wrong_type(user, tmp_path):
    (tmp_path / "wrong.py").write_text("from mlir import ir\n\nir.IntegerType.get_signless('32')\n")
    (tmp_path / "mypy.ini").write_text("[mypy]\n[mypy-scipy.*]\nignore_missing_imports = true\n")
    done = user.python("-m", "mypy", *EXAMPLES, "wrong.py", cwd=tmp_path, check=False)
    (error,) = (line for line in done.stdout.splitlines() if ": error: " in line)
    assert error.startswith("wrong.py:3:")
    assert error.endswith("[arg-type]")


def test_pip_lists_the_package(user):
    assert f"mlir-python=={VERSION}" in user.python("-m", "pip", "list", "--format=freeze").stdout


def test_numpy_is_imported_only_when_needed(user):
    program = """
import sys
from mlir import execution_engine, ir
assert "numpy" not in sys.modules
print(ir.AttrBuilder.get("I32ElementsAttr")([1, 2], context=ir.Context()))
from mlir.ir import *
assert np is ir.np is sys.modules["numpy"] and Context is ir.Context and not hasattr(ir, "absent")
"""
    assert user.python("-c", program).stdout == "dense<[1, 2]> : tensor<2xi32>\n"
