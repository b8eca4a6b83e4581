"""Compile kernels to PTX, which the driver compiles for its GPU."""

import os
import re
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlir import ir

from ..core.editing import body, callee, children, walk
from ..core.steps import Lowering, Step
from ..errors import CompileError, place
from ..upstream import nvptx
from . import binaries, guards, status
from .kernels import ENTRY, Kernel, entry, inputs
from .launcher import Argument

_TARGET = '#nvvm.target<chip = "sm_60">'
# Every driver for CUDA 12 takes PTX 8.0. With no feature, LLVM takes the oldest PTX that has the chip.
# The last is the newest that LLVM 21 knows.
_VERSIONS = ('features = "+ptx80"', 'features = ""', 'features = "+ptx88"')
_FEATURES = re.compile(r'features = "[^"]*"')
_TOOLKITS = ("CUDA_ROOT", "CUDA_HOME", "CUDA_PATH")
_NVVM = """
    convert-nvgpu-to-nvvm, convert-scf-to-cf, convert-nvvm-to-llvm,
    gpu.module(convert-gpu-to-nvvm, convert-vector-to-llvm, convert-math-to-llvm, convert-to-llvm,
      reconcile-unrealized-casts, canonicalize)"""


@dataclass(frozen=True)
class Ptx:
    code: bytes
    failures: list[str]
    """The message for each status from 1. If there is one, the last parameter is the status."""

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
        if self.failures:
            parameters += [(len(buffers), 0), (len(buffers), 0), bytes(8)]
            buffers.append(bytes(4))
        return {"code": self.code, "entry": ENTRY, "buffers": buffers, "parameters": parameters}

    def decode(self, buffers: list[bytes]) -> list[bytes]:
        if not self.failures:
            return buffers
        status.check(buffers[-1], self.failures)
        return buffers[:-1]


def build(device: Lowering, kernels: list[Kernel], library: str) -> list[Ptx]:
    device.rewrite("Check the kernels' vectors and views", guards.add_to_views, device.origin)
    binaries.to_loops(device)
    failures = [_report_failures(entry(module)) for module in children(device.module.body)]
    given = [_take_target(module) for module in children(device.module.body)]
    device.passes("Kernels to NVVM", _NVVM)
    device.refuse([op for op in device.find() if not op.name.startswith(("llvm.", "nvvm.", "gpu.module", "builtin.m"))])
    modules = children(device.module.body)
    choices = [_targets(*each, library, device.origin) for each in zip(modules, given, strict=True)]
    try:
        codes = nvptx.translate([(module, targets[0]) for module, targets in zip(modules, choices, strict=True)])
    except nvptx.Unsuited:
        codes = [_first_that_serves(*each) for each in zip(modules, choices, kernels, strict=True)]
    for code, kernel in zip(codes, kernels, strict=True):
        if b".address_size 64" not in code:
            raise CompileError(f"{kernel.place}: the triple of an #nvvm.target must be nvptx64-nvidia-cuda")
    text = b"\n".join(codes).decode(errors="replace")
    device.steps.append(Step("Kernels to PTX", f"{nvptx.__name__}.translate", text))
    return [Ptx(*parts) for parts in zip(codes, failures, strict=True)]


def _report_failures(kernel: ir.Operation) -> list[str]:
    """A trap would lose the message, and spoil the context. Gives the messages."""
    if not walk(kernel, "cf.assert"):
        return []
    block, types = body(kernel), [*inputs(kernel), ir.Type.parse("memref<i32>")]
    attributions = list(block.arguments)[len(types) - 1 :]
    word = block.add_argument(types[-1], kernel.location)
    for old in attributions:
        old.replace_all_uses_with(block.add_argument(old.type, kernel.location))
        block.erase_argument(len(types) - 1)
    kernel.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(types, []))
    if "arg_attrs" in kernel.attributes:
        kernel.attributes["arg_attrs"] = ir.ArrayAttr.get(
            [*ir.ArrayAttr(kernel.attributes["arg_attrs"]), ir.DictAttr.get({})]
        )
    return status.exit_on_failure(kernel, word)


def _take_target(module: ir.Operation) -> str:
    """Only the child process then checks the lowered ops against the chip. The bindings have no class for a target."""
    given = []
    if "targets" in module.attributes:
        given = [str(target) for target in ir.ArrayAttr(module.attributes["targets"])]
        del module.attributes["targets"]
    return next((text for text in given if text.startswith("#nvvm.target")), _TARGET)


def _targets(module: ir.Operation, target: str, library: str, origin: str) -> list[str]:
    """`target` with each PTX version, in the order to try them."""
    calls = [op for op in walk(module, "llvm.call") if callee(op).startswith("__nv_")]
    if calls and "link = " not in target:
        target = _with(target, f"link = [{ir.StringAttr.get(str(_libdevice(library, calls[0], origin)))}]")
    if _FEATURES.search(target):
        return list(dict.fromkeys([target, *(_FEATURES.sub(version, target) for version in _VERSIONS)]))
    return [_with(target, version) for version in _VERSIONS]


def _first_that_serves(module: ir.Operation, targets: list[str], kernel: Kernel) -> bytes:
    for target in targets:
        try:
            return nvptx.translate([(module, target)])[0]
        except nvptx.Unsuited as error:
            reason = str(error)
    raise CompileError(
        f"{kernel.place}: this kernel cannot be compiled for {targets[0]}: {reason}. "
        "Give its gpu.module an #nvvm.target with a chip that has its ops"
    )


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
