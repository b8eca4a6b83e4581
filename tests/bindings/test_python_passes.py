"""Mistakes in passes and patterns that are written in Python raise, and leave MLIR usable."""

import gc
import weakref
from importlib.metadata import version

import pytest
from mlir import ir, rewrite
from mlir.passmanager import PassManager

pytestmark = pytest.mark.skipif(version("mlir-python").startswith("21."), reason="MLIR 22 adds these")

SOURCE = """func.func @f(%a: i16) -> i16 {
  %b = arith.addi %a, %a : i16
  %c = arith.addi %b, %a : i16
  return %c : i16
}"""
DRIVERS = {
    "greedy": rewrite.apply_patterns_and_fold_greedily,
    "greedy on an op": lambda module, patterns: rewrite.apply_patterns_and_fold_greedily(module.operation, patterns),
    "walk": lambda module, patterns: rewrite.walk_and_apply_patterns(module.operation, patterns),
}


@pytest.fixture
def module():
    with ir.Context():
        yield ir.Module.parse(SOURCE)


def fail(*arguments):
    raise KeyError("mine")


def frozen(*functions):
    patterns = rewrite.RewritePatternSet()
    for function in functions:
        patterns.add("arith.addi", function)
    return patterns.freeze()


def test_a_pass_that_raises_ends_the_pipeline(module):
    manager, ran = PassManager(), []
    manager.add(fail)
    manager.add(lambda *_: ran.append(True), "later")
    for _ in range(2):
        with pytest.raises(KeyError, match="mine"):
            manager.run(module.operation)
    assert not ran
    # With assertions, this aborts if the context still counts the pipeline as running.
    module.context.enable_multithreading(False)


@pytest.mark.parametrize("driver", DRIVERS)
def test_a_pattern_that_raises_is_the_last_to_be_called(module, driver):
    calls = []

    def replace_and_fail(op, rewriter):
        calls.append(op.name)
        rewriter.replace_op(op, [op.lhs])
        fail()

    with pytest.raises(KeyError, match="mine"):
        DRIVERS[driver](module, frozen(replace_and_fail, replace_and_fail))
    assert calls == ["arith.addi"]
    assert module.operation.verify()


def test_a_pass_may_catch_what_its_pattern_raised(module):
    def careful(op, _):
        with pytest.raises(KeyError):
            rewrite.apply_patterns_and_fold_greedily(op, frozen(fail))
        rewrite.apply_patterns_and_fold_greedily(op, frozen(lambda op, rewriter: rewriter.replace_op(op, [op.lhs])))

    manager = PassManager()
    manager.add(careful)
    manager.run(module.operation)
    assert "arith.addi" not in str(module)


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        (lambda op, rewriter: rewriter.replace_op(op, []), "exactly one replacement"),
        (lambda op, rewriter: rewriter.replace_op(op, op.parent), "exactly one replacement"),
        (lambda op, rewriter: rewriter.erase_op(op.operation), "still has uses"),
    ],
)
def test_a_rewrite_that_would_leave_a_use_dangling(module, pattern, message):
    before = str(module)
    with pytest.raises(ValueError, match=message):
        rewrite.apply_patterns_and_fold_greedily(module, frozen(pattern))
    assert str(module) == before


def test_a_frozen_set_takes_no_more(module):
    patterns = rewrite.RewritePatternSet()
    patterns.freeze()
    for use in (patterns.freeze, lambda: patterns.add("arith.addi", fail)):
        with pytest.raises(ValueError, match="frozen already"):
            use()


def test_patterns_keep_their_context_and_their_functions():
    gc.collect()
    contexts, function = ir.Context._get_live_count(), lambda *_: True
    patterns, alive = rewrite.RewritePatternSet(ir.Context()), weakref.ref(function)
    patterns.add("arith.addi", function)
    patterns, function = patterns.freeze(), None
    assert (ir.Context._get_live_count(), bool(alive())) == (contexts + 1, True)
    del patterns
    assert (ir.Context._get_live_count(), alive()) == (contexts, None)


def test_a_pass_for_another_op_than_its_managers(module):
    with pytest.raises(ValueError, match=r"runs on 'func\.func', but its manager on 'builtin\.module'"):
        PassManager("builtin.module").add(fail, op_name="func.func")
    for anchor in ("any", "func.func"):
        manager, names = PassManager(anchor), []
        manager.add(lambda op, _, names=names: names.append(op.name), op_name="func.func")
        manager.run(module.body.operations[0])
        assert names == ["func.func"]
