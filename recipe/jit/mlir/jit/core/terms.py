"""Write arithmetic on scalars and vectors with Python's operators. Ops go where the innermost `before` says."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from typing import Any, TypeAlias

from mlir import ir

from .editing import producer

Operand: TypeAlias = "Term | float"

HALVES = ("f16", "bf16")

# Each is at the position that is its number in the dialect.
INTEGER_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
_FLOAT_PREDICATES = (
    *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("ueq", "ugt", "uge", "ult", "ule", "une", "uno"),
)


@contextmanager
def before(op: ir.Operation) -> Iterator[None]:
    """New ops precede `op`, and have its location."""
    with ir.InsertionPoint(op), op.location:
        yield


@contextmanager
def inside(
    name: str, operands: Sequence["Term"], indices: int = 0, /, **attributes: ir.Attribute
) -> Iterator[list["Term"]]:
    """New ops go in a new gpu.launch, scf.for or scf.if without results. Gives its block's arguments."""
    op = ir.Operation.create(name, [], [term.value for term in operands], attributes, regions=1 + (name == "scf.if"))
    block = op.regions[0].blocks.append(*[ir.IndexType.get()] * indices)
    with ir.InsertionPoint(block):
        yield [Term(argument) for argument in block.arguments]
        emit("gpu.terminator" if name == "gpu.launch" else "scf.yield", [])


def emit(name: str, operands: Sequence["Term"], /, *results: ir.Type, **attributes: ir.Attribute) -> list["Term"]:
    op = ir.Operation.create(name, list(results), [term.value for term in operands], attributes)
    return [Term(result) for result in op.results]


def integer(bits: int) -> ir.Type:
    return ir.IntegerType.get_signless(bits)


def width(type: ir.Type) -> int:
    if isinstance(type, ir.IndexType):
        return 64
    return ir.IntegerType(type).width if isinstance(type, ir.IntegerType) else ir.FloatType(type).width


def element(type: ir.Type) -> ir.Type:
    return ir.ShapedType(type).element_type if isinstance(type, ir.ShapedType) else type


def with_element(type: ir.Type, scalar: ir.Type | str) -> ir.Type:
    scalar = ir.Type.parse(scalar) if isinstance(scalar, str) else scalar
    if isinstance(type, ir.VectorType):
        return ir.VectorType.get(type.shape, scalar, scalable=type.scalable_dims)
    if isinstance(type, ir.RankedTensorType):
        return ir.RankedTensorType.get(type.shape, scalar, type.encoding)
    return ir.UnrankedTensorType.get(scalar) if isinstance(type, ir.UnrankedTensorType) else scalar


def _is_float(type: ir.Type) -> bool:
    """The bindings do not make f80 and f128 instances of ir.FloatType."""
    return not isinstance(element(type), ir.IntegerType | ir.IndexType)


def is_sparse(value: ir.Value) -> bool:
    return isinstance(type := value.type, ir.RankedTensorType) and type.encoding is not None


def constant(number: float, type: ir.Type | None = None) -> "Term":
    """An index by default. An integer wraps, and a vector has the number in each lane."""
    type = ir.IndexType.get() if type is None else type
    literal: ir.Attribute
    if _is_float(scalar := element(type)):
        literal = ir.FloatAttr.get(scalar, float(number))
    else:
        half = 1 << (width(scalar) - 1)
        literal = ir.IntegerAttr.get(scalar, (int(number) + half) % (2 * half) - half)
    if isinstance(type, ir.ShapedType):
        literal = ir.DenseElementsAttr.get_splat(type, literal)
    return emit("arith.constant", [], type, value=literal)[0]


def known(value: ir.Value) -> int | None:
    """The signed number, if `value` is an integer constant."""
    source = producer(value)
    attribute = source.attributes["value"] if source is not None and source.name == "arith.constant" else None
    if isinstance(attribute, ir.BoolAttr):
        return -int(attribute.value)
    return attribute.value if isinstance(attribute, ir.IntegerAttr) else None


def literal(value: ir.Value) -> ir.Attribute | None:
    """That of a constant, or of each lane if all are alike."""
    source = producer(value)
    found = source.attributes["value"] if source is not None and source.name == "arith.constant" else None
    return found.get_splat_value() if isinstance(found, ir.DenseElementsAttr) and found.is_splat else found


def _binary(of_integers: str, of_floats: str = "", *, swap: bool = False) -> Callable[["Term", Operand], "Term"]:
    def method(self: "Term", other: Operand) -> "Term":
        a, b = (self.like(other), self) if swap else (self, other)
        return a.apply(f"arith.{of_floats if self.is_float else of_integers}", b)

    return method


def _comparison(relation: str) -> Callable[["Term", Operand], "Term"]:
    return lambda self, other: self.compare(("o" if self.is_float else "s") + relation, other)


