"""`dense_resource` attributes, and those of our own that stand for weights, whose data the module does not hold."""

import io
import re

from mlir import ir

# A context appends `_1` to a name that it has already parsed.
_WEIGHT = re.compile(r"jit_weight(\d+)(?:_\d+)*")
_RESOURCE_SECTION, _ALIGNED = 5, 0x80


def name(attribute: ir.Attribute) -> str | None:
    """Of a resource. The bindings do not give one its own class unasked."""
    try:
        ir.DenseResourceElementsAttr(attribute)
    except ValueError:
        return None
    text = str(attribute)
    key = text[len("dense_resource<") : text.rindex("> : ", 0, len(text) - len(str(attribute.type)))]
    return ir.StringAttr(ir.Attribute.parse(key)).value_bytes.decode(errors="replace") if key[0] == '"' else key


def weight(number: int, type: ir.Type) -> ir.Attribute:
    return ir.Attribute.parse(f"dense_resource<jit_weight{number}> : {type}")


def weight_number(attribute: ir.Attribute) -> int | None:
    found = _WEIGHT.fullmatch(name(attribute) or "")
    return int(found[1]) if found else None


def held(value: ir.Attribute) -> ir.Module:
    """A module that has only `value`. Nothing but writing it gives up the bytes of a resource."""
    holder = ir.Module.create()
    holder.operation.attributes["jit.value"] = value
    return holder


def blob(resource: ir.Attribute) -> memoryview | None:
    """The data, if the source has any. It is cut from bytecode, where it is not spelled in digits."""
    stream, holder = io.BytesIO(), held(resource)
    holder.operation.write_bytecode(stream)

    def number() -> int:
        """The zeros at the low end of its first byte count the bytes that follow."""
        first = stream.read(1)[0]
        if not first:
            return int.from_bytes(stream.read(8), "little")
        length = (first & -first).bit_length()
        return int.from_bytes(bytes([first]) + stream.read(length - 1), "little") >> length

    def span(aligned: bool, size_first: bool) -> tuple[int, int]:
        size, alignment = (number(), number())[:: 1 if size_first else -1] if aligned else (number(), 1)
        start = stream.tell() + -stream.tell() % alignment
        return start, start + size

    # The producer's name ends the header, and sections follow.
    stream.seek(bytes(stream.getbuffer()[:256]).index(0, 5) + 1)
    while kind := stream.read(1):
        start, end = span(bool(kind[0] & _ALIGNED), True)
        if kind[0] & ~_ALIGNED == _RESOURCE_SECTION and end > start:
            stream.seek(start)
            return stream.getbuffer()[slice(*span(True, False))]
        stream.seek(end)
    return None
