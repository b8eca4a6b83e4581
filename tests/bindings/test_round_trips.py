"""Seeded arrays of every type, shape and layout go through attributes and descriptors, and come back."""

import ctypes
import gc

import harness
import ml_dtypes
import numpy as np
import pytest
from mlir import ir, runtime
from mlir.distribution import runtime_libs

NUMBERS = {f"{kind}{size}": f"i{8 * size}" for kind in "iu" for size in (1, 2, 4, 8)}
NUMBERS |= {"f2": "f16", "f4": "f32", "f8": "f64", "c8": "complex<f32>", "c16": "complex<f64>", "?": "i1"}
NARROW = {ml_dtypes.bfloat16: "bf16", ml_dtypes.float8_e5m2: "f8E5M2"}


def layouts(array):
    """Arrays with the same values as `array`."""
    yield array
    yield array.copy(order="F")
    if array.ndim:
        yield np.flip(np.flip(array).copy())
        yield np.repeat(array, 3, axis=-1)[..., 1::3]
        yield np.moveaxis(np.moveaxis(array, 0, -1).copy(), -1, 0)


def arrays(dtype, count=25):
    chance = np.random.default_rng(0)
    for case in range(count):
        shape = tuple(chance.choice([0, 1, 1, 2, 3, 3, 9, 9], size=case % 5))
        size = int(np.prod(shape))
        bits = chance.integers(0, 2 if dtype == "?" else 256, (size + 1) * np.dtype(dtype).itemsize, dtype=np.uint8)
        values = bits.view(dtype)
        yield from layouts(values[1:].reshape(shape))
        yield np.broadcast_to(values[:1].reshape(()), shape)


def assert_same(found, expected):
    assert (found.dtype, found.shape, found.tobytes()) == (expected.dtype, expected.shape, expected.tobytes())


@pytest.mark.parametrize("dtype", NUMBERS)
def test_through_an_attribute(dtype):
    with ir.Context(), ir.Location.unknown():
        for array in arrays(dtype):
            if not array.flags.c_contiguous:
                with pytest.raises(ValueError, match="contiguous"):
                    ir.DenseElementsAttr.get(array)
            attribute = ir.DenseElementsAttr.get(array.copy(), signless=False)
            assert_same(np.array(attribute), array)
            assert bytes(attribute) == array.tobytes()
            if dtype[0] in "iu?":
                assert list(ir.Attribute.parse(str(attribute))) == array.ravel().tolist()


@pytest.mark.parametrize("dtype", [*NUMBERS, *NARROW])
def test_through_a_descriptor(dtype):
    for array in arrays(dtype):
        ranked, unranked = runtime.get_ranked_memref_descriptor(array), runtime.get_unranked_memref_descriptor(array)
        assert_same(runtime.ranked_memref_to_numpy(ctypes.pointer(ranked)), array)
        assert_same(runtime.unranked_memref_to_numpy(ctypes.pointer(unranked), array.dtype), array)


@pytest.mark.parametrize("dtype", NUMBERS)
def test_through_compiled_code(dtype):
    def copy(rank):
        layout = f"strided<[{', '.join(rank * '?')}], offset: ?>"
        kind = f"memref<{rank * '?x'}{NUMBERS[dtype]}, {layout}>"
        return f"""func.func @copy{rank}(%x: {kind}, %y: {kind}) attributes {{llvm.emit_c_interface}} {{
          memref.copy %x, %y : {kind} to {kind}
          return
        }}"""

    engine = harness.jit("\n".join(map(copy, range(5))), runtime_libs())
    for array in arrays(dtype):
        result = np.zeros(array.shape, dtype)
        harness.call(engine, f"copy{array.ndim}", array, result)
        assert_same(result, array)


@pytest.mark.parametrize("describe", [runtime.get_ranked_memref_descriptor, runtime.get_unranked_memref_descriptor])
def test_an_array_that_no_memref_describes(describe):
    records = np.zeros(4, [("value", "f4"), ("flag", "i2")])
    with pytest.raises(ValueError, match="not multiples of the item size"):
        describe(records["value"])
    with pytest.raises(ValueError, match="byte order"):
        describe(np.zeros(4, np.dtype("f4").newbyteorder()))
    describe(records["value"][:1])


def test_calls_leave_nothing_behind():
    engine, x = harness.jit(harness.SQUARE), np.ones(4, np.float32)

    def objects_after(calls):
        for size in range(calls):
            harness.call(engine, "square", x, x)
            y = np.ones(size + 1, np.float32)
            runtime.unranked_memref_to_numpy(ctypes.pointer(runtime.get_unranked_memref_descriptor(y)), y.dtype)
        gc.collect()
        return len(gc.get_objects())

    warm = objects_after(5)
    assert objects_after(500) - warm < 50
