"""Which wheels there are, and what each is made from."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from feedstock.errors import Failure
from feedstock.recipe import Recipe

LIBRARIES, BINDINGS, OPENMP = "mlir-libs", "mlir-python", "mlir-openmp-runtime"


@dataclass(frozen=True)
class Wheel:
    name: str
    version: str
    packages: tuple[Path, ...]
    summary: str | None = None
    """If that of its one package will not do."""
    requires: tuple[str, ...] = ()
    """Our other wheels. What it needs from PyPI stands in its package."""
    extras: Mapping[str, str] = field(default_factory=dict)
    borrows: tuple[str, ...] = ()
    """The packages of the toolbox whose code it holds."""
    python: str = "py3"

    @property
    def pure(self) -> bool:
        return {package.parent.name for package in self.packages} == {"noarch"}

    @property
    def pin(self) -> str:
        return f"{self.name}=={self.version}"


def version(recipe: Recipe) -> str:
    """PyPI accepts no version with a `+`, so nothing there can satisfy an exact pin."""
    return f"{recipe.version}+split.{recipe.entry.build_number}"


def plan(recipe: Recipe, packages: Iterable[Path]) -> list[Wheel]:
    """The wheels for one build's packages, the slowest to make first."""
    ours, major, files = version(recipe), recipe.major, sorted(packages)

    def named(*names: str) -> tuple[Path, ...]:
        found = {file: name for file in files if (name := file.stem.rsplit("-", 2)[0]) in names}
        if missing := sorted(set(names) - set(found.values())):
            raise Failure(f"the wheels need {', '.join(missing)}, which the build did not make.")
        return tuple(found)

    libraries = Wheel(
        LIBRARIES,
        ours,
        named(*(f"libmlir{part}{major}" for part in ("", "-execution-engine", "-c", "-runtime"))),
        "MLIR's shared libraries and runtime libraries, with a sealed LLVM",
        borrows=("llvmdev", "zlib", "zstd-static"),
    )
    (checker,) = named("mlir-linkcheck")
    (package,) = named("mlir-jit")
    _, own, build = package.stem.rsplit("-", 2)
    compiler = Wheel("mlir-jit", f"{own}+split.{build.rpartition('_')[2]}", (package,))
    extras = {
        "tools": Wheel("mlir-tools", ours, named("mlir-tools"), requires=(libraries.pin,)),
        **{
            api: Wheel(f"mlir-{api}-runtime", ours, named(f"libmlir-{api}-runtime{major}"), requires=(libraries.pin,))
            for api in ("vulkan", "cuda")
        },
        "openmp": Wheel(
            OPENMP, ours, (), "LLVM's OpenMP library, for MLIR's JIT", (libraries.pin,), borrows=("llvm-openmp",)
        ),
        # With MLIR's version, since the build number starts again at each.
        "linkcheck": Wheel("mlir-linkcheck", f"{checker.stem.rsplit('-', 2)[1]}+{ours.replace('+', '.')}", (checker,)),
    }
    bindings = [
        Wheel(
            BINDINGS,
            ours,
            (file,),
            requires=(libraries.pin, compiler.pin),
            extras={extra: wheel.pin for extra, wheel in extras.items()},
            borrows=("nanobind",),
            python=re.sub(r".*-py(\d+)_.*", r"cp\1", file.stem),
        )
        for file in named(BINDINGS)
    ]
    return [libraries, *bindings, compiler, *extras.values()]
