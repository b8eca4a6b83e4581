"""Keep one worker process for each target, which loads the driver.

A kernel can crash its driver, never end, or spoil a CUDA context for the rest of its process. Nor does a driver survive
a fork. A worker can be killed and replaced.
"""

import atexit
import os
import subprocess
import sys
import threading
from multiprocessing.connection import Pipe
from pathlib import Path
from typing import Any

from ..errors import ExecutionError

# As a package of its own: importing mlir.jit would slow its start.
_START = "import sys; sys.path.append(sys.argv[1]); import worker; worker.serve(*sys.argv[2:])"


class _Worker:
    def __init__(self, target: str, library: str) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            arguments = Path(__file__).parent, target, library, str(theirs.fileno())
            self.process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-B", "-c", _START, *arguments],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the caller to handle
            )

    def ask(self, request: dict[str, Any]) -> list[bytes]:
        try:
            self.connection.send(request)
            answer: list[bytes] | str = self.connection.recv()
        except (EOFError, OSError):
            raise ExecutionError(
                f"the driver's process ended with status {self.process.wait()}. "
                "Check that the kernel stays inside its buffers, or try another driver"
            ) from None
        if isinstance(answer, str):
            raise ExecutionError(answer)
        return answer

    def stop(self) -> None:
        self.connection.close()
        self.process.kill()
        self.process.wait()


_workers: dict[str, _Worker] = {}
_lock = threading.Lock()


def ask(target: str, library: str, request: dict[str, Any]) -> list[bytes]:
    """Launches take turns. After a failure, the next one gets a new worker."""
    with _lock:
        if target not in _workers:
            _workers[target] = _Worker(target, library)
        try:
            return _workers[target].ask(request)
        except BaseException:
            _workers.pop(target).stop()
            raise


@atexit.register
def _stop_all() -> None:
    for worker in list(_workers.values()):
        worker.stop()


def _leave_to_parent() -> None:
    global _lock  # noqa: PLW0603 (a thread that the child lacks may hold it)
    _lock = threading.Lock()
    for worker in _workers.values():
        worker.connection.close()
        worker.process.poll()  # finds that it is not our child, and stops waiting for it
    _workers.clear()


os.register_at_fork(after_in_child=_leave_to_parent)
