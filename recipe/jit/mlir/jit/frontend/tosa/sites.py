"""The table of rules, and what a rule may ask about the op that it lowers."""

from collections import ChainMap
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias, TypeVar

from mlir import ir

from ...core.editing import children, producer, replace
from ...errors import CompileError, place
from ..sizes import PREFIX
from . import literals
from .scalars import Scalar, constant, emit, is_float, signless
from .tensors import Size, Tensor, cast, index

T = TypeVar("T")
Rule: TypeAlias = "Callable[..., Tensor | Scalar | Sequence[Tensor]]"
"""Takes a `Site` and the op's operands, with a list of numbers for a shape. Gives the op's results."""

RULES: dict[str, Rule] = {}

_ELEMENTS = (ir.IntegerType, ir.F16Type, ir.BF16Type, ir.F32Type, ir.F64Type)
_TENSORS = (ir.RankedTensorType, ir.UnrankedTensorType)

# Of the first operands. MLIR cannot verify those whose rank the source leaves open.
_RANKS = {
    **dict.fromkeys(("avg_pool2d", "max_pool2d", "resize"), (4,)),
    **dict.fromkeys(("conv2d", "depthwise_conv2d", "transpose_conv2d"), (4, 4, 1)),
    **dict.fromkeys(("fft2d", "matmul", "rfft2d"), (3, 3)),
    **dict.fromkeys(("gather", "scatter"), (3, 2, 3)),
    "conv3d": (5, 5, 1),
}


