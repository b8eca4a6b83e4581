"""Virtual environments made from the wheelhouse, as a user would make them."""

import os

import tomllib

from feedstock.cache import WHEELHOUSE
from feedstock.wheels import catalogue
from support import HARNESS, RECIPE, Environment, run

WHEEL_VERSION = catalogue.version(RECIPE)
JIT_VERSION = tomllib.loads((RECIPE.folder / "jit/pyproject.toml").read_text())["project"]["version"] + "+split.*"
DEVELOPMENT = f"mlir-dev=={WHEEL_VERSION}"
INSTALL = "install", "--quiet", "--find-links", WHEELHOUSE


def pin(*extras):
    return f"mlir-python[{','.join(extras)}]=={WHEEL_VERSION}".replace("[]", "")


def built(project="*", python="*"):
    """This recipe's wheels, and not the user's others."""
    versions = f"*{WHEEL_VERSION.replace('+', '?')}", JIT_VERSION
    return sorted(
        wheel for version in versions for wheel in WHEELHOUSE.glob(f"{project}-{version}-0h*-{python}-*-*.whl")
    )


def tag_of(python):
    return run(python, "-c", "import sys; print('cp%d%d' % sys.version_info[:2])").stdout.strip()


class Venv(Environment):
    @classmethod
    def of(cls, python, prefix, *requirements):
        run(python, "-m", "venv", prefix)
        venv = cls(prefix)
        if requirements:
            venv.python("-m", "pip", *INSTALL, *requirements)
        return venv

    @property
    def mlir(self):
        (folder,) = self.prefix.glob("lib/python3.*/site-packages/mlir")
        return folder

    @property
    def site(self):
        return self.mlir.parent

    def run(self, *command, env=None, **options):
        """With nothing of conda on the path."""
        variables = {"PATH": f"{self.prefix}/bin:{os.defpath}", "PYTHONPATH": HARNESS.parent}
        return run(*command, env={**variables, **(env or {})}, **options)

    def python(self, *arguments, **options):
        return self.run(self.prefix / "bin/python", *arguments, **options)
