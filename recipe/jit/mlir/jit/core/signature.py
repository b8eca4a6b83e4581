"""The types of a public function, in plain Python, read before any pass changes them."""

import enum
import re
from dataclasses import dataclass

from mlir import ir

from .editing import body, definitions, symbol

Extents = tuple[int | None, ...]
"""None stands for `?`."""

_ELEMENT = re.compile(r"[su]?i([1-9]|[1-5]\d|6[0-4])|index|f16|bf16|f32|f64|complex<f(32|64)>")
_READERS = ("memref.load", "memref.dim", "affine.load", "vector.load", "vector.transfer_read")


class Kind(enum.Enum):
    SCALAR = enum.auto()
    TENSOR = enum.auto()
    MEMREF = enum.auto()
    CSR = enum.auto()
    UNSUPPORTED = enum.auto()


@dataclass(frozen=True)
class Type:
    text: str
    kind: Kind
    element: str = ""
    shape: Extents = ()
    strides: Extents | None = None
    """None if the layout is row-major."""
    offset: int | None = 0
    written: bool = False
    index_bits: tuple[int, int] = (64, 64)
    """Of a CSR matrix's positions and coordinates."""

    @property
    def bits(self) -> int:
        """Of the element, or of each part of a complex one."""
        return 64 if self.element == "index" else int(re.sub(r"\D", "", self.element))

    @property
    def integer(self) -> bool:
        return "f" not in self.element

    @property
    def narrow(self) -> bool:
        """Whether the element is an integer that leaves bits of its dtype to spare. A bool is not one."""
        return self.integer and self.bits not in (8, 16, 32, 64) and self.dtype != "bool"

    @property
    def dtype(self) -> str:
        """NumPy's name for the element. An integer of an odd width is held in the next larger one."""
        if self.element in ("i1", "ui1", "bf16"):
            return "bfloat16" if self.element == "bf16" else "bool"
        if self.integer:
            return f"{'u' * self.element.startswith('u')}int{max(8, 1 << (self.bits - 1).bit_length())}"
        return f"complex{2 * self.bits}" if self.element.startswith("complex") else f"float{self.bits}"


@dataclass(frozen=True)
class Signature:
    name: str
    arguments: tuple[Type, ...]
    results: tuple[Type, ...]

    @property
    def unsupported(self) -> Type | None:
        return next((type for type in self.arguments + self.results if type.kind is Kind.UNSUPPORTED), None)

    def __str__(self) -> str:
        arguments, results = (", ".join(type.text for type in types) for types in (self.arguments, self.results))
        return f"{self.name}({arguments}) -> ({results})"


def public_functions(module: ir.Module) -> list[ir.Operation]:
    functions = definitions(module, "func.func")
    return [
        op
        for op in functions
        if "sym_visibility" not in op.attributes or ir.StringAttr(op.attributes["sym_visibility"]).value == "public"
    ]


def read(function: ir.Operation) -> Signature:
    results = ir.FunctionType(ir.TypeAttr(function.attributes["function_type"]).value).results
    arguments = (describe(value.type, _may_be_written(value)) for value in body(function).arguments)
    return Signature(symbol(function), tuple(arguments), tuple(map(describe, results)))


def extents(type: ir.ShapedType) -> Extents:
    return tuple(size if size >= 0 else None for size in type.shape)


def _may_be_written(value: ir.Value) -> bool:
    def reads(op: ir.Operation, position: int) -> bool:
        if op.name.startswith("linalg."):
            return position < len(getattr(op.opview, "inputs", ()))
        return op.name in _READERS or (op.name, position) == ("memref.copy", 0)

    return not all(reads(use.owner.operation, use.operand_number) for use in value.uses)


def describe(type: ir.Type, written: bool = False) -> Type:
    text = str(type)
    unsupported = Type(text, Kind.UNSUPPORTED)
    if not isinstance(type, ir.RankedTensorType | ir.MemRefType):
        return Type(text, Kind.SCALAR, text) if _ELEMENT.fullmatch(text) else unsupported
    element, shape = str(type.element_type), extents(type)
    if not _ELEMENT.fullmatch(element):
        return unsupported
    if isinstance(type, ir.RankedTensorType):
        if type.encoding is None:
            return Type(text, Kind.TENSOR, element, shape)
        encoding = str(type.encoding)
        if "(d0, d1) -> (d0 : dense, d1 : compressed)" not in encoding:
            return unsupported
        widths = dict(re.findall(r"(pos|crd)Width = (\d+)", encoding))
        return Type(text, Kind.CSR, element, shape, index_bits=(int(widths.get("pos", 64)), int(widths.get("crd", 64))))
    if type.memory_space is not None:
        return unsupported
    if is_row_major(type):
        return Type(text, Kind.MEMREF, element, shape, written=written)
    try:
        strides, offset = type.get_strides_and_offset()
    except RuntimeError:
        return unsupported
    dynamic = ir.ShapedType.get_dynamic_stride_or_offset()
    *steps, start = (None if number == dynamic else number for number in (*strides, offset))
    return Type(text, Kind.MEMREF, element, shape, tuple(steps), start, written)


def is_row_major(type: ir.MemRefType) -> bool:
    return bool(type.layout == ir.AffineMapAttr.get(ir.AffineMap.get_identity(type.rank)))
