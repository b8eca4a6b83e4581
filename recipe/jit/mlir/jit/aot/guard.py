"""Let nothing run until the processor is known to have the features that the code was compiled for.

The guard's own functions are compiled for the architecture's baseline, so LLVM inlines none of the program into them.
"""

import sys
from collections.abc import Mapping, Sequence
from importlib import resources

from mlir import ir

from ..backend.temporaries import TRIM
from ..core.editing import children, definitions, link
from .features import Architecture

LACKS = "this processor lacks instructions that the program was compiled for:"

_ARRAYS = {"ctors": ".init_array", "dtors": ".fini_array"}
_LAST = 65535  # the priority of a constructor that names none
_IF_FIT = """
  %lacks = llvm.call @jit.lacks() : () -> !ptr
  %null = llvm.mlir.zero : !ptr
  %fit = llvm.icmp "eq" %lacks, %null : !ptr
  llvm.cond_br %fit, ^run, ^refuse
^run:"""


def add(module: ir.Module, architecture: Architecture, features: Sequence[str], entries: Mapping[str, str]) -> None:
    """Defines each value of `entries` as a function that checks, and then calls the entry that is its key."""
    text = _check(architecture, features)
    for inner, outer in entries.items():
        if inner == TRIM:
            text += f"\nllvm.func @{inner}()" + _procedure(f"@{inner}", f"@{outer}")
            continue
        text += f"""
        llvm.func @{inner}(!ptr) -> !ptr
        llvm.func @{outer}(%frame: !ptr) -> !ptr {{ {_IF_FIT}
          %message = llvm.call @{inner}(%frame) : (!ptr) -> !ptr
          llvm.return %message : !ptr
        ^refuse:
          llvm.return %lacks : !ptr
        }}"""
    declared = set[str]()
    for number, op in enumerate(children(module.body)):
        if (kind := op.name.removeprefix("llvm.mlir.global_")) in _ARRAYS:
            declared.update(f"\nllvm.func {function}()" for function in ir.ArrayAttr(op.attributes[kind]))
            text += _guard_list(op, kind, f"jit.{kind}{number}")
    guards = ir.Module.parse(text + "".join(sorted(declared)))
    for function in definitions(guards, "llvm.func"):
        function.attributes["target_cpu"] = ir.StringAttr.get(architecture.baseline)
    link(module, guards)


def _procedure(inner: str, outer: str) -> str:
    """A function that cannot fail is skipped on a processor that refuses every call."""
    return f"""
    llvm.func {outer}() {{ {_IF_FIT}
      llvm.call {inner}() : () -> ()
      llvm.return
    ^refuse:
      llvm.return
    }}"""


def _guard_list(op: ir.Operation, kind: str, stem: str) -> str:
    """Of constructors or destructors."""
    text, guards = "", list[ir.Attribute]()
    for function, priority in zip(*(ir.ArrayAttr(op.attributes[key]) for key in (kind, "priorities")), strict=True):
        guards.append(guard := ir.FlatSymbolRefAttr.get(f"{stem}.{len(guards)}"))
        text += _procedure(str(function), str(guard))
        # Through its C API, LLVM would list it in ELF's old .ctors or .dtors, which lld leaves unrun.
        if sys.platform != "darwin":
            rank = ir.IntegerAttr(priority).value
            section = _ARRAYS[kind] + f".{rank}" * (rank != _LAST)
            text += f"""
            llvm.mlir.global constant {guard}.address() {{section = "{section}", alignment = 8}} : !ptr {{
              %guard = llvm.mlir.addressof {guard} : !ptr
              llvm.return %guard : !ptr
            }}"""
    if sys.platform == "darwin":
        op.attributes[kind] = ir.ArrayAttr.get(guards)
    else:
        op.erase()
    return text


def _check(architecture: Architecture, features: Sequence[str]) -> str:
    """The text of guard.mlir, and of what it calls."""
    needs = {name: bits for name in features if (bits := architecture.features[name])}
    words = architecture.words if needs else ()
    room = "\\00" * (1 + sum(1 + len(name) for name in needs))
    text = _read("guard") + (_read(architecture.name) if needs else "")
    text += f'llvm.mlir.global private @jit.lacking("{LACKS}{room}")\n'
    lines = ["%words = llvm.call @jit.read_features() : () -> !words"] * bool(needs)
    lines += [f"%{word} = llvm.extractvalue %words[{n}] : !words" for n, word in enumerate(words)]
    for n, (name, bits) in enumerate(needs.items()):
        text += f'llvm.mlir.global private constant @jit.feature{n}(" {name}")\n'
        lines.append(f"%has{n}_0 = llvm.mlir.constant(true) : i1")
        for k, (word, mask) in enumerate(bits.items()):
            lines.append(f"""
              %mask{n}_{k} = llvm.mlir.constant({mask} : i32) : i32
              %set{n}_{k} = llvm.and %{word}, %mask{n}_{k} : i32
              %all{n}_{k} = llvm.icmp "eq" %set{n}_{k}, %mask{n}_{k} : i32
              %has{n}_{k + 1} = llvm.and %has{n}_{k}, %all{n}_{k} : i1""")
        lines.append(f"""
          %name{n} = llvm.mlir.addressof @jit.feature{n} : !ptr
          %length{n} = llvm.mlir.constant({1 + len(name)}) : i64
          %end{n + 1} = llvm.call @jit.list(%has{n}_{len(bits)}, %name{n}, %length{n}, %end{n})
              : (i1, !ptr, i64, !ptr) -> !ptr""")
    body = "\n".join(lines)
    return f"""{text}
    llvm.func private @jit.lists_none() -> i1 attributes {{no_inline}} {{
      %message = llvm.mlir.addressof @jit.lacking : !ptr
      %end0 = llvm.getelementptr %message[{len(LACKS)}] : (!ptr) -> !ptr, i8
      {body}
      %none = llvm.icmp "eq" %end0, %end{len(needs)} : !ptr
      llvm.return %none : i1
    }}"""


def _read(name: str) -> str:
    return resources.files(__package__).joinpath(f"{name}.mlir").read_text(encoding="utf-8")
