"""The small libraries that no conda package has: what a manylinux system lacks, and stand-ins for symbolic links."""

import os
import re
import tempfile
from pathlib import Path

from feedstock.wheels.mlir_dev import names
from feedstock.wheels.toolbox import Toolbox

_TEXT = "0x100000"  # the address of a forwarder's code, of which it has none


def _link(toolbox: Toolbox, library: Path, *arguments: str | Path) -> None:
    # Without its default configuration, the compiler adds no run path into the toolbox.
    (sysroot,) = toolbox.prefix.glob("*-conda-linux-gnu/sysroot")
    common = "--no-default-config", f"--sysroot={sysroot}", "-fuse-ld=lld", "-shared", "-s", "-Wl,-z,now"
    toolbox.run("*-conda-linux-gnu-clang++", *common, "-o", library, *arguments, purpose=f"link {library.name}")


def support(toolbox: Toolbox, folder: Path) -> None:
    """libLLVM reaches the first library through the second, so that its own file needs no new entry."""
    cxx, source = folder / names.CXX_SUPPORT, Path(__file__).with_name("mlir_dev") / "cxx_support.c"
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        script = Path(scratch, "symbols.map")
        script.write_text("MLIR_SUPPORT { global: *; };\n")
        common = f"-Wl,--version-script={script},-z,defs,-z,nodelete,-rpath,$ORIGIN"
        flags = "-O2", "-fPIC", "-fexceptions", "-Wl,--as-needed", "-ldl"
        _link(toolbox, cxx, "-xc", source, *flags, common, f"-Wl,-soname,{cxx.name}")
        zstd = "-Wl,--whole-archive", toolbox.prefix / "lib/libzstd.a", "-Wl,--no-whole-archive"
        _link(
            toolbox,
            folder / names.ZSTD,
            cxx,
            *zstd,
            "-Wl,--as-needed",
            "-lpthread",
            common,
            f"-Wl,-soname,{names.ZSTD}",
        )


def forwarder(toolbox: Toolbox, library: Path, target: Path) -> None:
    """Stands in for a link to the conda packages' `target`, which a wheel cannot hold.

    It needs the target, and defines the target's functions at address 0. A linker takes those for real, and the
    loader and dlsym pass over them.
    """
    listing = toolbox.run("llvm-nm", "--dynamic", "--format=posix", target, purpose=f"read {target.name}")
    functions = sorted(set(re.findall(r"^(\w+)\S* T ", listing, re.MULTILINE)) - {"_init", "_fini"})
    with tempfile.TemporaryDirectory(dir=library.parent) as scratch:
        # Only the name is recorded, so the target itself, which is in another wheel, is not needed.
        named, source = Path(scratch, names.in_wheels(target.name)), Path(scratch, "functions.s")
        _link(toolbox, named, "-nostdlib", "-xc", os.devnull, f"-Wl,-soname,{named.name}")
        lines = (f".globl {name}; .type {name}, %function; .set {name}, start - {_TEXT}" for name in functions)
        source.write_text("\n".join(["start: .byte 0", *lines, ""]))
        _link(toolbox, library, "-nostdlib", source, named, f"-Wl,-Ttext={_TEXT},-rpath,$ORIGIN/../lib")
