"""Give each lowered function an entry point, `const char *entry(int64_t *frame)`, that runs under the runtime."""

from collections.abc import Collection

from mlir import ir

from ..core.editing import children, definitions, symbol, walk
from ..core.signature import Kind, Signature
from ..errors import CompileError
from . import frame, runtime, sections, state
from .building import referent

PREPARE = "jit.prepare"
"""A lowering may define this function. Its entry is called once, when the code is loaded."""

ATTACH = "jit.attach"


def entry(key: int | str) -> str:
    """`key` is the number of a public function, or PREPARE."""
    return f"jit.entry{key}"


def add(module: ir.Module, signatures: list[Signature], symbols: list[str], callbacks: Collection[str] = ()) -> None:
    sections.abort_for_traps(module)
    functions = {symbol(op): op for op in definitions(module, "llvm.func")}
    stateful = state.receivers(module)
    # Memory that a program can keep for its next call is left to the program.
    globals = [op for op in children(module.body) if op.name == "llvm.mlir.global"]
    sweep = not any("constant" not in op.attributes and "ptr" in str(op.attributes["global_type"]) for op in globals)

    text, wanted = "", {ATTACH}
    bodies = {PREPARE: (Signature(PREPARE, (), ()), PREPARE)} if PREPARE in functions else {}
    for number, (signature, name) in enumerate(zip(signatures, symbols, strict=True)):
        if not signature.unsupported:
            bodies[str(number)] = signature, name
    for key, (signature, name) in bodies.items():
        text += _entry(key, sweep or key == PREPARE)
        wanted.add(f"{entry(key)}.address")
        # Or its code would be compiled once more for each of the engine's wrappers.
        if "always_inline" not in functions[name].attributes:
            functions[name].attributes["no_inline"] = ir.UnitAttr.get()
        text += _body(key, signature, functions[name], name in stateful)
    state.safeguard(module, stateful)
    text += state.thread(module, stateful, callbacks)
    wanted.update(map(referent, walk(module.operation, "llvm.call", "llvm.mlir.addressof")))
    runtime.link(module, text, wanted)
    sections.unite(module)


def _entry(key: str, sweep: bool) -> str:
    return f"""
    llvm.func @{entry(key)}(%frame: !ptr) -> !ptr {{
      %body = llvm.mlir.addressof @jit.body{key} : !ptr
      %sweep = llvm.mlir.constant({str(sweep).lower()}) : i1
      %message = llvm.call @jit.run(%body, %frame, %sweep) : (!ptr, !ptr, i1) -> !ptr
      llvm.return %message : !ptr
    }}
    llvm.func @{entry(key)}.address() -> !ptr {{
      %entry = llvm.mlir.addressof @{entry(key)} : !ptr
      llvm.return %entry : !ptr
    }}"""


def _body(key: str, signature: Signature, function: ir.Operation, stateful: bool) -> str:
    """Loads the arguments from the frame, calls, and stores the results."""
    starts, count = frame.starts(signature), len(signature.arguments)
    outputs = list(zip(signature.results, starts[count:], strict=False))
    arguments = [
        field for pair in zip(signature.arguments, starts, strict=False) for field in frame.fields(*pair, False)
    ]
    results = [field for pair in outputs for field in frame.fields(*pair, True)]
    types, returned = [type for _, type in arguments], ", ".join(type for _, type in results)
    returned = f"!llvm.struct<({returned})>" if len(results) > 1 else returned
    if (found := state.function_type(function)) != f"{returned or 'void'} ({', '.join(types)})".replace("!llvm.", ""):
        raise CompileError(
            f"{signature} was lowered to `{found}`. A pipeline must keep the arguments and results, "
            "and pass memrefs as descriptors"
        )

    lines = [f"%at{word} = llvm.getelementptr %frame[{word}] : (!ptr) -> !ptr, i64" for word in range(starts[-1])]
    # LLVM takes the spare bits of an odd width to be zero when it loads, and leaves them open when it stores.
    pairs = zip(signature.arguments + signature.results, starts, strict=False)
    odd = {start: type for type, start in pairs if type.kind is Kind.SCALAR and type.integer and type.bits % 64}
    for word, type in arguments:
        lines.append(
            f"%{'w' if word in odd else 'v'}{word} = llvm.load %at{word} : !ptr -> {'i64' if word in odd else type}"
        )
        lines += [f"%v{word} = llvm.trunc %w{word} : i64 to {type}"] * (word in odd)
    operands = ", ".join([f"%v{word}" for word, _ in arguments] + ["%state"] * stateful)
    parameters = ", ".join(types + ["!ptr"] * stateful)
    lines.append(
        f"{'%all = ' * bool(results)}llvm.call @{symbol(function)}({operands}) : ({parameters}) -> ({returned})"
    )
    # A task that nobody awaited fails the call too.
    lines += [f"llvm.call @jit.{step}(%state) : (!ptr) -> ()" for step in ("wait", "follow")]
    for position, (word, type) in enumerate(results):
        value = "%all" if len(results) == 1 else f"%v{word}"
        lines += [f"{value} = llvm.extractvalue %all[{position}] : {returned}"] * (len(results) > 1)
        if word in odd:
            extend = "sext" if odd[word].dtype.startswith("int") else "zext"
            lines.append(f"%w{word} = llvm.{extend} {value} : {type} to i64")
        lines.append(
            f"llvm.store {f'%w{word}' if word in odd else value}, %at{word} : {'i64' if word in odd else type}, !ptr"
        )
    # An allocation stays in the frame only if the caller must free it.
    for word in (word for pair in outputs for word in frame.allocations(*pair)):
        lines.append(f"%block{word} = llvm.load %at{word} : !ptr -> !ptr")
        lines.append(f"%owned{word} = llvm.call @jit.release(%block{word}, %state) : (!ptr, !ptr) -> !ptr")
        lines.append(f"llvm.store %owned{word}, %at{word} : !ptr, !ptr")
    declaration = f"llvm.func @{symbol(function)}({parameters}){f' -> {returned}' * bool(results)}"
    return "\n".join(
        ["", declaration, f"llvm.func private @jit.body{key}(%frame: !ptr, %state: !ptr) {{", *lines, "llvm.return }"]
    )
