"""Environments that have the built bindings, and all that the tests of mlir.jit and of the bindings need."""

import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from feedstock import children, tools
from feedstock.cache import ROOT
from feedstock.recipe import Recipe

_EDITABLE = {"mlir-jit": ROOT / "recipe/jit", "mlir-linkcheck": ROOT / "recipe/linkcheck"}
_FOR_TESTS = (*tools.FOR_SOURCES, "llvm-openmp", "ml_dtypes", "pip", "scipy")
_FOR_GPUS = ("mesa-lavapipe", "vulkan-validation-layers", "cuda-version 12.2.*", "cuda-nvcc-tools", "cuda-nvvm-tools")
_FOR_MODELS = ("mlir-jit[onnx,tflite,torch]", "ai-edge-litert", "jax", "onnxruntime", "tensorflow-cpu", "transformers")
_FOR_EDITING = ("editables", "hatchling >=1.27", "setuptools >=77")


def _run(command: children.Command, purpose: str, environment: Mapping[str, str] | None = None) -> None:
    children.require(command, f"could not {purpose}.", environment, ROOT)


@dataclass(frozen=True)
class Workbench:
    recipe: Recipe
    platform: str
    python: str
    channel: Path
    packages: Sequence[Path]

    def _install(self, prefix: Path, *more: str, without: Sequence[str] = ()) -> None:
        gpus = self.platform.startswith("linux-")
        names = {"mlir-tools", *_EDITABLE, *(f"libmlir-{api}-runtime{self.recipe.major}" for api in ("cuda", "vulkan"))}
        # The channel may have other builds too. These pins choose the bindings as well.
        # rattler refuses a spec that has a dot in its build string, as mlir-linkcheck's has.
        built = (package.stem.rsplit("-", 2) for package in self.packages)
        specs = [f"{name} =={version} {build.replace('.', '*')}" for name, version, build in built if name in names]
        specs += ["mlir-python", f"python {self.python}.*", *_FOR_TESTS, *more]
        specs += [*_FOR_GPUS, f"cuda-driver-dev_{self.platform}"] if gpus else []
        options = [f"--channel={self.channel}", *(f"--without={name}" for name in without)]
        command: children.Command = [sys.executable, "-m", "feedstock.environments", *options, prefix, *specs]
        # The CUDA runtime's package asks for a driver. The tests skip what needs one.
        _run(command, f"make the environment {prefix}", {"CONDA_OVERRIDE_CUDA": "12"})

    def packaged(self, prefix: Path) -> Path:
        """A new environment, with the packages as a user gets them."""
        shutil.rmtree(prefix, ignore_errors=True)
        self._install(prefix)
        return prefix

    def with_importers(self, prefix: Path) -> Path:
        """The same with mlir-jit's extras, and the frameworks that its answers are compared with."""
        shutil.rmtree(prefix, ignore_errors=True)
        self._install(prefix, "pytorch-cpu")
        _run([prefix / "bin/python", "-m", "pip", "install", *_FOR_MODELS], "install the importers")
        return prefix

    def editable(self, prefix: Path) -> None:
        """An existing environment is brought up to date, and keeps what pip has added to it."""
        self._install(prefix, *_FOR_EDITING, without=list(_EDITABLE))
        projects = [f"--editable={folder}" for folder in _EDITABLE.values()]
        pip = prefix / "bin/python", "-I", "-m", "pip", "--isolated", "install", "--no-index", "--no-deps"
        _run([*pip, "--no-build-isolation", *projects], f"install {' and '.join(_EDITABLE)} as editable")


def venv(python: Path, prefix: Path, wheelhouse: Path, version: str) -> Path:
    """A new virtual environment, with the wheels as a user gets them."""
    _run([python, "-m", "venv", "--clear", prefix], f"make the virtual environment {prefix}")
    wanted = f"mlir-python[tools,linkcheck,openmp]=={version}", "ml_dtypes", "pytest", "scipy"
    _run([prefix / "bin/python", "-m", "pip", "install", "--find-links", wheelhouse, *wanted], "install the wheels")
    return prefix
