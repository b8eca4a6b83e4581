"""Rewrite the gpu ops that run on the host.

A launch becomes a call of LAUNCHER with a block of 64-bit words: a status, the kernel's number, the grid, the block,
the bytes of dynamic shared memory, and for each argument its data, offset, sizes and strides. A scalar goes as a
memref of rank 0.
"""

from collections.abc import Sequence

from mlir import ir

from ..calling import callbacks
from ..core.editing import call, insert, link, replace, walk
from ..core.terms import Term, before, constant
from .kernels import Kernel, segments

LAUNCHER = "jit.launch"

_NEEDLESS = ("gpu.wait", "gpu.host_register", "gpu.host_unregister")


def keep_buffers(module: ir.Module) -> None:
    """As each launch copies and waits, device memory is host memory, and there is nothing to wait for."""
    for op in walk(module.operation, "gpu.alloc", "gpu.dealloc", "gpu.memcpy", "gpu.memset", *_NEEDLESS):
        operands, results = [value for value in op.operands if not _is_token(value)], []
        if op.name == "gpu.alloc":
            counts = ir.DenseI32ArrayAttr.get(segments(op)[1:])
            results = [insert(op, "memref.alloc", operands, op.results[0].type, operandSegmentSizes=counts).result]
        elif op.name == "gpu.dealloc":
            insert(op, "memref.dealloc", operands)
        elif op.name == "gpu.memcpy":
            insert(op, "memref.copy", operands[::-1])
        elif op.name == "gpu.memset":
            from mlir.dialects import linalg

            with ir.InsertionPoint(op), op.location:
                linalg.fill(operands[1], outs=[operands[0]])
        _remove(op, results)


def _is_token(value: ir.Value) -> bool:
    return str(value.type) == "!gpu.async.token"


def _remove(op: ir.Operation, results: Sequence[ir.Value]) -> None:
    tokens = [insert(op, "ub.poison", [], value.type).result for value in op.results if _is_token(value)]
    replace(op, [*results, *tokens])


def call_launcher(module: ir.Module, kernels: list[Kernel]) -> None:
    for op in walk(module.operation):
        for value in (*op.results, *(value for region in op.regions for block in region for value in block.arguments)):
            if isinstance(value.type, ir.MemRefType) and value.type.memory_space is not None:
                value.set_type(ir.MemRefType.get(value.type.shape, value.type.element_type, value.type.layout))

    numbers = {kernel.reference: number for number, kernel in enumerate(kernels)}
    for op in walk(module.operation, "gpu.launch_func"):
        number, counts = numbers[str(op.attributes["kernel"])], segments(op)
        operands, count = list(op.operands)[counts[0] :], 6 + counts[10]
        with before(op):
            sizes = [Term(value).cast("index_cast", ir.IndexType.get()).value for value in operands[:count]]
            sizes += [constant(0).value] * (7 - count)
        arguments = operands[count : count + counts[11]]
        link(module, _caller(number, [argument.type for argument in arguments]))
        call(op, f"{LAUNCHER}{number}", sizes + arguments)
        _remove(op, [])


def _caller(number: int, types: list[ir.Type]) -> str:
    parameters = [f"%size{n}: index" for n in range(7)] + [f"%argument{n}: {type}" for n, type in enumerate(types)]
    words, lines = ["%zero", "%number", *(f"%size{n}" for n in range(7))], []
    for n, type in enumerate(types):
        if isinstance(type, ir.MemRefType):
            layout = [f"%layout{n}_{word}" for word in range(1 + 2 * type.rank)]
            lines += [
                f"%base{n}, {', '.join(layout)} = memref.extract_strided_metadata %argument{n}",
                f"  : {type} -> memref<{type.element_type}>{', index' * len(layout)}",
                f"%data{n} = memref.extract_aligned_pointer_as_index %argument{n} : {type} -> index",
            ]
        else:
            layout = ["%zero"]
            lines += [
                f"%cell{n} = memref.alloca() : memref<{type}>",
                f"memref.store %argument{n}, %cell{n}[] : memref<{type}>",
                f"%data{n} = memref.extract_aligned_pointer_as_index %cell{n} : memref<{type}> -> index",
            ]
        words += [f"%data{n}", *layout]
    block = f"memref<{len(words)}xindex>"
    lines += [f"affine.store {word}, %block[{at}] : {block}" for at, word in enumerate(words)]
    filling = "\n".join(lines)
    return f"""
    func.func private @{LAUNCHER}(index)
    func.func private @{LAUNCHER}{number}({", ".join(parameters)}) {{
      %zero = arith.constant 0 : index
      %number = arith.constant {number} : index
      %block = memref.alloca() : {block}
      {filling}
      %address = memref.extract_aligned_pointer_as_index %block : {block} -> index
      func.call @{LAUNCHER}(%address) : (index) -> ()
      %status = memref.load %block[%zero] : {block}
      %done = arith.cmpi ne, %status, %zero : index
      cf.assert %done, "{callbacks.FAILED}"
      return
    }}"""
