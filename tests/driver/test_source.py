import hashlib
import os
import random
import shutil
import tarfile
from pathlib import Path

import pytest

from feedstock import debian, source
from feedstock.errors import Failure
from feedstock.recipe import Recipe
from standins.variants import write_versions

UPSTREAM, DEBIAN = "llvm-project-1.2.3.src.tar.xz", "llvm-toolchain-1_1.2.3.orig.tar.xz"


@pytest.fixture
def tarball(checkout, tmp_path):
    with tarfile.open(tmp_path / UPSTREAM, "w:xz") as archive:
        archive.add(checkout, "top")
    return tmp_path / UPSTREAM


@pytest.fixture
def recipe(toy, tarball):
    recipe, checksum = Recipe(toy), hashlib.sha256(tarball.read_bytes()).hexdigest()
    recipe.context.update(upstream_url=tarball.as_uri())
    write_versions(toy, ("1.2.3", 0, checksum, checksum))
    return recipe


def test_upstream_is_trimmed_and_fetched_once(recipe, tarball, cache):
    first = source.obtain(recipe, None, cache.sources)
    with tarfile.open(first.file) as archive:
        assert archive.getnames() == [
            "llvm-project/cmake/Modules/LLVMVersion.cmake",
            "llvm-project/mlir/CMakeLists.txt",
        ]
    assert first.sha256 == hashlib.sha256(first.file.read_bytes()).hexdigest()
    tarball.unlink()
    assert source.obtain(recipe, None, cache.sources) == first


def test_debian_is_the_fallback(recipe, tarball, cache, monkeypatch):
    moved = tarball.rename(tarball.with_name(DEBIAN))
    monkeypatch.setattr(debian, "fetch", lambda _, folder: Path(shutil.copy(moved, folder)))
    assert source.obtain(recipe, None, cache.sources) == source.obtain(recipe, moved, cache.sources)


def test_no_source_in_reach(recipe, tarball, cache, monkeypatch):
    tarball.unlink()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(Failure, match=r"(?s)pass --source PATH.*llvm-project-1\.2\.3.*no apt-get"):
        source.obtain(recipe, None, cache.sources)


@pytest.mark.parametrize("given", [False, True])
def test_wrong_checksum(recipe, tarball, cache, given):
    tarball.write_bytes(tarball.read_bytes() + b"\0")
    with pytest.raises(Failure, match=f"but the recipe expects {recipe.entry.upstream_sha256}"):
        source.obtain(recipe, tarball if given else None, cache.sources)


def test_a_checkout_is_known_by_its_content(recipe, checkout, cache):
    first = source.obtain(recipe, checkout, cache.sources)
    os.utime(checkout / "mlir/CMakeLists.txt", (1, 1))
    assert source.obtain(recipe, checkout, cache.sources) == first
    (checkout / "mlir/CMakeLists.txt").write_text("edited")
    assert source.obtain(recipe, checkout, cache.sources) != first


def test_another_version_is_refused_by_name(recipe, checkout, tarball, cache):
    write_versions(recipe.folder, ("4.5.6", 0, "none", "none"))
    for given in (checkout, tarball.rename(tarball.with_name("mine.tar.xz"))):
        with pytest.raises(Failure, match=r"is LLVM 1\.2\.3, but the recipe builds 4\.5\.6"):
            source.obtain(recipe, given, cache.sources)


def pack(checkout, file):
    """With MLIR's required files first, and more after them."""
    for number in range(5):
        (checkout / f"mlir/file{number}").write_bytes(random.Random(number).randbytes(20_000))
    with tarfile.open(file, "w:" + file.suffix[1:].replace("tar", "")) as archive:
        archive.add(checkout, "top")
    return file


@pytest.mark.parametrize("suffix", ["tar", "tar.gz", "tar.bz2", "tar.xz"])
def test_each_kind_of_tarball_gives_the_checkouts_files(recipe, checkout, tmp_path, cache, suffix):
    (checkout / "mlir/hard").hardlink_to(checkout / "mlir/CMakeLists.txt")
    (checkout / "mlir/soft").symlink_to("hard")
    trimmed = [
        source.obtain(recipe, given, cache.sources) for given in (pack(checkout, tmp_path / f"a.{suffix}"), checkout)
    ]
    contents = []
    for each in trimmed:
        with tarfile.open(each.file) as archive:
            contents.append({member.name: (member.issym(), archive.extractfile(member).read()) for member in archive})
    assert contents[0] == contents[1]
    assert contents[0]["llvm-project/mlir/hard"] == (False, b"upstream\n")


@pytest.mark.parametrize("suffix", ["tar.gz", "tar.bz2", "tar.xz"])
def test_damage_anywhere_in_a_compressed_tarball_is_found(recipe, checkout, tmp_path, cache, suffix):
    file = pack(checkout, tmp_path / f"a.{suffix}")
    whole = file.read_bytes()
    for place in (*range(100, len(whole), len(whole) // 7), len(whole) - 6):
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 0x10]) + whole[place + 1 :]):
            file.write_bytes(damaged)
            # Damage to the version's own file is found first.
            with pytest.raises(Failure, match=r"not a whole tarball|but the recipe builds"):
                source.obtain(recipe, file, cache.sources)
    assert not list(cache.sources.iterdir())


@pytest.mark.parametrize("cut", [False, True])
def test_a_plain_tarball_that_breaks_off_between_files(recipe, checkout, tmp_path, cache, cut):
    file = pack(checkout, tmp_path / "a.tar")
    whole = file.read_bytes()
    place = whole.index(b"top/mlir/file3") - 1024  # its extended header
    file.write_bytes(whole[:place] if cut else whole[:place] + b"?" + whole[place + 1 :])
    with pytest.raises(Failure, match="breaks off"):
        source.obtain(recipe, file, cache.sources)


def test_a_zip_is_to_be_unpacked(recipe, checkout, tmp_path, cache):
    with pytest.raises(Failure, match=r"is a zip archive\. Unpack it, and give the folder\.$"):
        source.obtain(recipe, Path(shutil.make_archive(tmp_path / "llvm", "zip", checkout)), cache.sources)


def test_what_is_no_source(recipe, tarball, tmp_path, cache):
    (tmp_path / "short.tar.xz").write_bytes(tarball.read_bytes()[:200])
    with pytest.raises(Failure, match="not a whole tarball"):
        source.obtain(recipe, tmp_path / "short.tar.xz", cache.sources)
    with pytest.raises(Failure, match="lacks mlir/"):
        source.obtain(recipe, tmp_path, cache.sources)
    assert not list(cache.sources.iterdir())
