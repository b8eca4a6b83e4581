"""module_stubs.py SITE_PACKAGES: generate the stub of each extension module, as nanobind does, with corrections."""

import importlib
import re
import sys
from pathlib import Path

from nanobind import stubgen

PATTERNS = Path(__file__).with_name("stubs") / "patterns.txt"
# The lists have these as C slots, where nanobind does not see them.
LIST = r"""\g<0>
    @overload
    def __getitem__(self, index: int, /) -> \2: ...
    @overload
    def __getitem__(self, index: slice, /) -> \1: ...
    def __len__(self) -> int: ...
"""


def mend(stub: str) -> str:
    """The faults that recur all over a stub."""
    stub = re.sub(r"^class (\w+)\(Sequence\[(\w+)\]\):", LIST, stub, flags=re.MULTILINE)
    # Upstream writes some signatures by hand, with names that no stub can import.
    stub = re.sub(r"(?<![\w.])_?mlir\.ir\b|(?<=import )_mlir\b", "mlir._mlir_libs._mlir.ir", stub)
    # To nanobind `object` means any type, but to mypy a type with no members.
    return stub.replace("-> object:", "-> Any:")


def main(site: Path) -> None:
    # Importing hides the native Context behind a subclass, which stubgen would take for another module's.
    ir = importlib.import_module("mlir._mlir_libs._mlir.ir")
    vars(ir)["Context"] = vars(ir).pop("_Context")

    folder = site / "mlir/_mlir_libs"
    modules = [f"--module=mlir._mlir_libs.{path.name.partition('.')[0]}" for path in sorted(folder.glob("_*.so"))]
    options = "--recursive", "--include-private", "--quiet", f"--pattern-file={PATTERNS}", f"--output-dir={folder}"
    stubgen.main([*options, *modules])
    for file in folder.rglob("*.pyi"):
        file.write_text(mend(file.read_text()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
