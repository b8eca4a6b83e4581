"""What a machine lacks fails a check only if LLVM, MLIR or something that was asked about needs it."""

import shutil

import pytest
from binaries import NOTHING, dll, dylib, elf, program
from fakes import OPEN_LLVM, SEALED_LLVM, SEALED_MLIR, SITE, conda, contents, loads, module, wheel

# No machine has it, so the real loader agrees with the checker.
X11 = "libX11-fake.so.6"


@pytest.fixture
def prefix(tmp_path):
    """An environment with an LLVM, and a Tk that needs the system's X11."""
    prefix = tmp_path / "prefix"
    (prefix / "conda-meta").mkdir(parents=True)
    elf(prefix / "lib/libLLVM.so.21", OPEN_LLVM)
    tk = elf(prefix / "lib/libtk8.6.so", needs=[X11], rpath="$ORIGIN")
    program(prefix / "bin/wish", needs=[tk], rpath="$ORIGIN/../lib")
    elf(prefix / "lib/python3.12/lib-dynload/_tkinter.so", module("_tkinter"), [tk], rpath="$ORIGIN/../..")
    return prefix


def verdicts(report):
    return sorted(
        (found["severity"], *(file.rpartition("/")[2] for file in found["files"])) for found in report.findings
    )


def test_an_environment_passes_with_or_without_x11(prefix, system_folder, linkcheck):
    report = linkcheck("--strict", prefix)
    assert (report.status, verdicts(report)) == (0, [("note", "libtk8.6.so")])
    assert "nothing to do with LLVM" in report.findings[0]["fix"]
    elf(system_folder / X11)
    report = linkcheck("--strict", prefix)
    assert (report.status, report.findings) == (0, [])


@pytest.mark.parametrize(
    ("build", "name"),
    [
        (elf, "lib/libGLX_mesa.so.0"),
        (elf, "lib/dri/plugin.so"),
        (elf, f"{SITE}/other/ext.so"),
        (elf, "lib/mlir-demo/libviewer.so"),
        (program, "bin/viewer"),
        (dylib, "lib/libviewer.dylib"),
        (dll, "lib/viewer.dll"),
    ],
)
def test_another_packages_file_gets_a_note(linkcheck, tmp_path, build, name):
    (tmp_path / "lib").mkdir()
    build(tmp_path / name, needs=[X11])
    report = linkcheck("--strict", tmp_path)
    assert (report.status, report.notes) == (0, ["missing-library"])


def test_a_plugin_that_counts_on_its_sibling_gets_a_note(linkcheck, tmp_path):
    elf(tmp_path / "lib/host/libthreads.so", needs=[elf(tmp_path / "lib/host/libbasic.so")])
    report = linkcheck("--strict", tmp_path)
    assert (report.status, report.notes) == (0, ["missing-library"])


@pytest.mark.parametrize("folder", ["lib", f"{SITE}/a"])
@pytest.mark.parametrize(
    ("name", "code", "needs"),
    [
        ("libuser.so", SEALED_LLVM, [X11]),
        ("libuser.so", SEALED_MLIR, [X11]),
        ("libuser.so", NOTHING, ["libLLVM.so.21", X11]),
        ("libuser.so", NOTHING, ["libLLVM.so.99"]),
        ("libuser.so", NOTHING, ["libmlir_absent.so"]),
        ("libmlir_runner_utils.so", NOTHING, [X11]),
    ],
    ids=["holds LLVM", "holds MLIR", "loads LLVM", "lacks LLVM", "lacks a runtime", "is a runtime"],
)
def test_a_file_that_has_to_do_with_llvm_gets_an_error(prefix, linkcheck, folder, name, code, needs):
    assert not loads(elf(prefix / folder / name, code, needs, rpath=prefix / "lib"))
    report = linkcheck(prefix)
    assert (report.status, report.errors, ("error", name) in verdicts(report)) == (1, ["missing-library"], True)


@pytest.mark.parametrize("related", ["libLLVM.so.21", "libmlir_float16_utils.so"])
def test_tk_gets_an_error_once_a_user_of_llvm_needs_it(prefix, linkcheck, related):
    elf(prefix / "lib/libmlir_float16_utils.so")
    user = elf(prefix / "lib/libuser.so", needs=[related, "libtk8.6.so"], rpath="$ORIGIN")
    (finding,) = linkcheck(prefix).findings
    assert (loads(user), finding["severity"]) == (False, "error")
    assert finding["chains"] == [[str(user), str(prefix / "lib/libtk8.6.so")]]


