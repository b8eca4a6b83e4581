"""Run passes, transform scripts and rewrites on a module, and keep a record for the user to read."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from mlir import ir
from mlir.passmanager import PassManager

from .. import targets
from ..errors import CompileError, explain, place
from . import gate
from .editing import walk


@dataclass(frozen=True)
class Step:
    title: str
    recipe: str
    """A pass pipeline, a transform script, or the name of a Python function."""
    ir: str
    """The module afterwards, without its large constants."""


class Record(list[Step]):
    """Printing the module after each step takes seconds, so the steps have no IR unless it is asked for."""

    with_ir = False


@dataclass
class Lowering:
    """A module on its way to the LLVM dialect. Use it within the module's context."""

    module: ir.Module
    origin: str
    steps: Record = field(default_factory=Record)
    libraries: list[str] = field(default_factory=list)
    """What the code calls at run time."""
    callbacks: dict[str, Any] = field(default_factory=dict)
    """The Python functions that it calls, by symbol, from callbacks.wrap."""
    hoists: bool = True
    """Whether work on constants is done once, when the code is loaded."""
    layers: list[str] | None = None
    """A list asks for code that times each layer, and gets their names."""
    family: targets.Family = field(default_factory=lambda: targets.host_family())  # noqa: PLW0108  tests replace it
    """That of the processor which will run the code. Weights are packed for the host's, whatever this is."""
    sources: list[tuple[ir.Location, str]] = field(init=False)
    """The location and the name of each op that the user wrote."""

    def __post_init__(self) -> None:
        self.sources = [(op.location, op.name) for op in self.find()]

    def find(self, *prefixes: str) -> list[ir.Operation]:
        return walk(self.module.operation, *prefixes)

    def record(self, title: str, recipe: str) -> None:
        gate.check()
        text = self.steps.with_ir and self.module.operation.get_asm(
            large_elements_limit=64, use_local_scope=True, assume_verified=True
        )
        self.steps.append(Step(title, recipe, str(text or "")))

    def run(self, pipeline: str, op: ir.Operation | None = None) -> None:
        try:
            manager = PassManager.parse(pipeline)
        except ValueError as error:
            raise CompileError(f"the pipeline is invalid: {error}") from None
        try:
            manager.run(self.module.operation if op is None else op)
        except ir.MLIRError as error:
            raise CompileError(explain(error, self.origin)) from None

    def passes(self, title: str, passes: str) -> None:
        pipeline = f"builtin.module({' '.join(passes.split())})"
        self.run(pipeline)
        self.record(title, pipeline)

    def transform(self, title: str, script: str) -> None:
        """In `script`, `%root` is the module and `!op` is any op."""
        self.record(title, apply(self.module, script, self.origin))

    def rewrite(self, title: str, function: Callable[..., object], *arguments: object) -> None:
        function(self.module, *arguments)
        self.record(title, f"{function.__module__}.{function.__name__}")

    def attribute(self, message: str) -> str:
        """Adds the name of the user's op to a message that starts with its place, and speaks of what it became."""
        where = message.partition(": ")[0]
        names = {name for location, name in self.sources if place(location, self.origin) == where}
        first, newline, rest = message.partition("\n")
        if len(names) != 1 or where == self.origin or (name := names.pop()) in first:
            return message
        return f"{first} (in lowering '{name}'){newline}{rest}"

    def refuse(self, ops: list[ir.Operation]) -> None:
        """Raises for the first op, if there is one. Casts are only a symptom of another op."""
        casts = ("builtin.unrealized_conversion_cast", "bufferization.to_")
        for op in sorted(ops, key=lambda op: op.name.startswith(casts)):
            raise CompileError(f"{place(op.location, self.origin)}: '{op.name}' cannot be lowered")


def apply(module: ir.Module, script: str, origin: str) -> str:
    """Runs a transform script, and gives its whole text."""
    from mlir._mlir_libs import _mlirTransformInterpreter as interpreter

    text = (
        "!op = !transform.any_op\nmodule attributes {transform.with_named_sequence} {\n"
        "  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {\n"
        f"{textwrap.indent(textwrap.dedent(script).strip(), '    ')}\n    transform.yield\n  }}\n}}"
    )
    library = ir.Module.parse(text)
    options = interpreter.TransformOptions()
    options.expensive_checks = False
    try:
        interpreter.apply_named_sequence(module.operation, library.body.operations[0], library.operation, options)
    except ValueError as error:
        raise CompileError(f"{origin}: {str(error)[:2000]}") from None
    return text
