"""Second copies. The fakes crash as the real ones do, so the loader shows which layouts break."""

import json
import os
import shutil

import pytest
from binaries import HERE, OTHER, dll, dylib, elf, program
from fakes import (
    OPEN_LLVM,
    OPEN_MLIR,
    SEALED_LLVM,
    SEALED_MLIR,
    SITE,
    UNIQUE,
    contents,
    loads,
    module,
    require_glibc,
    starts,
    wheel,
)


@pytest.mark.parametrize(
    ("code", "binding", "errors", "warnings"),
    [
        (OPEN_LLVM, {}, ["duplicate-llvm"], []),
        (OPEN_LLVM, {"version": "ONE"}, ["duplicate-llvm"], []),
        (OPEN_LLVM, {"version": "TWO"}, [], ["duplicate-llvm"]),
        (OPEN_LLVM, {"symbolic": True}, [], ["duplicate-llvm"]),
        (SEALED_LLVM, {}, [], []),
    ],
    ids=["plain", "same version", "other version", "symbolic", "hidden"],
)
def test_two_llvms_in_one_program(linkcheck, tmp_path, code, binding, errors, warnings):
    one = elf(tmp_path / "lib/libone.so", OPEN_LLVM, version="ONE")
    two = elf(tmp_path / "lib/libtwo.so", code, **binding)
    assert starts(program(tmp_path / "bin/tool", needs=[one, two], rpath="$ORIGIN/../lib")) == (not errors)
    for report in (linkcheck(tmp_path), linkcheck(one, two)):
        assert (report.errors, report.warnings) == (errors, warnings)


def test_a_program_with_a_static_llvm_that_loads_another(linkcheck, tmp_path):
    tool = program(tmp_path / "tool", OPEN_LLVM, [elf(tmp_path / "libother.so", OPEN_LLVM)], rpath="$ORIGIN")
    assert (starts(tool), linkcheck(tool).errors) == (False, ["duplicate-llvm"])


@pytest.mark.parametrize(
    ("own", "other", "name", "errors", "warnings"),
    [
        (SEALED_LLVM, OPEN_LLVM, "libLLVM.so", ["duplicate-llvm"], []),
        (SEALED_LLVM, OPEN_LLVM, "libMLIRPythonCAPI.so", [], ["duplicate-llvm"]),
        (SEALED_MLIR, OPEN_MLIR, "libMLIRPythonCAPI.so", ["duplicate-mlir"], []),
    ],
    ids=["calls libLLVM", "upstream's wheels", "two MLIRs"],
)
def test_a_hidden_copy_that_loads_another(linkcheck, tmp_path, own, other, name, errors, warnings):
    report = linkcheck(elf(tmp_path / "ext.so", own, [elf(tmp_path / name, other)], rpath="$ORIGIN"))
    assert (report.errors, report.warnings) == (errors, warnings)


def test_two_mlirs_on_one_llvm(linkcheck, tmp_path):
    llvm = elf(tmp_path / "lib/libLLVM.so", OPEN_LLVM)
    elf(tmp_path / "lib/libMLIR.so", OPEN_MLIR, [llvm], rpath="$ORIGIN")
    elf(tmp_path / SITE / "a/libCAPI.so", SEALED_MLIR, [llvm], rpath="$ORIGIN/../../..")
    assert linkcheck(tmp_path).errors == ["duplicate-mlir"]


def test_two_mlirs_on_windows(linkcheck, tmp_path):
    dll(tmp_path / "ext.pyd", SEALED_MLIR, [dll(tmp_path / "MLIRPythonCAPI.dll", SEALED_MLIR)])
    assert linkcheck(tmp_path).errors == ["duplicate-mlir"]


def test_links_to_one_file_count_once(linkcheck, tmp_path):
    library = elf(tmp_path / "libLLVM.so.1", OPEN_LLVM)
    (tmp_path / "libLLVM.so").symlink_to(library.name)
    os.link(library, tmp_path / "libLLVM-1.so")
    report = linkcheck(tmp_path)
    assert (report.status, report.binaries, report.findings) == (0, 1, [])


