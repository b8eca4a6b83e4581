"""The process that loads a GPU's driver and launches kernels. It imports only the standard library."""

import contextlib
import ctypes
import os
import select
import threading
from multiprocessing.connection import Connection

from .cuda import Cuda
from .runtime import DriverError
from .vulkan import Vulkan


def serve(target: str, library: str, descriptor: str) -> None:
    """Answers each request with the buffers after the launch, or with why it failed."""
    connection = Connection(int(descriptor))
    threading.Thread(target=_end_with_caller, args=[connection], daemon=True).start()
    with contextlib.suppress(EOFError):
        try:
            device = (Cuda if target == "cuda" else Vulkan)(library)
        except DriverError as error:
            connection.recv()
            connection.send(str(error))
            return
        while True:
            try:
                answer: list[bytes] | str = device.launch(**connection.recv())
            except DriverError as error:
                answer = str(error)
            ctypes.CDLL(None).fflush(None)  # what the kernel printed
            connection.send(answer)


def _end_with_caller(connection: Connection) -> None:
    """Even in a kernel that never ends."""
    poll = select.poll()
    poll.register(connection, select.POLLHUP)
    poll.poll()
    os._exit(0)
