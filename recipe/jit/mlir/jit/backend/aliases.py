"""Which memrefs may share an allocation, and which allocations the program keeps in its own hands."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from mlir import ir

from ..core.editing import body, callee, children, definitions, symbol, users, walk

_FOLLOWED = ("memref.", "linalg.", "vector.", "affine.", "scf.", "cf.", "arith.", "gpu.", "func.", "sparse_tensor.")
_TAKERS = ("memref.dealloc", "memref.realloc", "memref.extract_aligned_pointer_as_index", "func.call_indirect")
_STORES = ("memref.store", "affine.store")
_YIELDS = ("scf.yield", "scf.condition", "affine.yield", "memref.alloca_scope.return")


def memrefs(values: Iterable[ir.Value]) -> list[ir.Value]:
    return [value for value in values if isinstance(value.type, ir.MemRefType | ir.UnrankedMemRefType)]


def blocks(op: ir.Operation) -> Iterator[ir.Block]:
    return (block for region in op.regions for block in region)


def _received(op: ir.Operation) -> list[ir.Value]:
    return memrefs([*op.results, *(value for block in blocks(op) for value in block.arguments)])


class Aliases:
    def __init__(self, module: ir.Module) -> None:
        self.flows: dict[ir.Value, list[ir.Value]] = {}
        """The values in its function that each memref may become, in one step."""
        self.held: set[ir.Value] = set()
        """Those that the source may free, or that may reach a place where their uses cannot be seen."""
        self.places: dict[ir.Operation, tuple[ir.Block, int]] = {}
        self.homes: dict[ir.Value, ir.Block] = {}
        self._functions = {symbol(op): op for op in definitions(module, "func.func")}
        self._calls: dict[str, list[ir.Operation]] = defaultdict(list)
        for op in walk(module.operation, "func.call"):
            self._calls[callee(op)].append(op)
        self._survey(module.operation)
        self._follow(bool(walk(module.operation, "async.")))

    def _survey(self, parent: ir.Operation) -> None:
        for block in blocks(parent):
            self.homes.update(dict.fromkeys(memrefs(block.arguments), block))
            for position, op in enumerate(children(block)):
                self.places[op] = block, position
                self.homes.update(dict.fromkeys(memrefs(op.results), block))
                if len(op.regions):
                    self._survey(op)

    def _follow(self, tasks: bool) -> None:
        sources, pending = defaultdict(list), []
        for value, home in self.homes.items():
            self.flows[value] = []
            if isinstance(value.type, ir.MemRefType) and value.type.memory_space is not None:
                pending.append(value)  # upstream cannot lower its dealloc
            for use in value.uses:
                op, position = use.owner.operation, use.operand_number
                stored = op.name in _STORES and position == 0
                outlived = tasks and self._joined(op, home) is None
                if stored or outlived or op.name in _TAKERS or not op.name.startswith(_FOLLOWED):
                    pending.append(value)
                near = self._near(op)
                self.flows[value] += near
                for other in self._far(op, position) or near:
                    sources[other].append(value)
        while pending:
            if (value := pending.pop()) not in self.held:
                self.held.add(value)
                pending += sources[value]

    def _parent(self, op: ir.Operation) -> ir.Operation:
        return self.places[op][0].owner.operation

    def _near(self, op: ir.Operation) -> list[ir.Value]:
        if op.name.startswith("cf."):
            return memrefs(value for block in op.successors for value in block.arguments)
        return _received(self._parent(op) if op.name in _YIELDS else op)

    def _far(self, op: ir.Operation, position: int) -> list[ir.Value]:
        """What an operand becomes on the other side of a call."""
        if op.name == "func.return":
            return [call.results[position] for call in self._calls[symbol(self._parent(op))]]
        function = self._functions.get(callee(op)) if op.name == "func.call" else None
        return [] if function is None else [body(function).arguments[position]]

    def position(self, op: ir.Operation, block: ir.Block) -> int | None:
        """Of the op in `block` by whose end `op` has run, if there is one."""
        last = self._joined(op, block)
        return self.places[last][1] if last is not None and self.places[last][0] == block else None

    def _joined(self, op: ir.Operation, block: ir.Block) -> ir.Operation | None:
        """Climbs to the region of `block`, and from each task on the way to the op that waits for it."""
        owner = block.owner.operation
        while op in self.places:
            if op.name == "async.execute":
                if (wait := self._wait(op)) is None:
                    return None
                op = wait
            if (parent := self._parent(op)) == owner:
                return op
            op = parent
        return None

    def _wait(self, task: ir.Operation) -> ir.Operation | None:
        for user in users(task.results[0]):
            if self.places[user][0] != self.places[task][0]:
                continue
            if user.name == "async.await":
                return user
            for wait in users(user.operands[1]) if user.name == "async.add_to_group" else ():
                if wait.name == "async.await_all" and self._precedes(user, wait):
                    return wait
        return None

    def _precedes(self, op: ir.Operation, later: ir.Operation) -> bool:
        block, position = self.places[later]
        while op in self.places and op.name != "async.execute":
            if self.places[op][0] == block:
                return self.places[op][1] < position
            op = self._parent(op)
        return False
