"""The wheels as files: sizes, metadata, tags and symbols."""

import hashlib
import re
import sys
import zipfile

import lief
import pytest

import licences
from feedstock import tools
from support import BUILD, CHANNEL, MAJOR, PLATFORM, RECIPE, ROOT, SOVERSION, VERSION, run
from wheels.projects import metadata
from wheels.venvs import DEVELOPMENT, JIT_VERSION, built, pin

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("system_python")]
# Less the optional initialisers of thread-local variables, which nothing defines.
OURS = re.compile(r"_Z(?!TH)[A-Z]*(4llvm|4mlir|8nanobind)|mlir[A-Z]|LLVM")
# Each file's own note of a TypeID that it looked up by name, unique_function's tables of functions, the constant
# names of the bindings' classes, and std::regex's constants.
HARMLESS = re.compile(r"_Z(GV)?Z.*resolveTypeID|CallbacksHolder|6python\w+4nameE$|regex_traits")
# Bytes to download and to install, for mlir-python with mlir-libs.
BUDGETS = {"21": (82e6, 260e6), "22": (87e6, 290e6)}


@pytest.fixture(scope="module")
def checkers(environment):
    pins = [spec for spec in tools.for_wheels(VERSION, PLATFORM) if spec.startswith("auditwheel")]
    return environment("checkers", *pins, "patchelf", "twine ==6.2.0", ours=False)


def code(file):
    library = lief.ELF.parse(file)
    return hashlib.sha256(library.get_section(".text").content).digest()


def test_sizes(pip_user, capsys):
    pair = *built("mlir_libs"), built("mlir_python")[0]
    download = sum(wheel.stat().st_size for wheel in pair)
    program = "import importlib.metadata as m, sys; print(sum(f.locate().stat().st_size for f in m.files(sys.argv[1])))"
    installed = sum(int(pip_user.python("-c", program, name).stdout) for name in ("mlir-libs", "mlir-python"))
    with capsys.disabled():
        print(f"\nmlir-python with mlir-libs: {download / 1e6:.1f} MB to download, {installed / 1e6:.1f} MB installed")
    assert download <= BUDGETS[MAJOR][0]
    assert installed <= BUDGETS[MAJOR][1]
    assert max(wheel.stat().st_size for wheel in built()) <= 100e6


def test_twine_accepts_them(checkers):
    assert run(checkers.prefix / "bin/twine", "check", "--strict", *built()).stdout.count("PASSED") == len(built())


def test_they_pin_each_other_with_versions_that_pypi_cannot_have():
    everything = [metadata(wheel) for wheel in built()]
    pins = {f"{fields['Name']}=={fields['Version']}" for fields in everything}
    listed = (need for fields in everything for need in fields.get_all("Requires-Dist", []))
    needs = {re.sub(r"\[\w+]|;.*", "", need) for need in listed}
    assert all("+" in each for each in pins)
    assert {need for need in needs if need.startswith("mlir")} == pins - {pin(), DEVELOPMENT}


def test_each_has_the_licences_of_what_it_holds():
    holds = {
        "mlir-libs": licences.COMPILED | licences.ZSTD,
        "mlir-python": licences.COMPILED | licences.NANOBIND,
        "mlir-openmp-runtime": licences.LLVM,
        "mlir-jit": licences.OURS,
        "mlir-linkcheck": licences.OURS,
    }
    for wheel in built():
        fields = metadata(wheel)
        folder = "-".join(wheel.name.split("-")[:2]) + ".dist-info/licenses"
        with zipfile.ZipFile(wheel) as archive:
            text = "".join(archive.read(f"{folder}/{name}").decode() for name in fields.get_all("License-File"))
        parts = holds.get(fields["Name"], licences.COMPILED)
        assert licences.lacking(parts, fields["License-Expression"], text) == [], wheel.name


