"""Correct torch-mlir's arithmetic, which takes unsigned integers for signed ones and loses NaN in maxima."""

import re

from torch_mlir import ir

from .editing import find, refusal, replace

_UNSIGNED = re.compile(r"!torch\.vtensor<\[([\d?,]*)\],ui(8|16|32|64)>")
_INDIFFERENT = re.compile(r".*quant|size|view|permute|transpose|slice|(un)?squeeze|(un)?flatten|broadcast|cat$")
"""Ops that know the sign, or only move bits. Widening any other op is right too, if not needed."""
_SIGNED = re.compile(r"div|floor|rem|fmod|a?(rg)?(max|min)|[gl][te]\.|sort|.*r(ight_)?shift|to\.|abs|clamp|pow|si?gn")
_GREATER, _LESS, _UNORDERED = (2, 3, 9, 10), (4, 5, 11, 12), (9, 10, 11, 12)
"""Predicates of arith.cmpf."""


def _resize(value: ir.Value, shape: str, old: int, new: int) -> ir.Value:
    """From unsigned to wider and signed, or back."""
    # These take a while to import.
    from torch_mlir.dialects import arith, linalg, tensor

    sizes = shape.split(",") if shape else []
    before, after = (ir.Type.parse(f"tensor<{''.join(f'{size}x' for size in sizes)}i{bits}>") for bits in (old, new))
    source = ir.Operation.create("torch_c.to_builtin_tensor", [before], [value]).result
    axes = [arith.constant(ir.IndexType.get(), n) for n, size in enumerate(sizes) if size == "?"]
    room = ir.Operation.create("tensor.empty", [after], [tensor.dim(source, axis) for axis in axes]).result
    copy = linalg.copy(source, outs=[room], cast=linalg.TypeFn.cast_unsigned)
    type = ir.Type.parse(f"!torch.vtensor<[{shape}],{'s' if new > old else 'u'}i{new}>")
    return ir.Operation.create("torch_c.from_builtin_tensor", [type], [copy]).result


def widen_unsigned(module: ir.Module) -> None:
    for op in find(module, "torch.aten."):
        name = op.name.removeprefix("torch.aten.")
        found = {n: match for n, x in enumerate(op.operands) if (match := _UNSIGNED.fullmatch(str(x.type)))}
        if not found or _INDIFFERENT.match(name):
            continue
        if any(match[2] == "64" for match in found.values()):
            if _SIGNED.match(name):
                raise refusal(op.location, f"torch-mlir gets '{op.name}' wrong for uint64")
            continue
        wide = 64 if any(match[2] == "32" for match in found.values()) else 32
        with ir.InsertionPoint(op), op.location:
            for n, match in found.items():
                op.operands[n] = _resize(op.operands[n], match[1], int(match[2]), wide)
        for result in op.results if not name.startswith("to.") else ():
            if match := _UNSIGNED.fullmatch(str(result.type)):
                uses = [(use.owner, use.operand_number) for use in result.uses]
                result.set_type(ir.Type.parse(f"!torch.vtensor<[{match[1]}],si{wide}>"))
                with ir.InsertionPoint.after(op), op.location:
                    narrow = _resize(result, match[1], wide, int(match[2]))
                for user, number in uses:
                    user.operands[number] = narrow


def negate_exactly(module: ir.Module) -> None:
    """torch-mlir negates an integer as an f32."""
    for op in find(module, "torch.aten.neg"):
        if op.name == "torch.aten.neg" and re.search(r",[su]i\d+>$", str(type := op.result.type)):
            product = f"%y = torch.aten.mul.Scalar %v0, %sign : {op.operands[0].type}, !torch.int -> {type}"
            replace(op, f"%sign = torch.constant.int -1\n{product}", ["%y"])


def keep_nan(module: ir.Module) -> None:
    """A maximum, a minimum or a clamp is a comparison, and a choice between its operands."""
    for select in find(module, "arith.select"):
        test, *choices = select.operands
        if getattr(test.owner, "name", "") != "arith.cmpf" or set(test.owner.operands) != set(choices):
            continue
        predicate = int(test.owner.attributes["predicate"])
        straight = test.owner.operands[0] == choices[0]
        # ReLU is right as it is, and faster.
        right = predicate in _UNORDERED and getattr(choices[1].owner, "name", "") == "arith.constant"
        if predicate in (*_GREATER, *_LESS) and not right:
            name = "maximumf" if (predicate in _GREATER) == straight else "minimumf"
            replace(select, f"%y = arith.{name} %v1, %v2 : {choices[0].type}", ["%y"])


def find_nan(module: ir.Module) -> None:
    """In an argmax or an argmin the first NaN wins, as it does in the maximum beside it."""
    for extreme in find(module, "arith.maximumf", "arith.minimumf"):
        best, parent = extreme.operands[1], extreme.parent
        if parent.name != "linalg.generic" or len(parent.results) != 2:
            continue
        if best not in list(parent.regions[0].blocks[0].arguments)[-2:]:
            continue
        strict, loose = (2, "ugt") if extreme.name == "arith.maximumf" else (4, "ult")
        for test in find(parent, "arith.cmpf"):
            if list(test.operands) == list(extreme.operands) and int(test.attributes["predicate"]) == strict:
                text = f"""%better = arith.cmpf {loose}, %v0, %v1 : {best.type}
                  %open = arith.cmpf ord, %v1, %v1 : {best.type}
                  %y = arith.andi %better, %open : i1"""
                replace(test, text, ["%y"])
