"""What goes into a compiled function, what comes out, and what is refused."""

import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
from kit import DTYPES, function, same, sample, type_of
from memory import allocated
from mlir import jit

MATMUL = "%r = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c"
CSR = "#csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)%s}>"


class Foreign:
    """An array of another library, known only through DLPack."""

    def __init__(self, array, device=1):
        self.array, self.device = array, device

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.device, 0


class Older(Foreign):
    """From before DLPack had versions."""

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


@pytest.fixture(scope="module")
def add():
    return function("%r = arith.addf %a, %b : !a", ["tensor<?x3xf32>"] * 2, ["tensor<?x3xf32>"])


@pytest.fixture(scope="module")
def matmul():
    return function(MATMUL, ["tensor<?x?xf32>"] * 3, ["tensor<?x?xf32>"])


@pytest.fixture(scope="module")
def doublers():
    layouts = {"plain": "", "any": ", strided<[?, ?], offset: ?>", "columns": ", strided<[1, 2], offset: 5>"}
    return jit.compile(
        "".join(
            f"""!{name} = memref<2x3xf32{layout}>
            func.func @{name}(%x: !{name}) {{
              linalg.add ins(%x, %x : !{name}, !{name}) outs(%x : !{name})
              return
            }}"""
            for name, layout in layouts.items()
        )
    )


@pytest.fixture(scope="module")
def elements():
    """For each element type, a function that writes a scalar into an array and gives back what was there."""
    return jit.compile(
        "".join(
            f"""func.func @"{element}"(%x: tensor<?x{element}>, %new: {element}) -> (tensor<?x{element}>, {element}) {{
              %one = arith.constant 1 : index
              %old = tensor.extract %x[%one] : tensor<?x{element}>
              %y = tensor.insert %new into %x[%one] : tensor<?x{element}>
              return %y, %old : tensor<?x{element}>, {element}
            }}"""
            for element in (*DTYPES, "index", "i4", "i48", "si1", "ui3")
        )
    )


@pytest.mark.parametrize("element", DTYPES)
def test_element_types(elements, element):
    x = sample(element, 9)
    before, expected = x.copy(), x.copy()
    expected[1] = x[4]
    for new in (x[4], x[4].item(), x[4, ...]):
        y, old = elements[element](x, new)
        same(y, expected, 0)
        assert (old, type(old)) == (x[1].item(), type(x[1].item()))
    same(x, before, 0)


@pytest.mark.parametrize(
    "element, dtype, low, high",
    [
        ("i4", "int8", -8, 7),
        ("si1", "int8", -1, 0),
        ("ui3", "uint8", 0, 7),
        ("i8", "int8", -128, 127),
        ("ui8", "uint8", 0, 255),
        ("i48", "int64", -(2**47), 2**47 - 1),
        ("i64", "int64", -(2**63), 2**63 - 1),
        ("ui64", "uint64", 0, 2**64 - 1),
        ("index", "int64", -(2**63), 2**63 - 1),
    ],
)
def test_the_range_of_integers(elements, element, dtype, low, high):
    for first, second in ((low, high), (high, low)):
        y, old = elements[element](np.array([first, first], dtype), second)
        assert (y.tolist(), old) == ([first, second], first)
    for outside in (low - 1, high + 1):
        with pytest.raises(ValueError, match=f"argument 1: expected {element}, got {outside}"):
            elements[element](np.zeros(2, dtype), outside)


def test_odd_widths_are_extended_from_their_own_bits():
    body = """%r = arith.extui %a : i4 to i32
      %s = arith.trunci %b : i32 to i4
      %t = arith.trunci %b : i32 to i1"""
    assert function(body, ["i4", "i32"], ["i32", "i4", "i1"])(-1, 0x7E) == (15, -2, False)


