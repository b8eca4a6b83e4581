"""A source without its weights, and its options: all that is needed to lower it again.

A program keeps this in place of its IR. Its steps, its export and its profile each lower it anew when asked for.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, NamedTuple

from mlir import ir

from . import lowering
from .backend import data, entries
from .calling import host
from .core import gate, signature
from .core.steps import Lowering
from .errors import CompileError, explain
from .importers import limits
from .importers.source import new_context
from .targets import Family
from .upstream import declarations, flushing

Target = Literal["cpu", "cuda", "vulkan"]


class Lowered(NamedTuple):
    lowering: Lowering
    signatures: list[signature.Signature]
    data: list[data.Datum]


@dataclass(frozen=True)
class Plan:
    bytecode: bytes
    origin: str
    target: Target
    threads: int
    pipeline: str | None
    hoists: bool = True
    context: ir.Context | None = None
    """The user's, if the source needs a dialect that a new context lacks."""

    @contextmanager
    def lowered(
        self,
        module: ir.Module | None = None,
        *,
        prepared: bool = False,
        timed: bool = False,
        with_ir: bool = False,
        family: Family | None = None,
    ) -> Iterator[Lowered]:
        """Within the module's context. `module` saves parsing the bytecode, and is changed.

        `prepared` leaves out the work on constants, for a module that is given its results.
        """
        with gate.visit():
            if module is None:
                module = ir.Module.parse(self.bytecode, (not host.forked() and self.context) or new_context())
            state = Lowering(module, self.origin, hoists=self.hoists, layers=[] if timed else None)
            state.steps.with_ir, state.family = with_ir, family or state.family
            with refusing(state), module.context, ir.Location.unknown():
                lowered = self._lower(state, prepared)
                if family is None:
                    flushing.forbid(state.module)
                yield lowered

    def _lower(self, state: Lowering, prepared: bool) -> Lowered:
        signatures = [signature.read(function) for function in signature.public_functions(state.module)]
        if not signatures:
            raise CompileError(f"{state.origin}: there is no public func.func with a body in the top-level module")
        declarations.set_apart(state.module)
        if self.target != "cpu":
            from . import gpu

            symbols = gpu.lower(state, self.target)
        elif self.pipeline is None:
            symbols = lowering.lower(state, self.threads)
        else:
            symbols = lowering.lower_with(state, self.pipeline)
        limits.check_globals(state.module, state.origin)
        if prepared:
            data.drop_preparation(state.module)
        found = data.detach(state.module)
        entries.add(state.module, signatures, symbols, state.callbacks)
        return Lowered(state, signatures, found)


@contextmanager
def refusing(state: Lowering) -> Iterator[None]:
    """Whatever goes wrong with a program is a CompileError. What goes wrong with the machine is left as it is."""
    try:
        yield
    except CompileError as error:
        error.args = (state.attribute(str(error)),)
        raise
    except ir.MLIRError as error:
        raise CompileError(state.attribute(explain(error, state.origin))) from error
    except (ArithmeticError, AssertionError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
        step = f' after the step "{state.steps[-1].title}"' if state.steps else ""
        raise CompileError(f"{state.origin}: cannot be lowered{step}: {str(error)[:2000]}") from error
