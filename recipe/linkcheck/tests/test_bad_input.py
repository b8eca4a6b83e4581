import io
import os
import tarfile
import zipfile

import pytest
from binaries import elf

from mlir_linkcheck import check_paths, cli


def refused(capsys, *arguments):
    assert cli.main([str(argument) for argument in arguments]) == 2
    return capsys.readouterr().err


@pytest.mark.parametrize("size", [4, 60, 1100, -1])
def test_a_library_that_is_cut_short(tmp_path, capsys, size):
    library = elf(tmp_path / "liba.so")
    library.write_bytes(library.read_bytes()[:size])
    for given in (tmp_path, library):
        assert "liba.so: truncated" in refused(capsys, given)


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"\xcf\xfa\xed\xfe" + bytes(9), "truncated"), (b"hello", "not an ELF"), (b"", "not an ELF")],
    ids=["Mach-O", "text", "empty"],
)
@pytest.mark.parametrize("name", ["liba.so", "a.DLL"])
def test_a_damaged_library(tmp_path, capsys, content, message, name):
    (tmp_path / name).write_bytes(content)
    for given in (tmp_path, tmp_path / name):
        assert f"{name}: {message}" in refused(capsys, given)


@pytest.mark.parametrize(
    ("target", "message"), [("gone.so", "dangling link to gone.so"), ("liba.so", "Too many levels")]
)
def test_a_broken_link(tmp_path, capsys, target, message):
    (tmp_path / "liba.so").symlink_to(target)
    (tmp_path / "folder").symlink_to(".")
    for given in (tmp_path, tmp_path / "liba.so"):
        assert message in refused(capsys, given)


def test_a_pipe_is_not_opened(tmp_path, capsys):
    os.mkfifo(tmp_path / "liba.so")
    assert "not a regular file" in refused(capsys, tmp_path / "liba.so")
    assert check_paths([tmp_path]).binaries == 0


@pytest.mark.parametrize("member", ["../out.so", "a/../../out.so", "{tmp}/out.so"])
def test_a_wheel_member_that_leaves(tmp_path, capsys, member):
    with zipfile.ZipFile(tmp_path / "a.whl", "w") as wheel:
        wheel.writestr(member.format(tmp=tmp_path), "x")
    assert "leaves the archive's folder" in refused(capsys, tmp_path / "a.whl")
    assert not (tmp_path / "out.so").exists()


def test_a_package_link_that_leaves(tmp_path, capsys):
    with tarfile.open(tmp_path / "a.tar.bz2", "w:bz2") as archive:
        link = tarfile.TarInfo("lib")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        archive.addfile(link)
        archive.addfile(tarfile.TarInfo("lib/out.so"), io.BytesIO())
    assert "leaves the archive's folder" in refused(capsys, tmp_path / "a.tar.bz2")
    assert not (tmp_path / "out.so").exists()


def test_an_archive_past_the_limit(tmp_path, capsys):
    with zipfile.ZipFile(tmp_path / "a.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.writestr("zeros", bytes(1_100_000))
    assert "more than 1 MB" in refused(capsys, "--max-unpacked", 1, tmp_path / "a.whl")


def test_a_member_too_deep(tmp_path, capsys):
    with zipfile.ZipFile(tmp_path / "a.whl", "w") as wheel:
        wheel.writestr("d/" * 1500 + "a.py", "")
    assert "more than 200 folders deep" in refused(capsys, tmp_path / "a.whl")


@pytest.mark.parametrize("name", ["a.whl", "a.conda", "a.tar.bz2"])
def test_a_damaged_archive(tmp_path, capsys, name):
    (tmp_path / name).write_text("hello")
    assert "damaged archive" in refused(capsys, tmp_path / name)


def test_odd_names_are_read_and_printed_safely(tmp_path, capsys):
    name = os.fsdecode(b"a\n\x1b[2J\xff")
    (tmp_path / f"{name}.so").write_text("hello")
    elf(tmp_path / "liba.so").rename(tmp_path / f"{name}.so.1")
    assert r"a\n\x1b[2J\udcff.so: not an ELF" in refused(capsys, tmp_path)
    assert check_paths([tmp_path]).binaries == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent"], "no such file"),
        (["--import", "absent_module"], "No module named 'absent_module'"),
        (["--import", "a b"], "not a module's name"),
        (["--import", "os", "--python", "/absent"], "/absent: No such file"),
    ],
)
def test_a_wrong_argument(capsys, arguments, message):
    assert message in refused(capsys, *arguments)


@pytest.mark.parametrize("arguments", [[], ["a", "--import", "b"]])
def test_usage(arguments):
    with pytest.raises(SystemExit, match="2"):
        cli.main(arguments)
