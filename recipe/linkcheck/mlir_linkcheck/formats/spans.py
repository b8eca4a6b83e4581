"""The stretches of a file that its headers describe."""

import mmap

from mlir_linkcheck.components import COMPONENTS, Component
from mlir_linkcheck.report import InputError

DAMAGED = "truncated or damaged binary"
Span = tuple[int, int]  # start and size


def require_whole(data: mmap.mmap, spans: list[Span]) -> None:
    if not spans or any(size and start + size > len(data) for start, size in spans):
        raise InputError(DAMAGED)


def components_in(data: mmap.mmap, spans: list[Span]) -> frozenset[Component]:
    require_whole(data, spans)
    return frozenset(
        component
        for component in COMPONENTS
        for marker in component.markers
        if any(size and data.find(marker, start, start + size) >= 0 for start, size in spans)
    )
