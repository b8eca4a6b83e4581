"""mlir.jit with PyTorch: pretrained models, its tensors, and the example."""

import pytest

from benchmarks import models
from feedstock.cache import Cache
from support import PROGRAMS, ROOT

pytestmark = pytest.mark.slow
KIT = {"PYTHONPATH": ROOT / "recipe/jit/tests"}


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("form", models.FORMS)
@pytest.mark.parametrize("model", models.MODELS)
def test_a_pretrained_model(user, model, form, threads):
    user.python(PROGRAMS / "jit/model.py", models.exported(Cache.locate(), model), form, threads, env=KIT)


@pytest.fixture(scope="module")
def with_torch(environment):
    made = environment("with-torch", "mlir-python", "pytorch-cpu", "ml_dtypes", "pip", "pytest")
    made.python("-m", "pip", "install", "--no-deps", models.TORCH_MLIR)
    return made


def test_the_example(with_torch):
    assert with_torch.python(ROOT / "examples/pytorch_model.py").stdout.startswith("classes: [")


def test_tensors(with_torch):
    with_torch.python(PROGRAMS / "jit/torch_tensors.py", env=KIT)