def rule(*names: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update({f"tosa.{name}": function for name in names})
        return function

    return register


def lower_block(block: ir.Block, origin: str, outer: ChainMap[Hashable, Any]) -> ChainMap[Hashable, Any]:
    """Lowers each op that has a rule. Gives what is then known at the end of the block."""
    known = outer.new_child()
    for op in children(block):
        if op.name in RULES and not any(isinstance(result.type, ir.VectorType) for result in op.results):
            with ir.InsertionPoint(op), op.location:
                values = Site(op, origin, known).lower()
            replace(op, values)
        else:
            for inner in [inner for region in op.regions for inner in region]:
                lower_block(inner, origin, known)
    return known


@dataclass
class Site:
    op: ir.Operation
    origin: str
    known: ChainMap[Hashable, Any]
    """What was written earlier in this block or in one around it, and so can be used here."""

    def lower(self) -> list[ir.Value]:
        for result in self.op.results:
            self.supported(result.type)
        operands = [self._operand(value) for value in self.op.operands]
        for x, rank in zip(operands, _RANKS.get(self.name, ()), strict=False):
            if isinstance(x, Tensor) and x.rank != rank:
                self.refuse(f"an operand has rank {x.rank}, not {rank}")
        try:
            made = RULES[self.op.name](self, *operands)
        except OverflowError as error:
            self.refuse(str(error))
        if isinstance(made, Scalar):
            return [made.value]
        pairs = zip([made] if isinstance(made, Tensor) else made, self.op.results, strict=True)
        return [self.export(x, result.type) for x, result in pairs]

    def _operand(self, value: ir.Value) -> Tensor | Scalar | list[int]:
        if isinstance(value.type, _TENSORS):
            return self.tensor(value)
        source = producer(value)
        if source is not None and source.name == "tosa.const_shape":
            return literals.integers(source.attributes["values"])
        return Scalar(value, self.supported(value.type))

    def supported(self, type: ir.Type) -> ir.Type:
        """The type itself, or that of a tensor's elements."""
        element = type.element_type if isinstance(type, _TENSORS) else type
        if not isinstance(element, _ELEMENTS) or not 0 < element.width <= 64:
            self.refuse(f"{element} is not supported")
        return element

    def tensor(self, value: ir.Value) -> Tensor:
        return self.once(value, lambda: self._describe(value))

    def _describe(self, value: ir.Value) -> Tensor:
        type, element = value.type, self.supported(value.type)
        if not isinstance(type, ir.RankedTensorType):
            source = producer(value)
            if source is None or source.name != "tensor.cast":
                self.refuse("the rank of an operand is unknown")
            return self.tensor(source.operands[0])
        if element != signless(element):
            value = emit(literals.RETYPE, [value], ir.RankedTensorType.get(type.shape, signless(element)))
        sizes: list[Size] = list(type.shape)
        for axis in filter(type.is_dynamic_dim, range(type.rank)):
            sizes[axis] = Scalar(emit("tensor.dim", [value, index(axis).value], ir.IndexType.get()), ir.IndexType.get())
        return Tensor(value, sizes, element)

    def fit(self, x: Tensor, type: ir.Type) -> Tensor:
        """With each static size that `type` has."""
        if signless(self.supported(type)) != signless(x.element):
            self.refuse(f"it gives {x.element}, not {self.supported(type)}")
        if isinstance(type, ir.RankedTensorType):
            if type.rank != x.rank:
                self.refuse(f"it gives a tensor of rank {x.rank}, not {type}")
            if any(stated >= 0 and stated != size for stated, size in zip(type.shape, x.sizes, strict=True)):
                x = cast(x, [self.same(a, b) if b >= 0 else a for a, b in zip(x.sizes, type.shape, strict=True)])
        return Tensor(x.value, x.sizes, self.supported(type))

    def export(self, x: Tensor, type: ir.Type) -> ir.Value:
        """`x` with the type that the source gave it. Other rules will still see `x` itself."""
        x = self.fit(x, type)
        value = x.value
        if x.element != signless(x.element):
            value = emit(literals.RETYPE, [value], ir.RankedTensorType.get(ir.ShapedType(value.type).shape, x.element))
        if value.type != type:
            value = emit("tensor.cast", [value], type)
        self.known[value] = x
        return value

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self.known:
            self.known[key] = make()
        found: T = self.known[key]
        return found

    @property
    def name(self) -> str:
        return self.op.name.removeprefix("tosa.")

    @property
    def element(self) -> ir.Type:
        """Of the first result."""
        return self.supported(self.op.results[0].type)

    def stated(self, axis: int) -> int | None:
        """A size of the first result, if the source gives it."""
        type = self.op.results[0].type
        return type.shape[axis] if isinstance(type, ir.RankedTensorType) and not type.is_dynamic_dim(axis) else None

    def number(self, name: str) -> float:
        return literals.number(self.op.attributes[name])

    def numbers(self, name: str) -> list[int]:
        return literals.integers(self.op.attributes[name])

    def flag(self, name: str) -> bool:
        return name in self.op.attributes and bool(self.number(name))

    def mode(self, name: str, value: str) -> bool:
        """Whether an attribute has this value, as a string of MLIR 21 or an enum of later versions."""
        if name not in self.op.attributes:
            return False
        found = self.op.attributes[name]
        if isinstance(found, ir.StringAttr):
            return found.value == value
        return bool(found == ir.Attribute.parse(f"#tosa.{'resize_mode' if name == 'mode' else name}<{value}>"))

    def ignores_nan(self, element: ir.Type) -> bool:
        return is_float(element) and self.mode("nan_mode", "IGNORE")

    def axis(self, x: Tensor) -> int:
        axis = int(self.number("axis"))
        if not 0 <= axis < max(x.rank, 1):
            self.refuse(f"a tensor of rank {x.rank} has no axis {axis}")
        return axis

    def scalar(self, x: Tensor) -> Scalar:
        """The one element of a zero point or the like."""
        if (number := literals.uniform(x.value)) is not None:
            return constant(number, x.element)
        return x[[self.same(size, 1) - 1 for size in x.sizes]]

    def integers(self, *operands: Tensor) -> None:
        if any(is_float(x.element) for x in operands):
            self.refuse("it takes integers")

    def floats(self, *operands: Tensor) -> None:
        if not all(is_float(x.element) for x in operands):
            self.refuse("it takes floats")

    def refuse(self, reason: str) -> NoReturn:
        raise CompileError(f"{place(self.op.location, self.origin)}: '{self.op.name}' cannot be lowered: {reason}")

    def require(self, condition: bool | Scalar, problem: str = PREFIX) -> None:
        if isinstance(condition, Scalar):
            message = ir.StringAttr.get(f"{problem}'{self.op.name}' at {place(self.op.location, self.origin)}")
            ir.Operation.create("cf.assert", [], [condition.value], {"msg": message})
        elif not condition:
            self.refuse("its sizes do not fit each other")

    def same(self, a: Size, b: Size) -> Size:
        """Requires two sizes to be equal, and gives the static one if there is one."""
        if a != b:
            self.require((isinstance(a, Scalar) or isinstance(b, Scalar)) and index(a).compare("==", index(b)))
        return b if isinstance(b, int) else a
