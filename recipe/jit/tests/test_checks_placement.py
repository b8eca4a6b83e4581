"""Checks fail exactly where the program would go wrong, and cost little: they are proved, hoisted or shared."""

import operator
import random

import numpy as np
import pytest
from kit import function, same, sample, seeds
from mlir import ir, jit
from mlir.jit.core.editing import ancestors, walk
from test_checks import ALIASES, CASES, X, ints, lookup, text


def assertions(source, **options):
    """The ops around each assertion that the frontend leaves, but for those of the arguments' own sizes."""
    steps = jit.compile(source, **options).steps
    module = ir.Module.parse(next(step.ir for step in steps if step.title == "Simplify"), ir.Context())
    return [ancestors(op) for op in walk(module.operation, "cf.assert") if "'func.func'" not in str(op)]


def wrapped(number):
    return (number + 2**63) % 2**64 - 2**63


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


OPS = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "minsi": min,
    "maxsi": max,
    "andi": operator.and_,
    "minui": lambda a, b: min(a % 2**64, b % 2**64),
    "divsi": quotient,
    "floordivsi": operator.floordiv,
    "divui": lambda a, b: a % 2**64 // (b % 2**64),
    "remui": lambda a, b: a % 2**64 % (b % 2**64),
    "remsi": lambda a, b: a - b * quotient(a, b),
}
RELATIONS = {
    **{name: getattr(operator, name[-2:]) for name in ("eq", "ne", "slt", "sle", "sgt", "sge")},
    **{f"u{name}": lambda a, b, name=name: getattr(operator, name)(a % 2**64, b % 2**64) for name in ("lt", "ge")},
}


class Nest:
    """Random loops and branches that sum elements of %x, as text and as Python."""

    def __init__(self, seed):
        self.random, self.count = random.Random(seed), 0
        self.text, self.run = self.block(["n", "p", "q", "c0", "c1", "c2", "c3"], 3)

    def name(self):
        self.count += 1
        return f"v{self.count}"

    def pick(self, names):
        return self.random.choice(names[-2:] if self.random.random() < 0.4 else names)

    def step(self, names):
        new, (a, b, c, d) = self.name(), (self.pick(names) for _ in range(4))
        if self.random.random() < 0.15:
            relation, (c, d) = self.random.choice(list(RELATIONS)), self.random.choice([(a, b), (b, a), (c, d)])
            line = f"%{new}f = arith.cmpi {relation}, %{a}, %{b} : index %{new} = arith.select %{new}f, %{c}, %{d}"
            return new, line, lambda at: at[c] if RELATIONS[relation](at[a], at[b]) else at[d]
        op = self.random.choice(list(OPS))
        return new, f"%{new} = arith.{op} %{a}, %{b}", lambda at: wrapped(OPS[op](at[a], at[b]))

    def block(self, names, depth):
        """Gives text that defines %sum<depth>, and a function of the values that have names."""
        names, steps = list(names), []
        for _ in range(self.random.randrange(3)):
            steps.append(self.step(names))
            names.append(steps[-1][0])
        last, inner = self.random.choice([self.loop, self.loop, self.branch] if depth else [self.load])(names, depth)

        def run(at):
            for name, _, compute in steps:
                at[name] = compute(at)
            return inner(at)

        return "".join(f"{line} : index\n" for _, line, _ in steps) + last, run

    def load(self, names, _):
        index = self.pick(names)
        return f"%sum0 = memref.load %x[%{index}] : memref<?xi32>", lambda at: dict(enumerate(at["x"]))[at[index]]

    def branch(self, names, depth):
        relation, a, b = self.random.choice(list(RELATIONS)), self.pick(names), self.pick(names)
        (lines, run), taken = self.block(names, depth - 1), self.random.choice([1, -1])
        arms = [f"{{ {lines}\n scf.yield %sum{depth - 1} : i32 }}", "{ scf.yield %z : i32 }"][::taken]
        last = f"""%if{depth} = arith.cmpi {relation}, %{a}, %{b} : index
          %sum{depth} = scf.if %if{depth} -> i32 {" else ".join(arms)}"""
        return last, lambda at: run(at) if RELATIONS[relation](at[a], at[b]) == (taken > 0) else 0

    def loop(self, names, depth):
        start, stop = self.random.choice(["c0", self.pick(names)]), self.random.choice(["n", self.pick(names)])
        step, counter = self.random.choice([1, 1, 2, 3]), self.name()
        lines, run = self.block([*names, counter], depth - 1)
        last = f"""%sum{depth} = scf.for %{counter} = %{start} to %{stop} step %c{step}
            iter_args(%old{depth} = %z) -> i32 {{
          {lines}
          %new{depth} = arith.addi %old{depth}, %sum{depth - 1} : i32
          scf.yield %new{depth} : i32 }}"""

        def total(at):
            if at[stop] - at[start] > 50:
                raise TimeoutError
            return sum(run(at | {counter: turn}) for turn in range(at[start], at[stop], step))

        return last, total