@pytest.fixture(scope="module")
def bools():
    return jit.compile("""
    !m = memref<?xi1, strided<[?], offset: ?>>
    func.func @cast(%x: tensor<?xi1>) -> (tensor<?xf32>, tensor<?xi1>) {
      %y = arith.uitofp %x : tensor<?xi1> to tensor<?xf32>
      return %y, %x : tensor<?xf32>, tensor<?xi1>
    }
    func.func @read(%x: !m, %i: index) -> i8 {
      %b = memref.load %x[%i] : !m
      %r = arith.extui %b : i1 to i8
      return %r : i8
    }
    func.func @flip(%x: !m, %y: !m, %i: index) -> i8 {
      %true = arith.constant true
      %old = memref.load %y[%i] : !m
      %new = arith.xori %old, %true : i1
      memref.store %new, %y[%i] : !m
      %seen = memref.load %x[%i] : !m
      %r = arith.extui %seen : i1 to i8
      return %r : i8
    }""")


@pytest.mark.parametrize("repeats", [1, 1000])
def test_any_byte_but_zero_is_true(bools, repeats):
    raw = np.tile(np.uint8([0, 255, 2, 1, 128]), repeats)
    mask, before = raw.view(bool), raw.copy()
    for view in (mask, mask[::-2], Foreign(mask), np.broadcast_to(mask[1], len(mask))):
        truth = getattr(view, "array", view).view(np.uint8) != 0
        numbers, copy = bools.cast(view)
        same(numbers, truth.astype(np.float32))
        same(copy.view(np.uint8), truth.astype(np.uint8))
        assert [bools.read(view, i) for i in range(3)] == truth[:3].tolist()
    assert bools.read(np.broadcast_to(mask[2], 1 << 50), 1 << 49) == 1
    same(raw, before)
    assert bools.flip(mask, mask, 2) == 0
    assert (raw[:5] != 0).tolist() == [False, True, False, True, True]


def test_an_array_outside_the_range_of_an_odd_width(elements):
    with pytest.raises(ValueError, match=r"argument 0: expected tensor<\?xi4>, got 8"):
        elements["i4"](np.array([0, 8], np.int8), 0)


@pytest.mark.parametrize(
    "element, value, error",
    [
        ("i32", 1.0, TypeError),
        ("i32", "1", TypeError),
        ("i1", 2, ValueError),
        ("f32", 1j, TypeError),
        ("f32", None, TypeError),
        ("f32", np.zeros(1, np.float32), TypeError),
        ("f32", np.datetime64(1, "ns"), TypeError),
        ("f16", 1e10, ValueError),
        ("f64", 10**400, ValueError),
    ],
    ids=lambda value: str(value)[:12],
)
def test_wrong_scalars(elements, element, value, error):
    with pytest.raises(error, match=f"argument 1: expected {element}, got"):
        elements[element](sample(element, 2), value)


@pytest.mark.parametrize("element", ["f16", "bf16"])
def test_arithmetic_on_halves(element):
    x, type = sample(element, 37), f"tensor<?x{element}>"
    body = f"%square = arith.mulf %a, %a : !a\n%r = math.tanh %square : !a\n%s = arith.truncf %b : f64 to {element}"
    y, narrowed = function(body, [type, "f64"], [type, element])(x, 1.5)
    same(y, np.tanh(x * x), 1e-2)
    assert narrowed == 1.5


def test_no_arguments_no_results_and_rank_zero():
    assert function("", [])() is None
    negate = function("%r = arith.negf %a : !a", ["tensor<f64>"], ["tensor<f64>"])
    for value in (2, 2.0, np.float64(2), np.array(2.0)):
        same(negate(value), np.array(-2.0))


def test_a_tensor_may_be_any_view(add):
    base = sample("f32", 8, 6)
    misaligned = np.frombuffer(b"\0" + base.tobytes(), np.float32, 12, 1).reshape(4, 3)
    frozen = np.broadcast_to(base[0, :3], (4, 3))
    for view in (base[::2, ::2], base[3::-1, :3], base[:3, :4].T, frozen, misaligned, base[:0, :3], np.matrix(frozen)):
        same(add(view, view), np.asarray(view + view))


