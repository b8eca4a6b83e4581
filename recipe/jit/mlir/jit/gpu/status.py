"""Make a kernel report its faults in a word of memory. The host then raises, and discards all that the kernel wrote."""

from mlir import ir

from ..core.editing import body, children, walk
from ..core.terms import Term, before, constant, emit, inside, integer, known, repeat
from ..errors import ExecutionError
from .guards import ACCESSES, DIVISIONS, PROVED

PROBE = 3
"""What the host must pass to `watch_loops`."""

_CUT_SHORT = -1


def check(word: bytes, messages: list[str]) -> None:
    """The word is 0, or numbers a message from 1."""
    status = int.from_bytes(word[:4], "little", signed=True)
    if status == _CUT_SHORT:
        raise ExecutionError(
            "the driver cut a loop short, as some versions of lavapipe do after 65,535 turns of a thread. "
            "Spread the loop over threads or launches, or choose another driver with VK_DRIVER_FILES"
        )
    if status:
        raise ExecutionError(messages[status - 1] if 0 < status <= len(messages) else "it wrote outside its buffers")


def _message(assertion: ir.Operation) -> str:
    return ir.StringAttr(assertion.attributes["msg"]).value


def exit_on_failure(kernel: ir.Operation, word: ir.Value) -> list[str]:
    """For CUDA, where a thread can stop. `word` is a memref of rank 0. Gives the messages."""
    messages = []
    for op in walk(kernel, "cf.assert"):
        messages.append(_message(op))
        with before(op), inside("scf.if", [~Term(op.operands[0])]):
            emit("memref.store", [constant(len(messages), integer(32)), Term(word)])
            emit("nvvm.exit", [])
        op.erase()
    return messages


def idle_on_failure(kernel: ir.Operation, words: Term) -> list[str]:
    """For Vulkan, where a thread must run on to the end. It leaves its loops, and reaches only first elements."""
    assertions, ops, messages = walk(kernel, "cf.assert"), walk(kernel), []
    if not assertions:
        return []
    with before(children(body(kernel))[0]):
        type = ir.MemRefType.get([], integer(32))
        (first,) = emit("memref.alloca", [], type, operandSegmentSizes=ir.DenseI32ArrayAttr.get([0, 0]))
        emit("memref.store", [constant(0, integer(32)), first])

    def status() -> Term:
        return emit("memref.load", [first], integer(32))[0]

    for op in ops:
        with before(op):
            for position, harmless in _risks(op).items():
                if known(op.operands[position]) != harmless:
                    operand = Term(op.operands[position])
                    op.operands[position] = status().equals(0).choose(operand, harmless).value
    for op in assertions:
        messages.append(_message(op))
        with before(op):
            earlier = status()
            emit("memref.store", [(earlier.equals(0) & ~Term(op.operands[0])).choose(len(messages), earlier), first])
        op.erase()
    with before(children(body(kernel))[-1]), inside("scf.if", [~status().equals(0)]):
        emit("memref.store", [status(), words, constant(0)])
    return messages


def _risks(op: ir.Operation) -> dict[int, int]:
    """The operands that could do harm after a failed assertion, and a value for each that cannot."""
    if PROVED in op.attributes:
        return {}
    if op.name in ACCESSES:
        return dict.fromkeys(range(ACCESSES[op.name] + 1, len(op.operands)), 0)
    if op.name in DIVISIONS and not isinstance(op.result.type, ir.VectorType):
        return {1: 1} if known(op.operands[1]) in (None, 0, -1) else {}
    # The other threads of the block would wait at a barrier for one that has left.
    if op.name == "scf.condition" and op.parent is not None and not walk(op.parent.operation, "gpu.barrier"):
        return {0: 0}
    return {}


def watch_loops(kernel: ir.Operation, words: Term, probe: Term) -> None:
    """A driver that has run out of turns leaves every later loop at once, so one more loop shows whether it has."""
    if not walk(kernel, "scf.while"):
        return
    with before(children(body(kernel))[-1]):
        # The driver's compiler cannot know how long this loop is, and so cannot remove it.
        zero = probe.like(0)
        _, total = repeat(lambda n, _: n < probe, lambda n, total: (n + 1, total * probe + 1), zero, zero)
        with inside("scf.if", [~total.equals(sum(PROBE**n for n in range(PROBE)))]):
            emit("memref.store", [probe.like(_CUT_SHORT), words, constant(0)])
