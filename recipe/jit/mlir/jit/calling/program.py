"""A compiled module."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..core.signature import Signature
from ..core.steps import Step
from ..plan import Plan
from .code import Code
from .function import Function
from .profile import Profiler
from .store import Store


@dataclass(frozen=True)
class Image:
    """What there is to a program, apart from the process that has loaded it."""

    plan: Plan
    signatures: list[Signature]
    store: Store
    object_file: bytes | None = None
    layers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Those that each function of the object file serves."""


class Program:
    """Its public functions are items, and also attributes unless the name is one of this class's."""

    def __init__(self, image: Image, code: Code) -> None:
        self._image = image
        self._steps: tuple[Step, ...] = ()
        self._functions: dict[str, Function] = {}
        profiler = Profiler(image.plan, image.store)
        for number, signature in enumerate(image.signatures):
            address = 0 if signature.unsupported else code.entry(number)
            self._functions[signature.name] = Function(signature, address, code, profiler)
        vars(self).update({name: f for name, f in self._functions.items() if name not in dir(self)})

    def __getitem__(self, name: str) -> Function:
        if name not in self._functions:
            raise KeyError(f"there is no public function {name!r}, only {list(self)}")
        return self._functions[name]

    def __getattr__(self, name: str) -> Function:
        raise AttributeError(f"there is no public function {name!r}, only {list(vars(self).get('_functions', ()))}")

    def __iter__(self) -> Iterator[str]:
        return iter(self._functions)

    def __repr__(self) -> str:
        return f"<mlir.jit.Program {list(self)}>"

    @property
    def steps(self) -> tuple[Step, ...]:
        """Each step of the lowering, with the IR after it. The first use lowers the source again."""
        if not self._steps:
            with self._image.plan.lowered(with_ir=True) as (lowering, _, _):
                self._steps = tuple(lowering.steps)
        return self._steps

    @property
    def pipeline(self) -> str:
        """The passes, transform scripts and rewrites that were run, in order."""
        return "\n\n".join(f"// {step.title}\n{step.recipe}" for step in self.steps)

    @property
    def lowered(self) -> str:
        """The module in the LLVM dialect, without its large constants."""
        return self.steps[-1].ir

    def export(self, path: str | os.PathLike[str], cpu: str | None = None) -> tuple[Path, Path]:
        """Writes an object file and a C header, at `path` with the suffixes .o and .h, and gives their paths.

        `cpu` is LLVM's name for an x86 or Arm processor, such as "x86-64-v3". The default is this machine's.
        """
        from .export import export

        if self._image.plan.target != "cpu":
            raise ValueError("a program for a GPU launches through Python; only target='cpu' can be exported")
        return export(self._image.plan, self._image.signatures, self._image.store, Path(path), cpu)