def test_dlpack(add, doublers):
    x = sample("f32", 2, 3)
    expected = 2 * x
    same(add(Foreign(x), Foreign(x.T.copy().T)), expected)
    doublers.plain(Foreign(x))
    same(x, expected)
    with pytest.raises(TypeError, match=r"argument 1: .*not on the CPU"):
        add(x, Foreign(x, device=2))


def test_an_older_dlpack_producer_is_written_in_place(doublers):
    x = sample("f32", 2, 3)
    doublers.any(Older(x[::-1]))
    same(x, 2 * sample("f32", 2, 3))
    x.flags.writeable = False
    for producer in (Foreign, Older):
        with pytest.raises((TypeError, ValueError), match=r"read-?only"):
            doublers.any(producer(x))


def test_an_argument_survives_its_deallocation():
    x = sample("f32", 100)
    function("memref.dealloc %a : !a", ["memref<?xf32>"])(x)
    same(x, sample("f32", 100))


@pytest.mark.parametrize(
    "value, error, found",
    [
        (np.zeros((2, 3)), TypeError, "float64"),
        (np.zeros((2, 3), ">f4"), TypeError, ">f4"),
        (np.zeros((2, 3), object), TypeError, "object"),
        (np.zeros(3, np.float32), TypeError, "rank 1"),
        (np.zeros((2, 4), np.float32), ValueError, r"\(2, 4\)"),
        (np.ma.zeros((2, 3), np.float32), TypeError, "masked"),
        ([[0.0] * 3] * 2, TypeError, "list"),
        (1.0, TypeError, "float"),
        (None, TypeError, "NoneType"),
    ],
)
def test_wrong_arrays(add, value, error, found):
    with pytest.raises(error, match=rf"^f, argument 1: expected tensor<\?x3xf32>, got .*{found}"):
        add(sample("f32", 2, 3), value)


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_wrong_count(add, count):
    with pytest.raises(TypeError, match=rf"f\(tensor<\?x3xf32>, .* takes 2 arguments, got {count}"):
        add(*[sample("f32", 2, 3)] * count)


def test_a_type_that_python_lacks_spoils_only_its_function():
    source = """
    func.func @lanes(%x: vector<4xf32>) { return }
    func.func @same(%x: i8) -> i8 { return %x : i8 }"""
    program = jit.compile(source)
    assert program.same(3) == 3
    with pytest.raises(TypeError, match=r"lanes cannot be called.*vector<4xf32>"):
        program.lanes(np.zeros(4, np.float32))


def test_sizes_that_contradict_each_other(add, matmul):
    with pytest.raises(ValueError, match=r"argument 0 \(tensor<\?x3xf32>\) and argument 1 .*\(2, 3\), \(5, 3\)"):
        add(sample("f32", 2, 3), sample("f32", 5, 3))
    with pytest.raises(ValueError, match=r"'linalg\.matmul' at <source>:\d+:\d+; see argument 0 .* and argument 1"):
        matmul(sample("f32", 2, 3), sample("f32", 4, 5), sample("f32", 2, 5))
    with pytest.raises(ValueError, match=r"argument 1 .* and argument 2"):
        matmul(sample("f32", 2, 3), sample("f32", 3, 5), sample("f32", 2, 6))


