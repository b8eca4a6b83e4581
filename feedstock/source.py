"""The source, checked and cut down to the twentieth of llvm-project that MLIR needs."""

import hashlib
import io
import lzma
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from feedstock import debian, download
from feedstock.errors import Failure
from feedstock.recipe import Recipe

_FOLDERS = ("cmake/", "llvm/cmake/", "llvm/utils/lit/", "mlir/", "third-party/")
# What recipe/notices.sh reads. None of it is compiled, so it is kept beside the source.
_SUPPORT = "llvm/lib/Support/"
_NOTICES = tuple(
    _SUPPORT + name
    for name in (
        *("BLAKE3/LICENSE", "COPYRIGHT.regex", "ConvertUTF.cpp", "MD5.cpp"),
        *("UnicodeNameToCodepointGenerated.cpp", "regstrlcpy.c", "xxhash.cpp"),
    )
)
_VERSION_FILE = "cmake/Modules/LLVMVersion.cmake"
_Members = Iterator[tuple[str, tarfile.TarInfo, bytes]]


@dataclass(frozen=True)
class Source:
    """An uncompressed tarball, named after its own checksum."""

    file: Path

    @property
    def sha256(self) -> str:
        return self.file.stem

    @property
    def notices(self) -> Path:
        """A folder with the files of llvm/lib/Support that have licences of their own."""
        return self.file.with_suffix(".notices")


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _read_to_the_end(archive: tarfile.TarFile) -> None:
    """tarfile takes any bad header for the end, and stops short of the compressor's checksum."""
    archive.fileobj.seek(archive.offset + tarfile.BLOCKSIZE)  # reading a hard link has moved it
    rest = iter(partial(archive.fileobj.read, 1 << 20), b"")
    if {any(chunk) for chunk in rest} != {False}:
        raise tarfile.ReadError("it breaks off before its end")


def _from_tarball(file: Path) -> _Members:
    try:
        with tarfile.open(file) as archive:
            for member in archive:
                parts = PurePosixPath(member.name).parts
                name = "/".join(parts[1:])
                if not (name.startswith(_FOLDERS) or name in _NOTICES) or ".." in parts:
                    continue
                if member.issym():
                    yield name, member, b""
                elif stream := archive.extractfile(member):  # a file, or a hard link to one
                    yield name, member, stream.read()
            _read_to_the_end(archive)
    # gzip and bz2 raise OSError, and a hard link to nothing KeyError.
    except (tarfile.TarError, EOFError, KeyError, OSError, lzma.LZMAError, zlib.error) as error:
        if zipfile.is_zipfile(file):
            raise Failure(f"{file} is a zip archive. Unpack it, and give the folder.") from None
        raise Failure(
            f"{file} is not a whole tarball ({str(error).splitlines()[0].rstrip(':')}). If it is a .tar, .tar.gz, "
            ".tar.bz2 or .tar.xz, download it again; unpack any other kind, and give the folder."
        ) from None


def _from_checkout(root: Path) -> _Members:
    paths = [path for folder in _FOLDERS for path in sorted((root / folder).rglob("*"))]
    for path in (*paths, *(root / name for name in _NOTICES)):
        member, name = tarfile.TarInfo(), path.relative_to(root).as_posix()
        if path.is_symlink():
            member.type, member.linkname = tarfile.SYMTYPE, str(path.readlink())
            yield name, member, b""
        elif path.is_file():
            member.mode = path.stat().st_mode
            yield name, member, path.read_bytes()


def _version(text: bytes) -> str:
    return b".".join(re.findall(rb"set\(LLVM_VERSION_(?:MAJOR|MINOR|PATCH) (\d+)\)", text)).decode()


def _check_version(text: bytes, origin: Path, version: str) -> None:
    found = _version(text)
    if found != version:
        raise Failure(
            f"{origin} is LLVM {found or 'of an unknown version'}, but the recipe builds {version}. "
            "Give the matching source, choose its version with --mlir, or change it in recipe/conda_build_config.yaml."
        )


def _keep_notices(notices: Mapping[str, bytes], folder: Path) -> None:
    """The folder is whole, or absent."""
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        new = Path(scratch, "new")
        new.mkdir()
        for name, content in notices.items():
            (new / name).parent.mkdir(exist_ok=True)
            (new / name).write_bytes(content)
        if folder.exists():
            folder.rename(Path(scratch, "old"))
        new.rename(folder)


def _trim(origin: Path, version: str, store: Path) -> Source:
    """The same files give the same bytes, whatever their dates and owners."""
    unfinished, checked, has_mlir = store / "unfinished", False, False
    notices = {}
    try:
        with tarfile.open(unfinished, "w") as archive:
            for name, member, content in _from_checkout(origin) if origin.is_dir() else _from_tarball(origin):
                if name in _NOTICES:
                    notices[name.removeprefix(_SUPPORT)] = content
                    continue
                entry = tarfile.TarInfo(f"llvm-project/{name}")
                if member.issym():
                    entry.type, entry.linkname = member.type, member.linkname
                entry.size = len(content)
                entry.mode = 0o755 if member.mode & 0o100 else 0o644
                if name == _VERSION_FILE:
                    _check_version(content, origin, version)
                    checked = True
                has_mlir |= name == "mlir/CMakeLists.txt"
                archive.addfile(entry, io.BytesIO(content))
        if not (checked and has_mlir):
            raise Failure(f"{origin} lacks mlir/ or {_VERSION_FILE}. Give the whole llvm-project of LLVM {version}.")
        source = Source(unfinished.replace(store / f"{_sha256(unfinished)}.tar"))
        _keep_notices(notices, source.notices)
        return source
    finally:
        unfinished.unlink(missing_ok=True)


def of_any_version(origin: Path, store: Path) -> tuple[Source, str]:
    """A source that the recipe need not have an entry for, and its version."""
    members = _from_checkout(origin) if origin.is_dir() else _from_tarball(origin)
    version = next((_version(content) for name, _, content in members if name == _VERSION_FILE), None)
    if not version:
        raise Failure(f"{origin} has no version in {_VERSION_FILE}. Give a whole llvm-project.")
    return _trim(origin, version, store), version


def _recall(store: Path, version: str, checksum: str) -> Source | None:
    link = store / f"{version}-from-{checksum}"
    source = Source(link.resolve())
    if link.exists() and source.notices.is_dir() and _sha256(link) == source.sha256:
        return source
    return None


def _admit(file: Path, expected: str | None, version: str, store: Path) -> Source:
    checksum = _sha256(file)
    if expected and checksum != expected:
        raise Failure(
            f"{file.name} has sha256 {checksum}, but the recipe expects {expected}. "
            "Download it again; after a version bump, update the checksums in recipe/conda_build_config.yaml."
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
        url.rpartition("/")[2]: recipe.entry.upstream_sha256,
        debian.file_name(version): recipe.entry.debian_sha256,
    }
    if given and given.is_dir():
        return _trim(given, version, store)
    if given:
        return _admit(given, checksums.get(given.name), version, store)

    for checksum in checksums.values():
        if source := _recall(store, version, checksum):
            return source
    problems = []
    for fetch in (partial(download.from_upstream, url), partial(debian.fetch, version)):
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
