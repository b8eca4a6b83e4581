"""What a launch does on the host, for either target: send the arguments, and write back what the kernel changed."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Protocol

import numpy as np

from ..calling.arguments import Array
from ..errors import ExecutionError
from . import process
from .kernels import Kernel, Parameter


class Argument:
    """A memref, or a scalar as one of rank 0."""

    def __init__(self, parameter: Parameter, words: Sequence[int]) -> None:
        rank, self.parameter = parameter.rank or 0, parameter
        data, self.offset, *layout = words
        self.sizes, self.strides = layout[:rank], layout[rank:]
        reach = [(size - 1) * stride for size, stride in zip(self.sizes, self.strides, strict=True)]
        self.first = -sum(step for step in reach if step < 0)
        """Where in `memory` the element with all indices 0 is, in elements."""
        count = 1 + sum(map(abs, reach)) if all(size > 0 for size in self.sizes) else 0
        span = ctypes.c_char * (count * parameter.itemsize)
        start = data + (self.offset - self.first) * parameter.itemsize
        self.memory = np.frombuffer(span.from_address(start), np.uint8) if count else np.empty(0, np.uint8)
        """The bytes from the lowest element to the highest, in place."""
        self.sent = self.memory.tobytes()

    def elements(self) -> Array:
        size = self.parameter.itemsize
        strides = [stride * size for stride in self.strides]
        return np.ndarray(self.sizes, f"V{size}", self.memory, self.first * size, strides)


class Binary(Protocol):
    """A kernel that is compiled for one target."""

    def encode(self, arguments: list[Argument], block: list[int]) -> dict[str, Any]:
        """The worker's request, but for the launch's sizes."""

    def decode(self, buffers: list[bytes]) -> list[bytes]:
        """From the worker's answer, the new `memory` of each memref."""


@dataclass
class Launcher:
    target: str
    library: str
    kernels: Sequence[tuple[Kernel, Binary]]

    def launch(self, words: Any) -> None:
        """host.py describes the words."""
        kernel, binary = self.kernels[words[1]]
        grid, block, shared = words[2:5], words[5:8], words[8]
        arguments, at = [], 9
        for parameter in kernel.parameters:
            start, at = at, at + 2 + 2 * (parameter.rank or 0)
            arguments.append(Argument(parameter, words[start:at]))
        try:
            # The runtimes would cut these to 32 bits.
            if not all(0 <= size < 2**31 for size in (*grid, *block, shared)):
                raise ExecutionError(f"a size is negative or too large: {grid} blocks of {block} threads")
            if 0 in grid or 0 in block:
                return
            request = binary.encode(arguments, block) | {"grid": grid, "block": block, "dynamic_shared": shared}
            received = binary.decode(process.ask(self.target, self.library, request))
            _write_back(kernel, [argument for argument in arguments if argument.parameter.rank is not None], received)
        except ExecutionError as error:
            raise ExecutionError(f"the {self.target} kernel at {kernel.place}: {error}") from None


def _write_back(kernel: Kernel, memrefs: list[Argument], received: list[bytes]) -> None:
    """Other bytes may be read-only, or another thread's."""
    changed = {memref: new for memref, new in zip(memrefs, received, strict=True) if new != memref.sent}
    # A thread of a linalg op reads nothing that another writes, so copies are as good as the originals.
    for a, b in () if kernel.from_linalg else combinations(memrefs, 2):
        written = (a in changed or b in changed) and a.sent and b.sent
        if written and np.shares_memory(a.elements(), b.elements()):
            raise ExecutionError("it writes memory that two of its arguments share; pass a copy as one of them")
    for memref, data in changed.items():
        new = np.frombuffer(data, np.uint8)
        np.copyto(memref.memory, new, where=new != np.frombuffer(memref.sent, np.uint8))
