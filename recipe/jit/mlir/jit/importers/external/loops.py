"""Restate torch-mlir's own scan, scatter and sort, of the tm_tensor dialect, as loops on tensors.

Its passes for them read buffers before they are written, and its sort takes quadratic time and misplaces NaN.
"""

from collections.abc import Callable, Sequence

from torch_mlir import ir

from .editing import REGION, find, listed, names, replace

_CONSTANTS = "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n"


def sizes(value: str, type: ir.RankedTensorType) -> str:
    """Defines %c0, %c1, and the sizes of a tensor as %n0, %n1, ..."""
    return _CONSTANTS + "".join(
        f"%axis{n} = arith.constant {n} : index\n%n{n} = tensor.dim {value}, %axis{n} : {type}\n"
        for n in range(type.rank)
    )


def nest(axes: Sequence[int], initial: Sequence[str], types: Sequence[object], body: str) -> tuple[str, list[str]]:
    """Loops with %iK up to %nK, and their results. `body` makes %out0, %out1, ... from %in0, %in1, ..."""
    count, results = len(types), names("out", len(types))
    for depth, axis in reversed(list(enumerate(axes))):
        inner = names("in" if depth == len(axes) - 1 else f"in{depth}_", count)
        outer = names(f"in{depth - 1}_", count) if depth else initial
        carried = listed([f"{new} = {old}" for new, old in zip(inner, outer, strict=True)])
        body = f"""%loop{depth}:{count} = scf.for %i{axis} = %c0 to %n{axis} step %c1
            iter_args({carried}) -> ({listed(types)}) {{\n{body}\nscf.yield {listed(results)} : {listed(types)} }}"""
        results = [f"%loop{depth}#{n}" for n in range(count)]
    if not axes:
        aliases = zip(names("in", count), initial, types, strict=True)
        body = "".join(f"{new} = tensor.cast {old} : {type} to {type}\n" for new, old, type in aliases) + body
    return body, results


def _at(rank: int, axis: int = -1, index: str = "") -> str:
    return f"[{listed([index if n == axis else f'%i{n}' for n in range(rank)])}]"


def _scan(op: ir.Operation) -> None:
    """torch-mlir makes only inclusive scans, and never uses their totals."""
    type, axis = op.results[0].type, int(op.attributes["dimension"])
    rank, element = type.rank, type.element_type
    body = f"""%x = tensor.extract %v0{_at(rank)} : {op.operands[0].type}
        %first = arith.cmpi eq, %i{axis}, %c0 : index
        %y = scf.if %first -> {element} {{ scf.yield %x : {element} }} else {{
          %before = arith.subi %i{axis}, %c1 : index
          %sum = tensor.extract %in0{_at(rank, axis, "%before")} : {type}
          %more = {REGION}(%sum, %x) : ({element}, {element}) -> {element}
          scf.yield %more : {element}
        }}
        %out0 = tensor.insert %y into %in0{_at(rank)} : {type}"""
    if op.attributes["inclusive"].value and not list(op.results[1].uses):
        text, results = nest(range(rank), ["%v1"], [type], body)
        replace(op, sizes("%v0", op.operands[0].type) + text, [*results, "%v2"])


def _scatter(op: ir.Operation) -> None:
    """Row K of the indices says where slice K of the updates starts, from the end if negative. The last one wins."""
    updates, indices, type = (value.type for value in op.operands)
    element, skipped = type.element_type, type.rank - (updates.rank - 1)
    position = ["%c0"] * skipped + [f"%i{n}" for n in range(1, updates.rank)]
    body = f"%x = tensor.extract %v0{_at(updates.rank)} : {updates}\n"
    for n, axis in enumerate(op.attributes["dimension_map"]):
        body += f"""%column{n} = arith.constant {n} : index
            %word{n} = tensor.extract %v1[%i0, %column{n}] : {indices}
            %given{n} = arith.index_cast %word{n} : {indices.element_type} to index
            %along{n} = arith.constant {axis} : index
            %size{n} = tensor.dim %v2, %along{n} : {type}
            %wrapped{n} = arith.addi %given{n}, %size{n} : index
            %negative{n} = arith.cmpi slt, %given{n}, %c0 : index
            %start{n} = arith.select %negative{n}, %wrapped{n}, %given{n} : index
            %at{n} = arith.addi %start{n}, {position[axis]} : index\n"""
        position[axis] = f"%at{n}"
    body += f"""%old = tensor.extract %in0[{listed(position)}] : {type}
        %new = {REGION}(%x, %old) : ({element}, {element}) -> {element}
        %out0 = tensor.insert %new into %in0[{listed(position)}] : {type}"""
    text, results = nest(range(updates.rank), ["%v2"], [type], body)
    replace(op, sizes("%v0", updates) + text, results)


