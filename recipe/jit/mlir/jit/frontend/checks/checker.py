"""Decide where a check goes: nowhere if it is proved, before the loops around its op if it can, or else at the op."""

from collections.abc import Callable, Sequence

from mlir import ir

from ...core.editing import body
from ..sizes import PREFIX, Blame
from .facts import Facts
from .hoisting import Demand, Frame, hoist
from .maps import Node
from .reading import Mixed, parent
from .terms import MOST_ELEMENTS, Term, greatest, least
from .values import Values
from .writing import Writer

SIZES = PREFIX
INDEX = "an index is out of range in "
"""A fault is the start of a message."""

# Nothing else may stand in their regions.
WRAPPERS = ("vector.mask", "scf.forall.in_parallel")

Describe = Callable[[ir.Operation], str]


class Checker:
    """The state of a walk through one function, in the order in which it runs."""

    def __init__(self, function: ir.Operation, describe: Describe, blame: Blame | None = None) -> None:
        self.op, self.describe, self.blame = function, describe, blame
        self.in_kernel = function.name.startswith("gpu.") or parent(function).name == "gpu.module"
        """In a GPU's kernel, only the program's own values are compared."""
        self.builtin = True
        """Whether our own passes follow, and not the user's."""
        self.vector_bits = 512
        """The width of the processor's registers, or else the widest."""
        self.values, self.facts = Values(), Facts()
        self.frames: list[Frame] = []
        self.maps: dict[ir.Attribute, list[Node]] = {}
        """The results of the indexing maps that were met."""

    def writer(self) -> Writer:
        """For ops that run just before the one that is being checked."""
        if self.op.name == "func.func":
            return Writer(body(self.op).operations[0].operation)
        return Writer(parent(self.op) if parent(self.op).name in WRAPPERS else self.op)

    def shape(self, array: ir.Value) -> list[Term]:
        return [self.facts.normal(size) for size in self.values.shape(array)]

    def terms(self, values: Sequence[Mixed]) -> list[Term]:
        return [self.facts.normal(term) for term in self.values.each(values)]

    def message(self, fault: str, conditions: Sequence[Term] = ()) -> str:
        text = fault + self.describe(self.op)
        if fault != SIZES or self.blame is None:
            return text
        leaves = [atom.value for condition in conditions for atom in condition.leaves()]
        return text + self.blame.advice([value for value in leaves if value is not None])

    def unproved(self, conditions: Sequence[Term], unless: Sequence[Term] = ()) -> Demand:
        """It has no conditions if nothing is left to check."""
        left = [term for term in dict.fromkeys(map(self.facts.normal, conditions)) if term.low < 0]
        if not left or any(map(self.facts.proves, unless)):
            return Demand(())
        excuses = tuple(term for term in map(self.facts.normal, unless) if term.high >= 0)
        with self.facts.scope():
            self.facts.learn([-term - 1 for term in excuses], equalities=False)
            return Demand(tuple(term for term in left if not self.facts.proves(term)), excuses)

    def write(self, fault: str, demand: Demand, writer: Writer) -> None:
        if demand.conditions:
            writer.insist(writer.test(*demand), self.message(fault, demand.conditions))

    def settles(self, fault: str, conditions: Sequence[Term], unless: Sequence[Term] = ()) -> bool:
        """Whether this could be proved, or checked before a loop."""
        demand, before = self.unproved(conditions, unless), None
        for frame in reversed(self.frames) if demand.conditions and not self.in_kernel else ():
            # An op that always fails keeps its check, since it may be moved to where constants are computed.
            if (outer := hoist(demand, frame)) is None or outer.is_hopeless:
                break
            demand, before = outer, frame.op
        if before is not None:
            self.write(fault, Demand(self.unproved(demand.conditions).conditions, demand.unless), Writer(before))
        return before is not None or not demand.conditions

    def require(self, fault: str, conditions: Sequence[Term], unless: Sequence[Term] = ()) -> None:
        if self.in_kernel or all(term.low >= 0 for term in conditions):
            return
        if not self.facts.is_new((frozenset(conditions), frozenset(unless))):
            return
        if not self.settles(fault, conditions, unless):
            self.write(fault, self.unproved(conditions, unless), self.writer())
        if all(term.high < 0 for term in unless):
            self.facts.learn(conditions)

    def equal(self, a: Term, b: Term, unless: Sequence[Term] = ()) -> None:
        if a != b and (gap := self.facts.normal(a - b)) != Term(0):
            self.require(SIZES, [gap, -gap], unless)

    def possible(self, sizes: Sequence[Term], most: int = MOST_ELEMENTS) -> None:
        """None is negative, and their product cannot overflow."""
        if not self.facts.is_new((most, len(sizes), frozenset((size, sizes.count(size)) for size in sizes))):
            return
        dynamic, room = [size for size in sizes if size.parts], most
        for size in sizes:
            room //= 1 if size.parts else max(size.constant, 1)
        product = dynamic[0] if dynamic else Term(1)
        for size in dynamic[1:]:
            product = least(greatest(product, Term(1)), Term(room + 1)) * greatest(size, Term(1))
        self.require(SIZES, [*sizes, Term(room) - product])
