"""Pass weights to the parent in a file, so that they are never text."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from . import WEIGHTS

_ALIGNMENT = 64


class Store:
    def __init__(self, folder: Path) -> None:
        self._path = folder / WEIGHTS
        self.index: dict[str, tuple[int, str, tuple[int, ...]]] = {}
        """The offset, dtype and shape of each resource."""

    def add(self, array: NDArray[Any]) -> str:
        """Gives the name of the resource."""
        name = f"weight{len(self.index)}"
        with self._path.open("ab") as stream:
            stream.write(bytes(-stream.tell() % _ALIGNMENT))
            self.index[name] = stream.tell(), array.dtype.name, array.shape
            stream.write(array.reshape(-1).view("u1").data)
        return name