ANY, FOUR = "tensor<?xf32>", "tensor<4xf32>"
SHAPE = "%shape = tosa.const_shape {values = dense<[2, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>\n"
SIZED = {
    "cast": ("%r = tensor.cast %a : !a to !r", FOUR, 5),
    "slice": ("%r = tensor.extract_slice %a[0] [4] [1] : !a to !r", FOUR, 3),
    "insertion": ("%r = tensor.insert_slice %b into %a[0] [4] [1] : !b into !a", ANY, 3),
    "expansion": (
        "%n = arith.constant 2 : index\n%r = tensor.expand_shape %a [[0, 1]] output_shape [%n, 2] : !a into !r",
        "tensor<?x2xf32>",
        5,
    ),
    "concatenation": ("%r = tensor.concat dim(0) %a, %b : (!a, !b) -> !r", "tensor<8xf32>", 5),
    "padding": (
        """%zero = arith.constant 0.0 : f32
        %r = tensor.pad %a low[1] high[1] { ^bb0(%i: index): tensor.yield %zero : f32 } : !a to !r""",
        "tensor<6xf32>",
        7,
    ),
    "reshape": (
        "%shape = arith.constant dense<2> : tensor<2xi32>\n%r = tensor.reshape %a(%shape) : (!a, tensor<2xi32>) -> !r",
        "tensor<2x2xf32>",
        3,
    ),
    "window": (
        "%out = arith.constant dense<0.0> : !r\n%r = linalg.conv_1d ins(%a, %b : !a, !b) outs(%out : !r) -> !r",
        "tensor<1xf32>",
        3,
    ),
    "tosa.add": ("%r = tosa.add %a, %b : (!a, !b) -> !r", FOUR, 3),
    "tosa.reshape": (SHAPE + "%r = tosa.reshape %a, %shape : (!a, !tosa.shape<2>) -> !r", "tensor<2x2xf32>", 3),
}


@pytest.mark.parametrize("case", SIZED)
def test_a_size_that_contradicts_an_op(case):
    body, result, wrong = SIZED[case]
    f = function(body, [ANY, FOUR], [result])
    assert np.isfinite(f(sample("f32", 4), sample("f32", 4))).all()
    with pytest.raises(ValueError, match=r"sizes do not fit .*argument 0"):
        f(sample("f32", wrong), sample("f32", 4))


def test_tosa_broadcasts_a_dynamic_size_of_one():
    f = function("%r = tosa.sub %a, %b : (!a, !b) -> !r", [ANY, ANY], [ANY])
    for m, n in ((1, 5), (5, 1), (5, 5), (1, 1)):
        same(f(sample("f32", m), sample("f32", n, seed=1)), sample("f32", m) - sample("f32", n, seed=1))
    with pytest.raises(ValueError, match="sizes do not fit"):
        f(sample("f32", 2), sample("f32", 3))


def test_a_memref_is_written_in_place(doublers):
    for name, view in (
        ("plain", lambda base: base[1, :6].reshape(2, 3)),
        ("any", lambda base: base[3:1:-1, 1::2]),
        ("columns", lambda base: base[2].reshape(3, 2).T),
    ):
        base, expected = sample("f32", 4, 6), sample("f32", 4, 6)
        view(expected)[...] *= 2
        assert doublers[name](view(base)) is None
        same(base, expected, 0)


def test_a_memref_that_does_not_fit(doublers):
    base = sample("f32", 4, 6)
    field = np.zeros((2, 3), "f4, i1")["f0"]
    for name, view in (("plain", base[:2, :3]), ("columns", base[0].reshape(2, 3)), ("any", field)):
        with pytest.raises(ValueError, match=r"argument 0: expected memref<2x3xf32.*never copied"):
            doublers[name](view)
    with pytest.raises(ValueError, match="read-only"):
        doublers.plain(np.frombuffer(bytes(24), np.float32).reshape(2, 3))
    same(base, sample("f32", 4, 6), 0)


def test_a_memref_that_is_only_read_may_be_read_only():
    f = function("memref.copy %a, %b : !a to !b", ["memref<?xi8>"] * 2)
    y = np.zeros(3, np.int8)
    f(np.frombuffer(b"abc", np.int8), y)
    assert y.tobytes() == b"abc"


def test_a_tensor_keeps_its_value_while_the_same_memory_is_written_as_a_memref():
    body = """%zero = arith.constant 0.0 : f32
      linalg.fill ins(%zero : f32) outs(%b : !b)
      %r = arith.negf %a : !a"""
    f, x = function(body, [ANY, "memref<?xf32>"], [ANY]), sample("f32", 4)
    same(f(x, x), -sample("f32", 4))
    assert not x.any()