@pytest.mark.parametrize("name", ["lib/libtk8.6.so", "bin/wish", "lib/python3.12/lib-dynload"])
def test_what_is_named_gets_an_error(prefix, linkcheck, name):
    for given in ([prefix / name], [prefix, prefix / name]):
        assert linkcheck(*given).errors == ["missing-library"]


@pytest.mark.parametrize("on_this_machine", [False, True])
@pytest.mark.parametrize("needed", [X11, "libLLVM.so.21"])
@pytest.mark.parametrize(
    ("pack", "name", "member"),
    [(wheel, "a.whl", "a/ext.so"), (conda, "a.conda", "lib/liba.so"), (conda, "a.conda", f"{SITE}/a/ext.so")],
)
def test_a_package_gets_an_error_whatever_this_machine_has(
    system_folder, linkcheck, tmp_path, pack, name, member, needed, on_this_machine
):
    if on_this_machine:
        elf(system_folder / needed)
    package = pack(tmp_path / "dist" / name, {member: elf(tmp_path / "a.so", needs=[needed]).read_bytes()})
    for given in (package, package.parent):
        assert linkcheck(given).errors == ["missing-library"]


def test_a_package_may_need_what_every_system_has(linkcheck, tmp_path):
    elf(tmp_path / "a/ext.so", needs=["libc.so.6", "libstdc++.so.6", "libz.so.1"])
    report = linkcheck(wheel(tmp_path / "a.whl", contents(tmp_path)))
    assert (report.binaries, report.findings) == (1, [])


def test_a_stray_run_path_counts_once_a_user_of_llvm_needs_it(prefix, linkcheck, tmp_path):
    outside = elf(tmp_path / "opt" / X11)
    elf(prefix / "lib/libtk8.6.so", needs=[outside], rpath=outside.parent)
    report = linkcheck("--strict", prefix)
    assert (report.status, report.notes) == (0, ["run-path-leaves-prefix"])

    assert loads(elf(prefix / "lib/libuser.so", needs=["libLLVM.so.21", "libtk8.6.so"], rpath="$ORIGIN"))
    report = linkcheck("--strict", prefix)
    assert (report.status, verdicts(report)) == (1, [("warning", "libtk8.6.so")])


@pytest.mark.parametrize(("name", "needed"), [("libmlir_runner_utils.so", X11), ("libuser.so", "libLLVM.so.21")])
def test_a_stray_run_path_of_llvms_fails_on_any_machine(linkcheck, tmp_path, name, needed):
    outside = elf(tmp_path / "opt" / needed)
    elf(tmp_path / "prefix/lib" / name, needs=[outside], rpath=outside.parent)
    assert linkcheck(tmp_path / "prefix").warnings == ["run-path-leaves-prefix"]
    shutil.rmtree(outside.parent)
    assert linkcheck(tmp_path / "prefix").errors == ["missing-library"]


def test_a_stray_run_path_in_a_conda_package_is_an_error(linkcheck, tmp_path):
    outside = elf(tmp_path / "opt" / X11)
    elf(tmp_path / "files" / SITE / "a/ext.so", needs=[outside], rpath=outside.parent)
    assert linkcheck(conda(tmp_path / "a.conda", contents(tmp_path / "files"))).errors == ["run-path-leaves-prefix"]


@pytest.mark.parametrize(
    ("name", "target", "status"),
    [("libGL.so", "libGL.so.1", 0), ("libLLVM.so", "libother.so", 2), ("libother.so", "libMLIR.so", 2)],
)
def test_a_link_to_a_system_library_that_is_absent(prefix, system_folder, linkcheck, name, target, status):
    (link := prefix / "lib" / name).symlink_to(system_folder / target)
    report = linkcheck("--strict", prefix)
    assert (report.status, ("note", name) in verdicts(report)) == (status, status == 0)
    assert linkcheck(link).status == 2


def test_a_dangling_link_that_a_user_of_llvm_needs_is_an_error(prefix, system_folder, linkcheck):
    (prefix / "lib/libGL.so").symlink_to(system_folder / "libGL.so.1")
    elf(prefix / "lib/libuser.so", needs=["libLLVM.so.21", "libGL.so"], rpath="$ORIGIN")
    assert linkcheck(prefix).errors == ["missing-library"]
