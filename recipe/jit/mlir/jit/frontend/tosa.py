"""TOSA to linalg: upstream's passes, and what they need first to give the right answer."""

import re

import numpy as np
from mlir import ir

from ..core.editing import insert, replace, splice, walk
from ..core.signature import extents
from ..core.steps import Lowering
from ..core.structured import shaped, traits
from ..errors import place

_SIGNLESS = "func.func(tosa-convert-integer-type-to-signless), reconcile-unrealized-casts"

_TO_LINALG = """
    tosa-to-mlprogram,
    func.func(tosa-optional-decompositions, tosa-infer-shapes, tosa-make-broadcastable, tosa-to-scf,
      tosa-to-linalg-named, tosa-to-linalg, tosa-to-arith{include-apply-rescale}, tosa-to-tensor),
    reconcile-unrealized-casts"""

# These mean the same once their integers have lost their sign.
_SIGN_BLIND = re.compile(
    r"tosa\.(rescale|identity|reshape|transpose|slice|concat|pad|tile|reverse|gather|scatter|select|equal|bitwise_.*)"
)


def to_linalg(lowering: Lowering) -> None:
    if any(map(_has_unsigned, lowering.find("tosa."))):
        lowering.rewrite("Spell out unsigned constants and casts", spell_out_unsigned)
        lowering.refuse([op for op in lowering.find("tosa.") if _has_unsigned(op) and not _SIGN_BLIND.match(op.name)])
        lowering.passes("Drop the signs of integers", _SIGNLESS)
    if lowering.find("tosa.gather", "tosa.scatter"):
        lowering.rewrite("Check the indices of gathers and scatters", check_indices, lowering.origin)
    lowering.passes("TOSA to linalg", _TO_LINALG)


def _is_unsigned(value: ir.Value) -> bool:
    return isinstance(value.type, ir.RankedTensorType) and str(value.type.element_type).startswith("ui")


def _has_unsigned(op: ir.Operation) -> bool:
    return any(map(_is_unsigned, (*op.operands, *op.results)))


def spell_out_unsigned(module: ir.Module) -> None:
    def signless(value: ir.Value) -> ir.Type:
        return ir.RankedTensorType.get(value.type.shape, ir.IntegerType.get_signless(value.type.element_type.width))

    for op in walk(module.operation, "tosa.const", "tosa.cast"):
        if op.name == "tosa.const" and _is_unsigned(op.result):
            literal, type = op.attributes["values"], signless(op.result)
            if isinstance(literal, ir.DenseElementsAttr):
                bits = np.array(literal).view(f"int{type.element_type.width}")
                constant = insert(op, op.name, [], type, values=ir.DenseElementsAttr.get(bits, type=type))
                replace(op, insert(op, "builtin.unrealized_conversion_cast", constant.results, op.result.type).results)
        elif op.name == "tosa.cast" and _is_unsigned(value := op.operands[0]) and value.type.element_type.width < 64:
            width, type = value.type.element_type.width, signless(value)
            wide = shaped("tensor", extents(type), "i32" if width < 32 else "i64")
            text = f"""%bits = builtin.unrealized_conversion_cast %x : {value.type} to {type}
              arith.extui %bits : {type} to {wide}"""
            op.operands[0] = splice(op, text, x=value)[0]


def check_indices(module: ir.Module, origin: str) -> None:
    """An index such as a token's number comes from the caller, and upstream follows it anywhere."""
    for op in walk(module.operation, "tosa.gather", "tosa.scatter"):
        values, indices = op.operands[0], op.operands[1]
        if not (values.type.has_rank and indices.type.has_rank):
            continue
        element = indices.type.element_type
        text = f"""%one = arith.constant 1 : index
          %limit = tensor.dim %values, %one : {values.type}
          %start = arith.constant dense<0> : tensor<i8>
          %found = linalg.generic {traits([0, 1], [0, 1], [0, 1], [])}
              ins(%indices : {indices.type}) outs(%start : tensor<i8>) {{
          ^bb0(%number: {element}, %before: i8):
            %index = arith.index_cast %number : {element} to index
            %outside = arith.cmpi uge, %index, %limit : index
            %byte = arith.extui %outside : i1 to i8
            %any = arith.ori %before, %byte : i8
            linalg.yield %any : i8
          }} -> tensor<i8>
          %zero = arith.constant 0 : i8
          %flag = tensor.extract %found[] : tensor<i8>
          arith.cmpi eq, %flag, %zero : i8"""
        message = ir.StringAttr.get(f"an index is out of range in '{op.name}' at {place(op.location, origin)}")
        insert(op, "cf.assert", splice(op, text, values=values, indices=indices), msg=message)
