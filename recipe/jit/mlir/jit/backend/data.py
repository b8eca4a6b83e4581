"""Make external symbols of the weights and of what is computed from them, which the caller then gives addresses."""

import re
from dataclasses import dataclass

from mlir import ir

from ..core import resources
from ..core.editing import children, definitions, link, symbol, walk
from ..importers.limits import size_of
from .building import referent
from .entries import PREPARE

PREPARED = "jit.constant"
"""How the name of a global starts that PREPARE fills."""

ALIGNMENT = 64


@dataclass(frozen=True)
class Datum:
    symbol: str
    size: int
    weight: int | None
    """The number of the weight that it is, or None if PREPARE fills it."""
    kept: bool
    """Whether anything but PREPARE reads it."""


def detach(module: ir.Module) -> list[Datum]:
    """Leaves one declaration for each that is used."""
    found: dict[str, tuple[str, int, int | None]] = {}
    for op in children(module.body):
        if op.name != "llvm.mlir.global":
            continue
        number = resources.weight_number(op.attributes["value"]) if "value" in op.attributes else None
        if number is not None or (symbol(op).startswith(PREPARED) and "constant" not in op.attributes):
            name = symbol(op) if number is None else f"jit.weight{number}"
            found[symbol(op)] = name, _size(str(op.attributes["global_type"]).replace("!llvm.", "")), number
            op.erase()
    kept: dict[tuple[str, int, int | None], bool] = {}
    for top in children(module.body) if found else ():
        for op in walk(top, "llvm.mlir.addressof"):
            if datum := found.get(referent(op)):
                op.attributes["global_name"] = ir.FlatSymbolRefAttr.get(datum[0])
                kept[datum] = kept.get(datum, False) or "sym_name" not in top.attributes or symbol(top) != PREPARE
    data = [Datum(*datum, stays) for datum, stays in kept.items()]
    if data:
        link(module, "\n".join(map(_declaration, data)))
    return data


def _size(type: str) -> int:
    """The bindings have no classes for LLVM's arrays. A struct is a complex number, and a vector is padded."""
    if array := re.fullmatch(r"array<(\d+) x (.*)>", type):
        return int(array[1]) * _size(array[2])
    if pair := re.fullmatch(r"struct<\((.*), \1\)>", type):
        return 2 * _size(pair[1])
    return 1 << (size_of(ir.Type.parse(type)) - 1).bit_length()


def _declaration(datum: Datum) -> str:
    # What is only prepared from is read where the user has it.
    alignment = ALIGNMENT if datum.kept or datum.weight is None else 1
    kind = "constant" * (datum.weight is not None)
    return f"llvm.mlir.global {kind} @{datum.symbol}() {{alignment = {alignment}}} : !llvm.array<{datum.size} x i8>"


def drop_preparation(module: ir.Module) -> None:
    """For a module that is given what another has prepared."""
    for function in definitions(module, "llvm.func"):
        if symbol(function) == PREPARE:
            function.erase()
