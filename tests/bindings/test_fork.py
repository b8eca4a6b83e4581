"""A forked child has none of its parent's threads, and starts its own."""

import gc
import weakref
from multiprocessing import get_context

import pytest
from mlir import ir
from mlir.passmanager import PassManager

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork.*:DeprecationWarning")

FUNCTION = "func.func @f{}(%x: i32) {{ %unused = arith.addi %x, %x : i32  return }}"


def run_threaded_passes(context):
    module = ir.Module.parse("\n".join(map(FUNCTION.format, range(16))), context)
    PassManager.parse("builtin.module(func.func(cse))", context).run(module.operation)
    assert "arith.addi" not in str(module)


def in_a_child(function):
    child = get_context("fork").Process(target=function)
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


@pytest.mark.parametrize("given", [False, True], ids=["own pool", "ThreadPool"])
def test_a_child_and_its_child_run_passes_and_free_the_context(given):
    contexts = [ir.Context(thread_pool=ir.ThreadPool() if given else None)]
    threads = contexts[0].get_num_threads()

    def work():
        run_threaded_passes(contexts[0])
        assert contexts[0].get_num_threads() == threads

    def child():
        work()
        in_a_child(work)
        alive = weakref.ref(contexts.pop())
        gc.collect()
        assert alive() is None

    work()
    in_a_child(child)
    work()


def test_a_pool_that_no_context_uses_at_the_fork():
    pool = ir.ThreadPool()
    context = ir.Context(thread_pool=pool)
    run_threaded_passes(context)
    context.enable_multithreading(False)
    in_a_child(lambda: run_threaded_passes(ir.Context(thread_pool=pool)))
