"""C++ that a binary needs in order to pass for a copy of something, and packages to put binaries in."""

import io
import json
import struct
import sys
import tarfile
import zipfile

import zstandard

from support import run

SEALED_LLVM = """const char *message() { return "' registered more than once!"; }"""
# Like the real one, it crashes if it is set up twice.
OPEN_LLVM = (
    SEALED_LLVM
    + """
namespace llvm::cl {
struct Option { void addArgument(); };
static int registered;
void Option::addArgument() { if (registered++) __builtin_trap(); }
__attribute__((constructor)) static void start() { Option().addArgument(); }
}"""
)
SEALED_MLIR = """const char *complaint() { return "does not dominate this use"; }"""
OPEN_MLIR = SEALED_MLIR + "namespace mlir { struct MLIRContext { ~MLIRContext(); }; MLIRContext::~MLIRContext() {} }"
# What GCC makes of a template's static member. It too crashes if it is set up twice.
UNIQUE = r"""
asm(".data; .globl _ZN4llvm4rowsE; .type _ZN4llvm4rowsE, %gnu_unique_object; .balign 4;"
    "_ZN4llvm4rowsE: .long 0; .size _ZN4llvm4rowsE, 4; .text");
namespace llvm { extern int rows; }
__attribute__((constructor)) static void fill() { if (llvm::rows++) __builtin_trap(); }"""


def module(name):
    return f'extern "C" void PyInit_{name}() {{}}'


def starts(program):
    return run(program, check=False).returncode == 0


def loads(*libraries, mode="RTLD_LOCAL"):
    """Whether one process can open all of `libraries`, in order."""
    code = f"import ctypes, sys; [ctypes.CDLL(name, ctypes.{mode}) for name in sys.argv[1:]]"
    return run(sys.executable, "-S", "-c", code, *libraries, check=False).returncode == 0


def contents(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in sorted(folder.rglob("*")) if file.is_file()}


def wheel(path, members, requires=()):
    name = path.stem.partition("-")[0]
    metadata = "".join([f"Name: {name}\n", *(f"Requires-Dist: {spec}\n" for spec in requires)])
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, data in {**members, f"{name}-1.dist-info/METADATA": metadata}.items():
            archive.writestr(zipfile.ZipInfo(member), data, zipfile.ZIP_DEFLATED)
    return path


def tar(members):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def conda(path, members, depends=()):
    index = json.dumps({"name": path.stem, "depends": depends}).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for part, files in (("pkg", members), ("info", {"info/index.json": index})):
            data = tar(files)
            frames = zstandard.compress(data[:700]) + zstandard.compress(data[700:])
            archive.writestr(zipfile.ZipInfo(f"{part}-a.tar.zst"), frames)
    return path


def universal(arm64, x86_64):
    """A universal Mach-O file with these two slices."""
    header, body = struct.pack(">II", 0xCAFEBABE, 2), b""
    for cpu, variant, data in ((0x100000C, 0, arm64), (0x1000007, 3, x86_64)):
        header += struct.pack(">5I", cpu, variant, 4096 + len(body), len(data), 12)
        body += data + bytes(-len(data) % 4096)
    return header.ljust(4096, b"\0") + body
