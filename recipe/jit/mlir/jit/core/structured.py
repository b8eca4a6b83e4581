"""Read and write the loops and indexing of linalg ops."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from mlir import ir
from mlir._mlir_libs import _mlirDialectsLinalg

from .editing import body, children, splice, walk
from .signature import Extents, extents

Index = dict[int, int]
"""A sum of loop variables, as each loop's factor. The key -1 holds a constant term."""

RESHAPES = ("tensor.expand_shape", "tensor.collapse_shape")

_Kind = TypeVar("_Kind")
_PURE = ("arith.", "math.", "complex.", "index.", "tensor.", "scf.", "linalg.index", "linalg.yield", "affine.apply")


@dataclass
class Structure:
    indices: list[list[Index | None]]
    """By operand and axis. None is an expression that is not such a sum."""
    shapes: list[Extents]
    count: int

    def loops(self, operand: int) -> list[int | None]:
        """The loop that runs along each axis, where it is just one."""
        return [plain(index) for index in self.indices[operand]]

    def axes(self, loop: int) -> list[tuple[int, int]]:
        """The operands and axes that have the loop's size, static ones first."""
        found = [(n, axis) for n in range(len(self.shapes)) for axis, at in enumerate(self.loops(n)) if at == loop]
        return sorted(found, key=lambda pair: self.shapes[pair[0]][pair[1]] is None)

    def size(self, loop: int) -> int | None:
        operand, axis = self.axes(loop)[0]
        return self.shapes[operand][axis]


def plain(index: Index | None) -> int | None:
    return next(iter(index)) if index and list(index.values()) == [1] and -1 not in index else None


def maps_of(op: ir.Operation) -> list[ir.AffineMap]:
    """One for each operand, or none if `op` is not a loop nest."""
    maps = _mlirDialectsLinalg.get_indexing_maps(op)
    return [] if maps is None else [ir.AffineMapAttr(attribute).value for attribute in ir.ArrayAttr(maps)]


def structure(op: ir.Operation) -> Structure | None:
    if not (maps := maps_of(op)):
        return None
    shapes = [extents(value.type) if isinstance(value.type, ir.ShapedType) else () for value in op.operands]
    return Structure([[_index(result) for result in map.results] for map in maps], shapes, maps[0].n_dims)


def _narrowed(kind: Callable[[ir.AffineExpr], _Kind], expression: ir.AffineExpr) -> _Kind | None:
    """MLIR 21 does not give an expression its own class unasked."""
    try:
        return kind(expression)
    except ValueError:
        return None


def _index(expression: ir.AffineExpr) -> Index | None:
    if loop := _narrowed(ir.AffineDimExpr, expression):
        return {loop.position: 1}
    if constant := _narrowed(ir.AffineConstantExpr, expression):
        return {-1: constant.value} if constant.value >= 0 else None
    both = _narrowed(ir.AffineAddExpr, expression) or _narrowed(ir.AffineMulExpr, expression)
    if both is None or (left := _index(both.lhs)) is None or (right := _index(both.rhs)) is None:
        return None
    if isinstance(both, ir.AffineAddExpr):
        return {loop: left.get(loop, 0) + right.get(loop, 0) for loop in left | right}
    return {loop: factor * right[-1] for loop, factor in left.items()} if list(right) == [-1] else None


def reductions(generic: ir.Operation) -> list[int]:
    reduction = ir.Attribute.parse("#linalg.iterator_type<reduction>", generic.context)
    return [loop for loop, kind in enumerate(ir.ArrayAttr(generic.attributes["iterator_types"])) if kind == reduction]


def outputs(generic: ir.Operation) -> list[ir.Value]:
    return list(generic.operands)[ir.DenseI32ArrayAttr(generic.attributes["operandSegmentSizes"])[0] :]


def is_read(generic: ir.Operation, operand: int) -> bool:
    return any(True for _ in body(generic).arguments[operand].uses)


def is_pure(generic: ir.Operation) -> bool:
    """Whether its body only computes, so that it may run at any time and any number of times."""
    return all(op.name.startswith(_PURE) for op in walk(generic)[1:])


def overwrites(generic: ir.Operation) -> bool:
    """Whether it sets each element of its one output once, whatever that held."""
    if len(outputs(generic)) != 1 or is_read(generic, len(generic.operands) - 1):
        return False
    nest = structure(generic)
    return nest is not None and len(loops := nest.loops(-1)) == nest.count and set(loops) == set(range(nest.count))


def filler(generic: ir.Operation) -> ir.Value | None:
    """The scalar with which it overwrites its output, if that is all that it does."""
    block = body(generic)
    if len(block.operations) != 1 or any(isinstance(v.type, ir.ShapedType) for v in list(generic.operands)[:-1]):
        return None
    given: dict[ir.Value, ir.Value] = dict(zip(block.arguments, generic.operands, strict=True))
    yielded = children(block)[0].operands[0] if overwrites(generic) else None
    return None if yielded is None else given.get(yielded, yielded)


def shape_of(value: ir.Value) -> list[int]:
    return list(ir.ShapedType(value.type).shape)


def shaped(kind: str, shape: Iterable[int | None], element: object) -> str:
    return f"{kind}<{''.join('?x' if size is None else f'{size}x' for size in shape)}{element}>"


def traits(order: Sequence[int], reduced: Sequence[int], *operands: Sequence[int | str]) -> str:
    """The attributes of a `linalg.generic` whose loops nest in `order`. An axis is a loop or an expression."""
    loops = ", ".join(f"d{loop}" for loop in order)
    results = (", ".join(axis if isinstance(axis, str) else f"d{axis}" for axis in axes) for axes in operands)
    maps = ", ".join(f"affine_map<({loops}) -> ({result})>" for result in results)
    kinds = ", ".join('"reduction"' if loop in reduced else '"parallel"' for loop in order)
    return f"{{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"


def copy(before: ir.Operation, source: ir.Value, target: ir.Value, axes: list[int]) -> ir.Value:
    """Inserts a copy in which axis n of `target` is axis `axes[n]` of `source`. Gives what then holds it."""
    element, tensors = ir.ShapedType(source.type).element_type, isinstance(target.type, ir.RankedTensorType)
    text = f"""linalg.generic {traits(axes, [], sorted(axes), axes)} ins(%x : {source.type}) outs(%y : {target.type}) {{
      ^bb0(%a: {element}, %b: {element}):
        linalg.yield %a : {element}
      }} {f"-> {target.type}" * tensors}"""
    results = splice(before, text, x=source, y=target)
    return results[0] if tensors else target
