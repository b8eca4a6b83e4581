"""Compute single ops of f16 and bf16 in f32, so that each rounds once."""

from mlir import ir

from ...core.editing import attributes_of, insert, walk
from ...core.formulas import substitute
from ...core.terms import HALVES, Term, before, element, emit
from .generics import round_after

_FUNCTIONS = """acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor fma fpowi
    log log10 log1p log2 powf round roundeven rsqrt sin sinh sqrt tan tanh trunc"""
_ARITHMETIC = "addf subf mulf divf remf maximumf minimumf maxnumf minnumf"
_VECTOR_SUMS = ("vector.reduction", "vector.multi_reduction", "vector.contract", "vector.scan")


def _promote(op: ir.Operation, *operands: Term) -> Term | None:
    narrow = operands[0].element
    # LLVM's own arithmetic on f16 is right. For bf16 it rounds by a call that stops it vectorising.
    if narrow not in HALVES or (narrow == "f16" and op.name.startswith("arith.")):
        return None
    wide = "f64" if op.name == "math.fma" else "f32"
    terms = [term.to(wide) if term.element == narrow else term for term in operands]
    if op.name.startswith(("arith.max", "arith.min")):
        # LLVM would narrow the op again, and round its result by an instruction that flushes subnormal numbers.
        terms = [(term.bits.cast("extui", "i32") << 16).cast("bitcast", wide) for term in operands]
    return emit(op.name, terms, terms[0].type, **attributes_of(op))[0].to(narrow)


def promote(module: ir.Module) -> bool:
    names = [*(f"math.{name}" for name in _FUNCTIONS.split()), *(f"arith.{name}" for name in _ARITHMETIC.split())]
    return substitute(module, dict.fromkeys(names, _promote))


def sum_vectors(module: ir.Module) -> bool:
    kinds = [ir.Attribute.parse(f"#vector.kind<{kind}>") for kind in ("add", "mul")]
    ops = [
        op
        for op in walk(module.operation, *_VECTOR_SUMS)
        if any(str(element(value.type)) in HALVES for value in op.operands) and op.attributes["kind"] in kinds
    ]
    for op in ops:
        # A mask holds one op and nothing else.
        outer = op.parent if op.parent is not None and op.parent.name == "vector.mask" else op
        wide = "f64" if str(element(op.results[0].type)) == "f64" else "f32"
        with before(outer):
            for position, value in enumerate(op.operands):
                op.operands[position] = Term(value).to(wide).value
        for inner, result in zip(op.results, outer.results, strict=True):
            if str(element(result.type)) != wide:
                round_after(outer, result, wide, insert(outer, "arith.truncf", [result], result.type))
                inner.set_type(result.type)
    return bool(ops)
