"""Small tools for IR in torch-mlir's own MLIR, which is another than ours."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from torch_mlir import ir
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.passmanager import PassManager

from . import Refusal

REGION = '"jit.region"'
"""In the text for `replace`, an op that stands for a region of the op that is replaced."""


@contextmanager
def context() -> Iterator[ir.Context]:
    with ir.Context() as made, ir.Location.unknown():
        torch_dialect.register_dialect(made)
        # The bindings register only `torch`. A pass loads the dialects that it makes.
        run(ir.Module.create(), "func.func(convert-torch-to-tmtensor, convert-torch-to-stablehlo)")
        made.allow_unregistered_dialects = True
        try:
            yield made
        except ir.MLIRError as error:
            raise _explain(error) from None


def refusal(location: ir.Location, reason: str) -> Refusal:
    """In a place in a text, `-` stands for the source's name."""
    if not (found := re.search(r'("(?:[^"\\]|\\.)*")(:\d+:\d+)?', str(location))):
        return Refusal(reason)
    name = ir.Attribute.parse(found[1]).value_bytes.decode(errors="replace")
    return Refusal(f"{name}{found[2]}: {reason}") if found[2] else Refusal(reason, name)


def _explain(error: ir.MLIRError) -> Refusal:
    for diagnostic in error.error_diagnostics:
        message = diagnostic.message.partition("\n")[0]
        if illegal := re.match(r"failed to legalize operation '([\w.]+)'", message):
            named = re.search(r'name = "([\w.]+)"', message) if illegal[1] == "torch.operator" else None
            message = f"torch-mlir cannot lower this '{(named or illegal)[1]}'"
        return refusal(diagnostic.location, message[:500])
    return Refusal(str(error)[:500])


def run(module: ir.Module, passes: str) -> None:
    PassManager.parse(f"builtin.module({passes})").run(module.operation)


def find(root: Any, *prefixes: str) -> list[ir.Operation]:
    """Inner ops come first."""
    found = []

    def visit(op: ir.Operation) -> ir.WalkResult:
        if op.name.startswith(prefixes or ""):
            found.append(op)
        return ir.WalkResult.ADVANCE

    root.operation.walk(visit)
    return found


def listed(values: Sequence[object]) -> str:
    return ", ".join(map(str, values))


def names(stem: str, count: int) -> list[str]:
    return [f"%{stem}{n}" for n in range(count)]


def _inline(block: ir.Block, call: ir.Operation) -> None:
    mapping = dict(zip(block.arguments, call.operands, strict=True))
    *ops, end = block.operations
    for op in ops:
        copy = op.clone(ir.InsertionPoint(call))
        for inner in find(copy):
            for position, value in enumerate(inner.operands):
                inner.operands[position] = mapping.get(value, value)
        mapping.update(zip(op.results, copy.results, strict=True))
    for old, new in zip(call.results, end.operands, strict=True):
        old.replace_all_uses_with(mapping.get(new, new))
    call.erase()


def replace(op: ir.Operation, text: str, results: Sequence[str], values: Sequence[ir.Value] | None = None) -> None:
    """Puts the ops of `text` in the place of `op`. In it, %v0, %v1, ... are `values`, or else the operands."""
    given = list(op.operands if values is None else values)
    parameters = listed([f"%v{n}: {value.type}" for n, value in enumerate(given)])
    types = listed([result.type for result in op.results])
    end = f"func.return {listed(results)} : {types}" if results else "func.return"
    scratch = ir.Module.parse(f"func.func @scratch({parameters}) -> ({types}) {{\n{text}\n{end}\n}}")
    block = scratch.body.operations[0].regions[0].blocks[0]
    for inner in find(scratch):
        inner.location = op.location
        for each in (each for region in inner.regions for each in region):
            for argument in each.arguments:
                argument.set_location(op.location)
    for call in find(scratch, REGION.strip('"')):
        _inline(op.regions[int(call.attributes["number"]) if "number" in call.attributes else 0].blocks[0], call)
    for argument, value in zip(block.arguments, given, strict=True):
        argument.replace_all_uses_with(value)
    *ops, last = block.operations
    for new in ops:
        new.move_before(op)
    for old, new in zip(op.results, last.operands, strict=True):
        old.replace_all_uses_with(new)
    last.erase()
    op.erase()
