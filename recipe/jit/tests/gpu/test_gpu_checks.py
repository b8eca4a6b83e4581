"""The checks of a linalg op hold when it becomes a kernel."""

import pytest
from test_checks import ALIASES, judge, text


@pytest.mark.parametrize("case", ["tensor.extract of tokens", "arith.remsi of tensors"])
def test_the_edge_of(build, case):
    judge(build(ALIASES + text("f", case)).f, case)
