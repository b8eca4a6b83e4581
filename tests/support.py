"""Environments made from the built channel, as a user would make them."""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from feedstock.cache import ROOT, Cache
from feedstock.channel import address
from feedstock.configs import native_platform
from feedstock.errors import UNSOLVABLE
from feedstock.recipe import Recipe

CHANNEL = address(ROOT / "build_artifacts", Cache.locate().channels)
PLATFORM = native_platform()
DEFAULT = Recipe(ROOT / "recipe")
# The variant under test.
RECIPE = Recipe(DEFAULT.folder, os.environ.get("MLIR_TEST_BUILD") == "assertions", os.environ.get("MLIR_TEST_MAJOR"))
VERSION, MAJOR = RECIPE.version, RECIPE.major
SOVERSION = VERSION.rpartition(".")[0]
OTHER_LLVM = "21" if MAJOR == "22" else "22"
RELEASE_BUILD, ASSERTIONS_BUILD = (f"{kind}_{RECIPE.entry.build_number}" for kind in ("split", "assertions"))
BUILD = ASSERTIONS_BUILD if RECIPE.assertions else RELEASE_BUILD
RELEASE_ONLY = pytest.mark.skipif(RECIPE.assertions, reason="a test of the release build")
ASSERTIONS_ONLY = pytest.mark.skipif(not RECIPE.assertions, reason="run ./build-locally.py --assertions --test")
FROM_22 = pytest.mark.skipif(int(MAJOR) < 22, reason="run ./build-locally.py --mlir 22 --test")
HARNESS = ROOT / "recipe/tests/mlir-python/harness.py"
PROGRAMS = ROOT / "tests/channel/programs"
CLANG = f"{os.uname().machine}-conda-linux-gnu-clang++"
LINK = '-I"$CONDA_PREFIX/include" -L"$CONDA_PREFIX/lib" -Wl,-rpath,"$CONDA_PREFIX/lib" -lMLIR -lLLVM'
_UNVERSIONED = ("libmlir", "mlir", "mlir-python", "mlir-python-bindings", "mlir-test-tools", "mlir-tools")


def run(*command, check=True, env=None, timeout=1200, **options):
    """Runs without the driver's PYTHONPATH, and shows all output if the command fails."""
    base = {key: value for key, value in os.environ.items() if key not in ("PYTHONPATH", "LD_LIBRARY_PATH")}
    done = subprocess.run(
        [str(part) for part in command],
        env={**base, "PYTHONDONTWRITEBYTECODE": "1", **{key: str(value) for key, value in (env or {}).items()}},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        check=False,
        **options,
    )
    assert not check or done.returncode == 0, f"exit {done.returncode}\n{done.stdout[-6000:]}\n{done.stderr[-6000:]}"
    return done


class Unsolvable(Exception):
    """The channels lack a package that was asked for, or one that it needs."""


@dataclass
class Environment:
    prefix: Path

    @classmethod
    def create(cls, prefix, *specs, ours=True):
        """The channel may hold other variants too, so ours are held to the one under test."""
        channel = ["--channel", CHANNEL] if ours else []
        if ours:
            specs = [f"{spec} =={VERSION}" if spec in _UNVERSIONED else spec for spec in specs]
            specs += [f"mlir-assertions =={VERSION}"] * RECIPE.assertions
        done = run(sys.executable, "-m", "feedstock.environments", *channel, prefix, *specs, cwd=ROOT, check=False)
        if done.returncode == UNSOLVABLE:
            raise Unsolvable(done.stderr)
        assert done.returncode == 0, done.stderr
        return cls(prefix)

    def python(self, *arguments, env=None, **options):
        return run(self.prefix / "bin/python", *arguments, env={"PYTHONPATH": HARNESS.parent, **(env or {})}, **options)

    def shell(self, script, **options):
        """Runs a script with the environment active, compilers included."""
        prefix = shlex.quote(str(self.prefix))
        activate = f"""export CONDA_PREFIX={prefix} PATH={prefix}/bin:"$PATH"
            for hook in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do [ ! -f "$hook" ] || . "$hook"; done
            set -eo pipefail
        """
        return run("bash", "-c", activate + script, **options)

    def packages(self):
        records = (json.loads(path.read_text()) for path in self.prefix.glob("conda-meta/*.json"))
        return {record["name"]: record for record in records}