@pytest.mark.parametrize("seed", seeds(2, 30))
def test_random_loops_fail_exactly_where_python_does(seed):
    nests = [Nest(f"{seed} {number}") for number in range(15)]
    constants = "".join(f"%c{n} = arith.constant {n} : index\n" for n in range(4))
    program = jit.compile(
        "".join(
            f"""func.func @f{number}(%x: memref<?xi32>, %p: index, %q: index) -> i32 {{ {constants}
              %z = arith.constant 0 : i32  %n = memref.dim %x, %c0 : memref<?xi32>
              {nest.text}
              return %sum3 : i32 }}\n"""
            for number, nest in enumerate(nests)
        )
    )
    for number, nest in enumerate(nests):
        for _ in range(60):
            x = X[: nest.random.randrange(9)]
            p, q = (nest.random.choice([*range(-2, 9), 1 << 40]) for _ in "pq")
            try:
                right = nest.run({"x": x.tolist(), "n": len(x), "p": p, "q": q} | {f"c{n}": n for n in range(4)})
            except TimeoutError:
                continue
            except (KeyError, ZeroDivisionError):
                with pytest.raises(jit.ExecutionError):
                    program[f"f{number}"](x, p, q)
            else:
                assert program[f"f{number}"](x, p, q) == right, (nest.text, len(x), p, q)


def expression(choose, depth):
    """As affine text, and as Python."""
    if not depth:
        return (choose.choice(["i", "j", "i", "j", "1", "5"]),) * 2
    (a, x), (b, y), n = expression(choose, depth - 1), expression(choose, depth - 1), choose.randrange(2, 5)
    forms = [(f"{a} {sign} {b}", f"{x} {sign} {y}") for sign in "++-"] + [(f"{a} * {n}", f"{x} * {n}")]
    forms += [
        (f"{a} floordiv {n}", f"{x} // {n}"),
        (f"{a} ceildiv {n}", f"-(-{x} // {n})"),
        (f"{a} mod {n}", f"{x} % {n}"),
    ]
    return tuple(f"({form})" for form in choose.choice(forms))


@pytest.mark.parametrize("seed", seeds(1, 10))
def test_random_indexing_maps_fail_exactly_where_python_does(seed):
    choose = random.Random(seed)
    maps = [expression(choose, choose.randrange(1, 4)) for _ in range(8)]
    template = """func.func @f{0}(%x: tensor<?xi32>, %y: tensor<?x?xi32>) -> tensor<?x?xi32> {{
      %r = linalg.generic {{indexing_maps = [affine_map<(i, j) -> ({1})>, affine_map<(i, j) -> (i, j)>],
          iterator_types = ["parallel", "parallel"]}} ins(%x : tensor<?xi32>) outs(%y : tensor<?x?xi32>) {{
        ^bb0(%a: i32, %b: i32): linalg.yield %a : i32 }} -> tensor<?x?xi32>
      return %r : tensor<?x?xi32> }}\n"""
    program = jit.compile("".join(template.format(number, text) for number, (text, _) in enumerate(maps)))
    for number, (_, formula) in enumerate(maps):
        for rows, columns, size in np.ndindex(5, 5, 9):
            i, j = np.indices((rows, columns))
            at, f = eval(formula, {"i": i, "j": j}) + 0 * i, program[f"f{number}"]
            if np.all((at >= 0) & (at < size)):
                same(f(X[:size], i.astype(np.int32)), X[at])
            else:
                with pytest.raises(ValueError, match="sizes do not fit"):
                    f(X[:size], i.astype(np.int32))


PROVED = {
    "a loop over an array": """%r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> !t {
      %last = arith.subi %n, %c1 : index  %j = arith.subi %last, %i : index
      %y = tensor.extract %x[%j] : !t  %u = tensor.insert %y into %t[%i] : !t  scf.yield %u : !t }""",
    "tiles": """%r = scf.forall (%i) = (0) to (%n) step (8) shared_outs(%t = %x) -> !t {
      %size = affine.min affine_map<(i)[n] -> (8, n - i)>(%i)[%n]
      %tile = tensor.extract_slice %x[%i] [%size] [1] : !t to !t  %y = arith.muli %tile, %tile : !t
      scf.forall.in_parallel { tensor.parallel_insert_slice %y into %t[%i] [%size] [1] : !t into !t } }""",
    "a neighbour in a branch": """%r = linalg.generic #each ins(%x : !t) outs(%x : !t) { ^bb0(%a: i32, %b: i32):
      %i = linalg.index 0 : index  %inner = arith.cmpi ne, %i, %c0 : index
      %y = scf.if %inner -> i32 { %j = arith.subi %i, %c1 : index  %v = tensor.extract %x[%j] : !t  scf.yield %v : i32
      } else { scf.yield %a : i32 }
      linalg.yield %y : i32 } -> !t""",
    "a clamp": """%r = linalg.generic #each ins(%x : !t) outs(%x : !t) { ^bb0(%a: i32, %b: i32):
      %i = arith.index_cast %a : i32 to index  %last = arith.subi %n, %c1 : index  %low = arith.maxsi %i, %c0 : index
      %over = arith.cmpi sgt, %low, %last : index  %j = arith.select %over, %last, %low : index
      %y = tensor.extract %x[%j] : !t  linalg.yield %y : i32 } -> !t""",
    "a constant divisor": """%three = arith.constant 3 : i32
      %r = linalg.generic #each ins(%x : !t) outs(%x : !t) { ^bb0(%a: i32, %b: i32):
      %y = arith.divsi %a, %three : i32  linalg.yield %y : i32 } -> !t""",
}


