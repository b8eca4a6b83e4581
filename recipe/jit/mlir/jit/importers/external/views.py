"""Lower views with dynamic sizes, where torch-mlir guesses which sizes belong together, and may guess wrong."""

import math
import re
from collections.abc import Sequence

from torch_mlir import ir

from .editing import find, listed, replace

_TYPE = re.compile(r"!torch\.vtensor<\[([\d?,]+)\],(?:[su](?=i))?(i\d+|b?f\d+)>")
Shape = Sequence[int | None]


def _builtin(value: ir.Value) -> tuple[Shape, str] | None:
    found = _TYPE.fullmatch(str(value.type))
    return found and ([None if size == "?" else int(size) for size in found[1].split(",")], found[2])


def _tensor(shape: Shape, element: str) -> str:
    return "tensor<" + "".join(f"{'?' if size is None else size}x" for size in shape) + element + ">"


def _product(shape: Shape) -> int | None:
    known = [size for size in shape if size is not None]
    return math.prod(known) if len(known) == len(shape) else None


def _leading(old: Shape, new: Shape) -> list[tuple[int, int]]:
    """The lengths of the first groups of static axes that have as many elements in both. Some axes are left."""
    for i in range(1, len(old)):
        for j in range(1, len(new)):
            if _product(old[:i]) and _product(old[:i]) == _product(new[:j]):
                return [(i, j), *_leading(old[i:], new[j:])]
    return []


def _groups(old: Shape, new: Shape) -> tuple[list[list[int]], ...]:
    first = _leading(old, new)
    old_rest, new_rest = old[sum(i for i, _ in first) :], new[sum(j for _, j in first) :]
    last = _leading(old_rest[::-1], new_rest[::-1])[::-1]
    middle = len(old_rest) - sum(i for i, _ in last), len(new_rest) - sum(j for _, j in last)
    sides = zip(*first, middle, *last, strict=True)
    return tuple([list(range(sum(side[:n]), sum(side[: n + 1]))) for n in range(len(side))] for side in sides)


def _lower(op: ir.Operation) -> None:
    source, maker = op.operands[0], op.operands[-1].owner
    before, after = _builtin(source), _builtin(op.result)
    if not before or not after or getattr(maker, "name", "") != "torch.prim.ListConstruct":
        return
    (old, element), (new, _), sizes = before, after, list(maker.operands)
    if None not in old and None not in new:
        return
    first = 0
    if op.name == "torch.aten.unflatten.int":
        if getattr(op.operands[1].owner, "name", "") != "torch.constant.int":
            return
        first = int(op.operands[1].owner.attributes["value"]) % len(old)
        joined, last = [[n] for n in range(len(old))], first + len(sizes)
        split = [*joined[:first], list(range(first, last)), *([n] for n in range(last, len(new)))]
    else:
        joined, split = _groups(old, new)
    flat = [_product([old[n] for n in group]) for group in joined]
    wanted = [_product([new[n] for n in group]) for group in split]
    start, between, fitted, end = (_tensor(shape, element) for shape in (old, flat, wanted, new))
    text = f"""%source = torch_c.to_builtin_tensor %v0 : {source.type} -> {start}
        %flat = tensor.collapse_shape %source {joined} : {start} into {between}
        %fitted = tensor.cast %flat : {between} to {fitted}
        %zero = arith.constant 0 : index
        %one = arith.constant 1 : index\n"""
    for number, group in enumerate(split):
        text += f"""%group{number} = arith.constant {number} : index
            %total{number} = tensor.dim %flat, %group{number} : {between}\n"""
        product = "%one"
        for n in group:
            if 0 <= n - first < len(sizes):
                text += f"""%word{n} = torch_c.to_i64 %v{n - first + 1}
                    %given{n} = arith.index_cast %word{n} : i64 to index\n"""
            else:
                text += f"%given{n} = arith.addi %total{number}, %zero : index\n"
            text += f"""%factor{n} = arith.maxsi %given{n}, %one : index
                %product{n} = arith.muli {product}, %factor{n} : index\n"""
            product = f"%product{n}"
        # -1 stands for the size that is left over.
        text += f"%rest{number} = arith.divui %total{number}, {product} : index\n"
        for n in group:
            text += f"""%open{n} = arith.cmpi slt, %given{n}, %zero : index
                %size{n} = arith.select %open{n}, %rest{number}, %given{n} : index\n"""
    shape = listed([f"%size{n}" if size is None else size for n, size in enumerate(new)])
    text += f"""%view = tensor.expand_shape %fitted {split} output_shape [{shape}] : {fitted} into {end}
        %result = torch_c.from_builtin_tensor %view : {end} -> {op.result.type}"""
    replace(op, text, ["%result"], [source, *sizes])


def lower(module: ir.Module) -> None:
    for op in find(module, "torch.aten.view", "torch.aten.unflatten.int"):
        if op.name in ("torch.aten.view", "torch.aten.unflatten.int"):
            _lower(op)
