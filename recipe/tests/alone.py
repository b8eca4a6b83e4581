"""The package with nothing but its own dependencies: the checker and this Python are in a second environment.

Checks the layout, then loads each of the package's libraries and starts each program, one process apiece.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

prefix, package = Path(os.environ["PREFIX"]), os.environ["PKG_NAME"]
subprocess.run(["mlir-linkcheck", "--strict", prefix], check=True)

records = (json.loads(path.read_text()) for path in prefix.glob("conda-meta/*.json"))
installed = {record["name"]: record["files"] for record in records}

# NVIDIA's driver is in no package. A test that needs it has the stub in this Python's environment.
stubs = list(Path(sys.prefix).glob("targets/*/lib/stubs/libcuda.so"))
load = [sys.executable, "-c", "import ctypes, sys; [ctypes.CDLL(path) for path in sys.argv[1:]]", *stubs]

commands = []
for name in installed[package]:
    if re.fullmatch(r"lib/(mlir\d+/)?[^/]*\.(so|dylib)[.\d]*", name):
        commands.append([*load, prefix / name])
    elif name.startswith("bin/") and name not in ("bin/not", "bin/count"):  # those have no options
        commands.append([prefix / name, "--help"])
    elif name.endswith("/mlir/ir.py"):
        commands.append([prefix / "bin/python", "-c", "import mlir.execution_engine, mlir.ir; mlir.ir.Context()"])

assert commands, f"{package} has nothing to load"
for command in commands:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    print("loaded", command[-1] if command[-1] != "--help" else command[0])

if re.fullmatch(r"libmlir.*-runtime\d+", package):
    assert not [name for name in installed if re.fullmatch(r"libmlir(-llvm)?\d+|libllvm\d+", name)], sorted(installed)
if package in ("mlir-python", "mlir-test-tools"):
    assert not {"mlir", "llvmdev", "mlir-tools"} & installed.keys(), sorted(installed)
