"""Environments made from the built channel, as a user would make them."""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from feedstock.cache import ROOT, Cache
from feedstock.channel import address
from feedstock.configs import native_platform
from feedstock.recipe import Recipe

CHANNEL = address(ROOT / "build_artifacts", Cache.locate().channels)
PLATFORM = native_platform()
RECIPE = Recipe(ROOT / "recipe")
VERSION = RECIPE.version
MAJOR = VERSION.split(".")[0]
SOVERSION = VERSION.rpartition(".")[0]
BUILD = f"split_{RECIPE.context['build_number']}"
HARNESS = ROOT / "recipe/tests/mlir-python/harness.py"
PROGRAMS = ROOT / "tests/channel/programs"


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


@dataclass
class Environment:
    prefix: Path

    @classmethod
    def create(cls, prefix, *specs, ours=True):
        channel = ["--channel", CHANNEL] if ours else []
        run(sys.executable, "-m", "feedstock.environments", *channel, prefix, *specs, cwd=ROOT)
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
