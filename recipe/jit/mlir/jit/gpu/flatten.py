"""Give a kernel the only parameters that Vulkan's runtime passes: flat buffers.

The first has 32-bit words: a status, which a failed assertion sets; the size of a block; and then for each parameter a
scalar's bits, or a memref's first element, sizes and strides. One buffer for each memref follows.
"""

import math
from dataclasses import dataclass, field

from mlir import ir

from ..calling.arguments import row_major
from ..core.editing import body, children, insert, producer, replace, users, walk
from ..errors import CompileError, place
from .building import arith, cast, constant, enter, integer
from .kernels import ENTRY, entry, is_shared

# What a buffer holds in place of each element, since Vulkan 1.0 stores nothing under 32 bits.
_STORED = {"i1": "i32", "i8": "i32", "i16": "i32", "index": "i64"}


@dataclass
class Layout:
    shared: int = 0
    """Bytes of workgroup memory."""
    failures: list[str] = field(default_factory=list)
    """The message for each status from 1."""


@dataclass
class _View:
    buffer: ir.Value
    offset: ir.Value
    sizes: list[ir.Value]
    strides: list[ir.Value]

    def address(self, before: ir.Operation, indices: list[ir.Value]) -> list[ir.Value]:
        terms = (arith(before, "muli", index, stride) for index, stride in zip(indices, self.strides, strict=True))
        return [self.buffer, arith(before, "addi", self.offset, *terms)]


def _stored(type: ir.MemRefType) -> str:
    return _STORED.get(str(type.element_type), str(type.element_type))


def rewrite(module: ir.Operation, origin: str) -> Layout:
    return _Rewrite(module, origin).layout


class _Rewrite:
    def __init__(self, module: ir.Operation, origin: str) -> None:
        self.origin, self.layout, self.position = origin, Layout(), 1
        old = entry(module)
        if len(old.regions[0].blocks) > 1:
            raise CompileError(f"{place(old.location, origin)}: a Vulkan kernel cannot branch; use scf.if and scf.for")
        count = len(ir.FunctionType(ir.TypeAttr(old.attributes["function_type"]).value).inputs)
        parameters, attributions = list(body(old).arguments)[:count], list(body(old).arguments)[count:]
        stored = ["i32", *(_stored(value.type) for value in parameters if isinstance(value.type, ir.MemRefType))]
        scratch = ir.Module.parse(f"""gpu.module @scratch {{
            gpu.func @{ENTRY}({", ".join(f"%buffer{n}: memref<?x{type}>" for n, type in enumerate(stored))}) kernel
              attributes {{spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>}} {{ gpu.return }}
            }}""")
        new = entry(children(scratch.body)[0]).clone(ir.InsertionPoint(old)).operation
        self.words, *buffers = body(new).arguments
        # This marks where the prologue ends, until the body follows it.
        self.start = children(body(new))[0]
        for op in children(body(old)):
            body(new).append(op)

        block = [self.index() for _ in "xyz"]
        for op in walk(new, "gpu.block_dim"):
            replace(op, [block["xyz".index(str(op.attributes["dimension"])[-2])]])
        allocations = [op.result for op in walk(new, "memref.alloc")]
        for value in parameters:
            if isinstance(value.type, ir.MemRefType):
                first, *rest = (self.index() for _ in range(1 + 2 * value.type.rank))
                self.redirect(value, _View(buffers.pop(0), first, rest[: value.type.rank], rest[value.type.rank :]))
            else:
                value.replace_all_uses_with(self.scalar(value.type))
        for value in attributions + allocations:
            self.allocate(value)
        for op in walk(new, "cf.assert"):
            self.report(op)
        self.start.erase()
        for op in walk(new, "func.call", "memref.get_global"):
            raise self.refusal(op)
        for op in children(body(module)):
            if op != new:
                op.erase()

    def refusal(self, op: ir.Operation) -> CompileError:
        return CompileError(f"{place(op.location, self.origin)}: this '{op.name}' cannot be in a Vulkan kernel")

    def word(self) -> ir.Value:
        at, self.position = constant(self.start, self.position), self.position + 1
        return insert(self.start, "memref.load", [self.words, at], integer(32)).result

    def index(self) -> ir.Value:
        return cast(self.start, "index_cast", self.word(), ir.IndexType.get())

    def scalar(self, type: ir.Type) -> ir.Value:
        if isinstance(type, ir.IndexType):
            return self.index()
        bits = self.word()
        if type.width == 64:
            low, high = (cast(self.start, "extui", half, integer(64)) for half in (bits, self.word()))
            bits = arith(self.start, "ori", low, arith(self.start, "shli", high, 32))
        return cast(self.start, "trunci" if type.width < 32 else "bitcast", bits, type)

    def allocate(self, value: ir.Value) -> None:
        type, source = value.type, producer(value)
        if not type.has_static_shape:
            raise self.refusal(self.start.parent if source is None else source)
        count, shared = max(1, math.prod(type.shape)), is_shared(type)
        self.layout.shared += shared * count * int(_stored(type)[1:]) // 8
        name, space = ("memref.alloc", "Workgroup") if shared else ("memref.alloca", "Function")
        flat = ir.Type.parse(f"memref<{count}x{_stored(type)}, #spirv.storage_class<{space}>>")
        buffer = insert(self.start, name, [], flat, operandSegmentSizes=ir.DenseI32ArrayAttr.get([0, 0])).result
        sizes, strides = ([constant(self.start, n) for n in numbers] for numbers in (type.shape, row_major(type.shape)))
        self.redirect(value, _View(buffer, constant(self.start, 0), sizes, strides))
        if source is not None:
            source.erase()

    def redirect(self, memref: ir.Value, view: _View) -> None:
        """Replaces every use."""
        element, stored = memref.type.element_type, view.buffer.type.element_type
        is_index = isinstance(element, ir.IndexType)
        while remaining := users(memref):
            op, results = remaining[0], []
            operands = list(op.operands)
            if op.name == "memref.load":
                loaded = insert(op, op.name, view.address(op, operands[1:]), stored).result
                results = [cast(op, "index_cast" if is_index else "trunci", loaded, element)]
            elif op.name == "memref.store":
                widening = "index_cast" if is_index else "extui" if str(element) == "i1" else "extsi"
                insert(op, op.name, [cast(op, widening, operands[0], stored), *view.address(op, operands[2:])])
            elif op.name == "memref.atomic_rmw" and str(element) == "i32":
                address = view.address(op, operands[2:])
                results = [insert(op, op.name, [operands[0], *address], element, kind=op.attributes["kind"]).result]
            elif op.name == "memref.dim" and (axis := producer(operands[1])) is not None and "value" in axis.attributes:
                results = [view.sizes[axis.attributes["value"].value]]
            elif op.name == "memref.cast" and isinstance(op.result.type, ir.MemRefType):
                self.redirect(op.result, view)
                op.erase()
                continue
            elif op.name != "memref.dealloc":
                raise self.refusal(op)
            replace(op, results)

    def report(self, assertion: ir.Operation) -> None:
        """The thread goes on, and the host discards all that the kernel wrote."""
        self.layout.failures.append(ir.StringAttr(assertion.attributes["msg"]).value)
        end, _ = enter(assertion, "scf.if", [arith(assertion, "xori", assertion.operands[0], -1)])
        insert(
            end, "memref.store", [constant(end, len(self.layout.failures), integer(32)), self.words, constant(end, 0)]
        )
        assertion.erase()
