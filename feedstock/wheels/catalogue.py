"""Which wheels there are, and what each is made from."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from feedstock.errors import Failure
from feedstock.recipe import Recipe

LIBRARIES, BINDINGS, OPENMP = "mlir-libs", "mlir-python", "mlir-openmp-runtime"
TOOLS, DEVELOPMENT = "mlir-tools", "mlir-dev"
# What feedstock/wheels/mlir_dev runs and imports, and what runs a lit suite.
_FOR_DEVELOPMENT = (
    *("auditwheel>=6.4", "packaging", "patchelf>=0.17.2", "pyelftools>=0.31", "wheel>=0.42"),
    *("scikit-build-core>=0.10", 'tomli; python_version < "3.11"'),
    "lit<23",  # Later ones refuse the external shell, which suites modelled on upstream's ask for.
)


@dataclass(frozen=True)
class Wheel:
    name: str
    version: str
    packages: tuple[Path, ...]
    summary: str | None = None
    """If that of its one package will not do."""
    requires: tuple[str, ...] = ()
    """Beside what its package's own metadata has."""
    extras: Mapping[str, str] = field(default_factory=dict)
    borrows: tuple[str, ...] = ()
    """The packages of the toolbox whose code it holds."""
    python: str = "py3"
    reads: tuple[Path, ...] = ()
    """The packages that it only takes names or a few files from."""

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
        named(*(f"libmlir{part}{major}" for part in ("", "-execution-engine", "-c", "-runtime", "-llvm"))),
        "MLIR's shared libraries and runtime libraries, with an isolated LLVM",
        borrows=("zstd-static",),
    )
    tools = Wheel(
        TOOLS,
        ours,
        named("mlir-tools", "mlir-test-tools"),
        "mlir-opt and MLIR's other tools, lit's helpers, llc and opt",
        (libraries.pin,),
        borrows=("llvmdev",),
        reads=named("mlir"),
    )
    development = Wheel(
        DEVELOPMENT,
        ours,
        named("mlir"),
        "Headers, the CMake package and the generators, to build a dialect against mlir-libs",
        (tools.pin, *_FOR_DEVELOPMENT),
        borrows=("llvmdev",),
        reads=libraries.packages,
    )
    (checker,) = named("mlir-linkcheck")
    (package,) = named("mlir-jit")
    _, own, build = package.stem.rsplit("-", 2)
    compiler = Wheel("mlir-jit", f"{own}+split.{build.rpartition('_')[2]}", (package,))
    importers = {extra: f"{compiler.name}[{extra}]=={compiler.version}" for extra in ("onnx", "tflite", "torch")}
    extras = {
        "tools": tools,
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
            extras={extra: wheel.pin for extra, wheel in extras.items()} | importers,
            python=re.sub(r".*-py(\d+)_.*", r"cp\1", file.stem),
            reads=named(f"libmlir-c{major}", f"libmlir-runtime{major}"),
        )
        for file in named(BINDINGS)
    ]
    return [libraries, development, *bindings, compiler, *extras.values()]
