"""The reproducers of faults in upstream's way to Vulkan give the right answer there."""

import functools

import pytest
import test_upstream
from mlir import jit

REPRODUCERS = [path for path in test_upstream.REPRODUCERS if "\n// Target: vulkan\n" in path.read_text()]


@pytest.mark.parametrize("path", REPRODUCERS, ids=lambda path: path.stem)
def test_the_right_answer_on_vulkan(path, monkeypatch):
    monkeypatch.setattr(jit, "compile", functools.partial(jit.compile, target="vulkan"))
    test_upstream.test_the_right_answer(path)
