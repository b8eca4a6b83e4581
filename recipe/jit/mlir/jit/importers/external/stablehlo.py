"""Lower StableHLO, with the ops of JAX's that its own pass leaves: control flow, sort, scatter and a few of CHLO."""

import re
from collections.abc import Callable

from torch_mlir import ir

from . import loops
from .editing import REGION, find, listed, names, replace, run

_MATH = "acos", "acosh", "asin", "asinh", "atan", "atanh", "cosh", "erf", "erfc", "sinh", "tan"


def _region(number: int, values: list[str], types: list[ir.Type], results: object) -> str:
    return f"{REGION}({listed(values)}) {{number = {number}}} : ({listed(types)}) -> ({results})"


def _while(op: ir.Operation) -> None:
    types, count = list(op.results.types), len(op.results)
    a, b, results = names("a", count), names("b", count), names("r", count)
    carried, all_types = listed([f"%a{n} = %v{n}" for n in range(count)]), listed(types)
    text = f"""{listed(results)} = scf.while ({carried}) : ({all_types}) -> ({all_types}) {{
          %test = {_region(0, a, types, "tensor<i1>")}
          %more = tensor.extract %test[] : tensor<i1>
          scf.condition(%more) {listed(a)} : {all_types}
        }} do {{
        ^bb0({listed([f"%b{n}: {type}" for n, type in enumerate(types)])}):
          {listed(a)} = {_region(1, b, types, all_types)}
          scf.yield {listed(a)} : {all_types}
        }}"""
    replace(op, text, results)


def _branch(op: ir.Operation) -> None:
    """The last region of a `case` also serves an index that is out of range."""
    types, results, selector = listed(op.results.types), listed(names("r", len(op.results))), op.operands[0].type
    text = f"{results} = {_region(len(op.regions) - 1, [], [], types)}"
    for number in reversed(range(len(op.regions) - 1)):
        value = "true" if op.name == "stablehlo.if" else f"{number} : i32"
        text = f"""%case{number} = arith.constant {value}
            %is{number} = arith.cmpi eq, %selector, %case{number} : {selector.element_type}
            {results} = scf.if %is{number} -> ({types}) {{
              {results} = {_region(number, [], [], types)}
              scf.yield {results} : {types}
            }} else {{\n{text}\nscf.yield {results} : {types} }}"""
    replace(op, f"%selector = tensor.extract %v0[] : {selector}\n{text}", results.split(", "))


def _sort(op: ir.Operation) -> None:
    """Its region says whether the first comes strictly before the second."""
    types = list(op.regions[0].blocks[0].arguments.types)
    values = [f"%{side}{k}" for k in range(len(op.results)) for side in ("right", "left")]
    text = "".join(f"{x}_ = tensor.from_elements {x} : {type}\n" for x, type in zip(values, types, strict=True))
    text += f"""%test = {_region(0, [f"{x}_" for x in values], types, "tensor<i1>")}
        %swap = tensor.extract %test[] : tensor<i1>
        %true = arith.constant true
        %keep = arith.xori %swap, %true : i1"""
    axis = int(op.attributes["dimension"]) if "dimension" in op.attributes else -1
    loops.sort(op, axis % op.results[0].type.rank, text)


