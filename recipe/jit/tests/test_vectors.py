"""Loop nests as vector code: each way of laying the lanes, at sizes that leave some over, against NumPy."""

import ctypes
import mmap

import numpy as np
import pytest
from floats import close
from kit import DTYPES, ELEMENTS, check, function, same, sample, slow, type_of, windows
from mlir.jit import targets

WIDTHS = {family.bits: family for family in targets.FAMILIES.values() if set(family.needs) <= targets.host_features()}


@pytest.fixture(params=[max(WIDTHS), *map(slow, sorted(WIDTHS)[:-1])], autouse=True)
def _bits(request, monkeypatch):
    monkeypatch.setattr(targets, "host_family", lambda: WIDTHS[request.param])


def fenced(x):
    """A copy that ends where a page begins that cannot be touched."""
    size = -(-x.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    room = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), np.uint8)
    assert not ctypes.CDLL(None).mprotect(ctypes.c_void_p(room.ctypes.data + size), mmap.PAGESIZE, 0)
    copy = room[size - x.nbytes : size].view(x.dtype).reshape(x.shape)
    copy[...] = x
    return copy


def generic(maps, body, inputs, starts, dynamic=False, threads=1):
    """`maps` is like "ij, j -> i", with an expression in brackets. The body's arguments are %v0, %v1 and so on."""
    reads, writes = ([part.strip() for part in side.split(",")] for side in maps.split("->"))
    loops, arrays = sorted({letter for letter in maps if letter.isalpha()}), [*inputs, *starts]
    types = [type_of(x, range(x.ndim) if dynamic else ()) for x in arrays]
    indices = (part[1:-1].replace(";", ",") if part.startswith("[") else ", ".join(part) for part in reads + writes)
    listed = ", ".join(f"affine_map<({', '.join(loops)}) -> ({index})>" for index in indices)
    kinds = ", ".join('"parallel"' if loop in writes[0] else '"reduction"' for loop in loops)
    names, cut = [f"%{name}" for name in "abcdefgh"[: len(arrays)]], len(inputs)
    text = f"""{", ".join(["%r", "%s"][: len(starts)])} = linalg.generic
      {{indexing_maps = [{listed}], iterator_types = [{kinds}]}}
      ins({", ".join(names[:cut])} : {", ".join(types[:cut])})
      outs({", ".join(names[cut:])} : {", ".join(types[cut:])}) {{
      ^bb0({", ".join(f"%v{n}: {ELEMENTS[x.dtype]}" for n, x in enumerate(arrays))}):
        {body}
      }} -> ({", ".join(types[cut:])})"""
    return function(text, types, types[cut:], threads=threads)(*map(fenced, arrays))


def binary(op, element, a="%v0", b="%v1"):
    return f"%y = arith.{op} {a}, {b} : {element}\nlinalg.yield %y : {element}"


@pytest.mark.parametrize(
    ("maps", "sizes", "element", "dynamic"),
    [
        ("ij, j -> ij", (5, 37), "f32", True),
        ("ij, i -> ij", (9, 7), "f32", False),
        ("ji, ij -> ij", (37, 21), "f32", False),
        ("ji, j -> ij", (35, 3), "f32", False),
        ("ji, i -> ij", (3, 35), "i8", False),
        slow("ijk, jk -> ijk", (3, 5, 3), "i8", False),
        slow("kji, ikj -> ijk", (19, 5, 33), "f64", True),
        slow("ji, ji -> ij", (35, 70), "i8", False),
        slow("ji, ji -> ij", (5, 6), "i16", False),
        slow("ij, j -> ij", (67, 2), "i64", False),
        slow("ji, ij -> ij", (3, 2), "f32", True),
        slow("ij, j -> ij", (0, 9), "f32", True),
    ],
)
def test_elementwise(maps, sizes, element, dynamic):
    axes = [part.strip() for part in maps.replace("->", ",").split(",")]
    a, b, out = (sample(element, *(sizes["ijk".index(x)] for x in part), seed=n) for n, part in enumerate(axes))
    y = generic(maps, binary(f"mul{element[0]}", element), [a, b], [out], dynamic)
    same(y, np.einsum(maps, a, b), 0)


def test_booleans_are_read_as_bytes():
    mask, x = sample("i1", 21), sample("f32", 3, 21)
    body = "%y = arith.select %v0, %v1, %v2 : f32\nlinalg.yield %y : f32"
    same(generic("j, ij -> ij", body, [mask, x], [-x]), np.where(mask, x, -x), 0)


def test_an_idle_lane_divides_nothing():
    x = np.arange(1, 20, dtype=np.int32)
    same(generic("i, i -> i", binary("divsi", "i32"), [x * 7, x], [x]), np.full_like(x, 7))


