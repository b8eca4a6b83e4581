"""The installed command reads a real binary, and refuses one that is cut short."""

import json
import subprocess
import sys
from pathlib import Path

whole = subprocess.run(["mlir-linkcheck", "--json", sys.executable], capture_output=True, check=True)
assert json.loads(whole.stdout)["binaries"] == 1

Path("short.so").write_bytes(Path(sys.executable).read_bytes()[:2000])
short = subprocess.run(["mlir-linkcheck", "short.so"], capture_output=True, text=True, check=False)
assert (short.returncode, "truncated" in short.stderr) == (2, True), short
