"""Unusual linalg ops and constants pass through the schedule unharmed."""

import numpy as np
import pytest
from kit import check, function, same, sample, slow, type_of
from mlir import jit

A, B, C, V = sample("f32", 4, 6), sample("f32", 6, 5), sample("f32", 4, 5), sample("f32", 4)
MATMUL = "%r = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c"
COPY, ADD = "linalg.yield %x : f32", "%sum = arith.addf %x, %y : f32\n linalg.yield %sum : f32"
PRODUCT = "%p = arith.mulf %x, %y : f32\n %sum = arith.addf %p, %z : f32\n linalg.yield %sum : f32"


def generic(maps, kinds, ins, outs, body):
    """The loops are i, j and k, of `kinds` "p" or "r". The body's arguments are %x, %y and %z."""
    loops, names = ", ".join("ijk"[: len(kinds)]), {"p": '"parallel"', "r": '"reduction"'}
    lists = [f"{', '.join(f'%{n}' for n in each)} : {', '.join(f'!{n}' for n in each)}" for each in (ins, outs)]
    return f"""linalg.generic {{indexing_maps = [{", ".join(f"affine_map<({loops}) -> ({map})>" for map in maps)}],
        iterator_types = [{", ".join(map(names.get, kinds))}]}} ins({lists[0]}) outs({lists[1]}) {{
      ^bb0({", ".join(f"%{name}: f32" for name in "xyz"[: len(maps)])}):
        {body}
      }} -> ({", ".join(f"!{n}" for n in outs)})"""


def ones(*shape):
    return np.ones(shape, np.float32)


CASES = {
    "an empty sum": (MATMUL, [ones(4, 0), ones(0, 5), C], C),
    "no columns": (MATMUL, [A, ones(6, 0), ones(4, 0)], ones(4, 0)),
    "the last of nothing": ("%r = " + generic(["i, j", "i"], "pr", "a", "b", COPY), [ones(4, 0), V], V),
    "every other element": (
        "%r = " + generic(["i", "2 * i + 1"], "p", "a", "b", COPY),
        [V, ones(9)],
        np.insert(ones(5), [1, 2, 3, 4], V),
    ),
    "a parallel loop that its output lacks": (
        "%r = " + generic(["i, j", "j"], "pp", "a", "b", ADD),
        [ones(300, 300), ones(300)],
        301 * ones(300),
    ),
    "no loops": ("%r = " + generic(["", ""], "", "a", "b", ADD), [ones(), ones()], np.array(2, np.float32)),
    "a diagonal as a factor": (
        "%r = " + generic(["i, i, k", "k, j", "i, j"], "ppr", "ab", "c", PRODUCT),
        [np.stack([A] * 4), B, C],
        A @ B + C,
    ),
    "rows that no factor has": (
        "%r = " + generic(["k", "k, j", "i, j"], "ppr", "ab", "c", PRODUCT),
        [A[0], B, C],
        A[0] @ B + C,
    ),
    "only its second result used": (
        f"%p, %q = {generic(['i, j', 'j, i', 'i'], 'pp', 'a', 'bc', 'linalg.yield %x, %x : f32, f32')}"
        "\n %r = arith.negf %q : !c",
        [A, A.T, V],
        -A[:, -1],
    ),
    "an update that a product reads": (
        f"%p = {generic(['i', 'i'], 'p', 'a', 'a', ADD)}\n %r = linalg.vecmat ins(%p, %b : !a, !b) outs(%c : !c) -> !c",
        [V, C, ones(5)],
        2 * V @ C + 1,
    ),
}
QUICK = ("the last of nothing", "only its second result used", "an update that a product reads")


@pytest.mark.parametrize("dynamic", [range(3), slow(())], ids=["dynamic", "static"])
@pytest.mark.parametrize("case", [case if case in QUICK else slow(case) for case in CASES])
def test_generic(case, dynamic):
    body, inputs, expected = CASES[case]
    same(
        function(body, [type_of(x, dynamic) for x in inputs], [type_of(expected, dynamic)], threads=2)(*inputs),
        expected,
    )


def test_work_is_not_fused_into_a_nest_that_would_repeat_it():
    program = jit.compile("""func.func @f(%a: tensor<4xf32>, %b: tensor<4x5xf32>, %c: tensor<5xf32>) -> tensor<5xf32> {
      %p = math.sin %a : tensor<4xf32>
      %r = linalg.vecmat ins(%p, %b : tensor<4xf32>, tensor<4x5xf32>) outs(%c : tensor<5xf32>) -> tensor<5xf32>
      return %r : tensor<5xf32>
    }""")
    same(program.f(V, C, ones(5)), np.sin(V) @ C + 1)
    fused = [step for step in program.steps if step.title == "Fuse elementwise ops"][-1]
    assert fused.ir.count("linalg.generic") == 2


@pytest.mark.parametrize("count", [300, slow(3000)])
def test_a_long_chain_of_elementwise_ops(count):
    steps = "".join(f"%v{n + 1} = arith.{('xori', 'addi')[n % 2]} %v{n}, %b : !a\n" for n in range(count))
    x = expected = sample("i32", 3, 5)
    y = sample("i32", 3, 5, seed=1)
    for _ in range(count // 2):
        expected = (expected ^ y) + y
    body = f"%v0 = tensor.cast %a : !a to !a\n {steps} %r = tensor.cast %v{count} : !a to !a"
    same(function(body, ["tensor<?x?xi32>"] * 2, ["!a"])(x, y), expected)


@pytest.mark.parametrize(
    "element, shape",
    [("i1", (6, 5)), ("complex<f32>", (3,)), slow("f64", ()), slow("i8", (5000, 3)), slow("bf16", (5000, 3))],
)
def test_a_resource(element, shape):
    x = sample(element, *shape)
    top = f'{{-# dialect_resources: {{builtin: {{w: "0x08000000{x.tobytes().hex()}"}}}} #-}}'
    check("%r = arith.constant dense_resource<w> : !r", [], x, top=top)


@pytest.mark.parametrize("size", [3, slow(100_000)])
def test_a_resource_without_its_data(size):
    with pytest.raises(jit.CompileError, match=r"<source>:\d+:\d+: the source lacks the data"):
        function("%r = arith.constant dense_resource<__elided__> : !r", [], [f"tensor<{size}xf32>"])


@pytest.mark.parametrize(
    "work",
    [
        "%r = arith.divsi %table, %numbers : !r",
        """%r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
            iterator_types = ["parallel"]} ins(%numbers : !r) outs(%numbers : !r) {
        ^bb0(%n: i32, %unused: i32):
          %at = arith.index_cast %n : i32 to index
          %x = tensor.extract %table[%at] : !r
          linalg.yield %x : i32
        } -> !r""",
    ],
    ids=["division", "lookup"],
)
def test_work_on_constants_is_still_checked(work):
    constants = "%table = arith.constant dense<[1, 2]> : !r\n %numbers = arith.constant dense<[0, 2000000000]> : !r\n"
    f = function(constants + work, [], ["tensor<2xi32>"])
    for _ in range(2):
        with pytest.raises(jit.ExecutionError):
            f()