def test_lookups_that_are_adjacent_strided_and_scattered():
    table, picks = sample("f32", 5, 43), np.arange(21, dtype=np.int32) * 5 % 43
    body = """%i = linalg.index 0 : index
      %j = linalg.index 1 : index
      %two = arith.constant 2 : index
      %even = arith.muli %j, %two : index
      %strided = arith.addi %two, %even : index
      %picked = arith.index_cast %v0 : i32 to index
      %x = tensor.extract %b[%i, %j] : !b
      %z = tensor.extract %b[%i, %strided] : !b
      %w = tensor.extract %b[%i, %picked] : !b
      %u = arith.mulf %x, %z : f32"""
    body += "\n" + binary("divf", "f32", "%u", "%w")
    y = generic("j, [0; 0] -> ij", body, [picks, table], [np.zeros((5, 21), np.float32)])
    same(y, table[:, :21] * table[:, 2::2] / table[:, picks], 0)


FOLDS = {
    "addf": np.add,
    "maxsi": np.maximum,
    "addi": np.add,
    "muli": np.multiply,
    "minsi": np.minimum,
    "andi": np.bitwise_and,
    "ori": np.bitwise_or,
    "xori": np.bitwise_xor,
    "maxnumf": np.fmax,
    "minnumf": np.fmin,
    "minui": lambda a, b: np.where(a.view("u4") < b.view("u4"), a, b),
    "maxui": lambda a, b: np.where(a.view("u4") > b.view("u4"), a, b),
}


@pytest.mark.parametrize(("size", "dynamic"), [(37, True), slow(7, False), slow(300, False), slow(0, True)])
@pytest.mark.parametrize("op", ["addf", "maxsi", *map(slow, list(FOLDS)[2:])])
def test_rows_are_reduced(op, size, dynamic):
    element = "f32" if op.endswith("f") else "i32"
    x, start = sample(element, 4, size), sample(element, 4)
    x[0], x[1], start[0], start[1] = -abs(x[0]) - 1, abs(x[1]) + 1, -1000, 1001
    expected = start
    for column in x.T:
        expected = FOLDS[op](expected, column.copy())
    same(generic("ij -> i", binary(op, element), [x], [start], dynamic), expected)


@pytest.mark.parametrize("maps", ["ij -> i", slow("ji -> i")])
@pytest.mark.parametrize("element", ["f32", slow("f64")])
@pytest.mark.parametrize(("op", "sign"), [("maximumf", 1), ("minimumf", -1)])
def test_extremes_keep_every_nan_and_order_the_zeros(op, sign, element, maps):
    dtype = np.dtype(DTYPES[element])
    unsigned = f"u{dtype.itemsize}"
    infinities = np.array([np.inf, -np.inf], dtype).view(unsigned)
    nans = np.concatenate([infinities + 1, infinities | np.iinfo(unsigned).max >> 1]).view(dtype)
    others = [(-np.inf, -np.inf), (-0.0, 0.0), (-1, -0.0), (-2, -1), (1, np.inf), (-np.inf, -1e-45)]
    x, winners = np.zeros((10, 37), dtype), np.zeros(10, dtype)
    x[:4], winners[:4] = sign * np.inf, nans
    x[4:].T[...], winners[4:] = np.array(others).T * sign
    x[range(10), range(0, 37, 4)] = winners
    x = x if maps == "ij -> i" else x.T.copy()
    y = generic(maps, binary(op, element), [x], [np.full(10, -sign * np.inf, dtype)])
    with np.errstate(invalid="ignore"):
        close(y, winners)


