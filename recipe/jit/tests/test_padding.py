"""Padding and concatenation write each element once, where that is safe. malloc's memory is dirty (see conftest.py)."""

import numpy as np
import pytest
from kit import check, function, same, sample, slow, type_of, windows
from mlir import jit


def pad(source, low, high, type="!a", element="f32"):
    return f"""tensor.pad {source} low[{", ".join(map(str, low))}] high[{", ".join(map(str, high))}] {{
      ^bb0({", ".join(f"%i{n}: index" for n in range(len(low)))}):
        tensor.yield %b : {element}
      }} : {type} to !r"""


def test_only_the_border_is_filled():
    program = jit.compile(f"""!a = tensor<2x9x10x16xf32>  !r = tensor<2x12x11x16xf32>
      func.func @f(%a: !a, %b: f32) -> !r {{
        %x = arith.addf %a, %a : !a
        %r = {pad("%x", [0, 1, 0, 0], [0, 2, 1, 0])}
        return %r : !r
      }}""")
    x = sample("f32", 2, 9, 10, 16)
    same(program.f(x, 7.0), np.pad(2 * x, [(0, 0), (1, 2), (0, 1), (0, 0)], constant_values=7))
    buffers = next(step.ir for step in program.steps if step.title == "Fill only the border of padding")
    assert [buffers.count(name) for name in ("memref.alloc", "linalg.generic", "memref.copy")] == [1, 1, 0]


@pytest.mark.parametrize("element", ["i8", slow("f64"), slow("f16")])
def test_dynamic_padding(element):
    type = f"tensor<?x?x?x{element}>"
    body = "%r = " + pad("%a", ["%c", 0, "%d"], ["%d", "%c", 1], element=element)
    f = function(body, [type, element, "index", "index"], [type])
    for shape, c, d in (((3, 4, 70), 1, 2), ((1, 1, 1), 0, 0), ((2, 0, 3), 2, 1), ((0, 0, 0), 3, 0)):
        x = sample(element, *shape)
        same(f(x, 5, c, d), np.pad(x, [(c, d), (0, c), (d, 1)], constant_values=5))


PART = "%part = memref.subview %r[1, 0] [6, 100] [1, 1] : !r to !part\n"
COPY = "memref.copy %a, %part : !a to !part\n"
FILL = "linalg.fill ins(%b : i32) outs(%r : !r)\n"
READ = "%s = memref.load {}[%one, %one] : !r\n"
SEEN = {
    "a read between": (FILL + PART + READ.format("%r") + COPY, 0),
    "a read by another name": (
        "%other = arith.select %c, %r, %spare : !r\n" + FILL + PART + READ.format("%other") + COPY,
        0,
    ),
    "a write that may not happen": (
        FILL + PART + f"scf.if %c {{}} else {{ {COPY} }}\n" + READ.format("%r"),
        None,
    ),
    "a write that reads": (
        FILL + PART + "linalg.add ins(%a, %part : !a, !part) outs(%part : !part)\n" + READ.format("%r"),
        7,
    ),
}


@pytest.mark.parametrize("case", SEEN)
def test_a_fill_that_is_seen_stays(case):
    text, added = SEEN[case]
    body = f"%one = arith.constant 1 : index\n%r = memref.alloc() : !r\n%spare = memref.alloc() : !r\n{text}"
    top = "!part = memref<6x100xi32, strided<[100, 1], offset: 100>>"
    f = function(body, ["memref<6x100xi32>", "i32", "i1"], ["memref<8x100xi32>", "i32"], top)
    x, expected = sample("i32", 6, 100), np.full((8, 100), 7, np.int32)
    x[0, 1] = 0
    if added is not None:
        expected[1:7] = x + added
    result, seen = f(x, 7, True)
    same(result, expected)
    assert seen == 7


