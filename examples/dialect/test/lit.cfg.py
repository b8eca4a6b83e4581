"""`lit test` checks the installed tool and plug-in, and the target check-fixed those of a build folder."""

# ruff: noqa: F821 - lit supplies `config` and `lit_config`.
import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile

import lit.formats

config.name = "fixed"
config.suffixes = [".mlir"]
config.test_format = lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)

build = lit_config.params.get("build")
tools = build or f"{sys.prefix}/bin"
# Where a wheel and a conda package install it.
installed = (f"{prefix}/lib/FixedPlugin.so" for prefix in (f"{sysconfig.get_path('platlib')}/mlir", sys.prefix))
plugin = f"{build}/FixedPlugin.so" if build else next(filter(os.path.exists, installed), "FixedPlugin.so")
config.test_exec_root = f"{build}/test" if build else tempfile.mkdtemp()
config.environment["PATH"] = os.pathsep.join((tools, f"{sys.prefix}/bin", os.environ["PATH"]))
config.substitutions.append(("%plugin", shlex.quote(plugin)))

if "--debug-only" in subprocess.check_output([f"{tools}/fixed-opt", "--help-hidden"], text=True):
    config.available_features.add("asserts")
