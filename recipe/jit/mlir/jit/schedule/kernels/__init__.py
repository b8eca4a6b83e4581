"""Matmuls and convolutions as vector code, written for their sizes, their strides and the op that follows them."""

from collections.abc import Mapping

from mlir import ir

from ...core.editing import call, callee, link, outlined, walk
from ...targets import Family
from . import tiling, units
from .carriers import absorb, marker, undeclare
from .code import Code
from .description import GROUP, PREFIX, Kernel, panel_width
from .epilogues import Epilogue
from .nest import Nest, Parameters
from .numbers import Number

__all__ = ["GROUP", "PREFIX", "Kernel", "absorb", "panel_width", "write"]

_NAME = "@kernel"


def _functions(nest: Nest, epilogue: Epilogue, given: Parameters, family: Family, threads: int) -> str:
    """A unit has a function to itself, so that each thread has its own scratch memory."""
    chosen, code = tiling.choose(nest, family, threads), Code()
    unit = units.Unit(nest, chosen, family.dot, epilogue, Number.of("%unit"))
    names, types = [f"%p{n}" for n in range(len(given.values))], [str(value.type) for value in given.values]
    parameters = ", ".join(map("{}: {}".format, names, types))
    count = code.op(f"arith.index_cast {code.value(units.count(code, nest, chosen))} : i64 to index")
    loop = f"scf.parallel (%n) = (%zero) to ({count}) step (%one)"
    if not chosen.threaded:
        loop = f"scf.for %n = %zero to {count} step %one"
    head, work = ("\n".join(each.lines) for each in (code, unit.code))
    return f"""
    func.func private {_NAME}({parameters}) attributes {{passthrough = ["noinline"]}} {{
      {head}
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      {loop} {{
        %unit = arith.index_cast %n : index to i64
        func.call {_NAME}.unit({", ".join(names)}, %unit) : ({", ".join(types)}, i64) -> ()
      }}
      return
    }}
    func.func private {_NAME}.unit({parameters}, %unit: i64) attributes {{passthrough = ["noinline"]}} {{
      {work}
      return
    }}"""


def write(module: ir.Module, kernels: Mapping[str, Kernel], family: Family, threads: int) -> None:
    """Replaces each carrier by a call. Equal layers share a function."""
    undeclare(module)
    names, epilogues, seen = dict[str, str](), dict[str, str](), dict[str, str]()
    for op, mark in [(op, mark) for op in walk(module.operation, "linalg.generic") if (mark := marker(op)) is not None]:
        layer = str(outlined(op, "layer")[0].operation.get_asm(assume_verified=True))
        kernel, given, dynamic = kernels[callee(mark)], Parameters(op), iter(list(mark.operands)[2:])
        sizes = [given.number(next(dynamic)) if size is None else Number.of(size) for size in kernel.sizes]
        nest, epilogue = (
            Nest(kernel, given, op.operands[0], op.operands[1], sizes),
            Epilogue(module, op, given, epilogues),
        )
        if layer not in seen:
            text = _functions(nest, epilogue, given, family, threads)
            seen[layer] = names.setdefault(text, f"{PREFIX}{len(names)}")
        call(op, seen[layer], given.values)
        op.erase()
    # They call the epilogues, so they verify only in the module.
    declared = "".join(text.replace(" @finish(", f" @{name}(", 1) + "\n" for text, name in epilogues.items())
    link(module, declared + "".join(text.replace(_NAME, f"@{name}") for text, name in names.items()))
