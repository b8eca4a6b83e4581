"""The patches that are only for speed change no result."""

import pytest

from support import PROGRAMS, run


def test_dead_code_goes_from_isolated_and_capturing_regions(user):
    result = run(user.prefix / "bin/mlir-opt", "--canonicalize", PROGRAMS / "dead_code.mlir").stdout
    assert (result.count("arith.muli"), result.count("arith.addi")) == (0, 2)


@pytest.mark.parametrize("threads", [[], ["--mlir-disable-threading"]], ids=["threads", "one-thread"])
def test_upstreams_inputs_give_conda_forges_output(user, stock, upstream, threads):
    files = sorted(upstream.glob("mlir/test/Dialect/*/canonicalize.mlir")) + sorted(
        upstream.glob("mlir/test/IR/invalid*")
    )
    assert len(files) > 25
    options = "--split-input-file", "--allow-unregistered-dialect", "--canonicalize", *threads
    for file in files:
        ours, theirs = (run(made.prefix / "bin/mlir-opt", file, *options, check=False) for made in (user, stock))
        assert (ours.returncode, ours.stdout, ours.stderr) == (theirs.returncode, theirs.stdout, theirs.stderr), file
