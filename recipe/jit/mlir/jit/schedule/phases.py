"""A transposed convolution comes as a convolution of an image with zeros between its pixels. Leave out those terms.

The results that lie a stride apart meet the pixels with the same taps, so each such phase is a small convolution.
"""

import math
from dataclasses import dataclass
from itertools import product

from mlir import ir

from ..core.editing import producer, replace, walk
from ..core.indices import numbers
from ..core.structured import plain, shape_of
from ..core.terms import element
from .packing import Part, Writer, is_zero
from .recognition import Contraction, plain_choices

_MOST = 16  # phases, each of which is compiled


@dataclass(frozen=True)
class _Phase:
    """Along one axis."""

    result: range
    taps: range
    first: int
    """The pixel that the first result's first tap meets."""

    @property
    def pixels(self) -> range:
        return range(self.first, self.first + len(self.result) + len(self.taps) - 1)


def _phases(stride: int, offset: int, results: int, taps: int) -> list[_Phase]:
    starts = ((phase, (offset - phase) % stride) for phase in range(stride))
    return [_Phase(range(n, results, stride), range(k, taps, stride), (n + k - offset) // stride) for n, k in starts]


def _window(ranges: list[range]) -> str:
    lists = ([each.start for each in ranges], [len(each) for each in ranges], [each.step for each in ranges])
    return " ".join(map(str, lists))


def _slice(writer: Writer, value: ir.Value, ranges: list[range]) -> ir.Value:
    type = writer.type([len(each) for each in ranges])
    return writer.write(f"tensor.extract_slice %x {_window(ranges)} : {value.type} to {type}", {}, x=value)


def _windows(found: Contraction, stuffed: ir.Operation) -> dict[int, tuple[int, int]] | None:
    """For each axis of the image that has zeros put in, the loops of the results and of the taps."""
    indices, windows = [index or {} for index in found.nest.indices[found.left.position]], {}
    for axis, (index, size) in enumerate(zip(indices, shape_of(stuffed.operands[0]), strict=True)):
        if size == shape_of(stuffed.result)[axis]:
            continue
        loops = [loop for kind in (found.rows, found.reduced) for loop in index if loop in kind]
        alone = all(sum(loop in other for other in indices) == 1 for loop in index)
        if list(index.values()) != [1, 1] or not alone or [loop in found.rows for loop in loops] != [True, False]:
            return None
        windows[axis] = loops[0], loops[1]
    return windows


def _split(op: ir.Operation, found: Contraction, stuffed: ir.Operation, windows: dict[int, tuple[int, int]]) -> None:
    nest, writer, image = found.nest, Writer(op, str(element(op.result.type))), stuffed.operands[0]
    sizes, shape = [nest.size(loop) or 0 for loop in range(nest.count)], shape_of(image)
    offsets, strides = numbers(stuffed, "static_offsets"), numbers(stuffed, "static_strides")
    phases = {n: _phases(strides[n], offsets[n], sizes[row], sizes[tap]) for n, (row, tap) in windows.items()}
    used = {axis: [phase for phase in each if phase.result and phase.taps] for axis, each in phases.items()}

    # Slices would keep the channels from being moved last, so that is done here.
    indices = [index or {} for index in nest.indices[found.left.position]]
    axes = sorted(range(len(shape)), key=lambda axis: plain(indices[axis]) in (*found.reduced, found.column))
    lows = [max([0, *(-phase.first for phase in used.get(axis, ()))]) for axis in axes]
    highs = [max([0, *(phase.pixels.stop - shape[axis] for phase in used.get(axis, ()))]) for axis in axes]
    padded = writer.surround(writer.transpose(image, axes), lows, highs)
    output, weights = [*found.batch, *found.rows, found.column], found.loops(found.right.position)
    read = [" + ".join(f"d{loop} * {factor}" for loop, factor in indices[axis].items()) for axis in axes]

    total = (writer.empty if used == phases else writer.zeros)([sizes[loop] for loop in output])
    for chosen in (dict(zip(used, each, strict=True)) for each in product(*used.values())):
        ranges, pixels = [range(size) for size in sizes], [range(shape[axis]) for axis in axes]
        for axis, phase in chosen.items():
            ranges[windows[axis][0]], ranges[windows[axis][1]], at = phase.result, phase.taps, axes.index(axis)
            pixels[at] = range(phase.pixels.start + lows[at], phase.pixels.stop + lows[at])
        taps = _slice(writer, op.operands[found.right.position], [ranges[loop] for loop in weights])
        start, place = writer.zeros([len(ranges[loop]) for loop in output]), _window([ranges[loop] for loop in output])
        part = writer.contract(found.reduced, (_slice(writer, padded, pixels), read), (taps, weights), (start, output))
        total = writer.write(
            f"tensor.insert_slice %x into %y {place} : {part.type} into {total.type}", {}, x=part, y=total
        )
    replace(op, [writer.finish([Part(total, output)], op.operands[2], found.loops(-1))])


def split(module: ir.Module) -> None:
    for op in walk(module.operation, "linalg.generic") if walk(module.operation, "tensor.insert_slice") else ():
        for found in plain_choices(op):
            stuffed = producer(op.operands[found.left.position])
            if stuffed is None or stuffed.name != "tensor.insert_slice" or len(stuffed.operands) != 2:
                continue
            strides, image = numbers(stuffed, "static_strides"), ir.ShapedType(stuffed.operands[0].type)
            fits = image.rank == len(strides) and 0 not in image.shape and min(strides) > 0
            if not (fits and 1 < math.prod(strides) <= _MOST and is_zero(stuffed.operands[1])):
                continue
            if None not in (size for shape in found.nest.shapes for size in shape) and (
                windows := _windows(found, stuffed)
            ):
                _split(op, found, stuffed, windows)
                break
