"""Compile kernels to PTX, which the driver compiles for its GPU."""

import os
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlir import ir

from ..core.editing import callee, children, walk
from ..core.steps import Lowering
from ..errors import CompileError, place
from . import binaries
from .kernels import ENTRY, Kernel
from .launcher import Argument

_TARGET = '#nvvm.target<chip = "sm_60">'
_TOOLKITS = ("CUDA_ROOT", "CUDA_HOME", "CUDA_PATH")
_NVVM = """
    convert-nvgpu-to-nvvm, convert-scf-to-cf, convert-nvvm-to-llvm,
    gpu.module(convert-gpu-to-nvvm, convert-math-to-llvm, convert-to-llvm, reconcile-unrealized-casts, canonicalize)"""


@dataclass(frozen=True)
class Ptx:
    code: bytes

    def encode(self, arguments: list[Argument], block: list[int]) -> dict[str, Any]:
        buffers: list[bytes] = []
        parameters: list[bytes | tuple[int, int]] = []
        for argument in arguments:
            if argument.parameter.rank is None:
                parameters.append(argument.sent)
                continue
            # The kernel adds the offset, which may be a constant in its code.
            pointer = len(buffers), (argument.first - argument.offset) * argument.parameter.itemsize
            layout = argument.offset, *argument.sizes, *argument.strides
            parameters += [pointer, pointer, *(struct.pack("q", word) for word in layout)]
            buffers.append(argument.sent)
        return {"code": self.code, "entry": ENTRY, "buffers": buffers, "parameters": parameters}

    def decode(self, buffers: list[bytes]) -> list[bytes]:
        return buffers


def build(device: Lowering, kernels: list[Kernel], library: str) -> list[Ptx]:
    device.passes("Kernels to loops", binaries.TO_LOOPS)
    device.passes("Kernels to NVVM", _NVVM)
    device.refuse([op for op in device.find() if not op.name.startswith(("llvm.", "nvvm.", "gpu.module", "builtin.m"))])
    for module in children(device.module.body):
        given = [str(target) for target in module.attributes["targets"]] if "targets" in module.attributes else []
        target = next((text for text in given if text.startswith("#nvvm.target")), _TARGET)
        calls = [op for op in walk(module, "llvm.call") if callee(op).startswith("__nv_")]
        if calls and "link = " not in target:
            target = _with(target, f"link = [{ir.StringAttr.get(str(_libdevice(library, calls[0], device.origin)))}]")
        if "features = " not in target:
            # LLVM then takes a PTX that has the chip. From 22, MLIR's default ends the process for a newer chip.
            target = _with(target, 'features = ""')
        module.attributes["targets"] = ir.Attribute.parse(f"[{target}]")
    return [Ptx(code) for code in binaries.serialise(device)]


def _with(target: str, parameter: str) -> str:
    return f"{target[:-1]}, {parameter}>" if target.endswith(">") else f"{target}<{parameter}>"


def _libdevice(library: str, user: ir.Operation, origin: str) -> Path:
    """NVIDIA's math functions, as LLVM bitcode."""
    for root in [str(Path(library).parent.parent), *filter(None, map(os.environ.get, _TOOLKITS))]:
        if (path := Path(root, "nvvm/libdevice/libdevice.10.bc")).is_file():
            return path
    raise CompileError(
        f"{place(user.location, origin)}: {callee(user)} is in NVIDIA's libdevice. "
        "Install cuda-nvvm-tools, or set CUDA_HOME to a CUDA toolkit"
    )
