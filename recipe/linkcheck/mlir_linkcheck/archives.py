"""Unpack wheels and conda packages as if installed, within a folder and a size limit."""

import bz2
import email
import json
import lzma
import os
import re
import shutil
import sys
import tarfile
import warnings
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO, Literal

import zstandard

from mlir_linkcheck.formats import format_of
from mlir_linkcheck.report import InputError

Kind = Literal["wheel", "conda"]
DEFAULT_LIMIT_MB = 8000
_BLOCK = 4096  # what an entry costs at least, so that countless empty files also reach the limit
_DEEPEST = 200  # folders; Python removes them by recursion
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zstandard.ZstdError, zlib.error, lzma.LZMAError, EOFError)


def kind_of(file: Path) -> Kind | None:
    name = file.name.lower()
    return "wheel" if name.endswith(".whl") else "conda" if name.endswith((".conda", ".tar.bz2")) else None


def _package_name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


def _site_packages(wheel: Path) -> str:
    """Where the Python that `wheel` is for, or else this one, installs it."""
    tag = re.search(r"-cp3\d+-cp3(\d+t?)", wheel.name)
    return f"lib/python3.{tag[1] if tag else sys.version_info.minor}/site-packages"


class _Member(tarfile.TarInfo):
    """By itself, tarfile takes a damaged or missing header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> "_Member":
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from None


class Unpacker:
    """Archives given together land in one folder."""

    def __init__(self, folder: Path, limit_mb: int, archives: list[Path]) -> None:
        self.folder = folder
        # The most specific wheel chooses the Python.
        self.site_packages = folder / _site_packages(max(archives, key=lambda file: file.name.count("-cp3")))
        # The archives that lost a binary to a later one.
        self.overwritten: set[Path] = set()
        self._limit_mb = limit_mb
        self._size = 0
        self._given: set[str] = set()
        self._required: set[str] = set()
        self._sources: dict[Path, Path] = {}
        self._current = archives[0]

    @property
    def lacks_dependencies(self) -> bool:
        return not self._required <= self._given

    def _count(self, size: int) -> None:
        self._size += size
        if self._size > self._limit_mb * 10**6:
            raise InputError(f"unpacks to more than {self._limit_mb} MB; --max-unpacked raises the limit")

    def _place(self, base: Path, name: str, size: int) -> Path:
        self._count(max(size, _BLOCK))
        # Resolving the parent catches a path through a link that an earlier member made.
        parent = Path(os.path.realpath((base / name).parent))
        if ".." in PurePosixPath(name).parts or not parent.is_relative_to(self.folder):
            raise InputError(f"the member '{name}' leaves the archive's folder")
        if len(parent.relative_to(self.folder).parts) > _DEEPEST:
            raise InputError(f"a member is more than {_DEEPEST} folders deep")
        parent.mkdir(parents=True, exist_ok=True)
        path = parent / PurePosixPath(name).name
        earlier = self._sources.get(path, self._current)
        if earlier != self._current and path.is_file() and format_of(path):
            self.overwritten.add(earlier)
        self._sources[path] = self._current
        path.unlink(missing_ok=True)
        return path

    def _write(self, base: Path, name: str, size: int, stream: IO[bytes]) -> None:
        with self._place(base, name, size).open("wb") as target:
            shutil.copyfileobj(stream, target)

    def _link(self, member: tarfile.TarInfo) -> None:
        link = self._place(self.folder, member.name, 0)
        target = (link.parent if member.issym() else self.folder) / member.linkname
        if not Path(os.path.realpath(target)).is_relative_to(self.folder):
            raise InputError(f"the link '{member.name}' leaves the archive's folder")
        if member.issym():
            link.symlink_to(member.linkname)
        else:
            link.hardlink_to(os.path.realpath(target))

    def _unpack_tar(self, tar: IO[bytes] | bz2.BZ2File) -> None:
        with tarfile.open(fileobj=tar, mode="r|", tarinfo=_Member) as archive:
            for member in archive:
                if member.issym() or member.islnk():
                    self._link(member)
                elif member.isfile() and (stream := archive.extractfile(member)):
                    self._write(self.folder, member.name, member.size, stream)
                else:
                    self._count(_BLOCK)
        while rest := tar.read(1 << 20):  # the checksum comes last
            self._count(len(rest))

    def _unpack_conda(self, file: Path) -> None:
        if file.suffix.lower() == ".bz2":
            with bz2.open(file) as tar:  # unlike tarfile's own reader, it goes on after the first stream
                self._unpack_tar(tar)
        else:
            with zipfile.ZipFile(file) as outer:
                parts = [name for name in outer.namelist() if name.endswith(".tar.zst")]
                if not any(name.startswith("pkg-") for name in parts):
                    raise InputError("not a conda package: it holds no pkg-*.tar.zst")
                for name in parts:
                    decompressor = zstandard.ZstdDecompressor()
                    self._unpack_tar(decompressor.stream_reader(outer.open(name), read_across_frames=True))
        if (index := self.folder / "info/index.json").is_file():
            record = dict(json.loads(index.read_bytes()))
            self._given.add(_package_name(str(record.get("name"))))
            depends = map(str, record.get("depends") or ())
            self._required |= {_package_name(spec) for spec in depends if not spec.startswith("__")}
        shutil.rmtree(self.folder / "info", ignore_errors=True)

    def _unpack_wheel(self, file: Path) -> None:
        site, prefix = self.site_packages, self.folder
        schemes = {"purelib": site, "platlib": site, "scripts": prefix / "bin", "data": prefix}
        with zipfile.ZipFile(file) as archive:
            for member in archive.infolist():
                base, name = site, member.filename
                if (data := re.fullmatch(r"[^/]+\.data/([^/]+)/(.+)", name)) and data[1] in schemes:
                    base, name = schemes[data[1]], data[2]
                if not member.is_dir():
                    with archive.open(member) as stream:
                        self._write(base, name, member.file_size, stream)
                if re.fullmatch(r"[^/]+\.dist-info/METADATA", member.filename):
                    metadata = email.message_from_bytes(archive.read(member))
                    self._given.add(_package_name(str(metadata["Name"])))
                    specs = map(str, metadata.get_all("Requires-Dist", ()))
                    self._required |= {_package_name(spec) for spec in specs if not re.search(r";.*\bextra\b", spec)}

    def unpack(self, file: Path) -> None:
        self._current = file
        self.folder.mkdir(exist_ok=True)
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("error", "Overlapped entries")
                (self._unpack_wheel if kind_of(file) == "wheel" else self._unpack_conda)(file)
        except (*_DAMAGE, UserWarning) as error:
            raise InputError(f"damaged archive ({error})") from None
        except OSError as error:  # bz2's complaints have no error number
            raise InputError(error.strerror if error.errno else f"damaged archive ({error})") from None
        except (RuntimeError, TypeError, ValueError, OverflowError) as error:  # encryption, a method, bad metadata
            raise InputError(f"unreadable archive ({error})") from None
