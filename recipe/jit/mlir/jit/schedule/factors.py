"""The two factors of a sum of products, and how each is made of an operand."""

from dataclasses import dataclass

from mlir import ir

from ..core.editing import body, children, clone, insert, users, walk
from ..core.structured import outputs, reductions
from ..core.terms import integer, width
from ..frontend.precision import generics
from .packing import is_zero

_ELEMENTS = ("f32", "f64", "i32")
_DIVISIONS = tuple(f"arith.{name}" for name in ("divsi", "divui", "remsi", "remui", "ceildiv", "floordiv"))


@dataclass
class Factor:
    position: int
    """Of the operand."""
    value: ir.Value
    steps: list[ir.Operation]
    """The ops of the body that make `value` of the operand's element, and of scalars."""


def _is_scalar(value: ir.Value) -> bool:
    return not isinstance(value.type, ir.ShapedType)


def _factor(op: ir.Operation, value: ir.Value) -> Factor | None:
    needed, steps = {value}, list[ir.Operation]()
    for inner in reversed(children(body(op))):
        if needed.intersection(inner.results):
            needed.update(inner.operands)
            steps.insert(0, inner)
    read = [n for n, argument in enumerate(body(op).arguments) if argument in needed and not _is_scalar(op.operands[n])]
    # A factor is computed for every element, but a divisor has been checked only where the op reads it.
    safe = all(inner.name.startswith("arith.") and not inner.name.startswith(_DIVISIONS) for inner in steps)
    plain = len(read) == 1 and safe
    return Factor(read[0], value, steps) if plain and read[0] < len(op.operands) - 1 else None


def find(op: ir.Operation, elements: tuple[str, ...] = _ELEMENTS) -> tuple[Factor, Factor] | None:
    """If all that the body does is add their product to its one output."""
    *ops, end = children(body(op))
    total = list(body(op).arguments)[-1]
    if [inner.name[:-1] for inner in ops[-2:]] != ["arith.mul", "arith.add"] or str(total.type) not in elements:
        return None
    multiply, add = ops[-2:]
    if list(end.operands) != [add.result] or set(add.operands) != {multiply.result, total} or users(total) != [add]:
        return None
    a, b = (_factor(op, value) for value in multiply.operands)
    if a is None or b is None or a.position == b.position or len({*a.steps, *b.steps}) != len(ops) - 2:
        return None
    others = [value for n, value in enumerate(op.operands) if n not in (a.position, b.position)]
    return (a, b) if all(map(_is_scalar, others[:-1])) else None


def computed(op: ir.Operation, factor: Factor) -> ir.Value:
    """A tensor of the factor's values, made before `op`."""
    source, arguments = op.operands[factor.position], list(body(op).arguments)
    if not factor.steps:
        return source
    new = generics.generic(op, [source], generics.empty(op, source, str(factor.value.type)), lambda _, old: old)
    mapping: dict[ir.Value, ir.Value] = dict(zip(arguments, op.operands, strict=True))
    mapping[arguments[factor.position]], (end,) = body(new).arguments[0], children(body(new))
    for step in factor.steps:
        clone(step, end, mapping)
    end.operands[0] = mapping[factor.value]
    return new.result


def _is_truncated(value: ir.Value) -> bool:
    """Whether its users take at most the low 32 bits of each element."""
    for use in value.uses:
        if (user := use.owner.operation).name != "linalg.generic" or value in outputs(user):
            return False
        readers = users(body(user).arguments[use.operand_number])
        if not all(reader.name == "arith.trunci" and width(reader.result.type) <= 32 for reader in readers):
            return False
    return True


def narrow_sums(module: ir.Module) -> None:
    """torch-mlir sums products of i32 in i64, and then truncates. A sum in i32 has the same low bits."""
    for op in walk(module.operation, "linalg.generic"):
        if len(op.results) != 1 or not reductions(op) or not (pair := find(op, ("i64",))):
            continue
        if not _is_truncated(op.result):
            continue
        (multiply, add, _), start, word = children(body(op))[-3:], outputs(op)[0], integer(32)
        for position, factor in enumerate(pair):
            step = factor.steps[-1] if factor.steps else None
            if step is not None and step.name.startswith("arith.ext") and step.operands[0].type == word:
                multiply.operands[position] = step.operands[0]
                step.erase()
            else:
                multiply.operands[position] = insert(multiply, "arith.trunci", [factor.value], word).result
        for value in (multiply.result, add.result, list(body(op).arguments)[-1]):
            value.set_type(word)
        for step in (multiply, add):
            step.attributes["overflowFlags"] = ir.Attribute.parse("#arith.overflow<none>")
        empty = generics.empty(op, start, "i32")
        if is_zero(start):
            narrow = generics.generic(op, [], empty, lambda old: old.like(0))
        else:
            narrow = generics.generic(op, [start], empty, lambda x, _: x.cast("trunci", "i32"))
        op.operands[len(op.operands) - 1] = narrow.result
        widening = generics.generic(op, [op.result], generics.empty(op, start, "i64"), lambda x, _: x)
        generics.round_after(op, op.result, "i32", widening)
        (argument, _), (end,) = body(widening).arguments, children(body(widening))
        argument.set_type(word)
        end.operands[0] = insert(end, "arith.extsi", [argument], integer(64)).result
