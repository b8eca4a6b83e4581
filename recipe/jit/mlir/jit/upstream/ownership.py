"""Upstream's deallocation, for the buffers that pass from one turn of a loop, or from one function, to another.

It refuses loops made of branches. It also makes a public function return a copy of any memref that it does not own,
which hides later writes from a caller in the module, and cannot be lowered if the memref has strides.
"""

from mlir import ir

from ..core.editing import body, children, definitions, link, rename, replace, splice, symbol, walk
from ..core.signature import public_functions
from ..core.steps import Lowering
from ..errors import CompileError
from ..importers import source
from . import hiding

_DEALLOCATE = "buffer-deallocation-pipeline{private-function-dynamic-ownership}"
_BUFFERS = (ir.MemRefType, ir.UnrankedMemRefType)


def lift_branches(lowering: Lowering) -> None:
    """Makes structured loops in each function that allocates after a branch."""
    for function in definitions(lowering.module, "func.func"):
        later = [op for block in list(function.regions[0])[1:] for op in children(block)]
        if any(walk(op, "memref.alloc", "func.call") for op in later):
            lifted = function.clone(ir.InsertionPoint(function)).operation
            try:
                lowering.run("func.func(lift-cf-to-scf)", lifted)
            except CompileError:
                lifted.erase()
            else:
                function.erase()
                _define_poison(lifted)


def _define_poison(function: ir.Operation) -> None:
    """Deallocation compares the addresses of memrefs, even of those that stand for nothing."""
    for op in walk(function, "ub.poison"):
        if isinstance(type := op.result.type, ir.MemRefType) and type.memory_space is None:
            strides, offset = type.get_strides_and_offset()
            dynamic = ir.ShapedType.get_dynamic_size()
            lists = [
                ", ".join("%none" if n == dynamic else str(n) for n in ns) for ns in ([offset], type.shape, strides)
            ]
            text = f"""%none = index.constant 0
              %cell = memref.alloca() : memref<{type.element_type}>
              memref.reinterpret_cast %cell to offset: [{lists[0]}], sizes: [{lists[1]}], strides: [{lists[2]}]
                : memref<{type.element_type}> to {type}"""
            replace(op, splice(children(body(function))[0], text))


def deallocate(lowering: Lowering) -> None:
    """If the pass refuses the module, the end of the call frees these buffers."""
    before = source.copy(lowering.module)
    types = {symbol(op): _type(op) for op in public_functions(lowering.module)}
    hidden = {name: type for name, type in types.items() if any(isinstance(each, _BUFFERS) for each in type.results)}
    for function in definitions(lowering.module, "func.func"):
        if symbol(function) in hidden:
            function.attributes["sym_visibility"] = ir.StringAttr.get("private")
        if "res_attrs" in function.attributes:
            del function.attributes["res_attrs"]  # the pass adds results, but no attributes for them
    try:
        tasks = hiding.hide(lowering.module)
        lowering.passes("Free the buffers that leave their block", _DEALLOCATE)
        if tasks:
            hiding.restore(lowering.module, tasks)
            lowering.run("builtin.module(cse)")  # which verifies the calls that the pass did not see
    except CompileError:
        lowering.module = before
        return
    for function in definitions(lowering.module, "func.func"):
        if symbol(function) in hidden:
            _publish(lowering.module, function, hidden[symbol(function)])


def _type(function: ir.Operation) -> ir.FunctionType:
    return ir.FunctionType(ir.TypeAttr(function.attributes["function_type"]).value)


def _publish(module: ir.Module, function: ir.Operation, type: ir.FunctionType) -> None:
    """Gives its name to a function that drops the results that say what the caller owns."""
    name, flagged = symbol(function), _type(function)
    rename(module, function, f"{name}.owning")
    parameters = ", ".join(f"%v{n}: {each}" for n, each in enumerate(type.inputs))
    arguments = ", ".join(f"%v{n}" for n in range(len(type.inputs)))
    results, types = ", ".join(f"%all#{n}" for n in range(len(type.results))), ", ".join(map(str, type.results))
    link(
        module,
        f"""func.func private @{name}.owning{flagged}
        func.func @{name}({parameters}) -> ({types}) {{
          %all:{len(flagged.results)} = func.call @{name}.owning({arguments}) : {flagged}
          return {results} : {types}
        }}""",
    )
