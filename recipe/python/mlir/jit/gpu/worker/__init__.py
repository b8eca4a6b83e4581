"""The process that loads a GPU's driver and launches kernels. It imports only the standard library."""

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
    device: Cuda | Vulkan | None = None
    while True:
        try:
            request = connection.recv()
        except EOFError:
            return
        try:
            device = device or (Cuda if target == "cuda" else Vulkan)(library)
            answer: list[bytes] | str = device.launch(**request)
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
