"""Import modules in a child process, and learn from the dynamic loader what it mapped.

The loader logs each file before running its constructors, so the log is complete even if they abort.
"""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mlir_linkcheck.interruptions import scratch_folder
from mlir_linkcheck.report import InputError

_TIMEOUT = 600  # seconds
_NOT_FOUND = 86
_CHILD = f"""
import importlib, sys
for name in sys.argv[1:]:
    try:
        importlib.import_module(name)
    except ModuleNotFoundError as error:
        print(error, file=sys.stderr)
        sys.exit({_NOT_FOUND})
"""


@dataclass
class Trace:
    status: int
    last_words: str
    # Each mapped file, in order, and the file that asked for it.
    loaders: dict[Path, Path | None] = field(default_factory=dict)

    def chain(self, path: Path) -> list[Path]:
        chain = [path]
        while (loader := self.loaders.get(chain[0])) and loader not in chain:
            chain.insert(0, loader)
        return chain


def _parse_glibc(log: str) -> dict[Path, Path | None]:
    loaders: dict[Path, Path | None] = {}
    asker, tried = None, ""
    for line in log.split("\n"):
        if found := re.search(r";  (?:needed|dynamically loaded) by (.*) \[\d+\]$", line):
            asker = Path(os.path.realpath(found[1]))
        elif found := re.search(r"\t  trying file=(.*)", line):
            tried = found[1]
        elif found := re.search(r"\tfile=(.*) \[\d+\];  generating link map", line):
            loaders[Path(os.path.realpath(found[1] if "/" in found[1] else tried))] = asker
    return loaders


def run(modules: Sequence[str], python: str) -> Trace:
    for name in modules:
        if not all(part.isidentifier() for part in name.split(".")):
            raise InputError(f"'{name}' is not a module's name")
    with scratch_folder() as scratch:
        logging = {"LD_DEBUG": "files,libs", "LD_DEBUG_OUTPUT": f"{scratch}/log", "DYLD_PRINT_LIBRARIES": "1"}
        try:
            child = subprocess.Popen(
                [python, "-c", _CHILD, *modules],
                env={**os.environ, **logging},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            raise InputError(f"{python}: {error.strerror}") from None
        try:
            stderr = os.fsdecode(child.communicate(timeout=_TIMEOUT)[1])
        except subprocess.TimeoutExpired:
            stderr = f"still importing after {_TIMEOUT} seconds"
        finally:
            child.kill()
            child.wait()
        if sys.platform == "darwin":
            names = re.findall(rf"^dyld\[{child.pid}\]: (?:<[^>]*> )?(/.*)$", stderr, re.MULTILINE)
            loaders: dict[Path, Path | None] = dict.fromkeys(Path(os.path.realpath(name)) for name in names)
        else:
            log = Path(scratch, f"log.{child.pid}")
            loaders = _parse_glibc(os.fsdecode(log.read_bytes())) if log.exists() else {}

    said = [line for line in stderr.splitlines() if line.strip() and not line.startswith("dyld[")]
    trace = Trace(child.returncode, " ".join(said[-2:]), loaders)
    if trace.status == _NOT_FOUND:
        raise InputError(f"{python}: {said[-1]}")
    if not loaders:
        raise InputError(f"the dynamic loader of {python} logged nothing; --import needs glibc or macOS")
    return trace
