"""Atomic updates for which LLVM has no instruction, as loops that compare and exchange integers."""

from mlir import ir

from ..core.editing import body, children, insert, replace, walk


def spell_out(module: ir.Module) -> None:
    for op in walk(module.operation, "memref.atomic_rmw"):
        name = "mulf" if isinstance(op.result.type, ir.FloatType) else "muli"
        if op.attributes["kind"] == _kind(name):
            factor, buffer, *indices = op.operands
            update, end = _update(op, buffer, indices)
            end.operands[0] = insert(end, f"arith.{name}", [end.operands[0], factor], factor.type).result
            replace(op, [update])
    for op in walk(module.operation, "memref.generic_atomic_rmw"):
        if isinstance(op.result.type, ir.FloatType):
            _on_bits(op, op.result.type)


def _kind(name: str) -> ir.Attribute:
    """The kinds are numbered differently in MLIR 21 and 22."""
    type = "f32" if name == "mulf" else "i32"
    sample = ir.Module.parse(f"""func.func @f(%x: {type}, %m: memref<{type}>) {{
      memref.atomic_rmw {name} %x, %m[] : ({type}, memref<{type}>) -> {type}
      return }}""")
    return walk(sample.operation, "memref.")[0].attributes["kind"]


def _update(before: ir.Operation, buffer: ir.Value, indices: list[ir.Value]) -> tuple[ir.Value, ir.Operation]:
    """An update that changes nothing so far: its result, and the end of its body."""
    type, location = ir.MemRefType(buffer.type).element_type, before.location
    op = ir.Operation.create(
        "memref.generic_atomic_rmw", [type], [buffer, *indices], regions=1, loc=location, ip=ir.InsertionPoint(before)
    )
    block = ir.Block.create_at_start(op.regions[0], [type], [location])
    end = ir.Operation.create(
        "memref.atomic_yield", [], [block.arguments[0]], loc=location, ip=ir.InsertionPoint(block)
    )
    return op.result, end.operation


def _on_bits(op: ir.Operation, type: ir.FloatType) -> None:
    """Upstream would compare and exchange floats, which LLVM cannot."""
    (buffer, *indices), bits = op.operands, ir.IntegerType.get_signless(type.width)
    old = ir.MemRefType(buffer.type)
    # Both types become the same descriptor, and the cast then vanishes.
    view = ir.MemRefType.get(old.shape, bits, old.layout, old.memory_space)
    update, end = _update(op, insert(op, "builtin.unrealized_conversion_cast", [buffer], view).result, indices)
    body(op).arguments[0].replace_all_uses_with(insert(end, "arith.bitcast", [end.operands[0]], type).result)
    *steps, last = children(body(op))
    for step in steps:
        step.move_before(end)
    end.operands[0] = insert(end, "arith.bitcast", [last.operands[0]], bits).result
    replace(op, [insert(op, "arith.bitcast", [update], type).result])
