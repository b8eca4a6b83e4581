"""The source, checked and cut down to the twentieth of llvm-project that MLIR needs."""

import hashlib
import io
import lzma
import re
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from feedstock import download
from feedstock.errors import Failure
from feedstock.recipe import Recipe

_FOLDERS = ("cmake/", "llvm/cmake/", "llvm/utils/lit/", "mlir/", "third-party/")
_VERSION_FILE = "cmake/Modules/LLVMVersion.cmake"
_Members = Iterator[tuple[str, tarfile.TarInfo, IO[bytes] | None]]


@dataclass(frozen=True)
class Source:
    """An uncompressed tarball, named after its own checksum."""

    file: Path

    @property
    def sha256(self) -> str:
        return self.file.stem


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _from_tarball(file: Path) -> _Members:
    with tarfile.open(file) as archive:
        for member in archive:
            parts = PurePosixPath(member.name).parts
            name = "/".join(parts[1:])
            if name.startswith(_FOLDERS) and ".." not in parts and (member.isfile() or member.issym()):
                yield name, member, archive.extractfile(member) if member.isfile() else None


def _from_checkout(root: Path) -> _Members:
    for path in (path for folder in _FOLDERS for path in sorted((root / folder).rglob("*"))):
        member, name = tarfile.TarInfo(), path.relative_to(root).as_posix()
        if path.is_symlink():
            member.type, member.linkname = tarfile.SYMTYPE, str(path.readlink())
            yield name, member, None
        elif path.is_file():
            member.size, member.mode = path.stat().st_size, path.stat().st_mode
            with path.open("rb") as stream:
                yield name, member, stream


def _check_version(text: bytes, origin: Path, version: str) -> None:
    found = b".".join(re.findall(rb"set\(LLVM_VERSION_(?:MAJOR|MINOR|PATCH) (\d+)\)", text)).decode()
    if found != version:
        raise Failure(
            f"{origin} is LLVM {found or 'of an unknown version'}, but the recipe builds {version}. "
            "Give the matching source, or change the version in recipe/recipe.yaml."
        )


def _trim(origin: Path, version: str, store: Path) -> Source:
    """The same files give the same bytes, whatever their dates and owners."""
    unfinished, checked, has_mlir = store / "unfinished", False, False
    try:
        with tarfile.open(unfinished, "w") as archive:
            for name, member, stream in _from_checkout(origin) if origin.is_dir() else _from_tarball(origin):
                entry = tarfile.TarInfo(f"llvm-project/{name}")
                entry.type, entry.linkname, entry.size = member.type, member.linkname, member.size
                entry.mode = 0o755 if member.mode & 0o100 else 0o644
                content = stream.read() if stream else b""
                if name == _VERSION_FILE:
                    _check_version(content, origin, version)
                    checked = True
                has_mlir |= name == "mlir/CMakeLists.txt"
                archive.addfile(entry, io.BytesIO(content))
        if not (checked and has_mlir):
            raise Failure(f"{origin} lacks mlir/ or {_VERSION_FILE}. Give the whole llvm-project of LLVM {version}.")
        return Source(unfinished.replace(store / f"{_sha256(unfinished)}.tar"))
    except (tarfile.TarError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise Failure(f"{origin} is not a whole tarball ({error}). Download it again.") from None
    finally:
        unfinished.unlink(missing_ok=True)


def _recall(store: Path, version: str, checksum: str) -> Source | None:
    link = store / f"{version}-from-{checksum}"
    if link.exists() and _sha256(link) == link.resolve().stem:
        return Source(link.resolve())
    return None


def _admit(file: Path, expected: str | None, version: str, store: Path) -> Source:
    checksum = _sha256(file)
    if expected and checksum != expected:
        raise Failure(
            f"{file.name} has sha256 {checksum}, but the recipe expects {expected}. "
            "Download it again; after a version bump, update the checksums in recipe/recipe.yaml."
        )
    if source := _recall(store, version, checksum):
        return source
    source = _trim(file, version, store)
    link = store / f"{version}-from-{checksum}"
    link.unlink(missing_ok=True)
    link.symlink_to(source.file.name)
    return source


def obtain(recipe: Recipe, given: Path | None, store: Path) -> Source:
    store.mkdir(parents=True, exist_ok=True)
    version, url = recipe.version, recipe.upstream_url
    checksums = {
        url.rpartition("/")[2]: recipe.context["upstream_sha256"],
        download.debian_name(version): recipe.context["debian_sha256"],
    }
    if given and given.is_dir():
        return _trim(given, version, store)
    if given:
        return _admit(given, checksums.get(given.name), version, store)

    for checksum in checksums.values():
        if source := _recall(store, version, checksum):
            return source
    problems = []
    for fetch in (partial(download.from_upstream, url), partial(download.from_debian, version)):
        with tempfile.TemporaryDirectory(dir=store) as folder:
            try:
                file = fetch(Path(folder))
            except Failure as problem:
                problems.append(f"\n  {problem}")
                continue
            return _admit(file, checksums[file.name], version, store)
    raise Failure(
        f"no source is within reach. Fetch LLVM {version} yourself and pass --source PATH.{''.join(problems)}"
    )
