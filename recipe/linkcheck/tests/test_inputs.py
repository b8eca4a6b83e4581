"""Whatever is given is read, or the report says why not."""

import bz2
import os
import tarfile

import pytest
from binaries import dll, elf, program, universal
from fakes import SEALED_LLVM, SITE, conda, contents, tar, wheel

from mlir_linkcheck import check_paths


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    return elf(tmp_path_factory.mktemp("good") / "libMLIR.so", SEALED_LLVM)


@pytest.fixture(scope="module")
def broken(good):
    """The bytes of a library that needs libMLIR.so beside it."""
    return elf(good.with_name("broken.so"), needs=[good], rpath="$ORIGIN").read_bytes()


def test_each_archive_in_a_folder_is_read_by_itself(good, broken, linkcheck, tmp_path):
    conda(tmp_path / "linux-64/a.conda", {"lib/liba.so": broken})
    conda(tmp_path / "linux-64/b.CONDA", {"lib/libMLIR.so": good.read_bytes()})
    (tmp_path / "linux-64/c.Tar.BZ2").write_bytes(bz2.compress(tar({"lib/liba.so": good.read_bytes()})))
    wheel(tmp_path / "dist/d.WHL", {"d/ext.so": good.read_bytes()})
    report = linkcheck(tmp_path)
    assert (report.status, report.binaries, len(report.copies["llvm"])) == (1, 4, 3)
    assert [found["files"] for found in report.findings] == [[f"{tmp_path}/linux-64/a.conda!lib/liba.so"]]


def test_a_binary_that_a_later_archive_replaces_is_read_too(good, broken, linkcheck, tmp_path):
    old, new = (
        wheel(tmp_path / f"a-{n}.whl", {"a/ext.so": data}) for n, data in enumerate((broken, good.read_bytes()))
    )
    assert [found["files"] for found in linkcheck(old, new).findings] == [[f"{old}!a/ext.so"]]


def test_environments_in_a_folder_are_read_by_themselves(good, broken, linkcheck, tmp_path):
    for name in ("one", "two"):
        (tmp_path / name / "conda-meta").mkdir(parents=True)
        (tmp_path / name / "bin").mkdir()
        (tmp_path / name / "libMLIR.so").write_bytes(good.read_bytes())
    # An environment never loads its package cache, or archives and Windows files that are some package's data.
    conda(tmp_path / "one/pkgs/a.conda", {"lib/liba.so": broken})
    wheel(tmp_path / "one/share/a.whl", {"ext.so": broken})
    (tmp_path / "one/sample.dll").write_text("hello")
    report = linkcheck(tmp_path)
    assert (report.status, report.binaries, report.findings) == (0, 2, [])


def test_pips_windows_launchers_are_no_part_of_a_unix_environment(linkcheck, tmp_path):
    dll(tmp_path / SITE / "pip/t64.exe")
    (tmp_path / "pyvenv.cfg").touch()
    assert linkcheck(tmp_path).binaries == 1
    (tmp_path / "bin").mkdir()
    assert linkcheck(tmp_path).binaries == 0


@pytest.mark.parametrize("source", ["checkout", "prefix/src", "."])
def test_a_package_that_is_a_link(broken, linkcheck, tmp_path, source):
    (tmp_path / source).mkdir(parents=True, exist_ok=True)
    (tmp_path / source / "ext.so").write_bytes(broken)
    (tmp_path / source / "loop").symlink_to(".")
    (tmp_path / "prefix" / SITE).mkdir(parents=True)
    (tmp_path / "prefix" / SITE / "a").symlink_to(tmp_path / source)
    for given in (tmp_path / "prefix", tmp_path / "prefix" / SITE):
        report = linkcheck(given)
        assert (report.binaries, report.errors) == (1, ["missing-library"])


def test_a_package_that_is_a_dangling_link(linkcheck, tmp_path):
    (tmp_path / SITE).mkdir(parents=True)
    (tmp_path / SITE / "a").symlink_to("gone")
    assert linkcheck(tmp_path).unreadable == [f"{tmp_path}/{SITE}/a: dangling link to gone"]


def test_nothing_to_read_is_not_clean(good, linkcheck, tmp_path, monkeypatch):
    monkeypatch.chdir(good.parent)
    (tmp_path / "README").touch()
    reasons = {"": "an empty argument", tmp_path: "holds no binary", tmp_path / "README": "not an ELF"}
    (unlinked := good.with_name("a.o")).write_bytes(good.read_bytes()[:16] + b"\1" + good.read_bytes()[17:])  # ET_REL
    reasons[unlinked] = "not a program"
    for given, reason in reasons.items():
        report = linkcheck(given)
        assert (report.status, report.binaries, reason in report.stderr) == (2, 0, True)
    assert check_paths([]).exit_status == 2


def test_a_package_without_binaries_says_so(linkcheck, tmp_path):
    report = linkcheck(wheel(tmp_path / "a.whl", {"a.py": ""}))
    assert (report.status, report.notes) == (0, ["no-binaries"])