def test_each_result_has_memory_of_its_own():
    source = """
    func.func @f(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<2xf32>) {
      %table = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
      %y = arith.negf %x : tensor<4xf32>
      %part = tensor.extract_slice %y[1] [2] [2] : tensor<4xf32> to tensor<2xf32>
      return %x, %table, %y, %y, %part : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<2xf32>
    }"""
    f, x = jit.compile(source).f, sample("f32", 4)
    for _ in range(2):
        for result, expected in zip(f(x), (x.copy(), np.float32([1, 2, 3, 4]), -x, -x, -x[1::2]), strict=True):
            same(result, expected)
            result[:] = 0
    same(x, sample("f32", 4))


def test_a_strided_result_is_an_array_of_its_own():
    body = """%m = memref.alloc() : !a
      memref.copy %a, %m : !a to !a
      %r = memref.subview %m[3, 1] [2, 2] [-2, 3] : !a to !r
      %s = memref.reinterpret_cast %m to offset: [2], sizes: [3, 2], strides: [0, 1] : !a to !s
      %t = memref.subview %a[0, 2] [4, 1] [1, 1] : !a to !t"""
    types = ["2x2xf32, strided<[-12, 3], offset: 19>", "3x2xf32, strided<[0, 1], offset: 2>"]
    types.append("4xf32, strided<[6], offset: 2>")
    f, x = function(body, ["memref<4x6xf32>"], [f"memref<{type}>" for type in types]), sample("f32", 4, 6)
    for result, expected in zip(f(x), (x[3::-2, 1::3], np.tile(x[0, 2:4], (3, 1)), x[:, 2]), strict=True):
        same(result, expected, 0)
        assert result.flags.c_contiguous and not np.shares_memory(result, x)
        result[...] = 0


def test_a_function_outlives_its_program_and_a_result_its_function():
    f = function("%r = arith.negf %a : !a", [ANY], [ANY])
    gc.collect()
    part = f(sample("f32", 1000))[10:20]
    del f
    gc.collect()
    same(part, -sample("f32", 1000)[10:20])


def test_a_global_keeps_its_value_between_calls():
    body = """%total = memref.get_global @total : memref<i64>
      %old = memref.load %total[] : memref<i64>
      %r = arith.addi %old, %a : i64
      memref.store %r, %total[] : memref<i64>"""
    f = function(body, ["i64"], ["i64"], "memref.global @total : memref<i64> = dense<0>")
    assert [f(1), f(2), f(3)] == [1, 3, 6]


ASSERTING = """
  %r = arith.negf %a : !a
  %zero = arith.constant 0 : index
  %first = tensor.extract %r[%zero] : !a
  %fine = arith.cmpf ord, %first, %first : f32
  cf.assert %fine, "größe: 100%s {x} #sparse_tensor \\22"
"""


def test_a_failed_assertion(capfd):
    f, x = function(ASSERTING, [ANY], [ANY]), sample("f32", 4)
    with pytest.raises(jit.ExecutionError) as caught:
        f(x * np.nan)
    assert str(caught.value) == 'f: größe: 100%s {x} #sparse_tensor "'
    same(f(x), -x)
    assert capfd.readouterr() == ("", "")


PLACES = {
    "a parallel loop": "scf.forall (%i) in (64) { func.call @check(%a) : (i1) -> () }",
    "a task": '%t = async.execute { cf.assert %a, "refused"\n async.yield }\n async.await %t : !async.token',
    "a call in a task": "%t = async.execute { func.call @check(%a) : (i1) -> ()\n async.yield }\n"
    "async.await %t : !async.token",
    "a loop in a task that nobody awaits": '%t = async.execute { scf.forall (%i) in (4) { cf.assert %a, "refused" }\n'
    "async.yield }",
    "an indirect call": "%f = func.call @choose() : () -> ((i1) -> ())\n func.call_indirect %f(%a) : (i1) -> ()",
}


