"""build-locally.py for the workflows' test: the real driver on the toy recipe, without linters, suites or the seal."""

import os
import sys
from pathlib import Path

from feedstock import checks, configs, main, testing
from standins import packages


class Maker:
    def __init__(self, recipe, *_):
        self.version = f"{recipe.version}+split.{recipe.entry.build_number}"

    def run(self, _):
        folder, digest = Path(os.environ["RUNNER_TEMP"], "wheels"), os.urandom(6).hex()
        extra = "Provides-Extra: tools", f'Requires-Dist: mlir-tools=={self.version}; extra == "tools"'
        programs = "mlir-tblgen", "mlir-repair-wheel"
        return [
            packages.wheel(folder, "mlir_libs", self.version, "toy", digest),
            packages.wheel(folder, "mlir_python", self.version, "toy", digest, extra),
            packages.wheel(folder, "mlir_tools", self.version, "toy", digest, scripts=["mlir-opt"]),
            packages.wheel(folder, "mlir_dev", self.version, "toy", digest, scripts=programs),
        ]


platform, major = os.environ.get("PLATFORM", "linux-64"), os.environ["MLIR_MAJOR"]
os.environ["XDG_CACHE_HOME"] = os.environ["RUNNER_TEMP"]
os.environ["RATTLER_CACHE_DIR"] = str(main.Cache.locate().downloads)
main.Cache.locate().root.mkdir(exist_ok=True)
sys.argv += ["--source", f"{os.environ['TOY_SOURCES']}/{major}"]
configs.native_platform, main.Maker = lambda: platform, Maker
checks.lint = testing.with_build = lambda *_: 0
os._exit(main.reporting(main._main))
