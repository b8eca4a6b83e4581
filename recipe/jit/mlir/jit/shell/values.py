"""Arguments from files, words or chance, and results to files."""

import contextlib
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..calling import dlpack
from ..core.signature import Kind, Type


def number(text: str) -> bool | int | float | complex:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    readers: list[Callable[[str], int | float | complex]] = [int, lambda text: int(text, 0), float, complex]
    for read in readers:
        with contextlib.suppress(ValueError):
            return read(text)
    raise ValueError("it is neither a number nor a file")


def load(text: str, type: Type) -> Any:
    try:
        if type.kind is Kind.CSR:
            import scipy.sparse

            if not zipfile.is_zipfile(Path(text).resolve(strict=True)):
                raise ValueError("it is not a .npz file")
            return scipy.sparse.load_npz(text).tocsr()
        if text.endswith(".npy") or Path(text).exists():
            with open(text, "rb") as stream:
                array = np.lib.format.read_array(stream)
            # The format has no bfloat16, which is saved as two opaque bytes.
            if (array.dtype.str[1:], type.element) == ("V2", "bf16"):
                array = array.view(dlpack.dtype("bfloat16"))
            return laid_out(array, type)
        return number(text)
    except (ValueError, EOFError, KeyError, zipfile.BadZipFile) as error:
        raise ValueError(f"{text.strip()} cannot be read as {type.text}: {error}") from None


def invent(type: Type, size: int, random: np.random.Generator, pixels: bool = False) -> Any:
    """Integers are 0 or 1, as they may be indices. With `pixels`, bytes have any value."""
    shape = [size if extent is None else extent for extent in type.shape]
    most = 256 if pixels and type.bits == 8 else 2
    values: Any = random.integers(most, size=shape) if type.integer else random.standard_normal(shape)
    if type.dtype.startswith("complex"):
        values = values + 1j * random.standard_normal(shape)
    array = np.asarray(values).astype(dlpack.dtype(type.dtype))
    if type.kind is Kind.CSR:
        import scipy.sparse

        return scipy.sparse.csr_array(array * (random.random(shape) < 0.2))
    return laid_out(array, type)


def laid_out(array: Any, type: Type) -> Any:
    """The same values, with the strides that the type demands."""
    if type.strides is None or array.ndim != len(type.strides) or not array.size:
        return array.copy(order="C")
    # A `?` gets a stride beyond all the others.
    strides = list(type.strides)
    for axis in reversed(range(array.ndim)):
        if strides[axis] is None:
            strides[axis] = 1 + sum(
                abs(step or 0) * (size - 1) for step, size in zip(strides, array.shape, strict=True)
            )
    reaches = [(step or 0) * (size - 1) for step, size in zip(strides, array.shape, strict=True)]
    room = np.zeros(1 + sum(map(abs, reaches)), array.dtype)[-sum(min(0, reach) for reach in reaches) :]
    view = np.lib.stride_tricks.as_strided(room, array.shape, [(step or 0) * array.itemsize for step in strides])
    view[...] = array
    return view


def save(folder: Path, name: str, value: Any) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if hasattr(value, "indptr"):
        import scipy.sparse

        scipy.sparse.save_npz(folder / f"{name}.npz", value)
    else:
        np.save(folder / f"{name}.npy", value)
