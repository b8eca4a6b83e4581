"""See that a tensor of i32 is bytes less a zero point, and then perhaps rearranged or padded with zeros."""

from dataclasses import dataclass, field

from mlir import ir

from ..core.editing import attributes_of, body, children, insert, producer, splice, users
from ..core.indices import constant as index
from ..core.structured import RESHAPES, is_read, maps_of, outputs, reductions, shape_of, traits
from ..core.terms import Term, before, constant, element, integer, known, with_element
from ..frontend.precision import generics

WIDENING = ("arith.extsi", "arith.extui")


@dataclass
class Bytes:
    source: ir.Value
    signed: bool | None = None
    """None until the widening has been found."""
    zero: ir.Value | int = 0
    moves: list[tuple[ir.Operation, int]] = field(default_factory=list)
    """The ops that rearrange or pad it, in order, and which operand of each it is."""

    @property
    def is_padded(self) -> bool:
        return any(op.name == "tensor.pad" for op, _ in self.moves)

    @property
    def zero_is_a_byte(self) -> bool:
        if isinstance(self.zero, int):
            return 0 <= self.zero + 128 * bool(self.signed) < 256
        op = producer(self.zero)
        return op is not None and op.name == WIDENING[not self.signed] and op.operands[0].type == integer(8)

    def point(self, op: ir.Operation, plus: int = 0) -> Term:
        """The zero point as an i32, made before `op`."""
        with before(op):
            return constant(self.zero + plus, integer(32)) if isinstance(self.zero, int) else Term(self.zero) + plus

    def prefer_unsigned(self, op: ir.Operation) -> None:
        """Adds 128 to signed bytes, if fusion will leave that to the op that makes them."""
        maker = producer(self.source)
        fuses = maker is not None and maker.name == "linalg.generic" and len(users(self.source)) == 1
        if self.signed and isinstance(self.zero, int) and fuses:
            self.source, self.signed, self.zero = flipped(op, self.source), False, self.zero + 128

    def narrow(self, op: ir.Operation) -> ir.Value:
        """The same tensor with the zero point added again, as bytes. It is made before `op`."""
        value = self.source
        for move, position in self.moves:
            # An op that only widens is not among the moves, but its result may differ in which sizes are static.
            value = _cast(op, value, with_element(move.operands[position].type, "i8"))
            operands, type = [value, *list(move.operands)[1:]], with_element(move.result.type, "i8")
            if move.name in RESHAPES:
                value = insert(op, move.name, operands, type, **attributes_of(move)).result
            elif move.name == "tensor.pad":
                with before(op):
                    zero = self.point(op).cast("trunci", "i8").value
                    pad = ir.Operation.create(move.name, [type], operands, attributes_of(move), regions=1)
                    block = ir.Block.create_at_start(pad.regions[0], body(move).arguments.types)
                    ir.Operation.create("tensor.yield", [], [zero], ip=ir.InsertionPoint(block))
                value = pad.result
            else:
                maps = maps_of(move)
                axes = ([str(result) for result in maps[n].results] for n in (position, -1))
                text = f"""linalg.generic {traits(range(maps[0].n_dims), [], *axes)}
                    ins(%x : {value.type}) outs(%y : {type}) {{
                  ^bb0(%a: i8, %b: i8):
                    linalg.yield %a : i8
                  }} -> {type}"""
                value = splice(op, text, x=value, y=generics.empty(op, outputs(move)[0], "i8"))[0]
        return _cast(op, value, ir.RankedTensorType.get(shape_of(value), integer(8)))


def _cast(op: ir.Operation, value: ir.Value, type: ir.Type) -> ir.Value:
    return value if value.type == type else insert(op, "tensor.cast", [value], type).result


def flipped(op: ir.Operation, value: ir.Value) -> ir.Value:
    """Signed bytes plus 128, which are unsigned, or the reverse."""
    return generics.generic(op, [value], generics.empty(op, value, "i8"), lambda x, _: x ^ 128).result


def _only_element(op: ir.Operation, tensor: ir.Value) -> ir.Value | None:
    type, literal = ir.ShapedType(tensor.type), producer(tensor)
    if literal is not None and literal.name == "arith.constant":
        value = literal.attributes["value"]
        if isinstance(value, ir.DenseElementsAttr) and value.is_splat:
            return insert(op, literal.name, [], type.element_type, value=value.get_splat_value()).result
    if set(type.shape) <= {1}:
        return insert(op, "tensor.extract", [tensor, *[index(op, 0)] * type.rank], type.element_type).result
    return None


def uniform(op: ir.Operation, value: ir.Value) -> ir.Value | None:
    """A value of the body that is the same for every element, as one that is defined before `op`."""
    given: dict[ir.Value, ir.Value] = dict(zip(body(op).arguments, op.operands, strict=True))
    if value in given:
        return _only_element(op, given[value]) if isinstance(given[value].type, ir.ShapedType) else given[value]
    if (step := producer(value)) is None or step not in children(body(op)):
        return value
    if step.name not in WIDENING or (narrow := uniform(op, step.operands[0])) is None:
        return None
    if (number := known(narrow)) is None:
        return insert(op, step.name, [narrow], value.type).result
    with before(op):
        return constant(number if step.name == "arith.extsi" else number % (1 << Term(narrow).width), value.type).value


def _look_through(op: ir.Operation, found: Bytes) -> int | None:
    """The operand that a generic only moves, widens or centres. What it does is added to `found`."""
    maps, arguments = maps_of(op), list[ir.Value](body(op).arguments)
    if len(op.results) != 1 or reductions(op) or not maps[-1].is_permutation or is_read(op, -1):
        return None
    *steps, end = children(body(op))
    value = end.operands[0]
    while (step := producer(value)) is not None and step in steps:
        if step.name == "arith.subi" and found.zero == 0 and (zero := uniform(op, step.operands[1])) is not None:
            found.zero = zero if (number := known(zero)) is None else number
        elif step.name in WIDENING and step.operands[0].type == integer(8) and step.operands[0] in arguments:
            found.signed = step.name == "arith.extsi"
        else:
            return None
        value = step.operands[0]
    if value not in arguments or not isinstance(op.operands[position := arguments.index(value)].type, ir.ShapedType):
        return None
    found.moves[:0] = [(op, position)] * (maps[position] != maps[-1])
    return position


def as_bytes(value: ir.Value) -> Bytes | None:
    found = Bytes(value)
    while found.signed is None and element(found.source.type) == integer(32) and (op := producer(found.source)):
        pads = op.name == "tensor.pad" and found.zero == 0 and known(children(body(op))[-1].operands[0]) == 0
        if pads or op.name in RESHAPES:
            found.moves.insert(0, (op, position := 0))
        elif op.name != "linalg.generic" or (operand := _look_through(op, found)) is None:
            return None
        else:
            position = operand
        found.source = op.operands[position]
    return found if found.signed is not None and (found.zero_is_a_byte or not found.is_padded) else None
