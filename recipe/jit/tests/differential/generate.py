"""The graph of a seed, and the text of all or part of it."""

import re
import textwrap
from dataclasses import dataclass
from importlib import import_module

import numpy as np

from . import bounds
from .elements import FLOATS, HALVES, SIGNLESS
from .graph import RULES, Graph
from .values import Value, listed, typed

_TOSA = ("tosa_elementwise", "tosa_quantized", "tosa_axes", "tosa_windows", "tosa_control")
for _module in (*_TOSA, "generics", "named", "packing", "tensors"):
    import_module(f"{__package__}.{_module}")
# In an order that does not depend on which module was imported first.
_RULES = sorted(RULES, key=lambda rule: (rule.__module__, rule.__name__))

SPELLINGS = {"21": r'"\2"', "22": r"\2", "22-long": r"\g<0>"}
"""How TOSA's enums may be written."""


def is_tight(value):
    """For each float, whether its bounds would show an error of a few percent."""
    x = value.data
    return bounds.is_exact(x) | (bounds.is_finite(x) & (x["high"] - x["low"] <= bounds.magnitude(x) / 16))


def _is_telling(g, value):
    """Wide bounds and NaN spread, and would hide the errors of every later op."""
    if value.element not in FLOATS or not value.data.size:
        return True
    return is_tight(value).mean() >= 0.5 and (value.data["nan"].mean() <= 0.5 or g.chance(0.2))


def _afresh(g, rule):
    """Applies a rule to new operands that are full of edge values, which seldom survive a few ops."""
    constant = g.chance(0.5)
    habits = {"pool": [], "edgy": 0.9, "constant_share": constant, "uniform": 0.9 if constant else 0.1}
    habits["favourite"] = g.choice([*SIGNLESS, *HALVES, "i1", "i8"])
    usual = {name: getattr(g, name) for name in habits}
    vars(g).update(habits)
    try:
        rule(g)
    finally:
        vars(g).update(usual, pool=usual["pool"] + g.pool)


def generate(seed):
    g = Graph(seed)
    family = g.choice(["tosa", "linalg", "both", "both"])
    rules = [rule for rule in _RULES if family in ("both", "tosa" if ".tosa_" in rule.__module__ else "linalg")]
    wanted, made = g.choice([3, 3, 3, 4, 4, 5, 6, 8, 12]), []
    while len(made) < wanted:
        before = {name: list(getattr(g, name)) for name in ("statements", "arguments", "pool", "twins", "refusable")}
        try:
            with np.errstate(all="ignore"):
                if g.chance(0.15 if made else 0.6):
                    _afresh(g, g.choice(rules))
                else:
                    g.choice(rules)(g)
                bounds.require([_is_telling(g, value) for value in g.statements[-1].results])
            made.append(g.statements[-1].results)
        except bounds.Undefined:
            vars(g).update(before)
    used = set().union(*(statement.uses for statement in g.statements))
    g.results = [value for results in made for value in results if value.name not in used or g.chance(0.15)]
    g.results += [value for pair in g.twins for value in pair if value not in g.results]
    # Any tensor may be returned: an argument, a constant, or a result for the second time.
    g.results += g.sample(g.pool, g.chance(0.15))
    return g


@dataclass
class Function:
    """What computes `results`, if the values in `given` are arguments too."""

    graph: Graph
    results: list[Value]
    given: tuple[Value, ...] = ()

    def __post_init__(self):
        self.name, self.statements = f"seed{self.graph.number}", []
        needed, given = {value.name for value in self.results}, {value.name for value in self.given}
        for statement in reversed(self.graph.statements):
            if any(value.name in needed - given for value in statement.results):
                self.statements.insert(0, statement)
                needed |= statement.uses
        self.computed = [value for statement in self.statements for value in statement.results]
        candidates = (*self.graph.arguments, *self.given)
        self.arguments = [value for value in candidates if value.name in needed and value not in self.computed]
        self.refusable = any(value in self.computed for value in self.graph.refusable)

    def __str__(self):
        lines = [f"{listed(statement.results)} = {statement.text}" for statement in self.statements]
        body = textwrap.indent("\n".join([*lines, f"return {typed(self.results)}"]), "  ")
        parameters = listed(f"{value}: {value.type}" for value in self.arguments)
        return f"func.func @{self.name}({parameters}) -> ({listed(x.type for x in self.results)}) {{\n{body}\n}}\n"


def spelled(functions, spelling):
    """The text of a module."""
    text = re.sub(r"#tosa\.(\w+)<(\w+)>", SPELLINGS[spelling], "".join(map(str, functions)))
    blobs = [statement.resource for function in functions for statement in function.statements if statement.resource]
    return text + f"{{-# dialect_resources: {{builtin: {{{listed(blobs)}}}}} #-}}\n" * bool(blobs)
