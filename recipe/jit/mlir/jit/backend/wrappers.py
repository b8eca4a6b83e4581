"""Functions that stand between a call and a task's part or a shared loop, and give those a state of their own."""

from mlir import ir

from ..core.editing import body, identifier, symbol, walk
from .tasks import PART

SHARED = "jit.shared"
"""How the name of a function starts whose last two arguments are a range of independent turns, from 0."""
THREADS, OPENMP = "jit.threads", "jit.openmp"
"""Its attributes, which say how many threads may share the range, and whose."""


def name(function: str) -> str:
    """What to call in place of a function that takes the state."""
    return f"{function}.wrapper" if function.startswith((PART, SHARED)) else function


def text(function: ir.Operation) -> str:
    if symbol(function).startswith(PART):
        return _guard(function)
    return _spread(function) if symbol(function).startswith(SHARED) else ""


def _guard(function: ir.Operation) -> str:
    """Calls `function` with a state of this thread's, so that a failure comes back here."""
    own, types = symbol(function), [str(type) for type in body(function).arguments.types]
    values = [f"%v{n}" for n in range(len(types) - 1)]
    parameters = ", ".join(f"{value}: {type}" for value, type in zip([*values, "%outer"], types, strict=True))
    returns = walk(function, "llvm.return")
    result = str(returns[0].operands[0].type) if returns and len(returns[0].operands) else ""
    call = f"llvm.call @{own}({', '.join([*values, '%state'])}) : ({', '.join(types)}) -> ({result})"
    done, failed, arrow = f"{call}\n llvm.return", "llvm.return", ""
    if result:
        done, arrow = f"%result = {call}\n llvm.return %result : {result}", f"-> {result}"
        failed = f"%nothing = llvm.mlir.zero : {result}\n llvm.return %nothing : {result}"
    return f"""
    llvm.func @{own}({", ".join(types)}) {arrow}
    llvm.func private @{name(own)}({parameters}) {arrow} attributes {{no_inline}} {{
      %one = llvm.mlir.constant(1) : i64
      %state = llvm.alloca %one x !state {{alignment = 16}} : (i64) -> !ptr
      %buffer = llvm.call @jit.enter(%state, %outer) : (!ptr, !ptr) -> !ptr
      %jumped = llvm.call @_setjmp(%buffer) : (!ptr) -> i32
      %failed = llvm.trunc %jumped : i32 to i1
      llvm.cond_br %failed, ^failed, ^call
    ^call:
      {done}
    ^failed:
      {failed}
    }}"""


def _spread(function: ir.Operation) -> str:
    """Puts the other arguments in memory, from where each thread passes them on with its own range."""
    own, types = symbol(function), [str(type) for type in body(function).arguments.types]
    fields = list(enumerate(types[:-3]))
    alias, packed = identifier(own), f"!llvm.struct<({', '.join(types[:-3])})>"
    places = [f"%at{n} = llvm.getelementptr %packed[0, {n}] : (!ptr) -> !ptr, !{alias}" for n, _ in fields]
    loads = " ".join([*places, *(f"%v{n} = llvm.load %at{n} : !ptr -> {type}" for n, type in fields)])
    stores = " ".join([*places, *(f"llvm.store %v{n}, %at{n} : {type}, !ptr" for n, type in fields)])
    operands, parameters = "".join(f"%v{n}, " for n, _ in fields), "".join(f"%v{n}: {type}, " for n, type in fields)
    openmp, threads = ir.BoolAttr(function.attributes[OPENMP]).value, ir.IntegerAttr(function.attributes[THREADS]).value
    return f"""
    !{alias} = {packed}
    llvm.func @{own}({", ".join(types)})
    llvm.func private @{own}.range(%packed: !ptr, %first: i64, %last: i64, %state: !ptr) attributes {{no_inline}} {{
      {loads}
      llvm.call @{own}({operands}%first, %last, %state) : ({", ".join(types)}) -> ()
      llvm.return
    }}
    llvm.func private @{name(own)}({parameters}%zero: i64, %turns: i64, %state: !ptr) attributes {{no_inline}} {{
      %one = llvm.mlir.constant(1) : i64
      %packed = llvm.alloca %one x !{alias} : (i64) -> !ptr
      {stores}
      %spread = llvm.mlir.addressof @jit.on_{"openmp" if openmp else "tasks"} : !ptr
      %threads = llvm.mlir.constant({threads}) : i64
      %range = llvm.mlir.addressof @{own}.range : !ptr
      llvm.call @jit.parallel(%spread, %threads, %range, %packed, %turns, %state)
        : (!ptr, i64, !ptr, !ptr, i64, !ptr) -> ()
      llvm.return
    }}"""
