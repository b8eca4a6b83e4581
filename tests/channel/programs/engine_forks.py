"""engine_forks.py SCENARIO: a forked child uses engines and the async runtime, and exits in the ordinary way."""

import ctypes
import os
import signal
import sys
import threading
import warnings
from contextlib import contextmanager

from engines import detached, fresh, parked, use
from harness import check_square

warnings.filterwarnings("ignore", "This process .* is multi-threaded", DeprecationWarning)


def in_child(action):
    if not (child := os.fork()):
        signal.alarm(60)
        action()
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0


@contextmanager
def repeating(action):
    started, stop = threading.Event(), threading.Event()

    def repeat():
        while not stop.is_set():
            action()
            started.set()

    thread = threading.Thread(target=repeat)
    thread.start()
    started.wait()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def after_tasks():
    engine = fresh()
    in_child(lambda: (use(engine), fresh(), in_child(lambda: use(engine))))
    use(engine)


def during_tasks():
    engine = fresh()
    with repeating(lambda: use(engine)):
        for _ in range(4):
            in_child(lambda: use(engine))


def with_a_parked_task():
    finished = []
    _engine, wake = parked("token", lambda: finished.append(True))

    def finish():
        wake()
        assert finished == [True]

    in_child(finish)
    finish()


def with_a_task_that_stays_behind():
    """What the task would have made ready is in the error state in the child, and only there."""
    other, release, runtime = fresh(), threading.Event(), ctypes.CDLL(None)
    objects = {}
    for kind in ("Token", "Value", "Group"):
        create = runtime[f"mlirAsyncRuntimeCreate{kind}"]
        create.restype = ctypes.c_void_p
        objects[kind] = ctypes.c_void_p(create(ctypes.c_int64(1)))
    runtime.mlirAsyncRuntimeAddTokenToGroup(objects["Token"], objects["Group"])

    def task():
        release.wait()
        for kind in ("Token", "Value"):
            runtime[f"mlirAsyncRuntimeEmplace{kind}"](objects[kind])

    def failed(kind):
        runtime[f"mlirAsyncRuntimeAwait{kind.replace('Group', 'AllInGroup')}"](objects[kind])
        return runtime[f"mlirAsyncRuntimeIs{kind}Error"](objects[kind]) & 1

    def child():
        assert all(map(failed, objects))
        engines.clear()
        use(other)

    engines = [detached(task)]
    in_child(child)
    release.set()
    assert not any(map(failed, objects))


def during_a_compile():
    with repeating(check_square):
        for _ in range(3):
            in_child(check_square)


globals()[sys.argv[1]]()
