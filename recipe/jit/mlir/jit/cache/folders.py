"""The folder of entries. They hold machine code, so only their owner may be able to write them.

Everything goes through a descriptor of the folder, so that what was checked is what is used.
"""

import os
import re
import secrets
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

_SUFFIX = ".mlirjit"
_OURS = re.compile(rf"[0-9a-f]{{64}}\{_SUFFIX}(?P<unfinished>\.[0-9a-f]{{16}})?")
_LIMIT = "4G"
_UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}
_ABANDONED = 3600  # seconds after which an unfinished entry is taken to have lost its writer


def locate(cache: object) -> Path | None:
    if cache is None or cache is False:
        return None
    if cache is True:
        base = os.environ.get("XDG_CACHE_HOME", "")
        cache = os.environ.get("MLIR_JIT_CACHE_DIR") or Path(base if os.path.isabs(base) else "~/.cache", "mlir-jit")
    if not isinstance(cache, str | os.PathLike) or cache == "":
        raise TypeError(f"cache must be True, False or the path of a folder, not {cache!r}")
    return Path(os.path.expanduser(cache))


def limit() -> int:
    text = os.environ.get("MLIR_JIT_CACHE_SIZE") or _LIMIT
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)I?B?", text.strip().upper())):
        raise ValueError(f"MLIR_JIT_CACHE_SIZE must be a size such as 500M or 10G, not {text!r}")
    return int(float(found[1]) * _UNITS[found[2]])


def _is_private(descriptor: int) -> bool:
    status = os.fstat(descriptor)
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


class Folder:
    """Where others can write to the folder that was named, it is a private one within that."""

    def __init__(self, path: Path) -> None:
        with suppress(FileExistsError):
            path.mkdir(0o700, parents=True)
        self._descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
        if _is_private(self._descriptor):
            return
        shared, name = self._descriptor, f"mlir-jit-{os.geteuid()}"
        try:
            with suppress(FileExistsError):
                os.mkdir(name, 0o700, dir_fd=shared)
            self._descriptor = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=shared)
        finally:
            os.close(shared)
        if not _is_private(self._descriptor):
            os.close(self._descriptor)
            raise PermissionError(f"other users can write to it, and to {name} in it")

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)

    @contextmanager
    def reading(self, key: str) -> Iterator[int]:
        file = os.open(key + _SUFFIX, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=self._descriptor)
        try:
            if not _is_private(file):
                raise PermissionError("other users can write to the entry")
            with suppress(OSError):  # a read-only folder still serves
                os.utime(file)
            yield file
        finally:
            os.close(file)

    def write(self, key: str, pieces: Sequence[memoryview], limit: int) -> None:
        """An entry appears whole or not at all, and the last of several writers wins."""
        if (size := sum(map(len, pieces))) > limit:
            raise OSError(f"it takes {size:,} bytes, and MLIR_JIT_CACHE_SIZE allows {limit:,}")
        self._evict(limit - size, key + _SUFFIX)
        name, folder = f"{key}{_SUFFIX}.{secrets.token_hex(8)}", self._descriptor
        try:
            with open(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder), "wb") as stream:
                stream.writelines(pieces)
            os.replace(name, key + _SUFFIX, src_dir_fd=folder, dst_dir_fd=folder)
        except BaseException:
            self._remove(name)
            raise
        # Others may have written meanwhile.
        self._evict(limit - size, key + _SUFFIX)

    def _evict(self, room: int, spared: str) -> None:
        """Removes the entries that were used longest ago, until all but `spared` fit."""
        found = []
        for name in os.listdir(self._descriptor):
            if name != spared and (ours := _OURS.fullmatch(name)):
                with suppress(FileNotFoundError):
                    status = os.stat(name, dir_fd=self._descriptor, follow_symlinks=False)
                    if not ours["unfinished"]:
                        found.append((status.st_mtime_ns, status.st_size, name))
                    elif time.time() - status.st_mtime > _ABANDONED:
                        self._remove(name)
        for _, size, name in sorted(found, reverse=True):
            if (room := room - size) < 0:
                self._remove(name)

    def _remove(self, name: str) -> None:
        with suppress(OSError):
            os.unlink(name, dir_fd=self._descriptor)
