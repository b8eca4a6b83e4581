"""Keep compiled programs on disk, so that another process need not compile them again."""

import json
import os
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from .. import building
from ..calling.program import Program
from . import entries, folders, keys

Cache: TypeAlias = "bool | str | os.PathLike[str] | None"


def cached(cache: Cache, parts: Sequence[object], build: Callable[[], tuple[Program, Any]]) -> tuple[Program, Any]:
    """The program that `build` compiles and its record, from the cache if that has them.

    `parts` is all that `build` depends on: None, numbers, text, bytes, NumPy arrays, modules, paths (which stand for
    the content of the file), and lists and mappings of those. The processor, MLIR and mlir.jit itself are added here.
    The record comes back as it does from JSON.
    """
    if (path := folders.locate(cache)) is None:
        return _finish(build)
    limit, key = folders.limit(), keys.key(parts)
    try:
        folder = folders.Folder(path)
    except OSError as error:
        _warn(path, error)
        return _finish(build)
    with folder:
        # If a C function that it calls is now missing, compiling says so.
        with suppress(OSError, entries.DamagedError, RuntimeError), folder.reading(key) as descriptor:
            image, record = entries.read(descriptor, key)
            return building.revive(image), record
        token = building.for_cache.set(True)
        try:
            program, record = _finish(build)
        finally:
            building.for_cache.reset(token)
        try:
            if program._image.plan.context is not None:
                raise OSError("it has ops of a dialect that only its own context knows")
            # A file that changed meanwhile may not be what was compiled.
            if keys.key(parts) == key:
                folder.write(key, entries.pieces(program._image, record, key), limit)
        except OSError as error:
            _warn(path, error)
    return program, record


def _finish(build: Callable[[], tuple[Program, Any]]) -> tuple[Program, Any]:
    program, record = build()
    building.release(program)
    return program, json.loads(json.dumps(record))


def _warn(path: os.PathLike[str], error: OSError) -> None:
    message = f"mlir.jit cannot keep the program in the cache folder {path}, and will compile it each time"
    warnings.warn(f"{message}: {error.strerror or error}", RuntimeWarning, stacklevel=4)