@pytest.mark.slow
def test_a_part_is_not_written_before_its_place_is_checked():
    """The offset is known before the part is computed, but only once the two reads of it have become one."""
    body = """%zero = arith.constant 0 : index
      %s = tensor.extract %c[%zero] : !c
      %whole = arith.addf %b, %b : !b
      %part = arith.mulf %a, %a : !a
      %again = tensor.extract %c[%zero] : !c
      %at = arith.index_cast %again : i64 to index
      %r = tensor.insert_slice %part into %whole[%at] [32] [1] : !a into !b"""
    f = function(body, ["tensor<32xf32>", "tensor<64xf32>", "tensor<1xi64>"], ["tensor<64xf32>", "i64"])
    a, b = sample("f32", 32), sample("f32", 64)
    same(f(a, b, np.array([32]))[0], np.concatenate([2 * b[:32], a * a]))
    with pytest.raises(ValueError, match="sizes do not fit"):
        f(a, b, np.array([1 << 40]))


@pytest.mark.slow
def test_a_destination_that_reads_memory_keeps_its_turn():
    body = """%part = arith.mulf %a, %a : !a
      memref.store %c, %b[] : !b
      %empty = tensor.empty() : !r
      %whole = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
        outs(%empty : !r) {
        ^bb0(%old: f32):
          %stored = memref.load %b[] : !b
          linalg.yield %stored : f32
      } -> !r
      %r = tensor.insert_slice %part into %whole[1] [32] [1] : !a into !r"""
    f, a = function(body, ["tensor<32xf32>", "memref<f32>", "f32"], ["tensor<34xf32>"]), sample("f32", 32)
    same(f(a, np.zeros((), np.float32), 7.0), np.pad(a * a, 1, constant_values=7))


def test_parts_of_a_concatenation_in_any_order():
    body = """%x = arith.addi %a, %a : !a
      %s = arith.muli %a, %a : !a
      %y = arith.subi %s, %a : !a
      %r = tensor.concat dim(1) %y, %a, %s, %x : (!a, !a, !a, !a) -> !r"""
    a = sample("i32", 3, 20)
    check(body, [a], np.concatenate([a * a - a, a, a * a, 2 * a], 1), a * a)


@pytest.mark.parametrize("axis", [1, slow(2)])
def test_convolutions_around_a_concatenation(axis):
    x, w = sample("f32", 1, 16, 6, 7), sample("f32", 16, 16, 1, 1)

    def convolve(x, w):
        return np.einsum("nhwcij,fcij->nfhw", windows(x.transpose(0, 2, 3, 1), w.shape[2:], [1, 1]), w)

    y = convolve(x, w)
    joined = np.concatenate([np.abs(y), x, y * y], axis)
    v = sample("f32", 5, joined.shape[1], 3, 3)
    body = f"""%zeros = arith.constant dense<0.0> : !a
      %y = linalg.conv_2d_nchw_fchw ins(%a, %b : !a, !b) outs(%zeros : !a) -> !a
      %first = math.absf %y : !a
      %last = arith.mulf %y, %y : !a
      %joined = tensor.concat dim({axis}) %first, %a, %last : (!a, !a, !a) -> {type_of(joined)}
      %start = arith.constant dense<0.0> : !r
      %r = linalg.conv_2d_nchw_fchw ins(%joined, %c : {type_of(joined)}, !c) outs(%start : !r) -> !r"""
    check(body, [x, w, v], convolve(joined, v))


@pytest.mark.parametrize("threads", [pytest.param(1, marks=pytest.mark.slow), 2])
def test_subnormal_bf16_are_kept(threads):
    x, tiny = sample("bf16", 15, 3, 300, 2), np.uint16([0x40]).view(sample("bf16").dtype)
    body = """%amounts = tosa.const_shape {values = dense<[2, 1, 0, 0, 1, 0, 1, 0]> : tensor<8xindex>}
        : () -> !tosa.shape<8>
      %r = tosa.pad %a, %amounts, %b : (!a, !tosa.shape<8>, !b) -> !r
      %s = arith.maximumf %b, %c : !b"""
    expected = np.pad(x.view(np.uint16), ((2, 1), (0, 0), (1, 0), (1, 0)), constant_values=0x40)
    types = [*map(type_of, (x, tiny, tiny))]
    padded, larger = function(body, types, [type_of(expected.view(x.dtype)), "!b"], threads=threads)(x, tiny, -tiny)
    np.testing.assert_array_equal(padded.view(np.uint16), expected)
    assert larger.view(np.uint16).tolist() == [0x40]