@pytest.mark.parametrize(
    ("shape", "dynamic", "threads"),
    [((6, 1003), False, 1), ((21, 9), False, 1), slow((6, 333), True, 1), slow((7, 4001), False, 2)],
)
def test_a_search_takes_its_terms_in_order(shape, dynamic, threads):
    """The body is torch-mlir's argmax, which looks no further than the first NaN."""
    x = np.round(sample("f32", *shape) * 2)
    x[0], x[1], x[2, shape[1] // 2], x[3, -1], x[4] = np.arange(shape[1]), 1, np.nan, 99, -np.inf
    body = """%j = linalg.index 1 : index
      %number = arith.index_cast %j : index to i64
      %top = arith.maximumf %v0, %v1 : f32
      %better = arith.cmpf ogt, %v0, %v1 : f32
      %winner = arith.select %better, %number, %v2 : i64
      linalg.yield %top, %winner : f32, i64"""
    starts = [np.full(len(x), -np.inf, np.float32), np.zeros(len(x), np.int64)]
    tops, winners = generic("ij -> i, i", body, [x], starts, dynamic, threads)
    same(tops, x.max(1), 0)
    same(winners, np.where(np.isnan(x).cumsum(1), -np.inf, x).argmax(1))


@pytest.mark.parametrize(
    ("stride", "channels", "element"), [(2, 1, "f32"), (2, 70, "f32"), slow(3, 1, "i8"), slow(1, 3, "f32")]
)
def test_pooling(stride, channels, element):
    x = sample(element, 1, 3 + stride, 3 + 18 * stride, channels)
    expected = windows(x, (3, 3), (stride, stride)).max((-1, -2))
    maps = f"[i; j * {stride} + m; k * {stride} + n; l], mn -> ijkl"
    body = binary("maximumf" if element == "f32" else "maxsi", element, b="%v2")
    same(generic(maps, body, [x, sample(element, 3, 3)], [np.full_like(expected, -100)]), expected, 0)


@pytest.mark.parametrize("threads", [1, slow(2)])
def test_a_resize_keeps_the_channels_last(threads):
    """As torch-mlir writes it: the channels' numbers are a tensor, and a negative index would count from the end."""
    x, rows = sample("f32", 1, 9, 31, 37), np.arange(18) // 2 - 9
    body = """%first = tensor.empty() : !image
      %turned = linalg.transpose ins(%a : !a) outs(%first : !image) permutation = [0, 3, 1, 2]
      %image = math.absf %turned : !image
      %list = tensor.empty() : tensor<37xi64>
      %channels = linalg.generic {indexing_maps = [affine_map<(c) -> (c)>], iterator_types = ["parallel"]}
        outs(%list : tensor<37xi64>) {
        ^bb0(%old: i64):
          %c = linalg.index 0 : index
          %number = arith.index_cast %c : index to i64
          linalg.yield %number : i64
      } -> tensor<37xi64>
      %second = tensor.empty() : !large
      %large = linalg.generic {iterator_types = ["parallel", "parallel", "parallel", "parallel"], indexing_maps = [
          affine_map<(n, c, h, w) -> (c)>, affine_map<(n, c, h, w) -> (h)>, affine_map<(n, c, h, w) -> (n, c, h, w)>]}
        ins(%channels, %b : tensor<37xi64>, !b) outs(%second : !large) {
        ^bb0(%c: i64, %h: i64, %old: f32):
          %zero = arith.constant 0 : i64
          %two = arith.constant 2 : index
          WRAPPED
          %n = linalg.index 0 : index
          %w = linalg.index 3 : index
          %column = arith.divui %w, %two : index
          %pixel = tensor.extract %image[%n, %c_index, %h_index, %column] : !image
          linalg.yield %pixel : f32
      } -> !large
      %last = tensor.empty() : !r
      %r = linalg.transpose ins(%large : !large) outs(%last : !r) permutation = [0, 2, 3, 1]"""
    wrap = """%{0}_size = arith.constant {1} : i64
      %{0}_negative = arith.cmpi slt, %{0}, %zero : i64
      %{0}_back = arith.addi %{0}, %{0}_size : i64
      %{0}_chosen = arith.select %{0}_negative, %{0}_back, %{0} : i64
      %{0}_index = arith.index_cast %{0}_chosen : i64 to index
    """
    body = body.replace("WRAPPED", wrap.format("c", 37) + wrap.format("h", 9))
    top = "!image = tensor<1x37x9x31xf32>\n!large = tensor<1x37x18x62xf32>"
    check(body, [x, rows], abs(x)[:, rows].repeat(2, 2), tolerance=0, top=top, threads=threads)


@pytest.mark.parametrize("size", [25, slow(9), slow(17), slow(3)])
@pytest.mark.parametrize("element", ["bf16", slow("f16")])
def test_halves_are_moved_unchanged(element, size):
    x = (np.arange(size * 41, dtype=np.uint16) % 100).reshape(size, 41).view(DTYPES[element])
    for maps, source in (("ji -> ij", x), ("ij -> ji", x.T.copy())):
        y = generic(maps, f"linalg.yield %v0 : {element}", [source], [np.zeros_like(source.T, order="C")])
        same(y.view(np.uint16), source.T.view(np.uint16))


def test_overlapping_memrefs_are_taken_in_order():
    body = """%from = memref.subview %a[0] [40] [1] : !a to memref<40xf32, strided<[1]>>
      %to = memref.subview %a[1] [40] [1] : !a to memref<40xf32, strided<[1], offset: 1>>
      linalg.add ins(%from, %to : memref<40xf32, strided<[1]>>, memref<40xf32, strided<[1], offset: 1>>)
        outs(%to : memref<40xf32, strided<[1], offset: 1>>)"""
    x = np.ones(41, np.float32)
    function(body, ["memref<41xf32>"])(x)
    same(x, np.arange(1, 42, dtype=np.float32), 0)


@pytest.mark.slow
def test_a_reduction_that_reads_its_output_as_an_input():
    body = """%r = memref.alloc() : !r
      %zero = arith.constant 0 : i32
      linalg.fill ins(%zero : i32) outs(%r : !r)
      linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, #row, #row],
        iterator_types = ["parallel", "reduction"]} ins(%a, %r : !a, !r) outs(%r : !r) {
        ^bb0(%x: i32, %sum: i32, %old: i32):
          %y = arith.addi %x, %sum : i32
          linalg.yield %y : i32
      }"""
    f = function(body, ["memref<5x16xi32>"], ["memref<16xi32>"], "#row = affine_map<(i, j) -> (i)>")
    x = sample("i32", 5, 16)
    same(f(x), x.sum(0, dtype=np.int32))
