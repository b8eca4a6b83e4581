"""Lay out mlir-dev, and the part of mlir-tools that conda has in other packages."""

import re
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from feedstock.wheels import linking
from feedstock.wheels.contents import add_binary
from feedstock.wheels.mlir_dev import names
from feedstock.wheels.toolbox import Toolbox

_HERE = Path(__file__).parent
_LIT = "from lit.main import main\n\nif __name__ == '__main__':\n    main()\n"


def _for_generators(file: Path) -> bool:
    """mlir-pdll and the language servers read these, so they come with the tools."""
    return file.suffix in (".td", ".pdll")


def _copy(prefix: Path, pattern: str, tree: Path, wanted: Callable[[Path], bool] = Path.is_file) -> None:
    for file in sorted(filter(wanted, filter(Path.is_file, prefix.glob(pattern)))):
        target = tree / "mlir" / file.relative_to(prefix)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)


def add_tools(toolbox: Toolbox, mlir: Path, tree: Path) -> None:
    """`mlir` is the conda package of that name, unpacked."""
    for name in ("llc", "opt"):
        add_binary(toolbox.prefix / "bin" / name, tree / "mlir/bin")
    _copy(mlir, "include/**/*", tree, _for_generators)
    _copy(toolbox.prefix, "include/llvm/**/*", tree, _for_generators)
    shutil.copyfile(_HERE / "commands.py", tree / "mlir/_commands.py")


def _add_cmake_package(toolbox: Toolbox, mlir: Path, tree: Path) -> None:
    _copy(mlir, "lib/cmake/mlir/*", tree)
    _copy(toolbox.prefix, "lib/cmake/llvm/*", tree, lambda file: not file.name.startswith("LLVMExports"))
    shutil.copy(_HERE / "cmake/LLVMExports.cmake", tree / "mlir/lib/cmake/llvm")
    _copy(toolbox.prefix, "lib/libLLVMTableGen.a", tree)
    for file in tree.glob("mlir/lib/cmake/mlir/*Targets*.cmake"):
        file.write_text(text := names.in_wheels(file.read_text()))
        for archive in set(re.findall(r"lib/lib\w+\.a\b", text)):
            _copy(mlir, archive, tree)
    # Only LLVM's archives need these.
    config = tree / "mlir/lib/cmake/llvm/LLVMConfig.cmake"
    config.write_text(re.sub(r" *find_package\((ZLIB|zstd|LibXml2)\)\n", "", config.read_text()))


def add_development_files(toolbox: Toolbox, mlir: Path, tree: Path, libraries: Mapping[str, Path]) -> None:
    """`libraries` are those that get a name with no version, as -lMLIR seeks."""
    for prefix, pattern in ((mlir, "include/**/*"), (toolbox.prefix, "include/llvm*/**/*")):
        _copy(prefix, pattern, tree, lambda file: not _for_generators(file))
    for pattern in ("src/**/*", "share/**/*"):
        _copy(mlir, pattern, tree)
    _add_cmake_package(toolbox, mlir, tree)
    for name, library in libraries.items():
        link = tree / "mlir/lib" / f"{name.partition('.')[0]}.so"
        if names.FORWARDER.fullmatch(link.name):
            linking.forwarder(toolbox, link, library)  # lit suites pass these to mlir-runner
        else:
            link.write_text(f"INPUT({names.in_wheels(name)})\n")  # a linker's script
    add_binary(toolbox.prefix / "bin/llvm-tblgen", tree / "mlir/bin")
    (tree / "mlir/bin/llvm-lit").write_text(_LIT)  # what add_lit_testsuite runs
    shutil.copytree(_HERE / "mlir_dev", tree / "mlir_dev", ignore=shutil.ignore_patterns("__pycache__"))
