"""Write the ops of a check."""

from collections.abc import Sequence
from functools import reduce

from mlir import ir

from ...core.editing import insert
from .reading import Mixed, dialect, element, width
from .terms import Atom, Term

_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")


def _bits(*terms: Term) -> int:
    """A width in which the terms cannot overflow."""
    return next(bits for bits in range(64, 1 << 16, 64) if all(term.fits(bits) for term in terms))


def _integer(bits: int) -> ir.Type:
    return ir.IndexType.get() if bits == 64 else ir.IntegerType.get_signless(bits)


def like(type: ir.Type, scalar: ir.Type) -> ir.Type:
    """The shape of a scalar or a vector, with another element."""
    return ir.VectorType.get(type.shape, scalar) if isinstance(type, ir.VectorType) else scalar


class Writer:
    """Inserts before one op."""

    def __init__(self, before: ir.Operation) -> None:
        self.before = before
        self.bound: dict[Atom, ir.Value] = {}
        """The values of leaves that have none of their own."""

    def op(self, name: str, operands: Sequence[ir.Value], type: ir.Type, /, **attributes: ir.Attribute) -> ir.Value:
        return insert(self.before, name, operands, type, **attributes).result

    def constant(self, number: int, type: ir.Type | None = None) -> ir.Value:
        type = ir.IndexType.get() if type is None else type
        bits, scalar = width(element(type)), element(type)
        number = (number + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)
        value = ir.IntegerAttr.get(scalar, number) if bits <= 64 else ir.Attribute.parse(f"{number} : i{bits}")
        if isinstance(type, ir.ShapedType):
            value = ir.DenseElementsAttr.get_splat(type, value)
        return self.op("arith.constant", [], type, value=value)

    def value(self, number: Mixed, type: ir.Type | None = None) -> ir.Value:
        return self.constant(number, type) if isinstance(number, int) else number

    def arith(self, name: str, first: ir.Value, *others: Mixed) -> ir.Value:
        return reduce(lambda a, b: self.op(f"arith.{name}", [a, self.value(b, a.type)], a.type), others, first)

    def compare(self, a: ir.Value, predicate: str, b: Mixed) -> ir.Value:
        kind = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), _PREDICATES.index(predicate))
        flag = like(a.type, ir.IntegerType.get_signless(1))
        return self.op("arith.cmpi", [a, self.value(b, a.type)], flag, predicate=kind)

    def select(self, flag: ir.Value, a: ir.Value, b: Mixed) -> ir.Value:
        return self.op("arith.select", [flag, a, self.value(b, a.type)], a.type)

    def resize(self, value: ir.Value, type: ir.Type, signed: bool = True) -> ir.Value:
        if value.type == type:
            return value
        old, new = element(value.type), element(type)
        if isinstance(old, ir.IndexType) or isinstance(new, ir.IndexType):
            return self.op("arith.index_cast" if signed else "arith.index_castui", [value], type)
        name = "trunci" if width(old) > width(new) else "extsi" if signed else "extui"
        return self.op(f"arith.{name}", [value], type)

    def reduce(self, kind: str, value: ir.Value) -> ir.Value:
        """Of all the lanes of a vector."""
        type = value.type
        if not isinstance(type, ir.VectorType):
            return value
        if type.rank != 1:
            count = reduce(int.__mul__, type.shape, 1)
            value = self.op("vector.shape_cast", [value], ir.VectorType.get([count], type.element_type))
        return self.op("vector.reduction", [value], type.element_type, kind=ir.Attribute.parse(f"#vector.kind<{kind}>"))

    def size(self, array: ir.Value, axis: int) -> ir.Value:
        return self.op(f"{dialect(array)}.dim", [array, self.constant(axis)], ir.IndexType.get())

    def load(self, array: ir.Value, indices: Sequence[ir.Value]) -> ir.Value:
        name = "memref.load" if dialect(array) == "memref" else "tensor.extract"
        return self.op(name, [array, *indices], element(array.type))

    def insist(self, flag: ir.Value, message: str) -> None:
        insert(self.before, "cf.assert", [flag], msg=ir.StringAttr.get(message))

    def loop(self, start: Mixed, stop: Mixed, step: Mixed = 1, carried: Sequence[ir.Value] = ()) -> ir.Operation:
        """Goes on inside a new loop."""
        bounds, types = [self.value(bound) for bound in (start, stop, step)], [value.type for value in carried]
        where, location = ir.InsertionPoint(self.before), self.before.location
        loop = ir.Operation.create("scf.for", types, [*bounds, *carried], regions=1, loc=location, ip=where).operation
        block = ir.Block.create_at_start(loop.regions[0], [bounds[0].type, *types], [location] * (1 + len(types)))
        passed = list(block.arguments)[1:]
        self.before = ir.Operation.create("scf.yield", [], passed, loc=location, ip=ir.InsertionPoint(block)).operation
        return loop

    def number(self, term: Term, bits: int = 64) -> ir.Value:
        """Modulo 2 to the power of `bits`."""
        values = [] if term.parts and not term.constant else [self.constant(term.constant, _integer(bits))]
        for atom, factor in term.parts.items():
            value = self._atom(atom, bits)
            values.append(value if factor == 1 else self.arith("muli", value, factor))
        return self.arith("addi", *values)

    def _atom(self, atom: Atom, bits: int) -> ir.Value:
        if atom.kind in ("mul", "elements"):
            return self.arith("muli", *(self.number(term, bits) for term in atom.operands))
        if atom.kind in ("min", "max"):
            value = self.arith(f"{atom.kind}si", *(self.number(term, _bits(*atom.operands)) for term in atom.operands))
        elif atom.operands:
            a, b = map(self.number, atom.operands)
            value = self.arith("divui" if atom.operands[0].low >= 0 else "floordivsi", a, b)
            value = self.arith("subi", a, self.arith("muli", value, b)) if atom.kind == "mod" else value
            return self.resize(value, _integer(bits), signed=atom.low < 0)
        elif atom.value is None:
            value = self.bound[atom]
        else:
            value = self.size(atom.value, atom.axis) if atom.kind == "size" else atom.value
        return self.resize(value, _integer(bits))

    def holds(self, condition: Term, predicate: str = "sge") -> ir.Value:
        """Compares the two sides of a condition, in a width that needs no care."""
        if condition.constant == -1 and predicate == "sge":
            condition, predicate = condition + 1, "sgt"
        left = Term(0, {atom: factor for atom, factor in condition.parts.items() if factor > 0})
        left = left if left.parts else Term(condition.constant)
        right = left - condition
        bits = _bits(left, right)
        return self.compare(self.number(left, bits), predicate, self.number(right, bits))

    def test(self, conditions: Sequence[Term], unless: Sequence[Term]) -> ir.Value:
        """Whether all of `conditions` hold, or one of `unless`."""
        flags = [
            self.holds(term, "eq" if -term in conditions[n + 1 :] else "sge")
            for n, term in enumerate(conditions)
            if not term.parts or -term not in conditions[:n]
        ]
        return self.arith("ori", self.arith("andi", *flags), *map(self.holds, unless))
