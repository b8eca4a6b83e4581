"""Damaged files end in a verdict or a reason, never in a traceback."""

import bz2
import random
import struct

import pytest
from binaries import dll, dylib, elf, universal
from fakes import OPEN_LLVM, OPEN_MLIR, UNIQUE, conda, tar, wheel

from mlir_linkcheck import check_paths

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """Each has a run path, a needed library and a second copy, so that every part of it is read."""
    folder, source = tmp_path_factory.mktemp("samples"), OPEN_LLVM + OPEN_MLIR
    arm, intel = (
        dylib(folder / arch / "a.dylib", source, ["@loader_path/libb.dylib"], "@loader_path/lib", arch)
        for arch in ("arm64", "x86_64")
    )
    library = elf(folder / "a.so", source + UNIQUE, [elf(folder / "libb.so")], rpath="$ORIGIN/lib").read_bytes()
    members = {"lib/a.so": library}
    return {
        "a.so": library,
        "a.dylib": arm.read_bytes(),
        "universal.dylib": universal(arm.read_bytes(), intel.read_bytes()),
        "a.dll": dll(folder / "a.dll", source, [dll(folder / "b.dll")]).read_bytes(),
        "a.whl": wheel(folder / "a.whl", members).read_bytes(),
        "a.conda": conda(folder / "a.conda", members).read_bytes(),
        "a.tar.bz2": bz2.compress(tar(members)),
    }


def damaged(data, chance):
    data = bytearray(data)
    places = [index for index in range(4, len(data) - 8) if data[index]]  # the rest is mostly padding
    for place in chance.choices(places, k=chance.randint(1, 6)):
        word = chance.choice([chance.randbytes(1), chance.randbytes(4), b"\xff" * 8, bytes(4), b"\x80"])
        data[place : place + len(word)] = word
    return data[: chance.randrange(len(data))] if chance.random() < 0.1 else data


@pytest.mark.parametrize("rounds", [60, pytest.param(600, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", ["a.so", "a.dylib", "universal.dylib", "a.dll", "a.whl", "a.conda", "a.tar.bz2"])
def test_random_damage(samples, tmp_path, name, rounds):
    (tmp_path / f"whole-{name}").write_bytes(samples[name])
    chance, refused = random.Random(name), 0
    for _ in range(rounds):
        (tmp_path / name).write_bytes(damaged(samples[name], chance))
        report = check_paths([tmp_path])
        assert report.to_text() and report.to_json()
        refused += bool(report.unreadable)
        # The whole file is still read, and the damaged one is read or named, unless it now passes for an object file.
        assert report.binaries >= 1
        if report.binaries < 2 and not any(f"/{name}" in line for line in report.unreadable):
            alone = check_paths([tmp_path / name])
            assert alone.unreadable or [found.kind for found in alone.findings] == ["no-binaries"]
    assert refused > 0


@pytest.mark.parametrize("text", [b"@loader_path/lib\0", b"@loader_path/libb.dylib", b"@loader_path/a.dylib"])
def test_a_macho_name_that_is_no_text(samples, linkcheck, tmp_path, text):
    assert text in samples["a.dylib"]
    (tmp_path / "a.dylib").write_bytes(samples["a.dylib"].replace(text, b"\xff\xfe" + text[2:]))
    report = linkcheck(tmp_path)
    assert report.errors == ["missing-library"] or "a.dylib: truncated or damaged" in report.stderr


@pytest.mark.parametrize("field", [24, 32], ids=["offset", "size"])
def test_oversized_elf_sections(samples, linkcheck, tmp_path, field):
    data = bytearray(samples["a.so"])
    (table,), (count,) = struct.unpack_from("<Q", data, 40), struct.unpack_from("<H", data, 60)
    for index in range(1, count - 1):  # the last one holds the names
        struct.pack_into("<Q", data, table + 64 * index + field, 2**64 - 1)
    (tmp_path / "a.so").write_bytes(data)
    assert linkcheck(tmp_path).unreadable == [f"{tmp_path}/a.so: truncated or damaged binary"]


@pytest.mark.parametrize("name", ["a.dylib", "universal.dylib"])
def test_an_oversized_macho_string_table(samples, linkcheck, tmp_path, name):
    data = bytearray(samples[name])
    symtab = data.rindex(struct.pack("<II", 2, 24))
    struct.pack_into("<I", data, symtab + 20, 2**32 - 1)
    (tmp_path / name).write_bytes(data)
    assert linkcheck(tmp_path).unreadable == [f"{tmp_path}/{name}: truncated or damaged binary"]
