"""All of a program's code is in one section, whatever the source says or LLVM infers."""

import struct
import sys

import pytest
from mlir import jit

SOURCE = """
llvm.comdat @groups { llvm.comdat_selector @group any }
llvm.func @cold() attributes {passthrough = ["cold", "noinline"]} { llvm.return }
llvm.func @hot() attributes {passthrough = ["hot"]} { llvm.return }
llvm.func @placed() attributes {section = ".text.mine"} { llvm.return }
llvm.func @grouped() comdat(@groups::@group) { llvm.return }
llvm.func @rand() -> i32 attributes {passthrough = ["cold"]}
func.func private @abort()
func.func private @exit(i32)
func.func @aborts() { call @abort() : () -> ()  return }
func.func @exits() { %one = arith.constant 1 : i32  call @exit(%one) : (i32) -> ()  return }
func.func @traps() { "llvm.intr.trap"() : () -> ()  return }
func.func @fails() { %no = arith.constant false  cf.assert %no, "always"  return }
func.func @calls() -> i32 { llvm.call @cold() : () -> ()  %r = llvm.call @rand() : () -> i32  return %r : i32 }
"""


def sections_of_code(elf):
    """The sizes of the executable sections of a 64-bit ELF file."""
    (start,), (size, count) = struct.unpack_from("<Q", elf, 0x28), struct.unpack_from("<HH", elf, 0x3A)
    headers = (struct.unpack_from("<8xQ16xQ", elf, start + n * size) for n in range(count))
    return [length for flags, length in headers if flags & 4 and length]


@pytest.mark.skipif(sys.platform != "linux", reason="reads ELF")
def test_one_section(tmp_path):
    program = jit.compile(SOURCE)
    assert len(sections_of_code(program.export(tmp_path / "all")[0].read_bytes())) == 1
    for function, message in ((program.aborts, "abort"), (program.traps, "abort"), (program.fails, "always")):
        with pytest.raises(jit.ExecutionError, match=message):
            function()
