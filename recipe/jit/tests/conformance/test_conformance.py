"""A sample of Arm's TOSA 1.0 conformance tests: both profiles, and the extensions that generate.py names.

Select with `-k`, such as `-k "rescale and cpu"`. The first run installs Arm's tools, and writes 1.8 GB to the cache.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import validation
from conformance import corpus

pytestmark = pytest.mark.slow

_COUNTS = """
    abs:10 add:10 argmax:19 arithmetic_right_shift:10 avg_pool2d:87 bitwise_and:4 bitwise_not:4 bitwise_or:4
    bitwise_xor:4 cast:65 ceil:7 clamp:27 clz:3 concat:16 cond_if:8 const:17 conv2d:108 conv3d:20 cos:7
    depthwise_conv2d:130 equal:10 erf:14 exp:14 fft2d:1 floor:7 gather:10 greater:10 greater_equal:10 identity:17
    intdiv:3 log:14 logical_and:2 logical_left_shift:4 logical_not:2 logical_or:2 logical_right_shift:4 logical_xor:2
    matmul:18 max_pool2d:90 maximum:11 minimum:11 mul:32 negate:24 pad:20 pow:17 reciprocal:7 reduce_all:4
    reduce_any:4 reduce_max:33 reduce_min:33 reduce_product:17 reduce_sum:28 rescale:106 reshape:13 resize:64
    reverse:14 rfft2d:1 rsqrt:14 scatter:10 select:13 sigmoid:14 sin:7 slice:13 sub:10 table:14 tanh:14 tile:14
    transpose:13 transpose_conv2d:76 while_loop:6"""
COUNTS = {operator: int(count) for operator, count in re.findall(r"(\w+):(\d+)", _COUNTS)}
"""How many tests each operator has, so that none can go missing."""

NOT_ON_VULKAN = re.compile(r"[<x](b?f16|i4|i48)>")
ON_VULKAN = 2
"""How many of an operator's tests run there."""


def pytest_generate_tests(metafunc):
    """Without --all, one skip stands for them all."""
    cases = [(operator, target) for target in ("cpu", "vulkan") for operator in COUNTS]
    metafunc.parametrize(("operator", "target"), cases if metafunc.config.getoption("--all") else cases[:1])


@pytest.fixture(scope="module")
def venv():
    return corpus.tools()


def judge(tests, target, verifier, folder):
    """What went wrong in each test, or nothing. A test that ends its process fails, and a new one takes the rest."""
    problems = []
    while rest := tests[len(problems) :]:
        command = [sys.executable, Path(__file__).with_name("judge.py"), target, verifier, *rest]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        problems += map(json.loads, done.stdout.splitlines())
        if len(problems) < len(tests):
            problems.append(f"the process ended with status {done.returncode}: {done.stderr[-500:]}")
        else:
            assert done.returncode == 0, done.stderr
    return problems


def test_operator(operator, target, venv, tmp_path, monkeypatch, request):
    tests = corpus.tests(venv, operator)
    assert len(tests) == COUNTS[operator]
    if target == "vulkan":
        for name, value in validation.variables(Path(sys.prefix)).items():
            monkeypatch.setenv(name, value)
        able = [test for test in tests if not NOT_ON_VULKAN.search((test / "test.mlir").read_text())]
        tests = able[:: -(-len(able) // ON_VULKAN)]
    problems = judge(tests, target, corpus.verifier(venv), tmp_path)
    failures = [f"{test.name}: {problem}" for test, problem in zip(tests, problems, strict=True) if problem]
    request.node.user_properties.append(("conformance", [target, len(tests) - len(failures), len(tests)]))
    assert not failures, "\n".join([f"{len(failures)} of {len(tests)} tests fail", *failures])
