"""The elementwise op that follows a kernel, applied to vectors of sums before they leave the cache."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mlir import ir

from ...core.editing import body, captures, children, link, producer
from ...core.structured import is_read, outputs, structure
from .carriers import CUT, marker
from .code import Code, vector
from .nest import Parameters
from .numbers import Like, Number
from .operands import Operand
from .widening import widen

_PREFIX = "jit.finish"
_CHEAP = ("arith.", "math.abs", "math.copysign", "math.fma", "math.round", "math.floor", "math.ceil")


class Place(NamedTuple):
    """Of some sums in a kernel's result."""

    row: Number
    below: Like
    """Is added to `row`, and stays within its `runs`."""
    runs: Sequence[Like]
    column: Number
    width: int
    lanes: int
    """The columns all have one quotient by this."""

    def offsets(self, code: Code, operand: Operand) -> Iterable[Number]:
        if (step := operand.rows.step(self.runs)) is None:
            start = operand.rows.offset(code, self.row + self.below)
        else:
            start = operand.rows.offset(code, self.row) + step * self.below
        return operand.columns.offsets(code, self.column, self.width, [self.lanes], start)


class Epilogue:
    """Of a carrier on buffers. `functions` has the names of the module's epilogues, by their text."""

    def __init__(self, module: ir.Module, op: ir.Operation, given: Parameters, functions: dict[str, str]) -> None:
        self._module, self._functions, self._names = module, functions, dict[int, str]()
        nest, call = structure(op), marker(op)
        assert nest is not None
        assert call is not None
        *ops, self._end = children(body(op))
        self._ops = [inner for inner in ops if inner != call]
        self.work = sum(1 if inner.name.startswith(_CHEAP) else 16 for inner in self._ops)

        sizes = [given.size(op.operands[len(op.operands) - 1], nest.loops(-1).index(n)) for n in range(nest.count)]
        cut, first = ir.IntegerAttr(call.attributes[CUT]).value, len(op.operands) - len(outputs(op))
        self._inputs: list[Operand | tuple[str, str]] = []
        """An operand, or the name and the type of a scalar."""
        self._outputs: list[Operand] = []
        self._arguments: list[ir.Value] = [call.result]
        for position, value in list(enumerate(op.operands))[2:]:
            source: Operand | tuple[str, str]
            if isinstance(value.type, ir.MemRefType):
                loops = given.along(value, [index or {} for index in nest.indices[position]], sizes)
                source = given.operand(value, loops, cut)
                self._outputs += [source] * (position >= first)
            else:
                source = given.add(value), str(value.type)
            if is_read(op, position):
                self._inputs.append(source)
                self._arguments.append(body(op).arguments[position])
        used = {value for inner in (*self._ops, self._end) for value in inner.operands}
        for value in (value for value in captures(op) if value in used):
            # Layers that differ only in a scale can share their code.
            scales = {inner.name for inner in (*self._ops, self._end) if value in list(inner.operands)} == {
                "arith.mulf"
            }
            if (literal := producer(value)) is not None and literal.name == "arith.constant" and not scales:
                self._ops.insert(0, literal)
            else:
                self._inputs.append((given.add(value), str(value.type)))
                self._arguments.append(value)

    def is_contiguous(self, lanes: int) -> bool:
        """Whether each vector is one load or one store."""
        operands = [*(source for source in self._inputs if isinstance(source, Operand)), *self._outputs]
        return all(operand.columns.step([lanes]) in (0, 1) for operand in operands)

    def preload(self, code: Code, place: Place) -> None:
        """Loads what is the same for every row, such as a bias, before a loop over rows."""
        for source in self._inputs:
            if isinstance(source, Operand) and source.rows.step([]) == 0:
                source.load(code, place.offsets(code, source))

    def apply(self, code: Code, sums: str, place: Place) -> None:
        count = place.width
        values = [sums]
        for source in self._inputs:
            if isinstance(source, Operand):
                values.append(source.load(code, place.offsets(code, source)))
            else:
                values.append(code.gathered([source[0]] * count, source[1]))
        call = f"func.call @{self._function(count)}({', '.join(values)}) : {self._type(count)}"
        for operand, value in zip(self._outputs, code.fresh(call, len(self._outputs)), strict=True):
            operand.store(code, value, count, place.offsets(code, operand))

    def _type(self, lanes: int) -> str:
        lists = (self._arguments, self._end.operands)
        return "({}) -> ({})".format(*(", ".join(vector(lanes, str(value.type)) for value in each) for each in lists))

    def _function(self, lanes: int) -> str:
        if lanes not in self._names:
            function = self._vectorised(lanes)
            text = str(children(function.body)[0].get_asm(use_local_scope=True, assume_verified=True))
            if text not in self._functions:
                self._functions[text] = f"{_PREFIX}{len(self._functions)}"
                ir.SymbolTable.set_symbol_name(children(function.body)[0], self._functions[text])
                link(self._module, function)
            self._names[lanes] = self._functions[text]
        return self._names[lanes]

    def _vectorised(self, lanes: int) -> ir.Module:
        type = ir.FunctionType(ir.Type.parse(self._type(lanes)))
        module = ir.Module.parse(f'func.func private @finish{type} attributes {{passthrough = ["alwaysinline"]}}')
        block = ir.Block.create_at_start(children(module.body)[0].regions[0], type.inputs)
        mapping: dict[ir.Value, ir.Value] = dict(zip(self._arguments, block.arguments, strict=True))
        with ir.InsertionPoint(block):
            ir.Operation.create("func.return", [], widen(self._ops, mapping, list(self._end.operands), lanes))
        return module
