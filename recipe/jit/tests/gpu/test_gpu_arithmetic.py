"""Each op gives NumPy's answer on the values where drivers and upstream's conversions go wrong."""

import itertools
import math
import operator
from fractions import Fraction

import numpy as np
import pytest
from devices import mostly_vulkan, on
from kit import DTYPES, slow
from numpy.testing import assert_allclose, assert_array_equal
from test_gpu_kernels import launch

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

TYPES = DTYPES | {"index": "int64"}
AT_ONCE = 12  # results of one kernel; a device may allow only 16 buffers


def each(pattern, items, separator=", "):
    return separator.join(pattern.format(n, item) for n, item in enumerate(items))


def source(name, count, types, formulas):
    """A formula is the text of one op on %a, %b and %c, or of several that define %r; and the result's type."""
    elements = [type for _, type in formulas]
    tensors, results = ([f"tensor<{count}x{type}>" for type in some] for some in (types, elements))
    steps = [(text if "=" in text else f"%r = {text}").replace("%r", f"%r{n}_") for n, (text, _) in enumerate(formulas)]
    return f"""
    func.func @{name}({each("%x{}: {}", tensors)}) -> ({", ".join(results)}) {{
      {each("%e{} = tensor.empty() : {}", results, " ")}
      %y:{len(results)} = linalg.generic
          {{indexing_maps = [{each("affine_map<(i) -> (i)>", tensors + results)}], iterator_types = ["parallel"]}}
          ins({each("%x{}", tensors)} : {", ".join(tensors)}) outs({each("%e{}", results)} : {", ".join(results)}) {{
        ^bb0({", ".join(map("%{}: {}".format, "abc", types))}, {each("%old{}: {}", elements)}):
          {" ".join(steps)}
          linalg.yield {each("%r{}_", steps)} : {", ".join(elements)}
      }} -> ({", ".join(results)})
      return {each("%y#{}", results)} : {", ".join(results)}
    }}"""


def compute(build, operands, formulas):
    """`operands` are pairs of a type and an array."""
    types, arrays = zip(*operands, strict=True)
    groups = [formulas[at : at + AT_ONCE] for at in range(0, len(formulas), AT_ONCE)]
    program = build("".join(source(f"f{n}", len(arrays[0]), types, group) for n, group in enumerate(groups)))
    answers = [program[f"f{number}"](*arrays) for number in range(len(groups))]
    return [array for answer in answers for array in (answer if isinstance(answer, tuple) else [answer])]


def check(build, operands, expected, ulps=0):
    """`expected` maps formulas to the true values. A float's sign must be right, even a zero's."""
    faults = []
    for (text, type), got in zip(expected, compute(build, operands, list(expected)), strict=True):
        true = np.asarray(expected[text, type])
        wanted = true.astype(TYPES[type])
        right = got == wanted
        if type.startswith("f"):
            right |= abs(got - true) <= ulps * abs(np.spacing(wanted)).astype(float)
            right |= (got == 0) & (abs(true) <= np.finfo(got.dtype).tiny)  # Vulkan allows this
            right = np.where(np.isnan(wanted), np.isnan(got), right & (np.signbit(got) == np.signbit(wanted)))
        for at in np.flatnonzero(~right)[:4]:
            faults.append(f"{text} of {[array[at].item() for _, array in operands]} is {got[at]}, not {wanted[at]}")
    assert not faults, "\n".join(faults)


def bits_of(type):
    return 64 if type == "index" else int(type[1:])


def wrap(numbers, type):
    """Python's integers as an array."""
    return np.array([number % 2 ** bits_of(type) for number in numbers], np.uint64).astype(TYPES[type])


