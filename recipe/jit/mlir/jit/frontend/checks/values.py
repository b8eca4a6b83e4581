"""Read the integers of a function, and the sizes of its arrays, as terms."""

from collections.abc import Sequence

from mlir import ir

from ...core.editing import producer
from . import maps
from .reading import Mixed, depth, integer, operands, owner, static_shape, width
from .terms import FUNCTIONS, MOST_ELEMENTS, Atom, Term, floordiv, greatest, least, mod

HEAVY = 32
"""A term of more atoms than this is read as a leaf, so that a long chain of ops costs linear time."""

_DEEP = 24
_EQUAL, _UNEQUAL = 0, 1  # the other predicates of arith.cmpi are <, <=, > and >=, signed and then unsigned
_INDEX_NAMES = {
    **{
        name: f"{name}i" for name in ("add", "sub", "mul", "and", "shl", "divs", "divu", "rems", "remu", "shrs", "shru")
    },
    **{name: f"{name}i" for name in ("mins", "minu", "maxs", "maxu", "cmp")},
    "casts": "index_cast",
    "castu": "index_castui",
    "constant": "constant",
}


def _name(op: ir.Operation) -> str:
    """Of the op of arith that does the same, without its dialect."""
    dialect, _, name = op.name.partition(".")
    return name if dialect == "arith" else _INDEX_NAMES.get(name, op.name) if dialect == "index" else op.name


def leaf(value: ir.Value, low: int, high: int, kind: str = "value") -> Atom:
    atom = Atom(kind, low, high, level=depth(owner(value)) + (producer(value) is None))
    atom.value = value
    return atom


