"""Random graphs against NumPy."""

import os
import subprocess
import sys

import pytest
from kit import slow

QUICK, ALL, CASE = 20, 5000, 50


def case(first, end):
    return f"{first}-{end - 1}"


CASES = [case(0, QUICK), slow(case(QUICK, CASE)), *(slow(case(n, n + CASE)) for n in range(CASE, ALL, CASE))]


@pytest.mark.parametrize("seeds", CASES)
def test_graphs(seeds):
    """In a new process, which has no threads and so can fork for each module."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "differential", seeds]
    run = subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    assert run.returncode == 0, run.stdout
    first, last = map(int, seeds.split("-"))
    assert f"{last - first + 1} graphs, 0 failures" in run.stdout