def integers(type):
    """As signed numbers."""
    half = 2 ** (bits_of(type) - 1)
    sizes = [0, 1, 2, 3, 7, 8, 31, 32, 63, 64, 100, 2**24 + 1, 2**31, 2**32, 2**53 + 1, half - 1, half, half // 3]
    return sorted({number for size in sizes for number in (size, -size) if -half <= number < half})


def floats(type):
    info = np.finfo(TYPES[type])
    sizes = [0, info.tiny, 1e-20, 1e-4, 0.1, 0.5 - info.eps / 4, 0.5, 1 - info.epsneg, 1, 1 + info.eps, 1.5, 2, 2.5, 3]
    sizes += [
        math.pi,
        10,
        45,
        88.5,
        89.2,
        200,
        1 / info.eps - 0.5,
        1 / info.eps + 1,
        2**31,
        1e10,
        1e30,
        info.max,
        np.inf,
    ]
    return np.array([*sizes, *(-float(size) for size in sizes), np.nan], TYPES[type])


def pairs(values):
    return [array.ravel() for array in np.meshgrid(values, values)]


def quotient(a, b):
    return math.trunc(Fraction(a, b))


INTEGER_TYPES = [slow("i1"), "i8", slow("i16"), slow("i32"), slow("i64"), "index"]
RELATIONS = {name: getattr(operator, name) for name in ("lt", "le", "gt", "ge")}


def integer_ops(type, chosen, signed, unsigned):
    """The formulas and true values, from functions of Python's integers."""
    whole, expected = 2 ** bits_of(type), {}
    for name, function in (signed | unsigned).items():
        values = [function(a % whole, b % whole) if name in unsigned else function(a, b) for a, b in chosen]
        result = "i1" if name.startswith("cmpi") else type
        expected[f"arith.{name} %a, %b : {type}", result] = wrap(values, result)
    return [(type, wrap(column, type)) for column in zip(*chosen, strict=True)], expected


@pytest.mark.parametrize("type", INTEGER_TYPES)
def test_integers(build, type):
    signed = {"addi": operator.add, "subi": operator.sub, "muli": operator.mul, "maxsi": max, "minsi": min}
    signed |= {"andi": operator.and_, "ori": operator.or_, "xori": operator.xor, "cmpi eq,": operator.eq}
    signed |= {f"cmpi s{name},": relation for name, relation in RELATIONS.items()}
    unsigned = {"maxui": max, "minui": min, "cmpi ne,": operator.ne}
    unsigned |= {f"cmpi u{name},": relation for name, relation in RELATIONS.items()}
    check(build, *integer_ops(type, list(itertools.product(integers(type), repeat=2)), signed, unsigned))


@mostly_vulkan
@pytest.mark.parametrize("type", INTEGER_TYPES)
def test_division(build, type):
    overflow = (integers(type)[0], -1)
    chosen = [pair for pair in itertools.product(integers(type), repeat=2) if pair[1] and pair != overflow]
    signed = {"divsi": quotient, "floordivsi": operator.floordiv, "ceildivsi": lambda a, b: -(-a // b)}
    signed["remsi"] = lambda a, b: a - b * quotient(a, b)
    unsigned = {"divui": operator.floordiv, "remui": operator.mod, "ceildivui": signed["ceildivsi"]}
    check(build, *integer_ops(type, chosen, signed, unsigned))


@pytest.mark.parametrize("type", ["i8", "i16", "i32", "i64", "index"])
def test_shifts(build, type):
    chosen = list(itertools.product(integers(type), range(bits_of(type))))
    check(
        build,
        *integer_ops(type, chosen, {"shli": operator.lshift, "shrsi": operator.rshift}, {"shrui": operator.rshift}),
    )


def test_the_index_dialect(build):
    a, b = pairs(np.array([n for n in integers("index")[1:] if n]))
    u, v = a.view(np.uint64), b.view(np.uint64)
    values = {"add": a + b, "mul": a * b, "floordivs": a // b, "rems": np.fmod(a, b), "divu": u // v, "xor": a ^ b}
    expected = {(f"index.{name} %a, %b", "index"): value for name, value in values.items()}
    expected |= {("index.maxu %a, %b", "index"): np.maximum(u, v), ("index.cmp ult(%a, %b)", "i1"): u < v}
    expected |= {("index.casts %a : index to i32", "i32"): a, ("index.constant 5000000000", "index"): 0 * a + 5 * 10**9}
    check(build, [("index", a), ("index", b)], expected)


@pytest.mark.parametrize("type", INTEGER_TYPES)
def test_casts_of_integers(build, type):
    signed = integers(type)
    unsigned, expected = [number % 2 ** bits_of(type) for number in signed], {}
    for to in ("i1", "i8", "i16", "i32", "i64", "index", "f32", "f64"):
        if to == type or (to[0], type) == ("f", "index"):
            continue
        names = ("extsi", "extui") if bits_of(to) > bits_of(type) else ("trunci",)
        names = ("index_cast", "index_castui") if "index" in (to, type) else names
        for name, numbers in zip(("sitofp", "uitofp") if to[0] == "f" else names, (signed, unsigned), strict=False):
            true = np.array(numbers, np.longdouble).astype(TYPES[to]) if to[0] == "f" else wrap(numbers, to)
            expected[f"arith.{name} %a : {type} to {to}", to] = true
    if type != "index":
        expected[f"math.absi %a : {type}", type] = wrap(map(abs, signed), type)
    if type == "i32":
        expected["math.ctlz %a : i32", type] = [32 - number.bit_length() for number in unsigned]
    check(build, [(type, wrap(signed, type))], expected)


@pytest.mark.parametrize("type", ["i32", "i64"])
def test_extended_arithmetic(build, type):
    chosen, whole = list(itertools.product(integers(type), repeat=2)), 2 ** bits_of(type)
    high = {"si": [a * b // whole for a, b in chosen], "ui": [(a % whole) * (b % whole) // whole for a, b in chosen]}
    expected = {
        (f"%rlow, %r = arith.mul{kind}_extended %a, %b : {type}", type): wrap(high[kind], type) for kind in high
    }
    carries = [a % whole + b % whole >= whole for a, b in chosen]
    expected[f"%rsum, %r = arith.addui_extended %a, %b : {type}, i1", "i1"] = carries
    check(build, integer_ops(type, chosen, {}, {})[0], expected)


@pytest.mark.parametrize("type", ["f32", "f64"])
@pytest.mark.parametrize("to", ["i8", "i16", "i32", "i64"])
def test_floats_to_integers(build, type, to):
    half = 2.0 ** (bits_of(to) - 1)
    a = np.array([0, -0.0, 0.9, -0.9, 2.5, -2.5, 127.9, -half, half * (1 - 2**-20), -half / 3], TYPES[type])
    b = np.array([0, -0.0, 0.9, -0.9, 2.5, 3.5, 255.9, half, half * (2 - 2**-19), half * 1.5], TYPES[type])
    expected = {
        (f"arith.{name} {operand} : {type} to {to}", to): wrap([int(x) for x in array], to)
        for name, operand, array in (("fptosi", "%a", a), ("fptoui", "%b", b))
    }
    check(build, [(type, a), (type, b)], expected)


def extreme(function, a, b):
    """0 is greater than -0."""
    zero = np.where(function(np.copysign(1, a), np.copysign(1, b)) < 0, -0.0, 0.0)
    return np.where((a == 0) & (b == 0), zero, function(a, b))


@mostly_vulkan
@pytest.mark.parametrize("type", ["f32", slow("f64")])
def test_exact_ops_on_floats(build, type):
    a, b = pairs(floats(type))
    other, nan = "f32" if type == "f64" else "f64", np.isnan(a) | np.isnan(b)
    binary = {"addf": a + b, "subf": a - b, "mulf": a * b, "divf": a / b, "remf": np.fmod(a, b)}
    binary |= {"maximumf": extreme(np.maximum, a, b), "minimumf": extreme(np.minimum, a, b)}
    unary = {"absf": abs(a), "floor": np.floor(a), "ceil": np.ceil(a), "trunc": np.trunc(a), "roundeven": np.rint(a)}
    unary |= {"round": np.copysign(np.floor(abs(a).astype(np.longdouble) + 0.5), a), "sqrt": np.sqrt(a)}
    ordered = {name: relation(a, b) for name, relation in (RELATIONS | {"eq": operator.eq, "ne": operator.ne}).items()}
    tests = {f"o{name}": holds & ~nan for name, holds in ordered.items()} | {"ord": ~nan, "uno": nan}
    tests |= {f"u{name}": holds | nan for name, holds in ordered.items()}
    expected = {(f"arith.{name} %a, %b : {type}", type): value for name, value in binary.items()}
    expected |= {(f"math.{name} %a : {type}", type): value for name, value in unary.items()}
    expected |= {(f"arith.cmpf {name}, %a, %b : {type}", "i1"): value for name, value in tests.items()}
    expected |= {(f"math.{name} %a : {type}", "i1"): getattr(np, name)(a) for name in ("isnan", "isinf", "isfinite")}
    expected[f"arith.negf %a : {type}", type] = -a
    expected[f"math.copysign %a, %b : {type}", type] = np.copysign(a, b)
    expected[f"arith.{'truncf' if type == 'f64' else 'extf'} %a : {type} to {other}", other] = a.astype(TYPES[other])
    expected[f"arith.subf %a, %a : {type}", type] = a - a
    expected[f"%rzero = arith.constant 0.0 : {type} %r = arith.mulf %a, %rzero : {type}", type] = a * 0
    mask = f"%rless = arith.cmpf olt, %a, %b : {type} %rmask = arith.uitofp %rless : i1 to {type}"
    expected[f"{mask} %r = arith.mulf %rmask, %a : {type}", type] = (a < b) * a
    expected[f"arith.divf %a, %a : {type}", type] = a / a
    # Either zero may come of 0 and -0.
    for name, function in {"maxnumf": np.fmax, "minnumf": np.fmin}.items():
        text = f"%rany = arith.{name} %a, %b : {type} %rzero = arith.constant 0.0 : {type}"
        expected[f"{text} %r = arith.addf %rany, %rzero : {type}", type] = function(a, b) + 0
    check(build, [(type, a), (type, b)], expected)


@pytest.mark.parametrize("type", ["f32", "f64"])
def test_a_fused_multiply_add_keeps_the_whole_product(build, type):
    a, b = np.random.default_rng(0).uniform(-4, 4, (2, 200)).astype(TYPES[type])
    top = np.finfo(a.dtype).max
    a, b, c = (
        np.append(x, np.array(y, a.dtype)) for x, y in ((a, [top, top]), (b, [1.5, 8]), (-a * b, [-top, -np.inf]))
    )
    true = [float(Fraction(x) * Fraction(y) + Fraction(z)) for x, y, z in np.stack([a, b, c], 1)[:-1].tolist()]
    check(build, [(type, a), (type, b), (type, c)], {(f"math.fma %a, %b, %c : {type}", type): [*true, -np.inf]}, 8)


FUNCTIONS = {name: getattr(np, name) for name in ("exp", "expm1", "log", "log1p", "tanh", "sin", "cos")}
FUNCTIONS["erf"] = np.vectorize(math.erf)
RARER = {name: getattr(np, name) for name in ("exp2", "log2", "log10", "sinh", "cosh", "tan")}
RARER |= {f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}
RARER |= {"erfc": np.vectorize(math.erfc), "rsqrt": lambda x: 1 / np.sqrt(x)}


def everywhere(count, seed=0):
    """Of every size, and more densely where the functions bend."""
    random = np.random.default_rng(seed)
    signs = random.choice([-1, 1], count)
    parts = 2 ** random.uniform(-126, 128, count) * signs, random.uniform(-100, 100, count), random.normal(0, 2, count)
    return np.concatenate([floats("f32"), np.arange(1, 200) * np.pi / 2, *parts]).astype(np.float32)


@on("lavapipe")
@pytest.mark.parametrize("functions", [FUNCTIONS, slow(RARER)], ids=["common", "rarer"])
def test_elementary_functions(build, functions):
    a = everywhere(20_000)
    expected = {(f"math.{name} %a : f32", "f32"): function(a.astype(float)) for name, function in functions.items()}
    check(build, [("f32", a)], expected, 6)


@on(slow=["lavapipe"])
def test_powers_and_angles(build):
    random = np.random.default_rng(0)
    bases = np.concatenate([random.uniform(0.5, 2, 5000), 2 ** random.uniform(-126, 128, 5000)])
    a, b = pairs(floats("f32"))
    a, b = np.append(a, bases).astype("f4"), np.append(b, random.uniform(-87, 88, 10_000) / np.log(bases)).astype("f4")
    n = np.resize(np.int32([0, 1, -1, 2, 3, -7, 30, 2**24 + 1, -(2**31)]), len(a))
    x, y = a.astype(float), b.astype(float)
    expected = {("math.powf %a, %b : f32", "f32"): x**y, ("math.atan2 %a, %b : f32", "f32"): np.arctan2(x, y)}
    expected["math.fpowi %a, %c : f32, i32", "f32"] = x**n
    check(build, [("f32", a), ("f32", b), ("i32", n)], expected, 6)


@on(slow=["lavapipe"])
def test_vectors_get_the_same_formulas(build):
    body = """
      %a = memref.load %x[%t] : memref<3xf32>
      %v = vector.broadcast %a : f32 to vector<2xf32>
      %steps = arith.constant dense<[1.0, 100.0]> : vector<2xf32>
      %scaled = arith.mulf %v, %steps : vector<2xf32>
      %w = math.tanh %scaled : vector<2xf32>
      %most = arith.maximumf %v, %w : vector<2xf32>
      %b = vector.extract %most[1] : f32 from vector<2xf32>
      memref.store %b, %x[%t] : memref<3xf32>"""
    x = np.float32([0.9, -50, 0.001])
    build(launch("%x: memref<3xf32>", body, 3)).f(x)
    assert_allclose(x, [1, -1, np.tanh(0.1)], 1e-6)


def test_unsigned_elements_are_moved(build):
    f = build("""
    func.func @f(%x: tensor<2x2xui8>) -> tensor<2x2xui8> {
      %y = linalg.transpose ins(%x : tensor<2x2xui8>) outs(%x : tensor<2x2xui8>) permutation = [1, 0]
      return %y : tensor<2x2xui8>
    }""").f
    x = np.uint8([[0, 200], [255, 7]])
    assert_array_equal(f(x), x.T, strict=True)
