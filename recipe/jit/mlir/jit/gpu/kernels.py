"""Take the kernels out of the host's module, and describe what each launch passes."""

import re
from dataclasses import dataclass

from mlir import ir

from ..core.editing import body, children, symbol, walk
from ..core.steps import Lowering
from ..errors import CompileError, place
from . import mapping

ENTRY = "jit_kernel"
"""The name of the one kernel in each gpu.module."""

_ELEMENT = re.compile(r"[su]?i(1|8|16|32|64)|index|f16|bf16|f32|f64|complex<f(32|64)>")


@dataclass(frozen=True)
class Parameter:
    element: str
    rank: int | None
    """None for a scalar."""

    @property
    def itemsize(self) -> int:
        bits = 64 if self.element == "index" else int(re.sub(r"\D", "", self.element))
        return (bits + 7) // 8 * (1 + self.element.startswith("complex"))


@dataclass(frozen=True)
class Kernel:
    place: str
    """Of its first launch."""
    reference: str
    """How launches name it."""
    parameters: tuple[Parameter, ...]
    from_linalg: bool
    small_indices: bool
    """Whether every index fits 32 bits if the sizes of the arguments do."""


def separate(state: Lowering) -> tuple[Lowering, list[Kernel]]:
    """Gives a module that has a gpu.module for each kernel, in order. The launches stay behind."""
    device = Lowering(ir.Module.create(), state.origin, state.steps)
    found: dict[str, Kernel] = {}
    for launch in state.find("gpu.launch_func"):
        reference, where = launch.attributes["kernel"], place(launch.location, state.origin)
        if any(segments(launch)[7:10]):
            raise CompileError(f"{where}: the runtime cannot launch clusters; remove `clusters in`")
        if str(reference) not in found:
            outer, inner = ir.SymbolRefAttr(reference).value
            module = ir.SymbolTable(state.module.operation)[outer].operation
            function = _isolate(module, inner, device, len(found))
            parameters = tuple(_parameter(type, where) for type in inputs(function))
            kinds = outer.startswith(mapping.MODULE), outer.startswith(mapping.SMALL_MODULE)
            found[str(reference)] = Kernel(where, str(reference), parameters, *kinds)
    for module in children(state.module.body):
        if module.name == "gpu.module":
            module.erase()
    return device, list(found.values())


def segments(op: ir.Operation) -> list[int]:
    """How many operands there are of each kind."""
    return list(ir.DenseI32ArrayAttr(op.attributes["operandSegmentSizes"]))


def entry(module: ir.Operation) -> ir.Operation:
    return ir.SymbolTable(module)[ENTRY].operation


def inputs(function: ir.Operation) -> list[ir.Type]:
    """The block of a gpu.func has these arguments, and then its workgroup and private memory."""
    return list(ir.FunctionType(ir.TypeAttr(function.attributes["function_type"]).value).inputs)


def _isolate(module: ir.Operation, name: str, device: Lowering, number: int) -> ir.Operation:
    if module.name != "gpu.module" or ir.SymbolTable(module)[name].operation.name != "gpu.func":
        raise CompileError(f"{place(module.location, device.origin)}: a kernel must be a gpu.func in a gpu.module")
    copy = module.clone(ir.InsertionPoint(device.module.body)).operation
    ir.SymbolTable.set_symbol_name(copy, f"kernel{number}")
    for op in walk(copy, "memref.global"):
        if "constant" not in op.attributes and not is_shared(ir.TypeAttr(op.attributes["type"]).value):
            where = place(op.location, device.origin)
            raise CompileError(f"{where}: a device keeps nothing between launches; pass this global as an argument")
    for op in children(body(copy)):
        if op.name == "gpu.func" and symbol(op) == name:
            ir.SymbolTable.set_symbol_name(op, ENTRY)
            # The kernel is compiled for any launch, an empty one included.
            for promise in ("known_block_size", "known_grid_size"):
                if promise in op.attributes:
                    del op.attributes[promise]
        elif "gpu.kernel" in op.attributes:
            op.erase()
    return entry(copy)


def is_shared(type: ir.Type) -> bool:
    """Whether the threads of a block share it, in any of the ways to say so."""
    space = str(ir.MemRefType(type).memory_space).lower()
    return "workgroup" in space or space.partition(" ")[0] == "3"


def _parameter(type: ir.Type, where: str) -> Parameter:
    element, rank = (type.element_type, type.rank) if isinstance(type, ir.MemRefType) else (type, None)
    if not _ELEMENT.fullmatch(str(element)):
        raise CompileError(
            f"{where}: a kernel cannot take {type}. Use scalars and ranked memrefs of f16, bf16, f32, f64, "
            "complex numbers, index, or integers of 1, 8, 16, 32 or 64 bits"
        )
    return Parameter(str(element), rank)
