"""Write functions of one TOSA op each, from a table of cases.

A case's name is the op's, with a remark if it has several. A case has the op's operands, attributes and results.
"""

import numpy as np
from kit import DTYPES, same, type_of
from mlir import jit


class Shape(tuple):
    """An operand that is a `!tosa.shape`."""


class Constant:
    """An operand that TOSA's profiles want at compile time."""

    def __init__(self, element, *values):
        self.array = np.array(values, DTYPES[element])


NONE = Constant("f32", 0)


def array(*values):
    return f"array<i64: {', '.join(map(str, values))}>"


def _is_argument(operand, given):
    """`given` makes every tensor a "dense" constant, a "resource" or one of the "arguments"."""
    return not isinstance(operand, Shape) and (given == "arguments" if given else isinstance(operand, np.ndarray))


def _literal(values, given, blobs):
    if values.dtype == bool:
        return f"dense<{str(values.tolist()).lower()}>"
    if given != "resource":
        return f'dense<"0x{values.tobytes().hex()}">'
    blobs.append(f'blob{len(blobs)}: "0x08000000{values.tobytes().hex()}"')
    return f"dense_resource<blob{len(blobs) - 1}>"


def _function(name, case, dynamic, given, blobs):
    operands, attributes, *results = case
    lines, parameters, types = [], [], []
    for n, operand in enumerate(operands):
        values = getattr(operand, "array", operand)
        if isinstance(operand, Shape):
            types.append(f"!tosa.shape<{len(operand)}>")
            literal = f"dense<{list(operand) or ''}> : tensor<{len(operand)}xindex>"
            lines.append(f"%x{n} = tosa.const_shape {{values = {literal}}} : () -> {types[-1]}")
        elif _is_argument(operand, given):
            types.append(type_of(values, dynamic if values is operand else ()))
            parameters.append(f"%x{n}: {types[-1]}")
        else:
            types.append(type_of(values))
            literal = f"{_literal(values, given, blobs)} : {types[-1]}"
            lines.append(f'%x{n} = "tosa.const"() {{values = {literal}}} : () -> {types[-1]}')
    inputs, outputs = (", ".join(f"%{x}{n}" for n in range(len(items))) for x, items in (("x", types), ("y", results)))
    returned = ", ".join(type_of(result, dynamic) for result in results)
    return f"""func.func @"{name}"({", ".join(parameters)}) -> ({returned}) {{ {" ".join(lines)}
      {outputs} = "tosa.{name.split()[0]}"({inputs}) {{{attributes}}} : ({", ".join(types)}) -> ({returned})
      return {outputs} : {returned}
    }}\n"""


def build(cases, dynamic=(), given=None, **options):
    blobs = []
    source = "".join(_function(name, case, dynamic, given, blobs) for name, case in cases.items())
    resources = f"{{-# dialect_resources: {{builtin: {{{', '.join(blobs)}}}}} #-}}" if blobs else ""
    return jit.compile(source + resources, **options)


def compare(program, name, case, given=None, tolerance=1e-5):
    operands, _, *expected = case
    results = program[name](*(getattr(each, "array", each) for each in operands if _is_argument(each, given)))
    for actual, wanted in zip(results if len(expected) > 1 else [results], expected, strict=True):
        same(actual, wanted, tolerance)
