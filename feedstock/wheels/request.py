"""What a command line asks of the wheels. This runs on the machine's own Python, before any work."""

import argparse
import sys
import sysconfig
import tempfile
from pathlib import Path

from feedstock.configs import Config
from feedstock.errors import Failure
from feedstock.options import DEFAULT_PYTHON


def wanted(chosen: argparse.Namespace, config: Config) -> bool:
    linux = config.platform.startswith("linux-")
    if chosen.wheels and not linux:
        raise Failure(
            f"--wheels is for Linux only, not for {config.platform}: their isolation relies on glibc's loader."
        )
    return linux and not chosen.assertions and bool(chosen.wheels or chosen.test)


def more_pythons(chosen: argparse.Namespace, config: Config) -> list[str]:
    """Arguments that add the running Python, since `python -m venv` is likely to come next.

    Plain --test does without: each Python costs a compile of the extension modules.
    """
    if chosen.python or not (wanted(chosen, config) and (chosen.wheels or chosen.all)):
        return []
    running = sysconfig.get_python_version()
    usual = sys.implementation.name == "cpython" and not sysconfig.get_config_var("Py_GIL_DISABLED")
    if not usual or running not in config.pythons(["all"]):
        print(f"There can be no wheel for {sys.executable}. Building for CPython {DEFAULT_PYTHON}.", flush=True)
        return []
    return ["--python", DEFAULT_PYTHON, "--python", running]


def require_writable(wheelhouse: Path) -> None:
    if (wheelhouse.exists() or wheelhouse.is_symlink()) and not wheelhouse.is_dir():
        raise Failure(f"{wheelhouse} is in the way of the wheels' folder. Move it.")
    folder = wheelhouse if wheelhouse.exists() else wheelhouse.parent
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise Failure(f"the wheels cannot be written to {folder}: {error.strerror}. Make it writable.") from None
