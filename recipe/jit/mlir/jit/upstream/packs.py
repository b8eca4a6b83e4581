"""linalg.pack and linalg.unpack, as upstream lowers them where it can, and without its short cuts."""

from mlir import ir

from ..core.editing import replace, splice, walk
from ..core.indices import numbers
from ..core.steps import Lowering
from ..core.structured import traits

# The short cut for an op that looks like mere padding forgets which axes it tiles.
_DECOMPOSE = """
    %packs = transform.structured.match ops{["linalg.pack"]} in %root : (!op) -> !transform.op<"linalg.pack">
    transform.structured.lower_pack %packs {lowerPadLikeWithInsertSlice = false} : (!transform.op<"linalg.pack">)
      -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">, !transform.op<"linalg.transpose">)
    %unpacks = transform.structured.match ops{["linalg.unpack"]} in %root : (!op) -> !transform.op<"linalg.unpack">
    transform.structured.lower_unpack %unpacks {lowerUnpadLikeWithExtractSlice = false}
      : (!transform.op<"linalg.unpack">)
      -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">, !transform.op<"tensor.collapse_shape">,
          !transform.op<"tensor.extract_slice">)"""


def decompose(lowering: Lowering) -> None:
    """Upstream refuses a pack with a dynamic tile, so that becomes a loop that reads each element."""
    for op in walk(lowering.module.operation, "linalg.pack"):
        if ir.ShapedType.get_dynamic_size() in numbers(op, "static_inner_tiles"):
            replace(op, _gathered(op))
    lowering.transform("Decompose packs and unpacks", _DECOMPOSE)


def _gathered(op: ir.Operation) -> list[ir.Value]:
    source, target = op.operands[0], op.operands[1]
    plain, packed = ir.RankedTensorType(source.type), ir.RankedTensorType(target.type)
    order = (numbers(op, "outer_dims_perm") if "outer_dims_perm" in op.attributes else []) or list(range(plain.rank))
    inner = {axis: plain.rank + n for n, axis in enumerate(numbers(op, "inner_dims_pos"))}
    before = [f"%axis{n} = arith.constant {n} : index" for n in range(packed.rank)]
    lines = [f"%i{n} = linalg.index {n} : index" for n in range(packed.rank)]
    places, inside = [f"%i{order.index(axis)}" for axis in range(plain.rank)], "%true"
    for axis, n in inner.items():
        before += [
            f"%tile{n} = tensor.dim %to, %axis{n} : {packed}",
            f"%size{n} = tensor.dim %x, %axis{axis} : {plain}",
        ]
        lines += [
            f"%start{n} = arith.muli {places[axis]}, %tile{n} : index",
            f"%at{n} = arith.addi %start{n}, %i{n} : index",
            f"%below{n} = arith.cmpi ult, %at{n}, %size{n} : index",
            f"%inside{n} = arith.andi {inside}, %below{n} : i1",
        ]
        places[axis], inside = f"%at{n}", f"%inside{n}"
    element, read = plain.element_type, f"tensor.extract %x[{', '.join(places)}] : {plain}"
    values = {"x": source, "to": target}
    if list(ir.DenseI32ArrayAttr(op.attributes["operandSegmentSizes"]))[2]:
        values["padding"] = op.operands[2]
        read = f"""scf.if {inside} -> {element} {{
            %found = {read}
            scf.yield %found : {element}
          }} else {{ scf.yield %padding : {element} }}"""
    loops = list(range(packed.rank))
    text = f"""%true = arith.constant true
      {" ".join(before)}
      linalg.generic {traits(loops, [], loops)} outs(%to : {packed}) {{
      ^bb0(%old: {element}):
        {" ".join(lines)}
        %new = {read}
        linalg.yield %new : {element}
      }} -> {packed}"""
    return splice(op, text, **values)