def sort(op: ir.Operation, axis: int, comparison: str) -> None:
    """A stable merge sort of positions. `comparison` makes %keep, which says that %leftK may stay before %rightK."""
    types = [result.type for result in op.results]
    rank, n, row = types[0].rank, f"%n{axis}", "tensor<?xindex>"
    reads = "".join(
        f"%{side}{k} = tensor.extract %v{k}{_at(rank, axis, f'%{side}')} : {type}\n"
        for k, type in enumerate(types)
        for side in ("left", "right")
    )
    writes = "".join(
        f"""%x{k} = tensor.extract %v{k}{_at(rank, axis, "%source")} : {type}
        %y{k} = tensor.insert %x{k} into %row{k}{_at(rank, axis, "%k")} : {type}\n"""
        for k, type in enumerate(types)
    )
    carried = listed([f"%row{k} = %in{k}" for k in range(len(types))])
    # Each round merges runs from one half of %order into the other.
    body = f"""%twice = arith.addi {n}, {n} : index
        %empty = tensor.empty(%twice) : {row}
        %start = scf.for %k = %c0 to {n} step %c1 iter_args(%t = %empty) -> {row} {{
          %u = tensor.insert %k into %t[%k] : {row}
          scf.yield %u : {row}
        }}
        %done:3 = scf.while (%t = %start, %w = %c1, %h = %c0) : ({row}, index, index) -> ({row}, index, index) {{
          %more = arith.cmpi slt, %w, {n} : index
          scf.condition(%more) %t, %w, %h : {row}, index, index
        }} do {{
        ^bb0(%order: {row}, %width: index, %half: index):
          %other = arith.subi {n}, %half : index
          %span = arith.addi %width, %width : index
          %round = scf.for %low = %c0 to {n} step %span iter_args(%runs = %order) -> {row} {{
            %m = arith.addi %low, %width : index
            %middle = arith.minsi %m, {n} : index
            %e = arith.addi %low, %span : index
            %end = arith.minsi %e, {n} : index
            %merged:2 = scf.for %k = %low to %end step %c1 iter_args(%t = %runs, %l = %low) -> ({row}, index) {{
              %taken = arith.subi %k, %l : index
              %r = arith.addi %middle, %taken : index
              %has_left = arith.cmpi slt, %l, %middle : index
              %has_right = arith.cmpi slt, %r, %end : index
              %both = arith.andi %has_left, %has_right : i1
              %lh = arith.addi %l, %half : index
              %rh = arith.addi %r, %half : index
              %take_left = scf.if %both -> i1 {{
                %left = tensor.extract %t[%lh] : {row}
                %right = tensor.extract %t[%rh] : {row}
                {reads}{comparison}
                scf.yield %keep : i1
              }} else {{ scf.yield %has_left : i1 }}
              %from = arith.select %take_left, %lh, %rh : index
              %chosen = tensor.extract %t[%from] : {row}
              %to = arith.addi %k, %other : index
              %u = tensor.insert %chosen into %t[%to] : {row}
              %after = arith.addi %l, %c1 : index
              %next = arith.select %take_left, %after, %l : index
              scf.yield %u, %next : {row}, index
            }}
            scf.yield %merged#0 : {row}
          }}
          scf.yield %round, %span, %other : {row}, index, index
        }}
        {listed(names("out", len(types)))} = scf.for %k = %c0 to {n} step %c1
            iter_args({carried}) -> ({listed(types)}) {{
          %kh = arith.addi %k, %done#2 : index
          %source = tensor.extract %done#0[%kh] : {row}
          {writes}scf.yield {listed(names("y", len(types)))} : {listed(types)}
        }}"""
    dynamic = listed([f"%n{k}" for k, size in enumerate(types[0].shape) if size < 0])
    fresh = "".join(f"%fresh{k} = tensor.empty({dynamic}) : {type}\n" for k, type in enumerate(types))
    text, results = nest([k for k in range(rank) if k != axis], names("fresh", len(types)), types, body)
    replace(op, sizes("%v0", types[0]) + fresh + text, results)


def _sort(op: ir.Operation) -> None:
    block = op.regions[0].blocks[0]
    values = [f"%{side}{k}" for k in range(len(op.results)) for side in ("left", "right")]
    call = f"{REGION}({listed(values)}) : ({listed(block.arguments.types)}) -> i1"
    comparison, element = f"%keep = {call}", block.arguments[0].type
    if isinstance(element, ir.FloatType):
        # NaN is larger than any number.
        larger = "%left0" if "cmpf oge" in str(block.operations[0]) else "%right0"
        comparison = f"""%ordered = {call}
            %nan = arith.cmpf uno, {larger}, {larger} : {element}
            %keep = arith.ori %ordered, %nan : i1"""
    sort(op, int(op.attributes["dimension"]), comparison)


_RULES: dict[str, Callable[[ir.Operation], None]] = {
    "tm_tensor.scan": _scan,
    "tm_tensor.scatter": _scatter,
    "tm_tensor.sort": _sort,
}


def restate(module: ir.Module) -> None:
    for op in find(module, *_RULES):
        _RULES[op.name](op)