def test_auditwheel_confirms_each_tag(checkers, tmp_path):
    (libraries,) = built("mlir_libs")
    said = " ".join(run(checkers.prefix / "bin/auditwheel", "show", libraries).stdout.split())
    assert int(re.search(r'platform tag: "manylinux_2_(\d+)', said)[1]) <= 28
    # `show` cannot be told of a library in another wheel. `repair` would copy in any that is not named here.
    elsewhere = "--exclude=lib*-*w.so", "--exclude=libmlir*", "--exclude=libcuda.so.1", "--exclude=libvulkan.so.1"
    for wheel in set(built()) - {libraries, *built("mlir_linkcheck"), *built("mlir_jit")}:
        plain = tmp_path / re.sub(r"manylinux_\d+_\d+", "linux", wheel.name)
        plain.symlink_to(wheel)
        folder = tmp_path / wheel.stem
        checkers.shell(f"auditwheel repair -z0 -w '{folder}' '{plain}' " + " ".join(map(repr, elsewhere)))
        (repaired,) = folder.iterdir()
        glibc = [int(minor) for minor in re.findall(r"manylinux_2_(\d+)", repaired.name)]
        assert min(glibc) <= 28
        with zipfile.ZipFile(repaired) as archive:
            assert not [name for name in archive.namelist() if ".libs/" in name]


def test_the_same_name_has_the_same_bytes_from_an_empty_cache(tmp_path):
    program = """
import os, sys
from pathlib import Path
from feedstock import cache, progress, recipe
from feedstock.wheels.make import Maker

class Empty(cache.Cache):
    wheels = Path(sys.argv[1])

empty = Empty(cache.Cache.locate().root)
chosen = recipe.Recipe(Path("recipe"), wanted=sys.argv[2])
Maker(chosen, sys.argv[3], empty, progress.Progress(empty.log)).run(map(Path, sys.argv[4:]))
os._exit(0)
"""
    current = (
        *CHANNEL.glob(f"*/*{VERSION}*{BUILD}.conda"),
        *CHANNEL.glob(f"noarch/mlir-jit-{JIT_VERSION.partition('+')[0]}-*.conda"),
        *CHANNEL.glob(f"*/*_{VERSION}_{RECIPE.entry.build_number}.conda"),
    )
    run(sys.executable, "-c", program, tmp_path / "wheels", MAJOR, PLATFORM, *current, cwd=ROOT)
    again = {file.name: file for file in tmp_path.rglob("*.whl")}
    assert [wheel.name for wheel in built() if wheel.read_bytes() != again[wheel.name].read_bytes()] == []


def test_the_libraries_have_the_code_of_the_conda_packages(pip_user, user):
    for name, folder in (("LLVM", f"lib/mlir{MAJOR}"), ("MLIR", "lib")):
        original = user.prefix / folder / f"lib{name}.so.{SOVERSION}"
        assert code(pip_user.mlir / f"lib/lib{name}-{MAJOR}w.so") == code(original)


def test_every_library_is_isolated_and_no_state_is_split(pip_user):
    files = [
        *pip_user.mlir.glob("lib/*[0-9]w.so"),
        *pip_user.mlir.glob("lib/libmlir_*"),
        *pip_user.mlir.glob("lib/*-mlir_python_conda.so"),
        *(file for file in pip_user.mlir.glob("bin/*") if b"libLLVM-" in file.read_bytes()),
        *pip_user.mlir.glob("*/_mlir*.so"),
    ]
    assert len(files) > 30
    data = {}
    for file in files:
        elf = lief.ELF.parse(file)
        flags = lief.ELF.DynamicEntry.TAG.FLAGS
        assert elf.has_interpreter or elf[flags].has(lief.ELF.DynamicEntryFlags.FLAG.SYMBOLIC), file
        exact = {
            need.other & 0x7FFF
            for library in elf.symbols_version_requirement
            for need in library.get_auxiliary_symbols()
            if need.other & 0x8000
        }
        writable = {
            index for index, section in enumerate(elf.sections) if section.name in (".data", ".bss", ".tbss", ".tdata")
        }
        data[file] = set()
        for symbol in elf.dynamic_symbols:
            assert elf.has_interpreter or symbol.binding != lief.ELF.Symbol.BINDING.GNU_UNIQUE, (file, symbol.name)
            if not symbol.shndx and OURS.match(symbol.name):
                assert symbol.symbol_version.value in exact, (file, symbol.name)
            elif symbol.shndx in writable and not HARMLESS.search(symbol.name):
                data[file].add(symbol.name)
    # Each file now uses its own copy of a variable, so an identity such as a TypeID must stand in only one.
    libraries = [file for file in files if file.name.startswith(("libLLVM", "libMLIR"))]
    shared = {
        (file.name, name) for file in files for other in libraries if other != file for name in data[file] & data[other]
    }
    assert shared == set()
