"""Arm's tools and the tests made with them, which are kept in the user's cache."""

import contextlib
import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

REQUIREMENT = "tosa-tools==2026.11.0"
GENERATOR = Path(__file__).with_name("generate.py")


def cache():
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "mlir-feedstock", "tosa-conformance")


def run(*command, folder):
    """Nothing of the Python under test may leak into the one that has the tools."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")


def contents(folder):
    """A link to nothing, such as a venv's to a Python that has gone, is not among them."""
    files = (path for path in sorted(folder.rglob("*")) if "__pycache__" not in path.parts and path.is_file())
    return {str(path.relative_to(folder)): path.stat().st_size for path in files if os.access(path, os.R_OK)}


def kept(name, recipe, make):
    """The folder that `make` fills. It is made again unless it is just as a finished run of the same recipe left it."""
    folder, record = cache() / name, cache() / f"{name}.json"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with (cache() / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with contextlib.suppress(OSError, ValueError):
            if json.loads(record.read_text()) == [recipe, contents(folder)]:
                return folder
        record.unlink(missing_ok=True)
        if folder.exists():
            shutil.rmtree(folder)
        folder.mkdir()
        make(folder)
        record.write_text(json.dumps([recipe, contents(folder)]))
    return folder


def tools():
    """A venv with tosa-tools, which needs an older NumPy than ours."""

    def install(folder):
        run(sys.executable, "-m", "venv", folder, folder=folder)
        run(folder / "bin/python", "-m", "pip", "install", "--no-compile", REQUIREMENT, folder=folder)

    return kept("venv", REQUIREMENT, install)


def verifier(venv):
    return next(venv.glob("lib/*/site-packages/tosa_tools/bin/tosa_verify"))


def tests(venv, operator):
    """The folders of an operator's tests."""
    recipe = f"{REQUIREMENT} {hashlib.sha256(GENERATOR.read_bytes()).hexdigest()}"
    folder = kept(operator, recipe, lambda folder: run(venv / "bin/python", GENERATOR, operator, folder=folder))
    return sorted(path.parent for path in folder.glob("*/*/desc.json"))
