"""Edit MLIR text so that its locations and errors still name the lines and columns that the user sees."""

import re
from dataclasses import dataclass, field

from mlir import ir

from ..core.editing import walk
from ..errors import CompileError, explain
from ..upstream import parsing
from . import names

STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'


@dataclass
class Edited:
    source: str
    edits: list[tuple[int, int, str]] = field(default_factory=list)

    def replace(self, start: int, end: int, new: str) -> None:
        """`new` is one line. Edits do not overlap."""
        self.edits.append((start, end, new))

    def _applied(self) -> tuple[str, dict[int, list[tuple[int, int]]]]:
        """The new text. And by line, each new column from which the rest has moved right, and by how much."""
        pieces, moves = [], dict[int, list[tuple[int, int]]]()
        done, line, line_start = 0, 1, 0
        for start, end, new in sorted(self.edits):
            line += self.source.count("\n", done, start)
            line_start = self.source.rfind("\n", done, start) + 1 or line_start
            first, *others = self.source[start:end].split("\n")
            room = len(first.encode())
            pieces += [self.source[done:start], new.ljust(room), *("\n" + " " * len(o.encode()) for o in others)]
            if len(new) > room and not others:
                column = len(self.source[line_start:start].encode()) + sum(by for _, by in moves.get(line, ()))
                moves.setdefault(line, []).append((column + len(new) + 1, len(new) - room))
            done, line = end, line + len(others)
            line_start = end - len(others[-1]) if others else line_start
        return "".join([*pieces, self.source[done:]]), moves

    def parse(self, context: ir.Context, origin: str) -> ir.Module:
        text, moves = self._applied()

        def restored(found: re.Match[str]) -> str:
            line, column = int(found[2]), int(found[3])
            return f"{found[1]}:{line}:{column - sum(by for start, by in moves.get(line, ()) if column >= start)}"

        try:
            module = parsing.parse(text, context)
        except ir.MLIRError as error:
            raise CompileError(
                re.sub(rf"(?m)^({re.escape(origin)}):(\d+):(\d+)", restored, explain(error, origin))
            ) from None
        names.check(module, origin)
        place = re.compile(r'(loc\("-"):(\d+):(\d+)')
        locations = "".join(str(op.location) for op in walk(module.operation)) if moves else ""
        if place.sub(restored, locations) == locations:
            return module
        # An op follows a longer spelling on its line, and MLIR 21 cannot change the location of an op.
        printed = str(
            module.operation.get_asm(enable_debug_info=True, print_generic_op_form=True, use_local_scope=False)
        )
        return ir.Module.parse(place.sub(restored, printed), context)
