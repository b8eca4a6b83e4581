"""The math functions that Vulkan lacks, or leaves undefined in part."""

from mlir import ir

from ..core.editing import body, children, clone, replace, walk
from ..schedule import elementary

_FUNCTIONS = {
    # It gets the arithmetic that the CPU uses.
    "math.erf": """(%x: f32) -> f32 {
      %result = math.erf %x : f32""",
    # Vulkan does not say what 0 to a power of 0 or less is.
    "math.powf": """(%x: f32, %y: f32) -> f32 {
      %zero = arith.constant 0.0 : f32
      %one = arith.constant 1.0 : f32
      %size = math.absf %y : f32
      %power = math.powf %x, %size : f32
      %inverse = arith.divf %one, %power : f32
      %negative = arith.cmpf olt, %y, %zero : f32
      %signed = arith.select %negative, %inverse, %power : f32
      %trivial = arith.cmpf oeq, %y, %zero : f32
      %result = arith.select %trivial, %one, %signed : f32""",
}


def expand(module: ir.Module) -> None:
    for name, text in _FUNCTIONS.items():
        library = ir.Module.parse(f"func.func @f{text}\nreturn %result : f32 }}")
        elementary.substitute(library)
        block = body(children(library.body)[-1])
        *steps, end = children(block)
        for op in walk(module.operation, name):
            if op.name == name and str(op.result.type) == "f32":
                values = dict(zip(block.arguments, op.operands, strict=True))
                for step in steps:
                    clone(step, op, values)
                replace(op, [values[end.operands[0]]])
