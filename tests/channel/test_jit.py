import re

import pytest

from support import ROOT, VERSION

EXAMPLES = sorted((ROOT / "examples").glob("*.py"))
# tests/models runs those that need PyTorch.
PLAIN = [path for path in EXAMPLES if "import torch" not in path.read_text()]


@pytest.mark.parametrize("example", PLAIN, ids=lambda path: path.stem)
def test_example(user, example):
    """Each compares its own result with NumPy's."""
    output = user.python(example).stdout
    assert "OpenMP: " in output if example.stem == "raw_engine" else output


@pytest.mark.parametrize("page", ["README.md", "docs/jit.md"])
def test_the_example_on_a_page(user, page):
    (program,) = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert user.python("-c", program).stdout == program.rpartition("# ")[2]


def test_mypy_accepts_the_examples_and_finds_a_wrong_type(user, tmp_path):
    (tmp_path / "wrong.py").write_text("from mlir import ir\n\nir.IntegerType.get_signless('32')\n")
    (tmp_path / "mypy.ini").write_text("[mypy]\n[mypy-scipy.*,torch.*,transformers.*]\nignore_missing_imports = true\n")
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
