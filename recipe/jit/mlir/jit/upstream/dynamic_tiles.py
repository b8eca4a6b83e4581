"""Upstream lowers a linalg.pack only if its tiles are static, so any other becomes a loop that reads each element."""

from mlir import ir

from ..core.editing import replace, splice, walk
from ..core.indices import numbers
from ..core.structured import traits


def spell_out(module: ir.Module) -> bool:
    gap = ir.ShapedType.get_dynamic_size()
    packs = [op for op in walk(module.operation, "linalg.pack") if gap in numbers(op, "static_inner_tiles")]
    for op in packs:
        replace(op, _gathered(op))
    return bool(packs)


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
