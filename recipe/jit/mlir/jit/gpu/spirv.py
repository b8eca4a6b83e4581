"""Compile kernels to SPIR-V for Vulkan 1.0."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from mlir import ir

from ..core.editing import body, children, walk
from ..core.steps import Lowering
from ..errors import CompileError, ExecutionError
from ..upstream import device_arithmetic
from . import binaries, flatten, formulas, narrow, opaque, status
from .kernels import ENTRY, Kernel
from .launcher import Argument

_TARGET = """#spirv.target_env<
    #spirv.vce<v1.0, [Shader, Int64, Float64], [SPV_KHR_storage_buffer_storage_class]>, #spirv.resource_limits<>>"""
_SPIRV = """
    gpu.module(convert-math-to-spirv, convert-ub-to-spirv), convert-gpu-to-spirv{{use-64bit-index={}}},
    spirv.module(spirv-lower-abi-attrs, spirv-update-vce)"""
_ORDER = "#spirv.memory_semantics<AcquireRelease|UniformMemory|WorkgroupMemory>"
_ELEMENTS = ("f32", "f64", "index", "i1", "i8", "i16", "i32", "i64")
_EXACT = {
    *formulas.ANY_WIDTH,
    *(f"math.{name}" for name in ("absf", "ceil", "copysign", "floor", "round")),
}
_ROUNDED = ("spirv.FAdd", "spirv.FSub", "spirv.FMul", "spirv.FDiv", "spirv.FNegate")

# Numbers from the SPIR-V specification.
_EXECUTION_MODE, _LOCAL_SIZE, _CAPABILITY = 16, 17, 17
_WIDE_TYPES = {10: "f64", 11: "i64"}


@dataclass(frozen=True)
class Shader:
    code: bytes
    kernel: Kernel
    layout: flatten.Layout

    def encode(self, arguments: list[Argument], block: list[int]) -> dict[str, Any]:
        """flatten.py describes the buffers."""
        words, buffers = _indices(0, status.PROBE, *block), []
        for argument in arguments:
            size, data = argument.parameter.itemsize, argument.sent
            if size < 4:
                data = np.frombuffer(data, f"i{size}").astype(np.int32).tobytes()
            if argument.parameter.rank is not None:
                words += _indices(argument.first, *argument.sizes, *argument.strides)
                buffers.append(data)
            elif argument.parameter.element == "index" and self.kernel.small_indices:
                words += _indices(*struct.unpack("q", data))
            else:
                words += data

        code, wide_types = list(memoryview(self.code).cast("I")), []
        for opcode, at in _instructions(code):
            if opcode == _CAPABILITY and code[at] in _WIDE_TYPES:
                wide_types.append(_WIDE_TYPES[code[at]])
            # Vulkan takes the size of a block from the code, and the gpu dialect from the launch.
            if opcode == _EXECUTION_MODE and code[at + 1] == _LOCAL_SIZE:
                code[at + 2 : at + 5] = block
        return {
            "code": struct.pack(f"{len(code)}I", *code),
            "entry": ENTRY,
            "buffers": [words, *buffers],
            "shared": self.layout.shared,
            "wide_types": wide_types,
        }

    def decode(self, buffers: list[bytes]) -> list[bytes]:
        status.check(buffers[0], self.layout.failures)
        sizes = [parameter.itemsize for parameter in self.kernel.parameters if parameter.rank is not None]
        return [
            np.frombuffer(data, np.int32).astype(f"i{size}").tobytes() if size < 4 else data
            for data, size in zip(buffers[1:], sizes, strict=True)
        ]


def _indices(*values: int) -> bytes:
    for value in values:
        if not -(2**31) <= value < 2**31:
            raise ExecutionError(
                f"a size or stride of {value} does not fit the 32 bits that Vulkan has. Use smaller arrays"
            )
    return struct.pack(f"{len(values)}i", *values)


def _instructions(code: list[int]) -> Iterator[tuple[int, int]]:
    """The opcode of each, and where its operands start."""
    at = 5
    while at < len(code):
        yield code[at] & 0xFFFF, at + 1
        at += code[at] >> 16


def build(device: Lowering, kernels: list[Kernel], library: str) -> list[Shader]:
    for module, kernel in zip(children(device.module.body), kernels, strict=True):
        _check_types(module, kernel.place)
    binaries.to_loops(device)
    device.rewrite("Spell out the ops that Vulkan lacks", formulas.expand)
    device_arithmetic.set_loop_results(device)
    modules = list(zip(children(device.module.body), kernels, strict=True))
    layouts = [flatten.rewrite(module, device.origin, kernel.small_indices) for module, kernel in modules]
    device.record("Pass kernels only flat buffers", f"{flatten.__name__}.rewrite")
    device.passes("Simplify the kernels", "canonicalize, cse")
    device_arithmetic.widen_booleans(device.module)
    device.rewrite("Hold narrow integers in 32 bits", narrow.widen, device.origin)
    device.rewrite("Hide zeros from the driver", opaque.hide_identities)
    _convert(device, kernels)
    return [Shader(*parts) for parts in zip(binaries.serialise(device), kernels, layouts, strict=True)]


def _convert(device: Lowering, kernels: list[Kernel]) -> None:
    target = ir.Attribute.parse(_TARGET)
    device.module.operation.attributes["spirv.target_env"] = target
    for module, kernel in zip(children(device.module.body), kernels, strict=True):
        # Each by itself, since the width of an index is an option of the pass. Not every device has 64 bits.
        alone = ir.Module.create()
        alone.operation.attributes["spirv.target_env"] = target
        module.clone(ir.InsertionPoint(alone.body))
        device.run(f"builtin.module({_SPIRV.format(int(not kernel.small_indices))})", alone.operation)
        # The conversion leaves a spirv.module before its gpu.module, and the serialiser wants it inside.
        children(alone.body)[0].clone(ir.InsertionPoint(body(module)))
        module.attributes["targets"] = ir.ArrayAttr.get([target])
    # Upstream orders no kind of memory, which Vulkan forbids.
    for op in device.find("spirv.Atomic"):
        op.attributes["semantics"] = ir.Attribute.parse(_ORDER)
    # A driver may otherwise regroup sums, which the formulas cannot bear.
    for op in device.find(*_ROUNDED):
        op.attributes["no_contraction"] = ir.UnitAttr.get()
    device.record("Kernels to SPIR-V", " ".join(_SPIRV.format("...").split()))


def _check_types(module: ir.Operation, where: str) -> None:
    """Upstream would compute other types in 32 bits, and misread their buffers."""
    for op in walk(module):
        if op.name == "arith.truncf" and "roundingmode" in op.attributes:
            raise CompileError(f"{where}: Vulkan cannot choose how 'arith.truncf' rounds. Remove the mode")
        for value in (*op.results, *(value for region in op.regions for block in region for value in block.arguments)):
            type = value.type
            element = str(type.element_type if isinstance(type, ir.ShapedType) else type)
            # arith has no op on signed or unsigned types, so a kernel can only move them.
            if element.lstrip("su") not in _ELEMENTS:
                raise CompileError(f"{where}: Vulkan kernels have no {element}. Use one of {', '.join(_ELEMENTS)}")
            if element == "f64" and op.name.startswith("math.") and op.name not in _EXACT:
                raise CompileError(f"{where}: Vulkan has no '{op.name}' of f64. Use f32")
