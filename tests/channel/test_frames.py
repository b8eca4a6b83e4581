"""What a debugger sees of our binaries."""

import collections
import lzma
import re

import lief
import pytest

from support import HARNESS, RELEASE_ONLY, SOVERSION, run


@pytest.fixture(scope="module")
def library(user):
    return lief.ELF.parse(user.prefix / f"lib/libMLIR.so.{SOVERSION}")


def test_exported_functions_have_addresses_of_their_own(library):
    """Any program may take their addresses. The compiler itself makes aliases of constructors and destructors,
    and no code for a function that is all `llvm_unreachable`."""
    names = collections.defaultdict(list)
    for symbol in library.dynamic_symbols:
        if symbol.shndx and symbol.size and symbol.is_function and not re.search(r"[CD][0-2][BEI]", symbol.name):
            names[symbol.value].append(symbol.name)
    assert len(names) > 20_000
    assert [group for group in names.values() if len(group) > 1][:5] == []


@RELEASE_ONLY
def test_internal_functions_have_names(library):
    symbols = lzma.decompress(bytes(library.get_section(".gnu_debugdata").content))
    assert b"_GLOBAL__N_115OperationParser" in symbols


@pytest.fixture(scope="module")
def gdb(environment):
    return environment("gdb", "gdb", ours=False).prefix / "bin/gdb"


@pytest.mark.slow
def test_gdb_names_the_frames_of_the_bindings_and_of_llvm(user, gdb):
    commands = (
        "set breakpoint pending on",
        "break llvm::MCObjectStreamer::finishImpl",
        "run",
        "thread apply all backtrace",
    )
    python = user.prefix / "bin/python", HARNESS
    passes = "set breakpoint pending on", "break mlir::PassManager::run", "run", "backtrace"
    for script, binary in ((commands, "libLLVM.so"), (passes, "_mlir.cpython")):
        output = run(gdb, "--batch", *(f"--ex={command}" for command in script), "--args", *python).stdout
        frames = [
            line
            for line in output.splitlines()
            if line.startswith("#") and re.search("/lib(LLVM|MLIR)|_mlir_libs", line)
        ]
        assert any(binary in frame for frame in frames), output
        assert [frame for frame in frames if "??" in frame] == []


@pytest.mark.slow
def test_gdb_names_every_frame(user, gdb):
    commands = "set breakpoint pending on", "break mlir::RewriterBase::eraseOp", "run", "backtrace"
    source = "func.func @f() { %dead = arith.constant 1 : i8  return }"
    tool = user.prefix / "bin/mlir-opt", "--canonicalize", "--mlir-disable-threading"
    output = run(gdb, "--batch", *(f"--ex={command}" for command in commands), "--args", *tool, input=source).stdout
    frames = [line for line in output.splitlines() if line.startswith("#") and "libMLIR.so" in line]
    assert any("(anonymous namespace)" in frame for frame in frames), output
    assert [frame for frame in frames if "??" in frame] == []
