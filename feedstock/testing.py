"""What --lint and --test run after the linters."""

import argparse
import shutil
import sys
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path

from feedstock import checks, children, suites, tools, variables, workbench
from feedstock.cache import DEV, ROOT, WHEELHOUSE, Cache
from feedstock.progress import Progress
from feedstock.suites import Suite
from feedstock.wheels import catalogue
from feedstock.workbench import Workbench

_TOOLS = partial(Path, sys.prefix)
# glibc overwrites what is freed, so that a use after free cannot pass by luck.
_SCRIBBLE = {"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}


def _on_tools(slow: tuple[str, ...]) -> list[Suite]:
    return [
        Suite("build-locally.py and the feedstock's files", ("tests/driver", "tests/feedstock"), _TOOLS, options=slow),
        Suite("mlir-linkcheck", ("recipe/linkcheck",), _TOOLS, options=slow),
    ]


def _jit(packaged: Callable[[], Path], store: Cache, slow: tuple[str, ...], emulated: bool) -> Suite:
    def prefix() -> Path:
        if emulated:
            tools.ensure(store, tools.EMULATORS)
        return packaged()

    emulators = {"MLIR_TEST_EMULATORS": str(tools.location(store, tools.EMULATORS))} if emulated else {}
    return Suite("mlir.jit", ("recipe/jit",), prefix, emulators, slow)


def _on_wheels(prefix: Path, store: Cache, version: str) -> list[Suite]:
    venv = cache(partial(workbench.venv, prefix / "bin/python", store.scratch / "my venv größe", WHEELHOUSE, version))
    package = {"PKG_VERSION": version, "SHLIB_EXT": ".so", "PYTHONPATH": str(ROOT / "recipe/tests/mlir-python")}
    return [
        Suite("the bindings from the wheels", ("recipe/tests/mlir-python",), venv, package),
        Suite("mlir.jit from the wheels", ("recipe/jit/tests/test_inputs.py", "recipe/jit/tests/test_calls.py"), venv),
    ]


def require_space(chosen: argparse.Namespace, store: Cache) -> None:
    """The slow tests' environments would otherwise fill the disk an hour into the run."""
    if chosen.all and not chosen.pytest:
        store.require_space(30)


def without_build(chosen: argparse.Namespace, store: Cache, progress: Progress) -> int:
    variables.isolate()
    if (DEV / "bin/python").exists():
        checks.compiler_types(DEV, store.mypy, progress)
    else:
        progress.say("mlir.jit's types are not checked: that needs --test, or the environment that --dev makes")
    return suites.run(_on_tools(()), chosen.pytest, store.scratch)


def with_build(chosen: argparse.Namespace, bench: Workbench, source: Path, store: Cache, progress: Progress) -> int:
    variables.isolate()
    recipe = bench.recipe
    variant: Mapping[str, str] = {
        "MLIR_TEST_SOURCE": str(source),
        "MLIR_TEST_MAJOR": recipe.major,
        "MLIR_TEST_BUILD": recipe.kind,
    }
    # The awkward names are part of the test.
    packaged = cache(partial(bench.packaged, store.scratch / "my prefix größe"))
    checks.compiler_types(packaged(), store.mypy, progress)
    slow = ("--all",) if chosen.all else ()
    planned = [
        *_on_tools(slow),
        Suite("the channel and the wheels", ("tests/channel", "tests/wheels"), _TOOLS, variant, slow),
        Suite("the bindings", ("tests/bindings",), packaged, _SCRIBBLE),
        _jit(packaged, store, slow, emulated=chosen.all and bench.platform == "linux-64"),
    ]
    thorough = chosen.all and bench.platform.startswith("linux-") and not recipe.assertions
    if thorough:
        importers = partial(bench.with_importers, store.scratch / "importers")
        planned.append(Suite("mlir.jit with the importers", ("tests/models",), importers))
    planned += _on_wheels(packaged(), store, catalogue.version(recipe)) if thorough else []
    if status := suites.run(planned, chosen.pytest, store.scratch):
        return status
    shutil.rmtree(store.scratch)
    if thorough and not chosen.pytest:
        progress.say("Testing both commands in a minimal Debian")
        return children.call([ROOT / "tests/minimal_debian.sh", "--quick", "--has-lock", f"--mlir={recipe.major}"])
    return 0