def test_open_copies_side_by_side_break_only_if_one_is_global(linkcheck, tmp_path):
    llvm, ext = elf(tmp_path / "libLLVM.so", OPEN_LLVM), elf(tmp_path / "ext.so", OPEN_LLVM)
    report = linkcheck(tmp_path)
    assert (loads(llvm, ext), report.errors, report.warnings) == (True, [], ["duplicate-llvm"])
    runtime = elf(tmp_path / "libmlir_async_runtime.so", needs=[llvm], rpath="$ORIGIN")
    assert (loads(runtime, ext, mode="RTLD_GLOBAL"), linkcheck(tmp_path).errors) == (False, ["duplicate-llvm"])


def test_copies_for_different_machines_never_meet(linkcheck, tmp_path):
    report = linkcheck(*(elf(tmp_path / name, OPEN_LLVM + UNIQUE, machine=name) for name in (HERE, OTHER)))
    assert (report.binaries, report.errors, report.warnings) == (2, [], [])


@pytest.mark.parametrize(("shipped", "error"), [(False, "missing-library"), (True, "duplicate-llvm")])
def test_a_macos_wheel(linkcheck, tmp_path, shipped, error):
    folder = tmp_path / "mlir/_mlir_libs"
    llvm = dylib(folder / "libLLVM.dylib", OPEN_LLVM)
    dylib(folder / "libmlir_async_runtime.dylib", needs=[llvm])
    dylib(folder / "libMLIRPythonCAPI.dylib", SEALED_LLVM)
    if not shipped:
        llvm.unlink()

    report = linkcheck(wheel(tmp_path / "mlir.whl", contents(tmp_path), requires=["numpy"]))
    assert (report.status, report.errors) == (1, [error])
    assert "mlir.whl!mlir/_mlir_libs/libmlir_async_runtime.dylib" in [
        chain[0] for chain in report.findings[0]["chains"]
    ]


def test_sealed_copies_are_notes(linkcheck, tmp_path):
    llvm = elf(tmp_path / "lib/libLLVM.so.1", OPEN_LLVM)
    elf(tmp_path / SITE / "one/ext.so", needs=[llvm], rpath="$ORIGIN/../../..")
    sealed = program(tmp_path / "bin/tblgen", OPEN_LLVM), elf(tmp_path / SITE / "one/private.so", SEALED_LLVM)
    report = linkcheck("--strict", tmp_path)
    assert (report.status, report.notes) == (0, ["sealed-copy"])
    assert report.findings[0]["files"] == [*map(str, sealed)]


def test_unique_symbols_join_two_packages(linkcheck, tmp_path):
    modules = [elf(tmp_path / SITE / name / "ext.so", OPEN_LLVM + UNIQUE) for name in ("one", "two")]
    assert (loads(*modules), linkcheck(tmp_path).errors) == (False, ["shared-unique-symbols"])


@pytest.fixture
def two_llvms(tmp_path):
    """A Python module on one LLVM, and another LLVM that nothing loads yet."""
    ours, theirs = (elf(tmp_path / f"lib/libLLVM.so.{major}", OPEN_LLVM + UNIQUE) for major in (21, 19))
    return elf(tmp_path / SITE / "mlir/_mlir.so", module("_mlir"), [ours], rpath="$ORIGIN/../../.."), theirs


