"""mlir.jit's importers beside the wheels."""

import pytest

from support import PROGRAMS
from wheels.venvs import pin


def test_pytorch_can_find_the_back_end(pip_user):
    program = "import importlib.metadata as m; print(m.entry_points(group='torch_dynamo_backends')['mlir'].value)"
    assert pip_user.python("-c", program).stdout == "mlir.jit.models.dynamo:backend\n"


@pytest.mark.slow
def test_an_extra_installs_its_importer(venv, tmp_path):
    venv("onnx", "--no-compile", pin("onnx")).python(PROGRAMS / "jit/tiny_onnx.py", cwd=tmp_path)
