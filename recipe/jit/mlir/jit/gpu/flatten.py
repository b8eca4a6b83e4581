"""Give a kernel the only parameters that Vulkan's runtime passes: flat buffers.

The first has 32-bit words: a status and a probe, for status.py; the size of a block; and then for each parameter a
scalar's bits, or a memref's first element, sizes and strides. One buffer for each memref follows.
"""

import math
from dataclasses import dataclass, field

from mlir import ir

from ..calling.arguments import row_major
from ..core.editing import body, children, producer, replace, users, walk
from ..core.terms import Term, before, constant, emit, integer, known, width
from ..errors import CompileError, place
from . import status
from .kernels import ENTRY, entry, inputs, is_shared


@dataclass
class Layout:
    shared: int = 0
    """Bytes of workgroup memory."""
    failures: list[str] = field(default_factory=list)
    """The message for each status from 1."""


@dataclass
class _View:
    buffer: Term
    offset: Term
    sizes: list[Term]
    strides: list[Term]

    def address(self, indices: list[Term]) -> list[Term]:
        steps = (index * stride for index, stride in zip(indices, self.strides, strict=True))
        return [self.buffer, sum(steps, self.offset)]


def _stored(type: ir.Type) -> ir.Type:
    """What a buffer holds in place of each element, since Vulkan 1.0 stores nothing under 32 bits."""
    element = ir.MemRefType(type).element_type
    return element if isinstance(element, ir.FloatType) else integer(max(32, width(element)))


def _signless(type: ir.Type) -> ir.Type:
    return integer(width(type)) if isinstance(type, ir.IntegerType) else type


def rewrite(module: ir.Operation, origin: str, small_indices: bool) -> Layout:
    return _Rewrite(module, origin, small_indices).layout


class _Rewrite:
    def __init__(self, module: ir.Operation, origin: str, small_indices: bool) -> None:
        self.origin, self.small_indices, self.layout, self.position = origin, small_indices, Layout(), 1
        old = entry(module)
        if len(old.regions[0].blocks) > 1:
            raise CompileError(f"{place(old.location, origin)}: a Vulkan kernel cannot branch; use scf.if and scf.for")
        count = len(inputs(old))
        parameters, attributions = list(body(old).arguments)[:count], list(body(old).arguments)[count:]
        stored = [integer(32), *(_stored(type) for type in inputs(old) if isinstance(type, ir.MemRefType))]
        scratch = ir.Module.parse(f"""gpu.module @scratch {{
            gpu.func @{ENTRY}({", ".join(f"%buffer{n}: memref<?x{type}>" for n, type in enumerate(stored))}) kernel
              attributes {{spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>}} {{ gpu.return }}
            }}""")
        new = entry(children(scratch.body)[0]).clone(ir.InsertionPoint(old)).operation
        self.words, *buffers = map(Term, body(new).arguments)
        self.layout.failures = status.idle_on_failure(old, self.words)
        # This marks where the prologue ends, until the body follows it.
        start = children(body(new))[0]
        for op in children(body(old)):
            body(new).append(op)

        with ir.InsertionPoint(start), old.location:
            status.watch_loops(new, self.words, self.word())
            block = [self.size() for _ in "xyz"]
            for op in walk(new, "gpu.block_dim"):
                replace(op, [block["xyz".index(str(op.attributes["dimension"])[-2])].value])
            allocations = [result for op in walk(new, "memref.alloc") if not len(op.regions) for result in op.results]
            for value in parameters:
                if isinstance(type := value.type, ir.MemRefType):
                    first, *rest = (self.size() for _ in range(1 + 2 * type.rank))
                    self.redirect(value, _View(buffers.pop(0), first, rest[: type.rank], rest[type.rank :]))
                else:
                    value.replace_all_uses_with(self.scalar(_signless(type)).value)
            for memory in (*attributions, *allocations):
                self.allocate(memory, old)
        start.erase()
        for op in walk(new, "func.call", "memref.get_global"):
            raise self.refusal(op)
        for op in children(body(module)):
            if op != new:
                op.erase()

    def refusal(self, op: ir.Operation) -> CompileError:
        return CompileError(f"{place(op.location, self.origin)}: this '{op.name}' cannot be in a Vulkan kernel")

    def word(self) -> Term:
        self.position += 1
        return emit("memref.load", [self.words, constant(self.position - 1)], integer(32))[0]

    def size(self) -> Term:
        return self.word().cast("index_cast", ir.IndexType.get())

    def scalar(self, type: ir.Type) -> Term:
        is_index = isinstance(type, ir.IndexType)
        if is_index and self.small_indices:
            return self.size()
        bits = self.word()
        if width(type) == 64:
            bits = bits.cast("extui", integer(64)) | self.word().cast("extui", integer(64)) << 32
        return bits.cast("index_cast" if is_index else "trunci" if width(type) < 32 else "bitcast", type)

    def allocate(self, value: ir.Value, kernel: ir.Operation) -> None:
        type, source = ir.MemRefType(value.type), producer(value)
        if not type.has_static_shape:
            raise self.refusal(kernel if source is None else source)
        count, shared = max(1, math.prod(type.shape)), is_shared(type)
        self.layout.shared += shared * count * width(_stored(type)) // 8
        name, space = ("memref.alloc", "Workgroup") if shared else ("memref.alloca", "Function")
        flat = ir.Type.parse(f"memref<{count}x{_stored(type)}, #spirv.storage_class<{space}>>")
        (buffer,) = emit(name, [], flat, operandSegmentSizes=ir.DenseI32ArrayAttr.get([0, 0]))
        sizes, strides = ([constant(n) for n in numbers] for numbers in (type.shape, row_major(type.shape)))
        self.redirect(value, _View(buffer, constant(0), sizes, strides))
        if source is not None:
            source.erase()

    def redirect(self, memref: ir.Value, view: _View) -> None:
        """Replaces every use."""
        while remaining := users(memref):
            op = remaining[0]
            if op.name == "memref.cast" and isinstance(op.result.type, ir.MemRefType):
                self.redirect(op.result, view)
                op.erase()
                continue
            with before(op):
                results = self.restate(op, view, _signless(ir.MemRefType(memref.type).element_type))
            replace(op, [result.value for result in results])

    def restate(self, op: ir.Operation, view: _View, element: ir.Type) -> list[Term]:
        operands, stored = [Term(value) for value in op.operands], view.buffer.type.element_type
        is_index = isinstance(element, ir.IndexType)
        if op.name == "memref.load":
            (loaded,) = emit(op.name, view.address(operands[1:]), stored)
            return [loaded.cast("index_cast" if is_index else "trunci", element)]
        if op.name == "memref.store":
            widening = "index_cast" if is_index else "extui" if width(element) == 1 else "extsi"
            return emit(op.name, [operands[0].cast(widening, stored), *view.address(operands[2:])])
        if op.name == "memref.atomic_rmw" and element == integer(32):
            return emit(op.name, [operands[0], *view.address(operands[2:])], element, kind=op.attributes["kind"])
        if op.name == "memref.dim" and (axis := known(operands[1].value)) is not None and 0 <= axis < len(view.sizes):
            return [view.sizes[axis]]
        if op.name != "memref.dealloc":
            raise self.refusal(op)
        return []