def test_other_archives_are_named(good, linkcheck, tmp_path):
    (tmp_path / "liba.so").write_bytes(good.read_bytes())
    (tmp_path / "more.tar.gz").touch()
    report = linkcheck(tmp_path)
    assert (report.warnings, report.findings[0]["files"]) == (["not-read"], [str(tmp_path / "more.tar.gz")])


def test_what_only_a_linker_reads_is_no_fault(good, linkcheck, tmp_path):
    (tmp_path / "liba.so").write_bytes(good.read_bytes())
    (tmp_path / "libgcc_s.so").write_text("/* ld script */ GROUP ( libgcc_s.so.1 )")
    (tmp_path / "libclang_rt.osx.a").write_bytes(universal(b"!<arch>\n", b"!<arch>\n"))
    report = linkcheck(tmp_path)
    assert (report.status, report.binaries) == (0, 1)


def test_a_wheels_data_folders_are_where_pip_puts_them(linkcheck, tmp_path):
    data = tmp_path / "a-1.data"
    shared = elf(data / "data/lib/libshared.so")
    core = elf(data / "platlib/a/libcore.so", needs=[shared], rpath="$ORIGIN/../../..")
    elf(tmp_path / "a/ext.so", needs=[core], rpath="$ORIGIN")
    program(data / "scripts/good", needs=[core], rpath="$ORIGIN/../lib/python3.11/site-packages/a")
    program(data / "scripts/bad", needs=[shared], rpath="$ORIGIN/../data/lib")
    report = linkcheck(wheel(tmp_path / "a-1-cp311-cp311-linux.whl", contents(tmp_path)))
    assert (report.binaries, report.errors) == (5, ["missing-library"])
    assert [found["files"] for found in report.findings] == [["a-1-cp311-cp311-linux.whl!bin/bad"]]


def test_a_wheel_may_need_a_library_of_its_dependency(good, linkcheck, tmp_path):
    elf(tmp_path / "a/ext.so", needs=[good], rpath="$ORIGIN/../b_libs")
    user = wheel(tmp_path / "a.whl", contents(tmp_path), ["B.libs ==1", "pytest; extra == 'test'"])
    assert linkcheck(user).warnings == ["missing-library"]
    assert linkcheck(user, wheel(tmp_path / "b_libs.whl", {"b_libs/libMLIR.so": good.read_bytes()})).findings == []
    assert linkcheck(user, wheel(tmp_path / "b_libs.whl", {})).errors == ["missing-library"]


def test_a_conda_package_may_need_a_library_of_its_dependency(broken, linkcheck, tmp_path):
    user = conda(tmp_path / "a.conda", {"lib/liba.so": broken}, ["b >=1", "__glibc"])
    assert linkcheck(user).notes == ["missing-library"]
    assert linkcheck(user, conda(tmp_path / "b.conda", {})).errors == ["missing-library"]


@pytest.mark.parametrize("cut", [512, 700, 1024])
def test_a_tar_bz2_of_several_streams(broken, linkcheck, tmp_path, cut):
    data = tar({"README": b"hello", "lib/liba.so": broken})
    (tmp_path / "a.tar.bz2").write_bytes(bz2.compress(data[:cut]) + bz2.compress(data[cut:]))
    assert linkcheck(tmp_path / "a.tar.bz2").errors == ["missing-library"]
    (tmp_path / "a.tar.bz2").write_bytes(bz2.compress(data[:cut]))
    assert "damaged archive" in linkcheck(tmp_path / "a.tar.bz2").stderr


def test_links_in_a_package_stay_links(good, broken, linkcheck, tmp_path):
    (lib := tmp_path / "lib").mkdir()
    (lib / "liba.so").write_bytes(broken)
    (lib / "libreal.so").write_bytes(good.read_bytes())
    os.link(lib / "libreal.so", lib / "libsame.so")
    (lib / "libMLIR.so").symlink_to("libsame.so")
    with tarfile.open(tmp_path / "a.tar.bz2", "w:bz2") as archive:
        archive.add(lib, "lib")
    report = linkcheck(tmp_path / "a.tar.bz2")
    assert (report.status, report.binaries, report.findings) == (0, 2, [])


def test_a_folder_deeper_than_pythons_recursion(broken, linkcheck, tmp_path):
    folders = [tmp_path]
    for _ in range(min(1100, (os.pathconf(tmp_path, "PC_PATH_MAX") - len(str(tmp_path)) - 20) // 2)):
        folders.append(f"{folders[-1]}/d")
        os.mkdir(folders[-1])
    (library := tmp_path / folders[-1] / "liba.so").write_bytes(broken)
    try:
        assert linkcheck(tmp_path).errors == ["missing-library"]
    finally:  # pytest's own removal may recurse
        library.unlink()
        for folder in reversed(folders[1:]):
            os.rmdir(folder)


def test_the_json_keys(broken, linkcheck, tmp_path):
    report = linkcheck(wheel(tmp_path / "a.whl", {"ext.so": broken}))
    assert {"binaries", "copies", "findings", "unreadable"} <= vars(report).keys()
    assert list(report.findings[0]) == ["severity", "kind", "message", "chains", "fix", "files"]