@pytest.mark.parametrize("place", PLACES)
def test_an_assertion_that_fails_in(place):
    top = """
    func.func private @check(%fine: i1) attributes {no_inline} { cf.assert %fine, "refused"\n return }
    func.func private @choose() -> ((i1) -> ()) attributes {no_inline} {
      %f = func.constant @check : (i1) -> ()
      return %f : (i1) -> ()
    }"""
    f = function(PLACES[place], ["i1"], top=top, threads=2)
    for _ in range(2):
        with pytest.raises(jit.ExecutionError, match="refused"):
            f(False)
        assert f(True) is None


def test_an_allocation_that_fails():
    f = function("%zero = arith.constant 0.0 : f32\n%r = tensor.splat %zero[%a] : !r", ["index"], [ANY])
    with pytest.raises(MemoryError):
        f(1 << 58)
    for size in (-1, 1 << 62):
        with pytest.raises(ValueError, match="sizes do not fit"):
            f(size)
    same(f(3), np.zeros(3, np.float32))


def test_results_are_freed_with_their_arrays(add):
    x = sample("f32", 1 << 18, 3)
    before = allocated()
    view = add(x, x)[1:]
    assert allocated() - before > x.nbytes / 2
    del view
    assert allocated() - before < x.nbytes / 2


def test_calls_leak_nothing(matmul):
    asserting = function(ASSERTING, [ANY], [ANY])
    forgetful = function(
        "%m = memref.alloc() : memref<64xf32>\n%r = memref.cast %m : memref<64xf32> to !r", [], ["memref<?xf32>"]
    )
    x, bad = sample("f32", 20, 20), np.full(100, np.nan, np.float32)

    def work(count):
        for _ in range(count):
            matmul(x, x.T, Foreign(x))
            forgetful()
            with pytest.raises(jit.ExecutionError):
                asserting(bad)
            with pytest.raises(ValueError, match="sizes"):
                matmul(x, x[1:], x)
        return allocated(), len(gc.get_objects())

    before, after = work(100), work(2000)
    assert after[0] - before[0] < 16 * 2000
    assert after[1] - before[1] < 200


def test_a_call_releases_the_gil():
    """The call ends early only if Python runs meanwhile."""
    body = """
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : i64
      %none = arith.constant 0 : i64
      %limit = arith.constant 4000000000 : i64
      %started = memref.atomic_rmw assign %one, %a[%zero] : (i64, !a) -> i64
      %spins, %r = scf.while (%n = %none) : (i64) -> (i64, i64) {
        %answer = memref.atomic_rmw addi %none, %b[%zero] : (i64, !b) -> i64
        %waiting = arith.cmpi eq, %answer, %none : i64
        %patient = arith.cmpi slt, %n, %limit : i64
        %again = arith.andi %waiting, %patient : i1
        scf.condition(%again) %n, %answer : i64, i64
      } do {
      ^bb0(%n: i64, %unused: i64):
        %next = arith.addi %n, %one : i64
        scf.yield %next : i64
      }"""
    f, started, answer = function(body, ["memref<1xi64>"] * 2, ["i64"]), np.zeros(1, int), np.zeros(1, int)
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(f, started, answer)
        while not (started[0] or future.done()):
            pass
        answer[0] = 42
        assert future.result() == 42


@pytest.mark.parametrize("threads", [1, 2])
def test_calls_from_several_threads(threads):
    """They all read one packed constant."""
    w = sample("f32", 40, 50)
    body = f"""%w = arith.constant dense<"0x{w.tobytes().hex()}"> : {type_of(w)}
      %r = linalg.matmul ins(%a, %w : !a, {type_of(w)}) outs(%b : !b) -> !b"""
    f = function(body, ["tensor<?x40xf32>", "tensor<?x50xf32>"], ["tensor<?x50xf32>"], threads=threads)
    barrier = threading.Barrier(4)

    def work(rows):
        x, c = sample("f32", rows, 40), sample("f32", rows, 50)
        barrier.wait()
        for _ in range(20):
            same(f(x, c), x @ w + c)
            with pytest.raises(ValueError, match="sizes do not fit"):
                f(x, c[1:])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, (2, 7, 30, 300)))


