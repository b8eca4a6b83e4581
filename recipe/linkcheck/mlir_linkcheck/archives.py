"""Unpack wheels and conda packages, within a folder and a size limit."""

import json
import os
import shutil
import tarfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO

import zstandard

from mlir_linkcheck.report import InputError

CONDA = (".conda", ".tar.bz2")
WHEEL = (".whl",)
DEFAULT_LIMIT_MB = 8000
_BLOCK = 4096  # what an entry costs at least, so that countless empty files also reach the limit


class Unpacker:
    """Archives given together land in one folder, as if installed."""

    def __init__(self, folder: Path, limit_mb: int) -> None:
        self.folder = folder
        self.has_dependencies = False
        self._limit_mb = limit_mb
        self._size = 0

    def _place(self, name: str, size: int) -> Path:
        self._size += max(size, _BLOCK)
        if self._size > self._limit_mb * 10**6:
            raise InputError(f"unpacks to more than {self._limit_mb} MB; --max-unpacked raises the limit")
        path = self.folder / name
        # Resolving the parent catches a path through a link that an earlier member made.
        if ".." in PurePosixPath(name).parts or not Path(os.path.realpath(path.parent)).is_relative_to(self.folder):
            raise InputError(f"the member '{name}' leaves the archive's folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        return path

    def _write(self, name: str, size: int, stream: IO[bytes]) -> None:
        with self._place(name, size).open("wb") as target:
            shutil.copyfileobj(stream, target)

    def _unpack_tar(self, archive: tarfile.TarFile) -> None:
        for member in archive:
            if member.issym() or member.islnk():
                link = self._place(member.name, 0)
                target = (link.parent if member.issym() else self.folder) / member.linkname
                if not Path(os.path.realpath(target)).is_relative_to(self.folder):
                    raise InputError(f"the link '{member.name}' leaves the archive's folder")
                link.symlink_to(target)
            elif member.isfile() and (stream := archive.extractfile(member)):
                self._write(member.name, member.size, stream)

    def _unpack_conda(self, file: Path) -> None:
        if file.name.endswith(".tar.bz2"):
            with tarfile.open(file, "r|bz2") as archive:
                self._unpack_tar(archive)
        else:
            with zipfile.ZipFile(file) as outer:
                parts = [name for name in outer.namelist() if name.endswith(".tar.zst")]
                if not parts:
                    raise InputError("not a conda package: it holds no .tar.zst")
                for name in parts:
                    stream = zstandard.ZstdDecompressor().stream_reader(outer.open(name))
                    with tarfile.open(fileobj=stream, mode="r|") as archive:
                        self._unpack_tar(archive)
        index = self.folder / "info/index.json"
        self.has_dependencies |= index.is_file() and bool(dict(json.loads(index.read_bytes())).get("depends"))
        shutil.rmtree(self.folder / "info", ignore_errors=True)

    def _unpack_wheel(self, file: Path) -> None:
        with zipfile.ZipFile(file) as archive:
            for member in archive.infolist():
                parts = PurePosixPath(member.filename).parts
                if len(parts) > 2 and parts[0].endswith(".data") and parts[1] in ("purelib", "platlib"):
                    parts = parts[2:]
                if not member.is_dir():
                    with archive.open(member) as stream:
                        self._write(str(PurePosixPath(*parts)), member.file_size, stream)

    def unpack(self, file: Path) -> None:
        self.folder.mkdir(exist_ok=True)
        try:
            (self._unpack_wheel if file.name.endswith(WHEEL) else self._unpack_conda)(file)
        except (zipfile.BadZipFile, tarfile.TarError, zstandard.ZstdError, zlib.error, EOFError) as error:
            raise InputError(f"damaged archive ({error})") from None
        except (RuntimeError, TypeError, ValueError) as error:  # encryption, an unknown method, bad metadata
            raise InputError(f"unreadable archive ({error})") from None
