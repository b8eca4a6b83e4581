"""pack.py TREE FOLDER BUILD PYTHON: zip TREE into a wheel with the platform tag that auditwheel finds.

This runs on the toolbox's Python. `auditwheel repair` would give the same result in three times the time,
most of it spent on reading 200,000 symbols that have no bearing on the tag.
"""

import os
import stat
import struct
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from auditwheel.wheel_abi import analyze_wheel_abi
from elftools.elf.elffile import ELFFile
from wheel.wheelfile import WheelFile

# What mlir-libs has, and what comes with a GPU's driver.
_ELSEWHERE = frozenset({"lib*-*w.so", "libmlir*", "libcuda.so.1", "libvulkan.so.1"})
_SH_SIZE = 32  # where a section's header has its size


def _add(archive: WheelFile, name: str, data: bytes, mode: int = 0o644) -> None:
    """With no date or mode from this machine, so that the same files give the same bytes."""
    entry = zipfile.ZipInfo(name)
    entry.external_attr, entry.compress_type = (stat.S_IFREG | mode) << 16, archive.compression
    archive.writestr(entry, data)


def _is_binary(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"


def _without_exports(file: Path) -> bytes:
    """A library whose table of symbols seems to end after the undefined ones, which the linker puts first."""
    data = bytearray(file.read_bytes())
    with file.open("rb") as stream:
        elf = ELFFile(stream)
        if file.name.startswith("lib") and (hashes := elf.get_section_by_name(".gnu.hash")):
            header = elf["e_shoff"] + hashes["sh_link"] * elf["e_shentsize"]
            size = hashes.params["symoffset"] * elf.get_section(hashes["sh_link"])["sh_entsize"]
            struct.pack_into("<Q", data, header + _SH_SIZE, size)
    return bytes(data)


def _platform(tree: Path, binaries: Sequence[Path], stem: str) -> str:
    if not binaries:
        return "any"
    with tempfile.TemporaryDirectory(dir=tree.parent) as scratch:
        tempfile.tempdir = scratch  # auditwheel unpacks what it reads
        probe = Path(scratch, f"{stem}-py3-none-any.whl")
        with WheelFile(probe, "w", zipfile.ZIP_STORED) as archive:
            for file in binaries:
                _add(archive, file.relative_to(tree).as_posix(), _without_exports(file))
        found = analyze_wheel_abi(None, None, probe, _ELSEWHERE, disable_isa_ext_check=False, allow_graft=False)
    if not found.overall_policy.name.startswith("manylinux"):
        needs = found.external_refs[found.policies.lowest.name].libs
        sys.exit(f"auditwheel finds no manylinux tag for it. Libraries that it lacks: {', '.join(needs) or 'none'}")
    return str(found.overall_policy.name)


def pack(tree: Path, folder: Path, build: str, python: str) -> None:
    (info,) = tree.glob("*.dist-info")
    files = sorted((file for file in tree.rglob("*") if file.is_file()), key=lambda file: (info in file.parents, file))
    binaries = list(filter(_is_binary, files))
    untagged = folder / f"{info.stem}-py3-none-any.whl"
    with ThreadPoolExecutor() as pool, WheelFile(untagged, "w") as archive:
        platform = pool.submit(_platform, tree, binaries, info.stem)
        for file in files:
            _add(archive, file.relative_to(tree).as_posix(), file.read_bytes(), 0o755 if file in binaries else 0o644)
        tag = f"{python}-{'none' if python == 'py3' else python}-{platform.result()}"
        fields = "Wheel-Version: 1.0", "Generator: mlir-feedstock", f"Root-Is-Purelib: {str(not binaries).lower()}"
        _add(archive, f"{info.name}/WHEEL", "\n".join([*fields, f"Build: {build}", f"Tag: {tag}", ""]).encode())
    untagged.rename(folder / f"{info.stem}-{build}-{tag}.whl")


if __name__ == "__main__":
    os.environ["SOURCE_DATE_EPOCH"] = "0"  # for the date of RECORD
    pack(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:5])
