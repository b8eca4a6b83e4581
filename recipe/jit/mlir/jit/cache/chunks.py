"""Share the hashing of hundreds of megabytes among threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Result = TypeVar("_Result")
_CHUNK = 1 << 22
_MOST_THREADS = 8


def each(size: int, work: Callable[[int, int], _Result]) -> list[_Result]:
    """Calls `work` with the start and the end of each chunk of `size` bytes."""
    starts = range(0, size, _CHUNK)
    ends = [*starts[1:], size]
    if len(starts) <= 1:
        return list(map(work, starts, ends))
    with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as pool:
        return list(pool.map(work, starts, ends))