class Values:
    def __init__(self) -> None:
        self.terms: dict[ir.Value, Term] = {}
        self.shapes: dict[ir.Value, list[Term]] = {}
        self._opaque: dict[ir.Value, Term] = {}
        self._nesting = 0

    def size(self, array: ir.Value, axis: int) -> Term:
        """As a new leaf."""
        atom = leaf(array, 0, MOST_ELEMENTS, "size")
        atom.axis = axis
        return atom.term

    def shape(self, array: ir.Value) -> list[Term]:
        if array not in self.shapes:
            sizes = enumerate(static_shape(array))
            self.shapes[array] = [self.size(array, axis) if size < 0 else Term(size) for axis, size in sizes]
        return self.shapes[array]

    def opaque(self, value: ir.Value) -> Term:
        if value not in self._opaque:
            half = 1 << width(value.type) - 1
            self._opaque[value] = leaf(value, -half, half - 1).term
        return self._opaque[value]

    def wrapping(self, value: Mixed) -> Term:
        """Equals `value` but for a multiple of 2 to the power of its width."""
        if isinstance(value, int):
            return Term(value)
        if value not in self.terms:
            op = producer(value)
            self._nesting += 1
            term = None if op is None or self._nesting > _DEEP else self._read(op, value)
            self._nesting -= 1
            is_plain = term is not None and term.weight <= HEAVY and term.fits(256)
            self.terms[value] = term if term is not None and is_plain else self.opaque(value)
        return self.terms[value]

    def exact(self, value: Mixed) -> Term:
        """Equals `value` as a signed number."""
        term = self.wrapping(value)
        return term if isinstance(value, int) or term.fits(width(value.type)) else self.opaque(value)

    def each(self, values: Sequence[Mixed]) -> list[Term]:
        return [self.exact(value) for value in values]

    def applied(self, map: ir.Attribute, values: Sequence[ir.Value]) -> list[Term]:
        return [maps.evaluate(result, self.each(values)) for result in maps.results(map)]

    def _read(self, op: ir.Operation, result: ir.Value) -> Term | None:
        name, given, bits = _name(op), operands(op), width(result.type)
        if name == "constant":
            value = op.attributes["value"]
            if isinstance(value, ir.BoolAttr):
                return Term(-value.value)
            return Term(value.value) if isinstance(value, ir.IntegerAttr) and bits <= 64 else None
        if name in ("addi", "subi", "muli"):
            a, b = map(self.wrapping, given)
            return a + b if name == "addi" else a - b if name == "subi" else a * b
        if name in ("affine.apply", "affine.min", "affine.max"):
            terms = self.applied(op.attributes["map"], given)
            if name == "affine.apply":
                return terms[0]
            return FUNCTIONS[name[-3:]](*terms) if all(term.fits(64) for term in terms) else None
        if name in ("index_cast", "extsi", "trunci"):
            return self.exact(given[0])
        if name in ("index_castui", "extui"):
            term, source = self.exact(given[0]), width(given[0].type)
            return term if term.low >= 0 or source >= bits else leaf(result, 0, (1 << source) - 1).term
        if name == "select":
            return self._select(result, given)
        if len(given) == 2 and op.name.startswith(("arith.", "index.")) and given[0].type == result.type and bits <= 64:
            return _binary(name, result, *self.each(given))
        return None

    def _select(self, result: ir.Value, given: list[ir.Value]) -> Term:
        a, b = self.each(given[1:])
        taken, otherwise = (self.conditions(given[0], holds) for holds in (True, False))
        for function, gap in ((least, b - a), (greatest, a - b)):
            if {gap, gap - 1}.intersection(taken) and {-gap, -gap - 1}.intersection(otherwise):
                return function(a, b)
        atom = leaf(result, min(a.low, b.low), max(a.high, b.high))
        atom.choices = [a, b]
        return atom.term

    def conditions(self, flag: ir.Value, holds: bool, nesting: int = 0) -> list[Term]:
        """What follows if `flag` is as `holds` says."""
        op = producer(flag)
        if op is None or nesting > 4:
            return []
        if op.name == ("arith.andi" if holds else "arith.ori"):
            return [term for operand in operands(op) for term in self.conditions(operand, holds, nesting + 1)]
        if op.name != "arith.cmpi":
            return []
        (a, b), predicate = self.each(operands(op)), integer(op, "predicate")
        if predicate in (_EQUAL, _UNEQUAL):
            if holds == (predicate == _EQUAL):
                return [a - b, b - a]
            return [difference - 1 for difference in (a - b, b - a) if difference.low >= 0]
        unsigned, order = divmod(predicate - 2, 4)
        small, large = (a, b) if (order < 2) == holds else (b, a)
        if unsigned and large.low < 0:
            return []
        return [large - small - ((order % 2 == 0) == holds)] + [small] * (bool(unsigned) and small.low < 0)


def _binary(name: str, result: ir.Value, a: Term, b: Term) -> Term | None:
    """The checks make a divisor other than 0, and a shift by too much gives what a wide one would."""
    natural = a.low >= 0 and b.low >= 0
    if name in ("minsi", "maxsi") or (name in ("minui", "maxui") and natural):
        return FUNCTIONS[name[:3]](a, b)
    if name in ("shli", "shrsi", "shrui") and not b.parts and 0 <= b.constant < width(result.type):
        if name == "shrui" and a.low < 0:
            return leaf(result, 0, (1 << width(result.type) - b.constant) - 1).term if b.constant else a
        return a * (1 << b.constant) if name == "shli" else floordiv(a, Term(1 << b.constant))
    if (name in ("divsi", "divui") and natural) or (name == "floordivsi" and b.low >= 0):
        return floordiv(a, b)
    if name in ("remsi", "remui") and natural:
        return mod(a, b)
    if name == "remsi" and b.low >= 0:
        return leaf(result, 1 - b.high, b.high - 1).term
    limits = {"remui": [b - 1] * (b.low >= 0), "andi": [a, b], "minui": [a, b]}.get(name, [])
    if limits := [limit for limit in limits if limit.low >= -(name == "remui")]:
        atom = leaf(result, 0, min(limit.high for limit in limits))
        atom.relations = [limit - atom.term for limit in limits]
        return atom.term
    return None
