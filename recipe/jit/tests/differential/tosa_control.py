"""TOSA's control flow."""

import numpy as np

from .elements import ALL
from .graph import rule
from .tosa_elementwise import BINARY
from .values import listed


def _step(g, x, y):
    """Text that defines `%new` from `%x` and `%y`, and its reference."""
    name = g.choice([name for name, (allowed, _) in BINARY.items() if x.element in allowed])
    return f"%new = tosa.{name} %x, %y : ({x.type}, {y.type}) -> {x.type}", BINARY[name][1]


@rule(1)
def branch(g):
    x = g.pick(ALL)
    y, condition = g.cast(g.operand(x.element, x.shape), x.dynamic), g.operand("i1", g.choice([(), (1,), (1, 1)]))
    condition = g.cast(condition, [False] * condition.rank)
    regions, outcomes = [], []
    for _ in range(2):
        text, reference = _step(g, x, y)
        data = {"%new": reference(x.element, x.data, y.data), "%x": x.data, "%y": y.data}
        names = g.shuffled(["%new", g.choice(list(data))])
        end = f"tosa.yield {listed(names)} : {x.type}, {x.type}"
        regions.append(f"{{\n^bb0(%x: {x.type}, %y: {x.type}):\n  {text}\n  {end}\n}}")
        outcomes.append([data[name] for name in names])
    results = [g.value(x.element, data, x.dynamic) for data in outcomes[not condition.data.item()]]
    types = f"({condition.type}, {x.type}, {x.type}) -> ({x.type}, {x.type})"
    g.define(results, f'"tosa.cond_if"({condition}, {x}, {y}) ({listed(regions)}) : {types}')


@rule(1)
def loop(g):
    x = g.pick(ALL)
    y, turns = g.cast(g.operand(x.element, x.shape), x.dynamic), g.operand("i32", (), (0, 4))
    (text, reference), swaps, state = _step(g, x, y), g.chance(0.5), (x.data, y.data)
    for _ in range(int(turns.data)):
        state = reference(x.element, *state), state[not swaps]
    count, types = turns.type, f"{turns.type}, {x.type}, {x.type}"
    start = f"""^bb0(%left: {count}, %x: {x.type}, %y: {x.type}):
  %one = "tosa.const"() {{values = dense<1> : {count}}} : () -> {count}"""
    g.define(
        [g.value("i32", np.int32(0), ()), *(g.value(x.element, data, x.dynamic) for data in state)],
        f""""tosa.while_loop"({turns}, {x}, {y}) ({{\n{start}
  %more = tosa.greater_equal %left, %one : ({count}, {count}) -> tensor<i1>
  tosa.yield %more : tensor<i1>\n}}, {{\n{start}
  %fewer = tosa.sub %left, %one : ({count}, {count}) -> {count}
  {text}
  tosa.yield %fewer, %new, {"%x" if swaps else "%y"} : {types}\n}}) : ({types}) -> ({types})""",
    )
