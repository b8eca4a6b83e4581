"""Libraries are found where the loader finds them. On Linux, the loader itself gives the right answer."""

import os
import shutil

import pytest
from binaries import HERE, OTHER, dll, dylib, elf, program, universal
from fakes import OPEN_LLVM, SEALED_LLVM, SITE, conda, contents, loads, module, starts, wheel


@pytest.mark.parametrize(("tag", "errors"), [("rpath", []), ("runpath", ["missing-library"])])
def test_rpath_is_inherited_and_runpath_is_not(linkcheck, tmp_path, tag, errors):
    leaf = elf(tmp_path / "lib/libleaf.so")
    middle = elf(tmp_path / "lib/libmiddle.so", needs=[leaf])
    top = elf(tmp_path / "top/libtop.so", SEALED_LLVM, [middle], **{tag: "${ORIGIN}/../lib"})
    assert (linkcheck(tmp_path).errors, loads(top)) == (errors, not errors)


@pytest.mark.parametrize(("leaf_in", "works"), [("lib", True), ("store", False)])
def test_a_librarys_origin_is_the_folder_of_its_link(linkcheck, tmp_path, leaf_in, works):
    leaf = elf(tmp_path / leaf_in / "libleaf.so")
    middle = elf(tmp_path / "store/libmiddle.so", SEALED_LLVM, [leaf], runpath="$ORIGIN")
    tool = program(tmp_path / "bin/tool", needs=[middle], rpath="$ORIGIN/../lib")
    (tmp_path / "lib").mkdir(exist_ok=True)
    (link := tmp_path / "lib/libmiddle.so").symlink_to(middle)
    assert (starts(tool), loads(link)) == (works, works)
    for given in (tmp_path, tool, link):
        report = linkcheck(given)
        assert report.errors == ([] if works else ["missing-library"])
        assert works or f"$ORIGIN is {tmp_path}/" in report.findings[0]["fix"]


@pytest.mark.parametrize(("link", "works"), [(os.symlink, True), (os.link, False)])
def test_a_programs_origin_is_its_real_folder(linkcheck, tmp_path, link, works):
    tool = program(tmp_path / "app/tool", needs=[elf(tmp_path / "app/liba.so")], rpath="$ORIGIN")
    (tmp_path / "bin").mkdir()
    link(tool, tmp_path / "bin/tool")
    assert (starts(tmp_path / "bin/tool"), linkcheck(tmp_path).status == 0) == (works, works)


@pytest.mark.parametrize(("name", "errors"), [("ext.so", ["missing-library"]), ("libext.so", [])])
def test_a_link_must_work_if_it_is_a_python_module(linkcheck, tmp_path, name, errors):
    real = elf(tmp_path / "lib" / name, needs=[elf(tmp_path / "lib/libMLIRFake.so")], rpath="$ORIGIN")
    (link := tmp_path / SITE / "a" / name).parent.mkdir(parents=True)
    link.symlink_to(real)
    assert (loads(real), loads(link), linkcheck(tmp_path).errors) == (True, False, errors)


def test_a_library_found_through_a_link_inherits_the_modules_run_path(linkcheck, tmp_path):
    """This is the layout of mlir-python."""
    capi = elf(tmp_path / "lib/libMLIR-C.so", needs=[elf(tmp_path / "lib/libMLIR.so")], rpath="$ORIGIN")
    ext = elf(tmp_path / SITE / "mlir/_mlir.so", needs=[capi], rpath="$ORIGIN:$ORIGIN/../../..")
    ext.with_name(capi.name).symlink_to(capi)
    assert (loads(ext), linkcheck(tmp_path).findings) == (True, [])


def test_lib_is_what_the_loader_says(linkcheck, tmp_path):
    library = elf(tmp_path / "liba.so")
    tool = program(tmp_path / "bin/tool", SEALED_LLVM, [library], rpath="$ORIGIN/../${LIB}")
    verdicts = []
    for folder in ("lib", "lib64", f"lib/{HERE}-linux-gnu"):
        (tmp_path / folder).mkdir(exist_ok=True)
        library = library.rename(tmp_path / folder / library.name)
        verdicts.append((starts(tool), linkcheck(tmp_path).status == 0))
    assert sorted(verdicts) == [(False, False), (False, False), (True, True)]


def test_lib_and_platform_of_another_machine(linkcheck, tmp_path):
    leaf = elf(tmp_path / f"lib64/{OTHER}/liba.so", machine=OTHER)
    elf(tmp_path / "libb.so", needs=[leaf], rpath="$ORIGIN/$LIB/$PLATFORM", machine=OTHER)
    assert linkcheck(tmp_path).findings == []


@pytest.mark.parametrize(("tag", "errors"), [("rpath", []), ("runpath", ["missing-library"])])
def test_an_empty_run_path_only_ends_inheritance(linkcheck, tmp_path, tag, errors):
    middle = elf(tmp_path / "lib/libmiddle.so", SEALED_LLVM, [elf(tmp_path / "lib/libleaf.so")], **{tag: ""})
    tool = program(tmp_path / "bin/tool", needs=[middle], rpath="$ORIGIN/../lib")
    report = linkcheck(tmp_path)
    assert (starts(tool), report.errors, len(report.findings)) == (not errors, errors, len(errors))


@pytest.mark.parametrize("rpath", ["/opt/build/lib", "$ORIGIN/../..", "lib", "$ORIGIN:"])
def test_an_unused_run_path_outside_is_a_note(linkcheck, tmp_path, rpath):
    assert loads(elf(tmp_path / "lib/liba.so", SEALED_LLVM, rpath=rpath))
    report = linkcheck(tmp_path)
    assert (report.status, report.notes) == (0, ["run-path-leaves-prefix"])