@pytest.mark.parametrize(
    ("manifest", "text"),
    [
        ("etc/OpenCL/vendors/a.icd", "libdriver.so\n"),
        ("share/vulkan/icd.d/a.json", json.dumps({"ICD": {"library_path": "../../../lib/libdriver.so"}})),
        ("share/vulkan/icd.d/a.json", "damaged"),
    ],
    ids=["OpenCL", "Vulkan", "unregistered"],
)
def test_a_driver_that_brings_another_llvm(two_llvms, linkcheck, tmp_path, manifest, text):
    ext, theirs = two_llvms
    driver = elf(tmp_path / "lib/libdriver.so", needs=[theirs], rpath="$ORIGIN")
    if text != "damaged":  # without its manifest, it would now pass for the program's own library
        program(tmp_path / "bin/tool", needs=[driver], rpath="$ORIGIN/../lib")
    (tmp_path / manifest).parent.mkdir(parents=True)
    (tmp_path / manifest).write_text(text)
    assert (loads(ext, driver), loads(ext), loads(driver)) == (False, True, True)

    report = linkcheck(tmp_path)
    (finding,) = report.findings
    assert (report.status, report.warnings) == (0, ["shared-unique-symbols"])
    assert sorted(finding["chains"]) == [[str(driver), str(theirs)], [str(ext), str(tmp_path / "lib/libLLVM.so.21")]]
    assert "separate processes" in finding["fix"]


def test_another_llvm_that_only_a_program_loads(two_llvms, linkcheck, tmp_path):
    program(tmp_path / "bin/clang", needs=[two_llvms[1]], rpath="$ORIGIN/../lib")
    elf(tmp_path / "lib/libLTO.so.19", needs=[two_llvms[1]], rpath="$ORIGIN")
    report = linkcheck("--strict", tmp_path)
    assert (report.status, report.notes) == (0, ["separate-copy"])


@pytest.mark.parametrize(("folder", "warnings"), [("lib/mlir", []), ("lib", ["shared-unique-symbols"])])
def test_of_two_llvms_with_one_name_the_one_that_is_found_counts(linkcheck, tmp_path, folder, warnings):
    safe = elf(tmp_path / "lib/mlir/libLLVM.so.21", OPEN_LLVM)
    stock, other = (elf(tmp_path / f"lib/libLLVM.so.{major}", OPEN_LLVM + UNIQUE) for major in (21, 19))
    elf(tmp_path / "lib/libLTO.so.21", needs=[stock], rpath="$ORIGIN")
    driver = elf(tmp_path / "lib/libdriver.so", needs=[other], rpath="$ORIGIN")
    (tmp_path / "etc/OpenCL/vendors").mkdir(parents=True)
    (tmp_path / "etc/OpenCL/vendors/a.icd").write_text(driver.name)
    first = elf(tmp_path / SITE / "mlir/a.so", needs=[safe], rpath=f"$ORIGIN/../../../../{folder}")
    second = elf(tmp_path / SITE / "mlir/b.so", needs=[safe], rpath="$ORIGIN/../../../mlir")
    report = linkcheck(tmp_path)
    assert (loads(first, second, driver), report.errors, report.warnings) == (not warnings, [], warnings)


def test_two_mlirs_on_llvms_of_one_name(linkcheck, tmp_path):
    for folder in ("lib", "lib/mlir"):
        llvm = elf(tmp_path / folder / "libLLVM.so", OPEN_LLVM)
        elf(tmp_path / folder / f"libMLIR{len(folder)}.so", OPEN_MLIR, [llvm], rpath="$ORIGIN")
    assert linkcheck(tmp_path).errors == ["duplicate-mlir"]


def test_an_import_that_crashes_is_explained(linkcheck, tmp_path, monkeypatch):
    require_glibc()
    one = elf(tmp_path / "libone.so", OPEN_LLVM + UNIQUE)
    two = shutil.copy(one, tmp_path / "libtwo.so")
    (tmp_path / "both.py").write_text(f"import ctypes; ctypes.CDLL('{one}'); ctypes.CDLL('{two}')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    report = linkcheck("--import", "json", "both")
    assert (report.errors, report.copies) == (
        ["import-failed", "shared-unique-symbols"],
        {"llvm": [str(one), str(two)]},
    )
