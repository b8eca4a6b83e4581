"""mlir.jit with an importer beside it. tests/models has the rest, and runs with --all."""

import pytest

from benchmarks import models
from benchmarks.peers import Peers
from feedstock.cache import Cache
from support import PROGRAMS, ROOT

KIT = {"PYTHONPATH": ROOT / "recipe/jit/tests"}


def test_a_tiny_onnx_model(environment, tmp_path):
    made = environment("with-onnx", "mlir-python", "pip")
    made.python("-m", "pip", "install", "--no-compile", "mlir-jit[onnx]")
    made.python(PROGRAMS / "jit/tiny_onnx.py", cwd=tmp_path)


def test_pytorch_can_find_the_back_end(user):
    program = "import importlib.metadata as m; print(m.entry_points(group='torch_dynamo_backends')['mlir'].value)"
    assert user.python("-c", program).stdout == "mlir.jit.models.dynamo:backend\n"


@pytest.mark.slow
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("form", ["tosa", "linalg"])
@pytest.mark.parametrize("model", ["resnet18", "minilm"])
def test_a_pretrained_model_as_text(user, model, form, threads):
    user.python(PROGRAMS / "jit/model.py", models.as_text(Peers(Cache.locate()), model), form, threads, env=KIT)
