import hashlib
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from feedstock import download, source
from feedstock.errors import Failure
from feedstock.recipe import Recipe

UPSTREAM, DEBIAN = "llvm-project-1.2.3.src.tar.xz", "llvm-toolchain-1_1.2.3.orig.tar.xz"


@pytest.fixture
def tarball(checkout, tmp_path):
    with tarfile.open(tmp_path / UPSTREAM, "w:xz") as archive:
        archive.add(checkout, "top")
    return tmp_path / UPSTREAM


@pytest.fixture
def recipe(toy, tarball):
    recipe, checksum = Recipe(toy), hashlib.sha256(tarball.read_bytes()).hexdigest()
    recipe.context.update(upstream_url=tarball.as_uri(), upstream_sha256=checksum, debian_sha256=checksum)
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
    monkeypatch.setattr(download, "from_debian", lambda _, folder: Path(shutil.copy(moved, folder)))
    assert source.obtain(recipe, None, cache.sources) == source.obtain(recipe, moved, cache.sources)


def test_no_source_in_reach(recipe, tarball, cache, monkeypatch):
    tarball.unlink()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(Failure, match=r"(?s)pass --source PATH.*llvm-project-1\.2\.3.*no apt-get"):
        source.obtain(recipe, None, cache.sources)


@pytest.mark.parametrize("given", [False, True])
def test_wrong_checksum(recipe, tarball, cache, given):
    tarball.write_bytes(tarball.read_bytes() + b"\0")
    with pytest.raises(Failure, match=f"but the recipe expects {recipe.context['upstream_sha256']}"):
        source.obtain(recipe, tarball if given else None, cache.sources)


def test_a_checkout_is_known_by_its_content(recipe, checkout, cache):
    first = source.obtain(recipe, checkout, cache.sources)
    os.utime(checkout / "mlir/CMakeLists.txt", (1, 1))
    assert source.obtain(recipe, checkout, cache.sources) == first
    (checkout / "mlir/CMakeLists.txt").write_text("edited")
    assert source.obtain(recipe, checkout, cache.sources) != first


def test_another_version_is_refused_by_name(recipe, checkout, tarball, cache):
    recipe.context["version"] = "4.5.6"
    for given in (checkout, tarball.rename(tarball.with_name("mine.tar.xz"))):
        with pytest.raises(Failure, match=r"is LLVM 1\.2\.3, but the recipe builds 4\.5\.6"):
            source.obtain(recipe, given, cache.sources)


def test_what_is_no_source(recipe, tarball, tmp_path, cache):
    (tmp_path / "short.tar.xz").write_bytes(tarball.read_bytes()[:200])
    with pytest.raises(Failure, match="not a whole tarball"):
        source.obtain(recipe, tmp_path / "short.tar.xz", cache.sources)
    with pytest.raises(Failure, match="lacks mlir/"):
        source.obtain(recipe, tmp_path, cache.sources)
    assert not list(cache.sources.iterdir())
