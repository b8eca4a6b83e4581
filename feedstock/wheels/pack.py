"""pack TREE FOLDER BUILD PYTHON: isolate the binaries in TREE, and zip it into a wheel that auditwheel has judged.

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

from feedstock.wheels.mlir_dev import Unfit, names
from feedstock.wheels.mlir_dev.elf import is_binary
from feedstock.wheels.mlir_dev.isolate import Tree

_OLDEST_GLIBC = 28  # that the wheels are tested on
_SH_SIZE = 32  # where a section's header has its size


def _add(archive: WheelFile, name: str, data: bytes, mode: int = 0o644) -> None:
    """With no date or mode from this machine, so that the same files give the same bytes."""
    entry = zipfile.ZipInfo(name)
    entry.external_attr, entry.compress_type = (stat.S_IFREG | mode) << 16, archive.compression
    archive.writestr(entry, data)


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


def _platform(tree: Path, binaries: Sequence[Path], stem: str, elsewhere: frozenset[str]) -> str:
    if not binaries:
        return "any"
    with tempfile.TemporaryDirectory(dir=tree.parent) as scratch:
        tempfile.tempdir = scratch  # auditwheel unpacks what it reads
        probe = Path(scratch, f"{stem}-py3-none-any.whl")
        with WheelFile(probe, "w", zipfile.ZIP_STORED) as archive:
            for file in binaries:
                _add(archive, file.relative_to(tree).as_posix(), _without_exports(file))
        found = analyze_wheel_abi(None, None, probe, elsewhere, disable_isa_ext_check=False, allow_graft=False)
    if not found.overall_policy.name.startswith("manylinux"):
        needs = found.external_refs[found.policies.lowest.name].libs
        sys.exit(f"auditwheel finds no manylinux tag for it. Libraries that it lacks: {', '.join(needs) or 'none'}")
    _, major, minor, processor = found.overall_policy.name.split("_", 3)
    return f"manylinux_{major}_{max(int(minor), _OLDEST_GLIBC)}_{processor}"


def pack(tree: Path, folder: Path, build: str, python: str) -> None:
    isolated = Tree(tree)
    isolated.isolate()
    (info,) = tree.glob("*.dist-info")
    files = sorted((file for file in tree.rglob("*") if file.is_file()), key=lambda file: (info in file.parents, file))
    binaries = list(filter(is_binary, files))
    untagged = folder / f"{info.stem}-py3-none-any.whl"
    with ThreadPoolExecutor() as pool, WheelFile(untagged, "w") as archive:
        platform = pool.submit(_platform, tree, binaries, info.stem, frozenset({*isolated.needed, *names.OF_DRIVERS}))
        for file in files:
            _add(archive, file.relative_to(tree).as_posix(), file.read_bytes(), 0o755 if file in binaries else 0o644)
        tag = f"{python}-{'none' if python == 'py3' else python}-{platform.result()}"
        fields = "Wheel-Version: 1.0", "Generator: mlir-feedstock", f"Root-Is-Purelib: {str(not binaries).lower()}"
        _add(archive, f"{info.name}/WHEEL", "\n".join([*fields, f"Build: {build}", f"Tag: {tag}", ""]).encode())
    untagged.rename(folder / f"{info.stem}-{build}-{tag}.whl")


if __name__ == "__main__":
    os.environ["SOURCE_DATE_EPOCH"] = "0"  # for the date of RECORD
    try:
        pack(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:5])
    except Unfit as error:
        sys.exit(str(error))
