"""Edge values of floats, exact rounding, and programs that apply many ops at once."""

import ml_dtypes
import numpy as np
from kit import DTYPES, ELEMENTS
from mlir import jit

FLOATS = ("f16", "bf16", "f32", "f64")


def rounded(x, element, how=np.rint):
    """Rounds once, which a cast to bfloat16 does not. `how` rounds a count of units in the last place."""
    info = ml_dtypes.finfo(DTYPES[element])
    x = np.asarray(x).astype(np.longdouble)
    with np.errstate(all="ignore"):
        exponent = np.maximum(np.frexp(x)[1] - 1, info.minexp) - info.nmant
        return np.ldexp(how(np.ldexp(x, -exponent)), exponent).astype(float).astype(DTYPES[element])


def edges(element):
    info = ml_dtypes.finfo(DTYPES[element])
    eps, top, normal = float(info.eps), float(info.max), float(info.smallest_normal)
    ends = [0, float(info.smallest_subnormal), normal / 4, normal, normal**0.5, top**0.5, top / 3, top, np.inf]
    ties = [0.5 - eps / 4, 0.5, 1 - eps / 2, 1, 1 + eps, 1.5, 2.5, 1 / eps - 0.5, 1 / eps + 1]
    sizes = np.array([*ends, *ties, 1e-4, 0.3, np.pi / 2, 2, 3, 9.5, 88.5, np.log(top), 200])
    return rounded([*sizes, *-sizes, np.nan], element)


def ulps(actual, expected):
    """How many floats apart. Two NaNs agree; zeros of different signs, or a number and an infinity, are far apart."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    a, b = (x.view(f"u{x.itemsize}") for x in (actual, expected))
    x, y = actual.astype(float), expected.astype(float)
    distance = np.where(np.isfinite(x) == np.isfinite(y), np.maximum(a, b) - np.minimum(a, b), np.inf)
    return np.where(np.isnan(x) | np.isnan(y), np.where(np.isnan(x) & np.isnan(y), 0, np.inf), distance)


def close(actual, expected, most=0, *inputs):
    wrong = np.flatnonzero(ulps(actual, expected) > most if expected.dtype.kind in "fV" else actual != expected)[:8]
    assert not len(wrong), [x.ravel()[wrong].tolist() for x in (*inputs, actual, expected)]


def literal(x):
    return f'dense<"0x{x.tobytes().hex()}">'


def apply(ops, inputs, form="tensor"):
    """Runs each of `ops`, which maps a line to its result's element.

    The inputs are %a, %b, ... of the types !a, !b, ..., the result is %r of the type !r, and !i is a condition's type.
    `form` is what the ops see: scalar, vector, matrix (a vector with two axes), tensor, constant (a tensor) or literal
    (a constant vector).
    """
    n, names, elements = len(inputs[0]), "abc"[: len(inputs)], [ELEMENTS[x.dtype] for x in inputs]
    kinds = {"scalar": "{}", "tensor": "tensor<?x{}>", "constant": f"tensor<{n}x{{}}>", "matrix": "vector<2x2x{}>"}
    kind = kinds.get(form, f"vector<{n if form == 'literal' else 4}x{{}}>")
    shape = {"matrix": (-1, 2, 2), "vector": (-1, 4)}.get(form, (-1,))
    outer = {"matrix": "tensor<?x2x2x{}>", "vector": "tensor<?x4x{}>", "literal": kinds["constant"]}
    outer = outer.get(form, kinds["constant" if form == "constant" else "tensor"])
    given = list(zip(names, elements, inputs, strict=True))
    text = f"!i = {kind.format('i1')}\n" + "".join(f"!{name} = {kind.format(element)}\n" for name, element, _ in given)
    for number, (op, result) in enumerate(ops.items()):
        line = "%r = " * (not op.startswith("%")) + op.replace("!r", kind.format(result))
        type = outer.format(result)
        first, at = outer.format(elements[0]), ", ".join(["%i"] + ["%zero"] * (len(shape) - 1))
        lines = ["%zero = arith.constant 0 : index", "%one = arith.constant 1 : index"]
        if form in ("constant", "literal"):
            lines += [f"%{name} = arith.constant {literal(x)} : !{name}" for name, _, x in given] + [line]
            if form == "literal":
                lines += [f"%e = tensor.empty() : {type}"]
                lines += [f"%w = vector.transfer_write %r, %e[%zero] : {kind.format(result)}, {type}"]
        elif form == "tensor":
            lines += [f"%{name} = tensor.cast %{name}0 : !{name} to !{name}" for name in names] + [line]
        else:
            lines += [f"%n = tensor.dim %a0, %zero : {first}", f"%e = tensor.empty(%n) : {type}"]
            lines += [f"%w = scf.for %i = %zero to %n step %one iter_args(%t = %e) -> {type} {{"]
            for name, element, _ in given:
                whole = outer.format(element)
                if form == "scalar":
                    lines += [f"%{name} = tensor.extract %{name}0[%i] : {whole}"]
                else:
                    lines += [f"%{name}1 = ub.poison : {element}"]
                    lines += [f"%{name} = vector.transfer_read %{name}0[{at}], %{name}1 : {whole}, !{name}"]
            store = f"vector.transfer_write %r, %t[{at}] : {kind.format(result)}, {type}"
            lines += [line, f"%u = {f'tensor.insert %r into %t[%i] : {type}' if form == 'scalar' else store}"]
            lines += [f"scf.yield %u : {type} }}"]
        parameters = ", ".join(f"%{name}0: {outer.format(element)}" for name, element, _ in given)
        lines += [f"return {'%r' if form in ('tensor', 'constant') else '%w'} : {type} }}\n"]
        text += f"func.func @f{number}({parameters}) -> {type} {{\n" + "\n".join(lines)
    program = jit.compile(text)
    arrays = [np.resize(x, n + (-n % 4 if len(shape) > 1 else 0)).reshape(shape) for x in inputs]
    return {line: program[f"f{number}"](*arrays).ravel()[:n] for number, line in enumerate(ops)}
