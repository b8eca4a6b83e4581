"""What a binary needs in order to pass for a copy of something, the real loader's verdicts, and packages."""

import io
import json
import platform
import subprocess
import sys
import tarfile
import zipfile

import pytest
import zstandard
from binaries import Code

SITE = "lib/python3.12/site-packages"
_ADD_ARGUMENT, _ROWS = ("_ZN4llvm2cl6Option11addArgumentEv",), ("_ZN4llvm4rowsE",)

SEALED_LLVM = Code(texts=("' registered more than once!",))
# Like the real one, it crashes if it is set up twice.
OPEN_LLVM = SEALED_LLVM + Code(exports=_ADD_ARGUMENT, once=_ADD_ARGUMENT)
SEALED_MLIR = Code(texts=("does not dominate this use",))
OPEN_MLIR = SEALED_MLIR + Code(exports=("_ZN4mlir11MLIRContextD1Ev",))
# What GCC makes of a template's static member. It too crashes if it is set up twice.
UNIQUE = Code(exports=_ROWS, once=_ROWS, unique=_ROWS)


def module(name):
    return Code(exports=(f"PyInit_{name}",))


def require_glibc():
    if platform.libc_ver()[0] != "glibc":
        pytest.skip("the verdict is compared with glibc's loader")


def starts(*command):
    require_glibc()
    return subprocess.run(command, capture_output=True, timeout=60, check=False).returncode == 0


def loads(*libraries, mode="RTLD_LOCAL"):
    """Whether one process can open all of `libraries`, in order."""
    code = f"import ctypes, sys; [ctypes.CDLL(name, ctypes.{mode}) for name in sys.argv[1:]]"
    return starts(sys.executable, "-S", "-c", code, *libraries)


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