@pytest.fixture(scope="module", params=["", ", posWidth = 32, crdWidth = 8"])
def matvec(request):
    body = "%r = linalg.matvec ins(%a, %b : !a, !b) outs(%c : !c) -> !c"
    vector = "tensor<?xf64>"
    return function(body, ["tensor<?x?xf64, #csr>", vector, vector], [vector], CSR % request.param)


def test_csr_arguments(matvec):
    dense = sample("f64", 30, 200) * (sample("f64", 30, 200, seed=1) > 1)
    x, y = sample("f64", 200), sample("f64", 30)
    repeated = scipy.sparse.csr_array(([1.0, 2.0, 3.0], [5, 0, 5], [0] + [3] * 30), (30, 200))
    for a in (
        scipy.sparse.csr_array(dense),
        scipy.sparse.csr_matrix(dense),
        scipy.sparse.csr_array((30, 200)),
        repeated,
    ):
        same(matvec(a, x, y), a @ x + y, 1e-12)
    assert repeated.nnz == 3


def test_wrong_csr_arguments(matvec):
    a, x = scipy.sparse.csr_array(np.eye(3)), np.ones(3)
    broken = a.copy()
    broken.indices[1] = 3
    for value, error, message in (
        (np.eye(3), TypeError, "not a SciPy CSR"),
        (a.tocsc(), TypeError, "not a SciPy CSR"),
        (a.astype(np.float32), TypeError, "float32"),
        (broken, ValueError, "out of bounds"),
        (a[:, :2], ValueError, "sizes do not fit"),
    ):
        with pytest.raises(error, match=f"argument 0.*{message}|{message}.*argument 0"):
            matvec(value, x, x)


@pytest.mark.parametrize(
    "name, array",
    [
        ("indptr", np.array([0, 1, 2])),
        ("indptr", np.array([1, 1, 2, 3])),
        ("indptr", np.array([0, 9, 2, 3])),
        ("indptr", np.array([0, 1, 2, 4])),
        ("indptr", np.array([0, 1, np.nan, 3])),
        ("indices", np.array([0, -1, 2])),
        ("indices", np.array([0, 1 << 32, 2])),
        ("indices", np.zeros((3, 0), int)),
        ("data", np.ones(2)),
        ("data", np.ones((3, 0))),
    ],
    ids=str,
)
def test_a_malformed_csr_matrix(matvec, name, array):
    a = scipy.sparse.csr_array(np.eye(3))
    setattr(a, name, array)
    with pytest.raises(ValueError, match=r"argument 0: .* got a matrix"):
        matvec(a, np.ones(3), np.ones(3))


def test_a_csr_matrix_is_read_as_it_is_now():
    types = ["tensor<?x?xf64, #csr>"], ["tensor<?x?xf64>"]
    dense = function("%r = sparse_tensor.convert %a : !a to !r", *types, CSR % "")
    a = scipy.sparse.csr_array(np.array([[1.0, 2, 3], [0, 0, 0], [4, 0, 0]]))
    assert a.has_canonical_format
    a.indices = np.array([2, 0, 2, 0], ">i8")
    assert dense(a).tolist() == [[2, 0, 4], [0, 0, 0], [4, 0, 0]]
    with pytest.raises(ValueError, match="too large"):
        dense(scipy.sparse.csr_array((4, 1 << 62)))


def test_a_csr_result():
    f = function("%r = sparse_tensor.convert %a : !a to !r", ["tensor<?x?xf32>"], ["tensor<?x?xf32, #csr>"], CSR % "")
    x = sample("f32", 9, 70) * sample("i1", 9, 70)
    y = f(x)
    assert (y.format, y.nnz) == ("csr", np.count_nonzero(x))
    same(y.toarray(), x)
