"""The binaries that no conda package has: the wheels' LLVM, the streams' starter, and stand-ins for symbolic links."""

import os
import tempfile
from pathlib import Path

from feedstock.wheels.toolbox import Toolbox

# Parts of LLVM's tools, which its own libLLVM leaves out too; and the one user of libxml2.
_LEFT_OUT = ("CFIVerify", "Debuginfod", "Diff", "Exegesis", "OptDriver", "TableGen", "WindowsManifest")
_PRIVATE = ("libz.a", "libzstd.a")
STREAMS_SOURCE, STREAMS = Path(__file__).with_name("streams.c"), "libmlir-streams.so"
_COMPILE_STREAMS: tuple[str | Path, ...] = ("-fPIC", "-xc", STREAMS_SOURCE, "-xnone")


def _link(toolbox: Toolbox, library: Path, *arguments: str | Path) -> None:
    # Without its default configuration, the compiler adds no run path into the toolbox.
    (sysroot,) = toolbox.prefix.glob("*-conda-linux-gnu/sysroot")
    common = "--no-default-config", f"--sysroot={sysroot}", "-fuse-ld=lld", "-shared", "-s", "-Wl,-z,now"
    toolbox.run("*-conda-linux-gnu-clang++", *common, "-o", library, *arguments, purpose=f"link {library.name}")


def llvm(toolbox: Toolbox, folder: Path, soversion: str) -> None:
    """conda-forge's libLLVM again, from its archives: bound to itself, and needing only the C and C++ libraries."""
    lib, name = toolbox.prefix / "lib", f"libLLVM.so.{soversion}"
    archives = [file for file in sorted(lib.glob("libLLVM*.a")) if not file.stem[7:].startswith(_LEFT_OUT)]
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        script = Path(scratch, "symbols.map")
        script.write_text(f"LLVM_{soversion} {{ global: *; }};\n")
        _link(
            toolbox,
            folder / name,
            *_COMPILE_STREAMS,
            "-Wl,--whole-archive",
            *archives,
            "-Wl,--no-whole-archive",
            *(lib / archive for archive in _PRIVATE),
            f"-Wl,--exclude-libs,{':'.join(_PRIVATE)},--version-script={script},-soname,{name},-rpath,$ORIGIN",
            "-Wl,--no-gnu-unique,-Bsymbolic,--gc-sections,--hash-style=gnu,-O2,-z,defs,-z,nodelete",
            *("-lrt", "-ldl", "-lpthread"),
        )


def streams(toolbox: Toolbox, folder: Path) -> None:
    """streams.c for the runtime libraries, which may be loaded without libLLVM."""
    _link(toolbox, folder / STREAMS, *_COMPILE_STREAMS, f"-Wl,--as-needed,-soname,{STREAMS}")


def forwarder(toolbox: Toolbox, library: Path, target: str) -> None:
    """An empty library that needs `target` from mlir/lib. dlsym sees through it, and a wheel cannot hold a link."""
    with tempfile.TemporaryDirectory(dir=library.parent) as scratch:
        # Only the name is recorded, so the target itself, which is in another wheel, is not needed.
        named = Path(scratch, target)
        _link(toolbox, named, "-nostdlib", "-xc", os.devnull, f"-Wl,-soname,{target}")
        _link(toolbox, library, "-nostdlib", named, "-Wl,-rpath,$ORIGIN/../lib")