def _scatter(op: ir.Operation) -> None:
    """An update that falls outside is dropped."""
    if len(op.results) != 1:
        return
    type, indices, updates = (value.type for value in op.operands)
    numbers = re.findall(r"(\w+) = (\[[^]]*\]|\d+)", str(op.attributes["scatter_dimension_numbers"]))
    found = {key: [*map(int, re.findall(r"\d+", value))] for key, value in numbers}
    window, (vector,) = found.get("update_window_dims", []), found.get("index_vector_dim", [0])
    batch = [f"%i{n}" for n in range(updates.rank) if n not in window]
    batches = dict(
        zip(found.get("input_batching_dims", []), found.get("scatter_indices_batching_dims", []), strict=True)
    )
    kept = [n for n in range(type.rank) if n not in batches and n not in found.get("inserted_window_dims", [])]
    at = {axis: f"%i{n}" for axis, n in zip(kept, window, strict=True)}
    at |= {axis: batch[n - (n > vector)] for axis, n in batches.items()}
    body, inside = "%true = arith.constant true\n", "%true"
    for n, axis in enumerate(found.get("scatter_dims_to_operand_dims", [])):
        place = [*batch[:vector], f"%column{n}", *batch[vector:]] if vector < indices.rank else batch
        body += f"""%column{n} = arith.constant {n} : index
            %word{n} = tensor.extract %v1[{listed(place)}] : {indices}
            %start{n} = arith.index_cast %word{n} : {indices.element_type} to index
            %at{n} = arith.addi %start{n}, {at.get(axis, "%c0")} : index
            %along{n} = arith.constant {axis} : index
            %size{n} = tensor.dim %v0, %along{n} : {type}
            %fits{n} = arith.cmpi ult, %at{n}, %size{n} : index
            %inside{n} = arith.andi {inside}, %fits{n} : i1\n"""
        at[axis], inside = f"%at{n}", f"%inside{n}"
    position, boxed = listed([at.get(n, "%c0") for n in range(type.rank)]), f"tensor<{type.element_type}>"
    body += f"""%out0 = scf.if {inside} -> {type} {{
          %x = tensor.extract %v2[{listed(names("i", updates.rank))}] : {updates}
          %old = tensor.extract %in0[{position}] : {type}
          %x_ = tensor.from_elements %x : {boxed}
          %old_ = tensor.from_elements %old : {boxed}
          %new_ = {_region(0, ["%old_", "%x_"], [boxed, boxed], boxed)}
          %new = tensor.extract %new_[] : {boxed}
          %changed = tensor.insert %new into %in0[{position}] : {type}
          scf.yield %changed : {type}
        }} else {{ scf.yield %in0 : {type} }}"""
    text, results = loops.nest(range(updates.rank), ["%v0"], [type], body)
    replace(op, loops.sizes("%v2", updates) + text, results)


def _top_k(op: ir.Operation) -> None:
    type, (values, positions) = op.operands[0].type, op.results.types
    if not type.has_static_shape:
        return
    counted, boxed = ir.RankedTensorType.get(type.shape, positions.element_type), f"tensor<{type.element_type}>"
    order = ", TOTALORDER" * isinstance(type.element_type, ir.FloatType)
    bounds = listed([f"0:{size}" for size in values.shape])
    text = f"""%all = stablehlo.iota dim = {type.rank - 1} : {counted}
        %sorted:2 = "stablehlo.sort"(%v0, %all) ({{
        ^bb0(%a: {boxed}, %b: {boxed}, %i: tensor<i32>, %j: tensor<i32>):
          %first = stablehlo.compare GT, %a, %b{order} : ({boxed}, {boxed}) -> tensor<i1>
          stablehlo.return %first : tensor<i1>
        }}) : ({type}, {counted}) -> ({type}, {counted})
        %values = stablehlo.slice %sorted#0 [{bounds}] : ({type}) -> {values}
        %positions = stablehlo.slice %sorted#1 [{bounds}] : ({counted}) -> {positions}"""
    replace(op, text, ["%values", "%positions"])


def _function(op: ir.Operation) -> None:
    call = "stablehlo.multiply %v0, %v0" if op.name == "chlo.square" else f"math.{op.name.removeprefix('chlo.')} %v0"
    replace(op, f"%y = {call} : {op.result.type}", ["%y"])


_RULES: dict[str, Callable[[ir.Operation], None]] = {
    "chlo.top_k": _top_k,
    **{f"chlo.{name}": _function for name in (*_MATH, "square")},
    "stablehlo.while": _while,
    "stablehlo.case": _branch,
    "stablehlo.if": _branch,
    "stablehlo.sort": _sort,
    "stablehlo.scatter": _scatter,
}


def to_linalg(module: ir.Module) -> None:
    for dialect in ("chlo.", "stablehlo."):
        for op in find(module, dialect):
            if op.name in _RULES:
                _RULES[op.name](op)
    run(module, "func.func(stablehlo-legalize-deprecated-ops), stablehlo-legalize-to-linalg")
    run(module, "stablehlo-convert-to-signless, canonicalize")
