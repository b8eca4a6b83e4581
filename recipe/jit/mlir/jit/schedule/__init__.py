"""What makes the code fast on the CPU. Each rewrite leaves alone any op that it does not understand."""

from .. import frontend
from ..core.steps import Lowering
from ..upstream import empty_pads, fusion
from . import (
    attention,
    constants,
    contractions,
    dequantized,
    elementary,
    gathers,
    kernels,
    layouts,
    lookups,
    nests,
    phases,
    recurrences,
    repeats,
    slices,
    threads,
    vectors,
)


def on_tensors(lowering: Lowering, count: int) -> dict[str, kernels.Kernel]:
    """Gives the kernels that `on_buffers` must write, by name."""
    if not lowering.find("linalg."):
        return {}
    frontend.generalize(lowering)
    lookups.narrow(lowering.module)
    lowering.rewrite("Multiply quantized tensors as bytes", dequantized.lift)
    lowering.rewrite("Split transposed convolutions into phases", phases.split)
    lowering.rewrite("Multiply a sequence's steps before their loop", recurrences.hoist)
    lowering.rewrite("Run attention in blocks of queries", attention.split, count)
    needed: dict[kernels.Kernel, str] = {}
    lowering.rewrite("Restate matmuls and convolutions on packed operands", contractions.restate, needed)
    attention.hoist(lowering.module)
    if lowering.hoists:
        lowering.rewrite("Compute what depends only on constants once", constants.hoist)
    lowering.passes("Simplify", "resolve-ranked-shaped-type-result-dims, canonicalize")
    repeats.duplicate(lowering.module)
    fusion.fuse(lowering)
    lowering.rewrite("Keep the layout that an op's input has", layouts.propagate)
    lowering.passes("Drop the transposes", "canonicalize")
    repeats.duplicate(lowering.module)
    fusion.fuse(lowering)
    gathers.simplify(lowering.module)
    empty_pads.generate(lowering.module)
    lowering.passes("Spell out padding", "convert-tensor-to-linalg, linalg-generalize-named-ops, canonicalize")
    named = {name: kernel for kernel, name in needed.items()}
    if named:
        lowering.rewrite("Join each kernel to the op that follows it", kernels.absorb, named)
    lowering.rewrite("Compute slices in place", slices.place)
    constants.write_in_place(lowering)
    nests.mark(lowering.module)
    return named


def on_buffers(lowering: Lowering, needed: dict[str, kernels.Kernel], count: int) -> None:
    """`count` is the number of threads."""
    if needed:
        lowering.rewrite("Tile and vectorise the kernels", kernels.write, needed, lowering.family, count)
    lowering.rewrite("Order loops for LLVM's vectoriser", nests.order)
    if count > 1:
        threads.split(lowering, count)
    if lowering.find("affine.apply"):
        lowering.passes("Spell out the places of tiles", "lower-affine, cse")
    lowering.rewrite("Give each distinct loop nest a function", nests.outline)
    lowering.rewrite("Write loop nests as vector code", vectors.write, lowering.family)


def on_loops(lowering: Lowering, count: int) -> None:
    lowering.rewrite("Leave only innermost loops to LLVM's vectoriser", nests.restrain)
    if count > 1:
        threads.start(lowering, count)
    if lowering.find("math."):
        lowering.rewrite("Use elementary functions that vectorise", elementary.substitute)