def test_a_used_run_path_outside_breaks_only_a_package(linkcheck, tmp_path):
    leaf, folder = elf(tmp_path / "build/libleaf.so"), tmp_path / "folder"
    assert loads(elf(folder / "a/ext.so", needs=[leaf], rpath=f"{leaf.parent}:$ORIGIN"))
    report = linkcheck(folder)
    assert (report.status, report.warnings) == (0, ["run-path-leaves-prefix"])
    assert linkcheck("--strict", folder).status == 1
    assert linkcheck(wheel(tmp_path / "a.whl", contents(folder))).errors == ["run-path-leaves-prefix"]
    shutil.copy(leaf, folder / "a")
    assert linkcheck("--strict", wheel(tmp_path / "a.whl", contents(folder))).status == 0


def test_a_plugin_may_need_what_its_package_has_loaded(linkcheck, tmp_path):
    core = elf(tmp_path / "a/_C/libcore.so", module("libcore"))
    plugin = elf(tmp_path / "a/plugins/libplugin.so", needs=[core])
    report = linkcheck(tmp_path)
    assert (loads(plugin), loads(core, plugin), report.status, report.warnings) == (False, True, 0, ["missing-library"])


@pytest.mark.parametrize(("code", "status"), [("ctypes.CDLL(here / 'libcore.so')", 0), ("from . import ext", 1)])
def test_a_module_without_a_run_path_needs_its_library_opened(linkcheck, tmp_path, code, status):
    elf(tmp_path / "a/ext.so", module("ext"), needs=[elf(tmp_path / "a/libcore.so")])
    assert linkcheck(wheel(tmp_path / "a.whl", {**contents(tmp_path), "a/__init__.py": code})).status == status


@pytest.mark.parametrize(("folder", "status"), [("lib/host", 0), ("lib", 1)])
def test_only_a_plugin_may_count_on_its_sibling(linkcheck, tmp_path, folder, status):
    elf(tmp_path / folder / "libthreads.so", SEALED_LLVM, [elf(tmp_path / folder / "libbasic.so")])
    report = linkcheck(tmp_path)
    assert (report.status, report.errors + report.warnings) == (status, ["missing-library"])


def test_the_gpus_driver_may_be_absent(linkcheck, tmp_path):
    elf(tmp_path / "prefix/lib/libmlir_cuda_runtime.so", needs=[elf(tmp_path / "libcuda.so.1")])
    report = linkcheck("--strict", tmp_path / "prefix")
    assert (report.status, report.notes) == (0, ["missing-library"])


@pytest.mark.parametrize(("pack", "name", "status"), [(wheel, "a.whl", 0), (conda, "a.conda", 1)])
def test_only_a_wheel_may_leave_vulkans_loader_to_the_system(linkcheck, tmp_path, pack, name, status):
    elf(tmp_path / "files/lib/libmlir_vulkan_runtime.so", needs=[elf(tmp_path / "libvulkan.so.1")])
    package = pack(tmp_path / name, contents(tmp_path / "files"))
    assert linkcheck("--strict", package).status == status


def test_macho_rpath(linkcheck, tmp_path):
    llvm = dylib(tmp_path / "lib/libLLVM.dylib", OPEN_LLVM)
    user = dylib(tmp_path / "a/b.dylib", needs=["@rpath/libLLVM.dylib"], rpath="@loader_path/../lib")
    # Unlike ld.so, dyld resolves links.
    (tmp_path / "b.dylib").symlink_to(user)
    assert linkcheck(user).copies == linkcheck(tmp_path / "b.dylib").copies == {"llvm": [str(llvm)]}


@pytest.mark.parametrize(("name", "kinds"), [("libc++.1.dylib", []), ("libLLVM.dylib", ["missing-library"])])
def test_macos_has_only_its_own_libraries_in_usr_lib(linkcheck, tmp_path, name, kinds):
    dylib(tmp_path / "a/b.dylib", needs=[f"@rpath/{name}"], rpath="/usr/lib")
    report = linkcheck(tmp_path / "a")
    assert (report.errors, len(report.findings)) == (kinds, len(kinds))


def test_every_slice_of_a_universal_library_is_read(linkcheck, tmp_path):
    absent = dylib(tmp_path / "libabsent.dylib", arch="x86_64")
    slices = dylib(tmp_path / "arm"), dylib(tmp_path / "intel", SEALED_LLVM, [absent], arch="x86_64")
    report = linkcheck(wheel(tmp_path / "a.whl", {"a.dylib": universal(*(file.read_bytes() for file in slices))}))
    assert (report.copies, report.errors) == ({"llvm": ["a.whl!a.dylib"]}, ["missing-library"])


def test_a_windows_wheel(linkcheck, tmp_path):
    kernel, other = dll(tmp_path / "KERNEL32.dll"), dll(tmp_path / "other.dll")
    llvm = dll(tmp_path / "LLVM-C.dll", SEALED_LLVM, [kernel])
    members = {"a/ext.pyd": dll(tmp_path / "ext.pyd", needs=[llvm, other]).read_bytes()}
    report = linkcheck(wheel(tmp_path / "a.whl", members))
    assert (report.binaries, report.errors, report.warnings) == (1, ["missing-library"], ["missing-library"])

    members |= {"a.libs/llvm-c.DLL": llvm.read_bytes(), "a/other.dll": other.read_bytes()}
    report = linkcheck(wheel(tmp_path / "a.whl", members))
    assert (report.binaries, report.findings, report.copies) == (3, [], {"llvm": ["a.whl!a.libs/llvm-c.DLL"]})
