"""How a failed check says that sizes contradict each other, and which arguments they come from."""

from mlir import ir

from ..core.editing import body, producer

PREFIX = "sizes do not fit "
"""How the message of such an assertion starts."""


class Blame:
    """Traces values back to the arguments of a function. No op is visited twice."""

    def __init__(self, function: ir.Operation) -> None:
        self._arguments: list[ir.Value] = list(body(function).arguments)
        self._sources = {value: 1 << n for n, value in enumerate(self._arguments)}

    def _bits(self, value: ir.Value) -> int:
        pending = [value]
        while pending:
            source = None if pending[-1] in self._sources else producer(pending[-1])
            operands = [] if source is None else list(source.operands)
            if unknown := [operand for operand in operands if operand not in self._sources]:
                pending += unknown
                continue
            bits = 0
            for operand in operands:
                bits |= self._sources[operand]
            self._sources.setdefault(pending.pop(), bits)
        return self._sources[value]

    def advice(self, values: list[ir.Value]) -> str:
        """The end of a message."""
        bits = 0
        for value in values:
            bits |= self._bits(value)
        names = [f"argument {n} ({self._arguments[n].type})" for n in range(bits.bit_length()) if bits >> n & 1]
        return f"; see {' and '.join(names)}" if names else ""
