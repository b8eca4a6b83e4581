"""Read and write the loops and indexing of linalg ops."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mlir import ir
from mlir._mlir_libs import _mlirDialectsLinalg

from .editing import splice
from .signature import Extents, extents

Index = dict[int, int]
"""A sum of loop variables, as each loop's factor. The key -1 holds a constant term."""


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


def structure(op: ir.Operation) -> Structure | None:
    maps = _mlirDialectsLinalg.get_indexing_maps(op)
    if maps is None:
        return None
    maps = [ir.AffineMapAttr(attribute).value for attribute in ir.ArrayAttr(maps)]
    shapes = [extents(value.type) if isinstance(value.type, ir.ShapedType) else () for value in op.operands]
    return Structure([[_index(str(result)) for result in map.results] for map in maps], shapes, maps[0].n_dims)


def _index(expression: str) -> Index | None:
    index: Index = {}
    for term in expression.split(" + "):
        found = re.fullmatch(r"d(\d+)(?: \* (\d+))?|(\d+)", term)
        if not found:
            return None
        loop = -1 if found[3] else int(found[1])
        index[loop] = index.get(loop, 0) + int(found[2] or found[3] or 1)
    return index


def reductions(generic: ir.Operation) -> list[int]:
    return [loop for loop, kind in enumerate(generic.attributes["iterator_types"]) if "reduction" in str(kind)]


def outputs(generic: ir.Operation) -> list[ir.Value]:
    return list(generic.operands)[generic.attributes["operandSegmentSizes"][0] :]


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
    element, tensors = source.type.element_type, isinstance(target.type, ir.RankedTensorType)
    text = f"""linalg.generic {traits(axes, [], sorted(axes), axes)} ins(%x : {source.type}) outs(%y : {target.type}) {{
      ^bb0(%a: {element}, %b: {element}):
        linalg.yield %a : {element}
      }} {f"-> {target.type}" * tensors}"""
    results = splice(before, text, x=source, y=target)
    return results[0] if tensors else target
