"""The cache's folder of finished things, each under a digest of all that went into it."""

import hashlib
import json
import shutil
from collections.abc import Callable
from pathlib import Path


def checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digest(*inputs: object) -> str:
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:12]


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._wanted: set[str] = set()

    def get(self, key: str, make: Callable[[Path], None]) -> Path:
        """The one file that `make` leaves in the folder that it is given. A damaged file is made again."""
        self._wanted.add(key)
        entry = self._folder / key
        # The folder inside is named after the file's checksum, and only once the file is whole.
        for file in entry.glob("*/*"):
            if file.is_file() and checksum(file) == file.parent.name:
                return file
        shutil.rmtree(entry, ignore_errors=True)
        partial = entry / "partial"
        partial.mkdir(parents=True)
        make(partial)
        (file,) = partial.iterdir()
        return partial.rename(entry / checksum(file)) / file.name

    def prune(self) -> None:
        """Drops whatever has not been asked for."""
        for entry in self._folder.iterdir():
            if entry.name not in self._wanted:
                shutil.rmtree(entry, ignore_errors=True)