@pytest.mark.parametrize("case", PROVED)
def test_no_check_is_left_of(case):
    start = "%c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %n = tensor.dim %x, %c0 : !t"
    assert assertions(f"{ALIASES} func.func @f(%x: !t) -> !t {{ {start}\n{PROVED[case]}\n return %r : !t }}") == []


@pytest.mark.parametrize("case", ["memref.load in a loop", "tensor.extract of tokens", "affine.load", "memref.store"])
def test_no_check_is_left_in_the_loop_of(case):
    around = assertions(ALIASES + text("f", case), threads=2)
    assert around
    assert not [name for names in around for name in names if name != "scf.for" or case != "memref.store"]


def test_the_sources_own_assertion_leaves_the_op_too(monkeypatch):
    index = """%i = arith.index_cast %id : i64 to index  %fits = arith.cmpi slt, %i, %size : index
      cf.assert %fits, "no such token" """
    monkeypatch.setitem(CASES, "own", [lookup(index)])
    source = ALIASES + text("f", "own")
    assert assertions(source) == [[], []]
    f = jit.compile(source, threads=2).f
    same(f(X, np.int64([3] * 50_000)), np.full(50_000, 13, np.int32))
    with pytest.raises(jit.ExecutionError, match="no such token"):
        f(X, np.int64([8]))
    with pytest.raises(jit.ExecutionError, match="out of range"):
        f(X, np.int64([-1]))


def test_a_store_that_changes_an_index_after_its_check():
    body = """scf.forall (%j) in (2) { %id = memref.load %a[%j] : !a  %i = arith.index_cast %id : i32 to index
      %far = arith.constant 5 : i32  memref.store %far, %b[%i] : !b }"""
    f, memory = function(body, ["memref<2xi32>"] * 2, threads=2), ints(1, 0, 0, 0, 0, 0)
    f(memory[:2], memory[:2])
    assert memory[1:].tolist() == [5, 0, 0, 0, 0]


def test_a_constant_divisor_of_zero_in_what_is_computed_once():
    body = """%x = arith.constant dense<"0x0100000002000000"> : !r  %y = arith.constant dense<[1, 0]> : !r
      %r = arith.divsi %x, %y : !r"""
    with pytest.raises(jit.ExecutionError, match="division by zero"):
        function(body, [], ["tensor<2xi32>"])()


def test_equal_checks_of_data_share_their_loops():
    def compiled(count):
        steps = "".join(f"%v{n + 1} = arith.divsi %v{n}, %b : !t\n" for n in range(count))
        return jit.compile(
            f"!t = tensor<?xi32> func.func @f(%v0: !t, %b: !t) -> !t {{\n{steps} return %v{count} : !t }}"
        )

    short, long = compiled(2), compiled(8)
    assert short.lowered.count("llvm.load") == long.lowered.count("llvm.load")
    assert long.f(np.int32([1000, -7]), np.int32([2, -1])).tolist() == [3, -7]
    with pytest.raises(jit.ExecutionError, match=r"overflow in 'arith.divsi' at <source>:2:"):
        long.f(np.int32([-(1 << 31)]), np.int32([-1]))


def test_sizes_that_are_known_equal_are_compared_once():
    steps = "".join(f"%v{n + 1} = arith.addf %v{n}, %b : !t\n" for n in range(20))
    source = f"!t = tensor<?x?xf32> func.func @f(%v0: !t, %b: !t) -> !t {{ {steps} return %v20 : !t }}"
    assert assertions(source) == [[], []]
    same(jit.compile(source).f(sample("f32", 2, 3), sample("f32", 2, 3)), 21 * sample("f32", 2, 3))


@pytest.mark.slow
def test_calls_that_would_grow_without_end_if_inlined():
    step = """func.func private @g{0}(%n: i32, %deep: i1) -> i32 {{ %r = scf.if %deep -> i32 {{
      %a = func.call @g{1}(%n, %deep) : (i32, i1) -> i32  %b = func.call @g{1}(%a, %deep) : (i32, i1) -> i32
      scf.yield %b : i32 }} else {{ scf.yield %n : i32 }}  return %r : i32 }}\n"""
    last = "func.func private @g20(%n: i32, %deep: i1) -> i32 { %one = arith.constant 1 : i32\n"
    last += "%r = arith.addi %n, %one : i32  return %r : i32 }"
    top = "".join(step.format(n, n + 1) for n in range(20)) + last
    f = function("%r = func.call @g0(%a, %b) : (i32, i1) -> i32", ["i32", "i1"], ["i32"], top)
    assert (f(0, True), f(0, False)) == (1 << 20, 0)