class Term:
    """A scalar, a vector or a tensor. A Python number takes the type of the other operand.

    `//`, `%` and `>>` are unsigned; `<` and its like are signed, and false for a NaN.
    """

    def __init__(self, value: ir.Value) -> None:
        self.value = value
        self.type: Any = value.type
        self.is_float = _is_float(self.type)

    @property
    def element(self) -> str:
        return str(element(self.type))

    @property
    def width(self) -> int:
        return width(element(self.type))

    def like(self, other: Operand) -> "Term":
        return other if isinstance(other, Term) else constant(other, self.type)

    def apply(self, name: str, *others: Operand) -> "Term":
        """An op whose operands and result have one type."""
        return emit(name, [self, *map(self.like, others)], self.type)[0]

    def cast(self, name: str, scalar: ir.Type | str) -> "Term":
        """To another element, by an op of arith. `name` may leave out the dialect."""
        type = with_element(self.type, scalar)
        return self if self.type == type else emit(f"arith.{name.removeprefix('arith.')}", [self], type)[0]

    def to(self, scalar: str) -> "Term":
        """As another float."""
        return self.cast("extf" if width(ir.Type.parse(scalar)) > self.width else "truncf", scalar)

    def compare(self, predicate: str, other: Operand) -> "Term":
        name, predicates = ("arith.cmpf", _FLOAT_PREDICATES) if self.is_float else ("arith.cmpi", INTEGER_PREDICATES)
        number = ir.IntegerAttr.get(integer(64), predicates.index(predicate))
        return emit(name, [self, self.like(other)], with_element(self.type, integer(1)), predicate=number)[0]

    def equals(self, other: Operand) -> "Term":
        return self.compare("oeq" if self.is_float else "eq", other)

    def is_nan(self) -> "Term":
        return self.compare("uno", self)

    def has_bits(self, mask: int) -> "Term":
        return (self & mask).compare("ne", 0)

    def signed_as(self, other: "Term") -> "Term":
        return self.apply("math.copysign", other)

    def choose(self, if_true: Operand, if_false: Operand) -> "Term":
        """One of the two must be a term."""
        model = next(operand for operand in (if_true, if_false) if isinstance(operand, Term))
        return emit("arith.select", [self, model.like(if_true), model.like(if_false)], model.type)[0]

    @property
    def bits(self) -> "Term":
        return self.cast("bitcast", integer(self.width))

    def __neg__(self) -> "Term":
        return self.apply("arith.negf") if self.is_float else 0 - self

    def __abs__(self) -> "Term":
        return self.apply("math.absf") if self.is_float else (self < 0).choose(-self, self)

    def __invert__(self) -> "Term":
        return self ^ -1

    __add__, __radd__ = _binary("addi", "addf"), _binary("addi", "addf", swap=True)
    __sub__, __rsub__ = _binary("subi", "subf"), _binary("subi", "subf", swap=True)
    __mul__, __rmul__ = _binary("muli", "mulf"), _binary("muli", "mulf", swap=True)
    __truediv__, __rtruediv__ = _binary("", "divf"), _binary("", "divf", swap=True)
    __floordiv__, __mod__ = _binary("divui"), _binary("remui")
    __and__, __or__, __xor__ = _binary("andi"), _binary("ori"), _binary("xori")
    __lshift__, __rshift__ = _binary("shli"), _binary("shrui")
    __lt__, __le__, __gt__, __ge__ = _comparison("lt"), _comparison("le"), _comparison("gt"), _comparison("ge")


def repeat(condition: Callable[..., Term], step: Callable[..., Sequence[Term]], *state: Term) -> list[Term]:
    """An scf.while. Both functions take the state, and `step` gives the next one."""
    types = [term.type for term in state]
    op = ir.Operation.create("scf.while", types, [term.value for term in state], regions=2)
    head, tail = (region.blocks.append(*types) for region in op.regions)
    with ir.InsertionPoint(head):
        now = [Term(argument) for argument in head.arguments]
        emit("scf.condition", [condition(*now), *now])
    with ir.InsertionPoint(tail):
        emit("scf.yield", step(*map(Term, tail.arguments)))
    return [Term(result) for result in op.results]


def update_if(condition: Term, update: Callable[[], Sequence[Term]], state: Sequence[Term]) -> list[Term]:
    """An scf.if that gives what `update` does, or else `state`."""
    op = ir.Operation.create("scf.if", [term.type for term in state], [condition.value], regions=2)
    for region, updates in zip(op.regions, (True, False), strict=True):
        with ir.InsertionPoint(region.blocks.append()):
            emit("scf.yield", update() if updates else state)
    return [Term(result) for result in op.results]


def any_lane(flags: Term) -> Term:
    """Of a vector with one axis, or a scalar."""
    if not isinstance(flags.type, ir.VectorType):
        return flags
    return emit("vector.reduction", [flags], integer(1), kind=ir.Attribute.parse("#vector.kind<or>"))[0]


def lanes(term: Term) -> list[Term]:
    """The elements of a vector, or a scalar by itself."""
    if not isinstance(term.type, ir.VectorType):
        return [term]
    positions = (ir.DenseI64ArrayAttr.get(list(at)) for at in product(*map(range, term.type.shape)))
    return [emit("vector.extract", [term], term.type.element_type, static_position=at)[0] for at in positions]
